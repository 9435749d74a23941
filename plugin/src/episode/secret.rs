//! Masks secrets, before anything is cut, stored, indexed, logged or sent to a model.

use std::borrow::Cow;

use regex::{Captures, Regex};
use serde_json::Value;
use ttse_host_api::PostTool;

use crate::text::{head, pattern};

/// What stands in for a secret.
pub const MASK: &str = "[masked]";

/// Text past a cut is searched this far, so that a secret lying across the cut is still recognised.
const MARGIN: usize = 4_096;
/// A shorter secret is not searched for again, since it would match ordinary words, nor a longer one, which is a file.
const REMEMBERED_BYTES: std::ops::RangeInclusive<usize> = 6..=MARGIN;
const MOST_REMEMBERED: usize = 32;

/// Limits on the arguments that an episode keeps of one call.
const ARGUMENT_BYTES: usize = 8_192;
const ARGUMENT_VALUES: usize = 256;
const ALL_ARGUMENT_BYTES: usize = 32_768;

macro_rules! secret_key {
    () => {
        "(?:password|passwd|passphrase|[_-]pass|[_-]pwd|secret|token|(?:api|access|secret|private|auth|signing|encryption|account|license)[_-]?key|credentials?|authorization|cookie|session[_-]?id|cvv|(?u:密码|口令|密钥|令牌))"
    };
}

/// Where an alternative has a group, only the group is the secret.
const SECRETS: &str = concat!(
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|\z)",
    r"|(?-u:\b)(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|hf_|npm_|pypi-|whsec_|AIza|ya29\.|SG\.)[A-Za-z0-9_.-]{16,}",
    r"|(?-u:\b)(?:AKIA|ASIA)[A-Z0-9]{16}",
    r"|(?-u:\b)eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{4,}\.[A-Za-z0-9_-]*",
    r"|hooks\.slack\.com/services/([A-Za-z0-9/]+)",
    r"|://[^ \n/:@]*:([^ \n/]+)@",
    r#"|(?i-u:authorization|cookie)\\?["']?[ \t]*[:=][ \t]*\\?["']?([^\r\n"'\\]+)"#,
    r"|(?i-u:bearer) +([A-Za-z0-9._~+/=-]{12,})",
    r"|(?i-u:",
    secret_key!(),
    r"|;pwd|[?&](?:key|sig|signature))",
    r#"\\?["']?[ \t]*(?::=|=>|[:=])[ \t]*(?:\\?"([^"\n]*[^"\n\\])|'([^'\n]+)|([^ \t\r\n"'&,;)}\[\]{\\=][^ \t\r\n"'&,;)}]*))"#,
    r"|--[a-z-]*(?i-u:",
    secret_key!(),
    r#") +(?:"([^"\n]+)|'([^'\n]+)|([^ \n-][^ \n]*))"#,
    r"|(?i-u:password|passphrase|api key|token|secret) is:? +([^ \n]*[0-9!@#$%^&*_-][^ \n]*)",
    r"|(?:密码|口令|密钥|令牌) *(?:是|为|[:：=]) *([!-~]+)",
    // A row of settings. A column's type is shorter, or has no digit, or has parentheses.
    r"|(?i-u:",
    secret_key!(),
    r")(?: *\| *|\t)([^ \t\r\n|()]*[0-9][^ \t\r\n|()]{4,}|[^ \t\r\n|()]{6,}[0-9][^ \t\r\n|()]+|[^ \t\r\n|()]{8,}[0-9])(?:[ \t\r\n|]|\z)",
    r"|(?i-u:<[a-z:_-]*",
    secret_key!(),
    r">)([^<\n]+)",
    r#"|(?i-u:"(?:name|key)": ?"[a-z_-]*"#,
    secret_key!(),
    r#"", ?"value": ?")([^"\n]+)"#,
    r#"|(?-u:\b)[A-Z][A-Z0-9]*_KEY[ \t]*=[ \t]*["']?([^ \r\n"']+)"#,
    r"|(?-u:\b)[3-6][0-9]{3}(?:[ -][0-9]{4}){3}(?-u:\b)",
    r"|(?i-u:identified by|password) +'([^'\n]+)",
    r#"|(?:mysql|mariadb|sshpass)[^\n|;]*? -p ?["']?([^ \n"'-][^ \n"']*)"#,
    r#"|curl[^\n|;]*? (?:-u|--user) +["']?[^ \n:]+:([^ \n"']+)"#,
);

/// Masks well-known kinds of secret, and the user's `redact` patterns.
#[derive(Debug, Clone, Default)]
pub struct Masker {
    redact: Vec<Regex>,
}

/// The secrets that one task has met. A result that echoes one, with nothing to give it away, is masked too.
#[derive(Debug, Default)]
pub struct Met(Vec<String>);

impl Met {
    fn add_all(&mut self, secrets: &Value) {
        match secrets {
            Value::String(secret) => self.add(secret),
            Value::Array(items) => items.iter().for_each(|item| self.add_all(item)),
            Value::Object(fields) => fields.values().for_each(|field| self.add_all(field)),
            _ => {}
        }
    }

    fn add(&mut self, secret: &str) {
        // A column called `token` has a type, and a setting may be `required`: plain words are not followed up.
        let distinctive = REMEMBERED_BYTES.contains(&secret.len()) && !secret.chars().all(char::is_alphabetic);
        if distinctive && secret != MASK && self.0.len() < MOST_REMEMBERED && !self.0.iter().any(|met| met == secret) {
            self.0.push(secret.to_owned());
        }
    }
}

fn names_secret(name: &str) -> bool {
    pattern!(concat!("(?i-u)(?:^pwd|^pass|^auth|^pin|", secret_key!(), ")$")).is_match(name)
}

impl Masker {
    /// `redact` comes from a validated configuration.
    pub fn new(redact: &[String]) -> Self {
        Self { redact: redact.iter().filter_map(|source| Regex::new(source).ok()).collect() }
    }

    /// The text without its secrets.
    pub fn mask(&self, text: &str) -> String {
        self.excerpt(text, usize::MAX, &mut Met::default())
    }

    /// At most `limit` bytes of the text, without its secrets.
    pub fn excerpt(&self, text: &str, limit: usize, met: &mut Met) -> String {
        let searched = head(text, limit.saturating_add(MARGIN));
        let mut masked = Cow::Borrowed(searched);
        if pattern!(SECRETS).is_match(searched) {
            masked = pattern!(SECRETS).replace_all(searched, |found: &Captures| {
                let whole = found.get_match();
                let secret = found.iter().skip(1).flatten().next().unwrap_or(whole);
                met.add(secret.as_str());
                [&searched[whole.start()..secret.start()], MASK, &searched[secret.end()..whole.end()]].concat()
            });
        }
        for secret in &met.0 {
            if masked.contains(secret.as_str()) {
                masked = masked.replace(secret.as_str(), MASK).into();
            }
        }
        for pattern in &self.redact {
            if let Cow::Owned(redacted) = pattern.replace_all(&masked, MASK) {
                masked = redacted.into();
            }
        }
        // Masking shortens the text, which must not pull the half-searched margin into view.
        let safe = if searched.len() < text.len() { masked.len().saturating_sub(MARGIN) } else { masked.len() };
        head(&masked, safe.min(limit)).to_owned()
    }

    /// The same of a result. One bare word from a tool that is named for secrets is a secret.
    pub fn result(&self, result: &PostTool, limit: usize, met: &mut Met) -> String {
        let word = result.output.trim().trim_matches('"');
        if !result.error && word.len() <= MARGIN && names_secret(&result.tool) && !word.contains(char::is_whitespace) {
            met.add(word);
        }
        self.excerpt(&result.output, limit, met)
    }

    /// A call's arguments without their secrets, and cut to a bounded size.
    pub fn arguments(&self, args: &Value, met: &mut Met) -> Value {
        self.value(args, met, &mut (ARGUMENT_VALUES, ALL_ARGUMENT_BYTES))
    }

    fn value(&self, value: &Value, met: &mut Met, left: &mut (usize, usize)) -> Value {
        left.0 = left.0.saturating_sub(1);
        match value {
            Value::String(text) => {
                let kept = self.excerpt(text, ARGUMENT_BYTES.min(left.1), met);
                left.1 -= kept.len();
                kept.into()
            }
            Value::Array(items) => {
                // `["--password", "…"]`
                let is_flag =
                    |item: &Value| item.as_str().is_some_and(|flag| flag.starts_with("--") && names_secret(flag));
                items
                    .windows(2)
                    .take(ARGUMENT_VALUES)
                    .filter(|pair| is_flag(&pair[0]))
                    .for_each(|pair| met.add_all(&pair[1]));
                items.iter().map_while(|item| (left.0 > 0).then(|| self.value(item, met, left))).collect()
            }
            Value::Object(fields) => {
                // `{"name": "DB_PASSWORD", "value": "…"}`
                let is_setting = ["name", "key"].iter().filter_map(|key| fields.get(*key)?.as_str()).any(names_secret);
                let field = |(key, value): (&String, &Value)| {
                    (left.0 > 0).then(|| {
                        let secret = names_secret(key) || (is_setting && key == "value");
                        let value = if secret && !value.is_boolean() && !value.is_null() {
                            left.0 -= 1;
                            met.add_all(value);
                            MASK.into()
                        } else {
                            self.value(value, met, left)
                        };
                        (self.excerpt(key, 128, met), value)
                    })
                };
                Value::Object(fields.iter().map_while(field).collect())
            }
            Value::Number(number) if self.redact.iter().any(|pattern| pattern.is_match(&number.to_string())) => {
                MASK.into()
            }
            other => other.clone(),
        }
    }
}
