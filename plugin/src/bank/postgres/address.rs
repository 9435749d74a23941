//! A `postgres://` URL, read as libpq reads it. No message from here quotes it, since it may hold a password.

use std::fmt;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use tokio_postgres::config::Host;

use super::tls::Tls;
use super::{Postgres, causes};
use crate::bank::BankError;
use crate::bank::location::Server;
use crate::bank::store::Store;

/// For each host, unless the URL gives `connect_timeout`. A rail that opens waits this long for a silent server.
const CONNECT: Duration = Duration::from_secs(3);
/// A schema of our own keeps our tables apart from whatever else the database holds.
const SCHEMA: &str = "ttse";

pub struct Address {
    pub(super) config: tokio_postgres::Config,
    pub(super) tls: Tls,
    /// Only letters, digits and `_`, so it can stand in SQL.
    pub(super) schema: String,
}

impl Address {
    pub fn parse(url: &str) -> Result<Self, String> {
        let (scheme, rest) = url.split_once("://").unwrap_or_default();
        if !["postgres", "postgresql"].contains(&scheme.to_lowercase().as_str()) {
            return Err("a URL must start with postgres://".into());
        }
        // Otherwise a part of the password would be taken for the host, and shown.
        if rest.rsplit_once('@').is_some_and(|(credentials, _)| credentials.contains(['@', '/', '?'])) {
            return Err("in a user's name or a password, write @ as %40, / as %2F and ? as %3F".into());
        }
        let (start, query) = rest.split_once('?').unwrap_or((rest, ""));
        let mut parameters: Vec<&str> = query.split('&').filter(|parameter| !parameter.is_empty()).collect();
        // The driver knows none of these, or not all their values.
        let mut take = |name: &str| {
            let given = parameters.extract_if(.., |parameter| parameter.split('=').next() == Some(name)).last();
            let value = given.and_then(|parameter| parameter.split_once('=')).map(|(_, value)| value);
            value.map(|value| percent_decode_str(value).decode_utf8_lossy().into_owned())
        };
        let schema = take("schema").map_or(SCHEMA.to_owned(), |schema| schema.to_lowercase());
        if !crate::text::pattern!("^[a-z0-9_]{1,63}$").is_match(&schema) {
            return Err("`schema` takes up to 63 letters, digits and underscores".into());
        }
        let tls = Tls::of(|name| take(name).or_else(|| variable(name)))?;
        let mut config: tokio_postgres::Config =
            format!("postgres://{start}?{}", parameters.join("&")).parse().map_err(|error| causes(&error))?;
        if config.get_hosts().is_empty() {
            return Err("the URL names no host".into());
        }
        if let (None, Some(password)) = (config.get_password(), variable("password")) {
            config.password(password);
        }
        let timeout = config.get_connect_timeout().copied().unwrap_or(CONNECT);
        let name = config.get_application_name().unwrap_or("ttse").to_owned();
        config.ssl_mode(tls.negotiation()).connect_timeout(timeout).application_name(name);
        Ok(Self { config, tls, schema })
    }

    /// The driver's own limit covers only the socket, and not the greeting of a server that hangs.
    pub(super) fn patience(&self) -> Duration {
        self.config.get_connect_timeout().unwrap_or(&CONNECT).saturating_mul(self.config.get_hosts().len() as u32)
    }
}

/// libpq's environment variable for a parameter.
fn variable(parameter: &str) -> Option<String> {
    std::env::var(format!("PG{}", parameter.to_uppercase())).ok().filter(|value| !value.is_empty())
}

impl Server for Address {
    fn connect(&self) -> Result<Box<dyn Store>, BankError> {
        Ok(Box::new(Postgres::connect(self)?))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let ports = self.config.get_ports().iter().chain(&[5432]).cycle();
        let hosts = self.config.get_hosts().iter().zip(ports).map(|(host, port)| match host {
            Host::Tcp(name) => format!("{}:{port}", name.to_lowercase()),
            #[cfg(unix)]
            Host::Unix(folder) => format!("{}:{port}", folder.display()),
        });
        let database = self.config.get_dbname().or(self.config.get_user()).unwrap_or_default();
        write!(f, "postgres://{}/{database}?schema={}", hosts.collect::<Vec<_>>().join(","), self.schema)
    }
}
