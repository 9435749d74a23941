//! The embeddings route of an OpenAI-compatible service.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::Vector;
use crate::services::endpoint::{Endpoint, EndpointError, host};

pub(super) struct Remote {
    model: String,
    host: String,
    endpoint: Endpoint,
}

#[derive(Deserialize)]
struct Reply {
    data: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl Remote {
    pub fn new(model: &str, base_url: &str, api_key: Option<&str>) -> Self {
        Self { model: model.into(), host: host(base_url), endpoint: Endpoint::new(base_url, "embeddings", api_key) }
    }

    pub fn name(&self) -> String {
        format!("{}@{}", self.model, self.host)
    }

    pub fn embed(&self, texts: &[String], timeout: Duration) -> Result<Vec<Vector>, EndpointError> {
        let reply = self.endpoint.post(&json!({"model": self.model, "input": texts}), timeout)?;
        let reply = Reply::deserialize(reply).ok().filter(|reply| reply.data.len() == texts.len());
        let mut rows = reply.ok_or_else(|| self.endpoint.foreign())?.data;
        rows.sort_by_key(|row| row.index);
        Ok(rows.iter().map(|row| Vector::new(&row.embedding)).collect())
    }
}
