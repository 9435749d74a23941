//! The hooks over HTTP, and a curator's decisions, behind bearer tokens.

mod metrics;

use std::sync::Arc;
use std::time::Instant;

use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{DefaultBodyLimit, Path, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use serde_json::{Map, Value, json};
use ttse_plugin::Rail;
use ttse_plugin::bank::{Bank, Filter};
use ttse_plugin::config::Config;
use ttse_plugin::curate::{self, Curator};
use ttse_plugin::evolve::Evolver;

use crate::summary::Summary;
use crate::tokens::{Grant, Role, Tokens};
use metrics::Metrics;

/// Well above any result that an agent's model could read.
const MOST_BYTES: usize = 16 << 20;

pub struct Server {
    pub rail: Rail,
    config: Config,
    tokens: Tokens,
    metrics: Metrics,
}

type Shared = State<Arc<Server>>;

struct Refusal(StatusCode, String);

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({"error": self.1}))).into_response()
    }
}

fn refuse<E: ToString>(status: StatusCode) -> impl Fn(E) -> Refusal {
    move |why| Refusal(status, why.to_string())
}

impl Server {
    pub fn new(rail: Rail, config: Config, tokens: Tokens) -> anyhow::Result<Self> {
        Ok(Self { rail, config, tokens, metrics: Metrics::new()? })
    }

    pub fn routes(self: Arc<Self>) -> Router {
        Router::new()
            .route("/v1/hooks", post(hook))
            .route("/v1/hooks/{hook}", post(hook))
            .route("/v1/assets", get(assets))
            .route("/v1/assets/{id}/{decision}", post(decide))
            .route("/metrics", get(async |State(server): Shared| server.metrics.text(&server.rail)))
            .fallback(async || Refusal(StatusCode::NOT_FOUND, "no such path; hooks go to POST /v1/hooks".into()))
            .layer(middleware::from_fn_with_state(self.clone(), authorise))
            .route("/health", get(health))
            .layer(DefaultBodyLimit::max(MOST_BYTES))
            .with_state(self)
    }

    fn bank_for(&self, grant: &Grant) -> Result<&Bank, Refusal> {
        if grant.role != Role::Curator {
            return Err(Refusal(StatusCode::FORBIDDEN, "a hook token cannot curate or approve".into()));
        }
        Ok(self.rail.bank().ok_or_else(|| Refusal(StatusCode::SERVICE_UNAVAILABLE, self.rail.status().reason))?)
    }
}

/// Runs before any body is read.
async fn authorise(State(server): Shared, mut request: Request, next: Next) -> Response {
    let given = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    let response = match given.and_then(|given| server.tokens.grant(given)) {
        Some(grant) => {
            request.extensions_mut().insert(grant.clone());
            next.run(request).await
        }
        None => {
            let refusal = Refusal(StatusCode::UNAUTHORIZED, "send `Authorization: Bearer TOKEN`".into());
            ([(header::WWW_AUTHENTICATE, "Bearer")], refusal).into_response()
        }
    };
    if !response.status().is_success() {
        server.metrics.refused(response.status().as_str());
    }
    response
}

/// Open to anyone, so it gives no reason: that may name a path. The `hello` hook does.
async fn health(State(server): Shared) -> Response {
    let active = server.rail.status().active;
    let is_broken = server.config.enabled && !active;
    (if is_broken { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::OK }, Json(json!({"active": active})))
        .into_response()
}

/// The rail's calls block, briefly as a rule and for long in a review or a flush.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T, Refusal> + Send + 'static) -> Result<T, Refusal> {
    tokio::task::spawn_blocking(work).await.map_err(refuse(StatusCode::INTERNAL_SERVER_ERROR))?
}

async fn hook(
    State(server): Shared,
    Extension(grant): Extension<Grant>,
    named: Option<Path<String>>,
    body: Result<Bytes, BytesRejection>,
) -> Result<Response, Refusal> {
    let body = body.map_err(|rejection| Refusal(rejection.status(), rejection.body_text()))?;
    let reply = blocking(move || {
        let unreadable = |why| Refusal(StatusCode::BAD_REQUEST, format!("not a hook request: {why}"));
        let mut fields: Map<String, Value> = match super::json::text(&body).as_str() {
            "" => Map::new(),
            text => serde_json::from_str(text).map_err(unreadable)?,
        };
        fields.extend(named.map(|Path(hook)| ("hook".to_owned(), hook.into())));
        let name = fields.get("hook").and_then(Value::as_str).unwrap_or_default().to_owned();
        let request = serde_json::from_value(fields.into()).map_err(unreadable)?;
        let request = grant.confine(request).map_err(refuse(StatusCode::FORBIDDEN))?;
        let started = Instant::now();
        let reply = server.rail.call(request);
        server.metrics.hook(&name, started.elapsed(), &reply);
        Ok(reply)
    });
    Ok(([(header::CONTENT_TYPE, "application/json")], reply.await?).into_response())
}

async fn assets(State(server): Shared, Extension(grant): Extension<Grant>) -> Result<Json<Value>, Refusal> {
    blocking(move || {
        let all = server.bank_for(&grant)?.read(|ledger| ledger.assets(&Filter::default()));
        let all = all.map_err(refuse(StatusCode::SERVICE_UNAVAILABLE))?;
        let reached = all.iter().filter(|asset| grant.reaches(&asset.scope.workspace));
        Ok(Json(json!(reached.map(Summary::from).collect::<Vec<_>>())))
    })
    .await
}

async fn decide(
    State(server): Shared,
    Extension(grant): Extension<Grant>,
    Path((id, decision)): Path<(String, String)>,
) -> Result<Json<Value>, Refusal> {
    blocking(move || {
        let bank = server.bank_for(&grant)?;
        // Only a whole id, and the same answer for what is out of reach as for what is not there.
        let found = bank.read(|ledger| curate::find(ledger, &id)).ok();
        found
            .filter(|asset| asset.id.0 == id && grant.reaches(&asset.scope.workspace))
            .ok_or_else(|| Refusal(StatusCode::NOT_FOUND, format!("no asset has the id {id:?}")))?;
        let curator = Curator::new(bank, &server.config, &grant.name);
        let evolver = Evolver::new(bank, &server.config);
        let asset = match decision.as_str() {
            "disable" => curator.disable(&id, None).map_err(refuse(StatusCode::CONFLICT)),
            "enable" => curator.enable(&id, None).map_err(refuse(StatusCode::CONFLICT)),
            "approve" => evolver.approve(&id, &grant.name, None).map_err(refuse(StatusCode::CONFLICT)),
            "reject" => evolver.reject(&id, &grant.name, None, None).map_err(refuse(StatusCode::CONFLICT)),
            _ => Err(Refusal(StatusCode::NOT_FOUND, "the decisions are disable, enable, approve and reject".into())),
        }?;
        Ok(Json(json!(Summary::from(&asset))))
    })
    .await
}
