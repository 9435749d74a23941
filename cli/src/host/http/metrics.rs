//! What the server has done, in Prometheus's text format. No label holds anything that a caller chose.

use std::time::Duration;

use prometheus::{HistogramVec, IntCounterVec, IntGauge, Registry, TextEncoder};
use prometheus::{
    register_histogram_vec_with_registry as histograms, register_int_counter_vec_with_registry as counters,
    register_int_gauge_with_registry as gauge,
};
use serde_json::Value;
use ttse_plugin::Rail;

/// From a hook that only reads memory to the review of an answer, in seconds.
const BUCKETS: [f64; 7] = [0.0001, 0.0005, 0.001, 0.005, 0.05, 0.5, 5.0];

pub struct Metrics {
    active: IntGauge,
    waiting: IntGauge,
    seconds: HistogramVec,
    interventions: IntCounterVec,
    refused: IntCounterVec,
    registry: Registry,
}

impl Metrics {
    pub fn new() -> prometheus::Result<Self> {
        let registry = Registry::new_custom(Some("ttse".into()), None)?;
        let said = "Replies that said something: a prompt, a note, a warning or a denial.";
        Ok(Self {
            active: gauge!("active", "Whether the rail is at work.", registry)?,
            waiting: gauge!("spool_waiting", "Finished tasks that are not learned yet.", registry)?,
            seconds: histograms!("hook_seconds", "Time spent in the rail.", &["hook"], BUCKETS.into(), registry)?,
            interventions: counters!("interventions_total", said, &["kind"], registry)?,
            refused: counters!("refused_total", "Requests that were refused.", &["status"], registry)?,
            registry,
        })
    }

    pub fn hook(&self, hook: &str, took: Duration, reply: &str) {
        self.seconds.with_label_values(&[hook]).observe(took.as_secs_f64());
        let reply: Value = serde_json::from_str(reply).unwrap_or_default();
        let says = |key: &&str| reply[key].as_str().is_some_and(|text| !text.is_empty()) || reply["verdict"] == *key;
        for kind in ["prompt", "note", "warn", "deny"].into_iter().filter(says) {
            self.interventions.with_label_values(&[kind]).inc();
        }
    }

    pub fn refused(&self, status: &str) {
        self.refused.with_label_values(&[status]).inc();
    }

    pub fn text(&self, rail: &Rail) -> String {
        let waiting = rail.bank().and_then(|bank| bank.spool.waiting().ok()).map_or(0, |files| files.len());
        self.waiting.set(waiting as i64);
        self.active.set(rail.status().active.into());
        TextEncoder::new().encode_to_string(&self.registry.gather()).unwrap_or_default()
    }
}
