//! One route of an OpenAI-compatible service, and the HTTP client behind it.

use std::net::IpAddr;
use std::sync::OnceLock;
use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use serde_json::Value;
use ureq::config::ConfigBuilder;
use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

/// Far above a batch of the widest embeddings.
const MAX_REPLY_BYTES: u64 = 16 << 20;
/// Enough of a provider's error to name its cause.
const COMPLAINT_CHARS: usize = 300;
/// A longer `Retry-After` is more likely a mistake than a plan.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(3600);

/// Why a service gave no usable reply.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum EndpointError {
    #[error("cannot reach {host}: {cause}; check `base_url`")]
    Unreachable { host: String, cause: String },
    #[error("{host} answered {status}: {complaint}")]
    Status { host: String, status: u16, complaint: String, retry_after: Option<Duration> },
    #[error("{host} did not answer as an OpenAI-compatible service does; check `base_url`, which usually ends in /v1")]
    Foreign { host: String },
}

pub(super) struct Endpoint {
    url: String,
    api_key: Option<String>,
    /// Built on first use: reading the system's certificates takes too long for a host's start-up.
    agent: OnceLock<ureq::Agent>,
}

impl Endpoint {
    /// `base_url` may already end in `route`, and may have a query, as Azure's do.
    pub fn new(base_url: &str, route: &str, api_key: Option<&str>) -> Self {
        let base_url = base_url.trim();
        let (base, query) = base_url.split_at(base_url.find('?').unwrap_or(base_url.len()));
        let base = base.trim_end_matches('/').trim_end_matches(route).trim_end_matches('/');
        let api_key = api_key.map(str::trim).filter(|key| !key.is_empty()).map(String::from);
        Self { url: format!("{base}/{route}{query}"), api_key, agent: OnceLock::new() }
    }

    pub fn post(&self, body: &Value, timeout: Duration) -> Result<Value, EndpointError> {
        let agent = self.agent.get_or_init(|| client(&self.url).http_status_as_error(false).build().into());
        let mut request = agent.post(&self.url).config().timeout_global(Some(timeout)).build();
        if let Some(key) = &self.api_key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let unreachable = |cause: ureq::Error| EndpointError::Unreachable {
            host: host(&self.url),
            cause: self.without_key(&cause.to_string().replace(&self.url, "the address")),
        };
        let mut response = request.content_type("application/json").send(body.to_string()).map_err(unreachable)?;
        let bytes = response.body_mut().with_config().limit(MAX_REPLY_BYTES).read_to_vec().map_err(unreachable)?;
        if response.status().is_success() {
            return serde_json::from_slice(&bytes).map_err(|_| self.foreign());
        }
        let complaint = self.without_key(&String::from_utf8_lossy(&bytes));
        let retry_after = response.headers().get("retry-after").and_then(|value| value.to_str().ok());
        Err(EndpointError::Status {
            host: host(&self.url),
            status: response.status().as_u16(),
            complaint: complaint.chars().map(|c| if c.is_control() { ' ' } else { c }).take(COMPLAINT_CHARS).collect(),
            retry_after: retry_after.and_then(|value| wait_asked(value, Timestamp::now())),
        })
    }

    pub fn foreign(&self) -> EndpointError {
        EndpointError::Foreign { host: host(&self.url) }
    }

    /// Providers echo a key that they reject, and errors are logged.
    fn without_key(&self, text: &str) -> String {
        self.api_key.as_ref().map_or_else(|| text.to_owned(), |key| text.replace(key, "[key]"))
    }
}

/// A client that trusts the system's certificates (or `SSL_CERT_FILE`) and uses the environment's proxy, except for
/// this machine, which a proxy cannot reach.
pub(super) fn client(url: &str) -> ConfigBuilder<AgentScope> {
    let found = rustls_native_certs::load_native_certs().certs;
    let roots: Vec<_> = found.iter().map(|der| Certificate::from_der(der).to_owned()).collect();
    let tls = TlsConfig::builder().root_certs(RootCerts::new_with_certs(&roots)).build();
    let config = ureq::Agent::config_builder().tls_config(tls);
    let host = host(url);
    let local = host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback());
    if local { config.proxy(None) } else { config }
}

/// The part of an address that is safe to log.
pub(super) fn host(url: &str) -> String {
    url.parse::<Uri>().ok().as_ref().and_then(Uri::host).unwrap_or("the service").to_owned()
}

/// `Retry-After` is a number of seconds or a date.
fn wait_asked(header: &str, now: Timestamp) -> Option<Duration> {
    let seconds = match header.trim().parse::<f64>() {
        Ok(seconds) => seconds,
        Err(_) => DateTimeParser::new().parse_timestamp(header).ok()?.duration_since(now).as_secs_f64(),
    };
    Duration::try_from_secs_f64(seconds.clamp(0.0, MAX_RETRY_AFTER.as_secs_f64())).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_read_as_seconds_or_a_date() {
        let now = "2030-01-01T00:00:00Z".parse().unwrap();
        let wait = |header| wait_asked(header, now).map(|wait| wait.as_secs());
        assert_eq!(wait("7"), Some(7));
        assert_eq!(wait("Tue, 01 Jan 2030 00:00:30 GMT"), Some(30));
        assert_eq!(wait("Mon, 31 Dec 2029 00:00:00 GMT"), Some(0));
        assert_eq!(wait("1e300"), Some(3600));
        assert_eq!(wait("NaN"), None);
        assert_eq!(wait("soon"), None);
    }

    #[test]
    fn a_base_url_is_taken_as_people_paste_it() {
        let url = |base| Endpoint::new(base, "chat/completions", None).url;
        for base in ["http://h/v1", " http://h/v1/\n", "http://h/v1/chat/completions"] {
            assert_eq!(url(base), "http://h/v1/chat/completions");
        }
        assert_eq!(url("http://h/x?api-version=1"), "http://h/x/chat/completions?api-version=1");
    }
}
