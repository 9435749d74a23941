//! A stand-in for the rail, behind the real ABI. Its replies name the generation that gave them, and it writes what it
//! does to the file `journal`. Its configuration says how it misbehaves:
//!
//! | key | effect |
//! |---|---|
//! | `label` | its name in replies and in the journal |
//! | `panics` | the steps in which it panics: `configure`, `open`, `close`, or a hook |
//! | `lacks` | the hooks that it is too old to know |
//! | `refuses`, `broken`, `idle` | it rejects the configuration; it opens and cannot work; it says it has nothing to do |

// The export's symbol is not mangled.
#![allow(unsafe_code)]

use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde_json::{Value, json};
use ttse_host_api::abi::{Log, ModuleRef, Plugin, State};
use ttse_host_api::{Host, LlmMessage, LlmRequest, Status, settings};

/// Each loaded copy has its own, so its address tells the copies apart.
static LOG: OnceLock<Log> = OnceLock::new();

#[abi_stable::export_root_module]
fn module() -> ModuleRef {
    ttse_host_api::abi::module::<StandIn>()
}

struct Config {
    block: Value,
    journal: PathBuf,
}

impl Config {
    fn lists(&self, key: &str, word: &str) -> bool {
        self.block[key].as_array().is_some_and(|words| words.contains(&word.into()))
    }

    fn label(&self) -> &str {
        self.block["label"].as_str().unwrap_or("rail")
    }

    fn perform(&self, step: &str) {
        let mut journal = OpenOptions::new().create(true).append(true).open(&self.journal).unwrap();
        journal.write_all(format!("{} {step}\n", self.label()).as_bytes()).unwrap();
        assert!(!self.lists("panics", step), "told to panic");
    }
}

struct StandIn {
    config: Config,
    host: Host,
}

impl Plugin for StandIn {
    type Config = Config;

    fn log_to(log: Log) {
        std::panic::set_hook(Box::new(|_| {}));
        let _ = LOG.set(log);
    }

    fn configure(text: &str, base_dir: &Path) -> Result<Config, String> {
        let config = Config { block: settings(text).map_err(|e| e.to_string())?, journal: base_dir.join("journal") };
        assert!(!config.lists("panics", "configure"), "told to panic");
        if config.block["refuses"] == true { Err("`refuses` is set".into()) } else { Ok(config) }
    }

    fn ledger(config: &Config) -> String {
        format!("{}:{}", config.journal.display(), config.block["bank"])
    }

    fn open(config: Config, host: Host) -> Self {
        config.perform("open");
        Self { config, host }
    }

    fn state(&self) -> State {
        let broken = self.config.block["broken"] == true;
        let reason = if broken { "the bank is unusable".into() } else { format!("{:?}", self.host.capabilities) };
        State { status: Status { active: !broken, reason }, idle: self.config.block["idle"] == true, broken }
    }

    fn call_json(&self, request: &str) -> String {
        let request: Value = serde_json::from_str(request).unwrap();
        let (hook, label) = (request["hook"].as_str().unwrap(), self.config.label());
        assert!(!self.config.lists("panics", hook), "told to panic");
        let reply = match hook {
            _ if self.config.lists("lacks", hook) => json!({ "error": "unknown hook" }),
            "pre_task" | "user_turn" => json!({ "prompt": label, "field_of_a_later_release": [1] }),
            "pre_tool" | "pre_answer" => json!({ "verdict": "warn", "message": label }),
            "post_tool" => json!({ "note": label }),
            "which_copy" => json!(format!("{:p}", &LOG)),
            "echo" => request.clone(),
            "warn" => json!(LOG.get().map(|log| log.write(tracing::Level::WARN, "a warning from the library"))),
            "ask_llm" => json!(self.host.llm.as_ref().map(|llm| {
                let messages = vec![LlmMessage { role: "user".into(), content: label.into() }];
                llm(LlmRequest { messages, ..Default::default() })
            })),
            "ask_replay" => json!(self.host.replay.as_ref().map(|replay| replay(json!({ "task": label })))),
            _ => json!({}),
        };
        reply.to_string()
    }

    fn release_ledger(&self) {
        self.config.perform("release");
    }

    fn reclaim_ledger(&self) {
        self.config.perform("reclaim");
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.config.perform("close");
    }
}
