//! One request as a page sees it: who asks, in which language, with which fields. And why one may fail.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{FromRequest, Path, Request};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, RequestExt};
use ttse_plugin::bank::BankError;
use ttse_plugin::curate::{CurateError, Curator};
use ttse_plugin::evolve::{EvolveError, Evolver};
use ttse_plugin::ontology::escalation::DecisionError;

use super::Server;
use super::gate::{self, Person};
use super::words::{Done, Language};

pub type Reply = Result<Response, Problem>;

pub struct Visit {
    pub server: Arc<Server>,
    pub person: String,
    pub language: Language,
    /// `light` or `dark`, if the person has chosen.
    pub theme: Option<String>,
    pub path: String,
    pub is_action: bool,
    /// The `{id}` in the path.
    pub id: String,
    /// Of the address and of the form.
    fields: BTreeMap<String, String>,
}

impl FromRequest<Arc<Server>> for Visit {
    type Rejection = Response;

    async fn from_request(mut request: Request, server: &Arc<Server>) -> Result<Self, Response> {
        let Extension(Person(person)) = request.extract_parts().await.map_err(IntoResponse::into_response)?;
        let id = request.extract_parts::<Path<String>>().await.map(|Path(id)| id).unwrap_or_default();
        let (language, theme) = (Language::of(request.headers()), gate::cookie(request.headers(), "ttse_theme"));
        let (uri, is_action) = (request.uri().clone(), !request.method().is_safe());
        let form = Bytes::from_request(request, server).await.map_err(IntoResponse::into_response)?;
        let fields =
            [uri.query().unwrap_or_default().as_bytes(), &form[..]].into_iter().flat_map(form_urlencoded::parse);
        let fields = fields.map(|(name, value)| (name.into_owned(), value.replace("\r\n", "\n"))).collect();
        Ok(Self { server: server.clone(), person, language, theme, path: uri.path().to_owned(), is_action, id, fields })
    }
}

impl Visit {
    /// Every text is written in both languages where it is used, so that none can lack one.
    pub fn t<T>(&self, english: T, chinese: T) -> T {
        self.language.pick(english, chinese)
    }

    /// A field, unless it is blank.
    pub fn field(&self, name: &str) -> Option<&str> {
        self.fields.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn parsed<T: FromStr>(&self, name: &str) -> Result<Option<T>, Problem> {
        let unreadable = |value| {
            let why = self.t(format!("“{value}” is not a valid {name}."), format!("“{value}”不是有效的 {name}。"));
            Problem::invalid(why)
        };
        self.field(name).map(|value| value.parse().map_err(|_| unreadable(value))).transpose()
    }

    /// The version that the person was looking at. No change is made without it.
    pub fn expected(&self) -> Result<Option<u32>, Problem> {
        let missing = self.t("The form does not say which version it is about.", "表单没有说明它针对哪个版本。");
        self.parsed("version")?.map(Some).ok_or(Problem::invalid(missing))
    }

    /// The workspace that pages are narrowed to.
    pub fn workspace(&self) -> Option<&str> {
        self.fields.get("workspace").map(String::as_str).filter(|name| !name.is_empty())
    }

    /// Another page, in the same workspace.
    pub fn link(&self, path: &str) -> String {
        self.link_with(path, &[])
    }

    pub fn link_with(&self, path: &str, fields: &[(&str, &str)]) -> String {
        address(path, self.workspace().map(|name| ("workspace", name)).into_iter().chain(fields.iter().copied()))
    }

    /// This page with one field changed. The answer to a form has no address, so it leads to the first page.
    pub fn here_with(&self, name: &str, value: &str) -> String {
        if self.is_action {
            return self.link_with("/", &[(name, value)]);
        }
        let fields = self.fields.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let path = format!("/{}", self.path.trim_start_matches(['/', '\\']));
        address(&path, fields.filter(|(other, _)| ![name, "done"].contains(other)).chain([(name, value)]))
    }

    /// Ends an action on a page that says what was done, and that can be reloaded without doing it again.
    pub fn done(&self, path: &str, done: Done) -> Reply {
        Ok(Redirect::to(&self.link_with(path, &[("done", done.into())])).into_response())
    }

    pub fn curator(&self) -> Curator<'_> {
        let Server { bank, config, .. } = &*self.server;
        bank.packs().refresh();
        Curator::new(bank, config, &self.person)
    }

    pub fn evolver(&self) -> Evolver<'_> {
        self.server.bank.packs().refresh();
        Evolver::new(&self.server.bank, &self.server.config)
    }
}

/// A path with a query, without the fields that are empty.
pub fn address<'a>(path: &str, fields: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let fields = fields.into_iter().filter(|(_, value)| !value.is_empty());
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
    if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
}

/// Why a request was not carried out.
pub struct Problem {
    pub status: StatusCode,
    pub message: String,
}

impl Problem {
    fn new(status: StatusCode, message: impl ToString) -> Self {
        Self { status, message: message.to_string() }
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, message)
    }

    pub fn not_found(message: impl ToString) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }
}

impl From<BankError> for Problem {
    fn from(error: BankError) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, error)
    }
}

impl From<CurateError> for Problem {
    fn from(error: CurateError) -> Self {
        match error {
            CurateError::Bank(error) => error.into(),
            CurateError::Unknown(_) | CurateError::Ambiguous(_) => Self::not_found(error),
            CurateError::Conflict { .. } => Self::new(StatusCode::CONFLICT, error),
            _ => Self::invalid(error),
        }
    }
}

impl From<EvolveError> for Problem {
    fn from(error: EvolveError) -> Self {
        match error {
            EvolveError::Curate(error) => error.into(),
            _ => Self::invalid(error),
        }
    }
}

impl From<DecisionError> for Problem {
    fn from(error: DecisionError) -> Self {
        match error {
            DecisionError::Bank(error) => error.into(),
            DecisionError::Unknown(_) => Self::not_found(error),
            DecisionError::Decided { .. } => Self::new(StatusCode::CONFLICT, error),
        }
    }
}
