//! Who gets in: requests to a loopback name, from the console's own pages, with a curator's token.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};

use super::words::Language;
use super::{Server, address, layout};

/// Nothing runs, and nothing is loaded from elsewhere, even if stored text were to become markup.
const POLICY: &str =
    "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
/// A year, in seconds. The token's cookie ends with the browser's session.
const PREFERENCES_LAST: u32 = 365 * 24 * 60 * 60;

/// The name that a request's decisions are recorded in.
#[derive(Clone)]
pub struct Person(pub String);

/// Checks where a request is going and coming from, and puts the policy on every response.
pub async fn confine(request: Request, next: Next) -> Response {
    let mut response = match trespass(request.method(), request.headers()) {
        Some(why) => (StatusCode::FORBIDDEN, why).into_response(),
        None => next.run(request).await,
    };
    let headers = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // Under `no-referrer`, browsers would hide the origin of our own forms.
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

fn trespass(method: &Method, headers: &HeaderMap) -> Option<&'static str> {
    let text = |name: HeaderName| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host = text(header::HOST).unwrap_or_default();
    // Another site's name can be made to point here. Any port will do, for a tunnel's sake.
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    if !["127.0.0.1", "localhost", "[::1]"].iter().any(|ours| ours.eq_ignore_ascii_case(name)) {
        return Some("The console answers only as 127.0.0.1 or localhost.");
    }
    let is_ours = text(header::ORIGIN).map_or(method.is_safe(), |origin| origin.strip_prefix("http://") == Some(host));
    (!is_ours).then_some("This request did not come from the console's own pages.")
}

/// Lets a curator in. A token, a language or a theme in the address is moved into a cookie.
pub async fn admit(State(server): State<Arc<Server>>, mut request: Request, next: Next) -> Response {
    let query = request.uri().query().filter(|_| request.method().is_safe()).unwrap_or_default();
    let (settings, rest): (Vec<_>, Vec<_>) = form_urlencoded::parse(query.as_bytes())
        .into_owned()
        .partition(|(name, _)| ["token", "lang", "theme"].contains(&name.as_str()));
    // Browsers share cookies between ports, and two consoles must not sign each other out.
    let token_cookie = format!("ttse_token_{}", server.port);
    let given = settings.iter().rfind(|(name, _)| name == "token").map(|(_, token)| token.clone());
    let grant = given.or_else(|| cookie(request.headers(), &token_cookie)).and_then(|it| server.tokens.holder(&it));
    let Some(grant) = grant.filter(|grant| grant.curates_everything()) else {
        let status = if grant.is_some() { StatusCode::FORBIDDEN } else { StatusCode::UNAUTHORIZED };
        return layout::locked(Language::of(request.headers()), status);
    };
    if settings.is_empty() {
        request.extensions_mut().insert(Person(grant.name.clone()));
        return next.run(request).await;
    }
    let set = |(name, value): &(String, String)| {
        let value: String = form_urlencoded::byte_serialize(value.as_bytes()).collect();
        let start = match name.as_str() {
            "token" => format!("{token_cookie}={value}"),
            _ => format!("ttse_{name}={value}; Max-Age={PREFERENCES_LAST}"),
        };
        (header::SET_COOKIE, format!("{start}; Path=/; HttpOnly; SameSite=Strict"))
    };
    // Two slashes would lead to another host.
    let path = format!("/{}", request.uri().path().trim_start_matches(['/', '\\']));
    let onward = address(&path, rest.iter().map(|(name, value)| (name.as_str(), value.as_str())));
    (AppendHeaders(settings.iter().map(set).collect::<Vec<_>>()), Redirect::to(&onward)).into_response()
}

pub fn cookie(headers: &HeaderMap, name: &str) -> Option<String> {
    let pairs = headers.get_all(header::COOKIE).iter().flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
    let mut pairs = pairs.filter_map(|pair| form_urlencoded::parse(pair.trim_ascii()).next());
    pairs.find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}
