//! What the rail foresees in recorded runs, played in order from an empty bank.

use std::collections::HashSet;

use serde_json::{Value, json};
use ttse_host_api::{Flush, Host, Rail};

use crate::corpus::recorded_runs;
use crate::hooks::load;

pub struct Played {
    prompt: String,
    /// For each call, whether it was flagged and whether it failed.
    calls: Vec<(bool, bool)>,
}

pub fn run() {
    let Some(runs) = recorded_runs() else { return println!("  needs --runs") };
    let bank = tempfile::tempdir().unwrap();
    let rail = load(bank.path(), "", Host::default());
    let played: Vec<Played> = runs.iter().map(|run| play(&rail, run)).collect();

    // `truth.needs` lists the names that a run's reference answer uses. The rail is never shown it.
    let is_ready = |(run, played): (&Value, &Played)| {
        let prompt = played.prompt.to_lowercase();
        let told: HashSet<_> = prompt.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        Some(run["truth"]["needs"].as_array()?.iter().all(|name| name.as_str().is_some_and(|name| told.contains(name))))
    };
    let calls = || played.iter().flat_map(|played| &played.calls);
    println!("  ready      {}", share(runs.iter().zip(&played).filter_map(is_ready)));
    println!("  warned     {}", share(calls().filter_map(|&(flagged, failed)| failed.then_some(flagged))));
    println!("  precision  {}", share(calls().filter_map(|&(flagged, failed)| flagged.then_some(failed))));
    let chars: usize = played.iter().map(|played| played.prompt.chars().count()).sum();
    println!("  chars      {:.0}", chars as f64 / runs.len() as f64);
}

fn share(cases: impl Iterator<Item = bool>) -> String {
    let (hits, all) = cases.fold((0, 0), |(hits, all), hit| (hits + u32::from(hit), all + 1));
    if all == 0 { "no cases".into() } else { format!("{:.3} of {all}", f64::from(hits) / f64::from(all)) }
}

/// Sends a run through the hooks as its host would have, and waits until it is learned.
pub fn play(rail: &Rail, run: &Value) -> Played {
    let send = |hook: &str, mut message: Value| -> Value {
        (message["hook"], message["task"]) = (hook.into(), run["id"].to_string().into());
        serde_json::from_str(&rail.call_json(&message.to_string())).unwrap()
    };
    let messages = run["messages"].as_array().unwrap();
    let scope = json!({"workspace": run["workspace"].as_str().unwrap_or("shop")});
    let told = send("pre_task", json!({"query": messages[0]["content"], "scope": scope}));
    let (mut asked, mut calls) = (Vec::new(), Vec::new());
    for message in &messages[1..] {
        asked.extend(message["tool_calls"].as_array().into_iter().flatten());
        if message["role"] == "user" {
            send("user_turn", json!({"text": message["content"]}));
        } else if let Some(call) = asked.iter().rfind(|call| call["id"] == message["tool_call_id"]) {
            let mut call = json!({"tool": call["function"]["name"], "args": call["function"]["arguments"]});
            let failed = message["is_error"] == true;
            calls.push((send("pre_tool", call.clone())["verdict"] != "allow", failed));
            (call["output"], call["error"]) = (message["content"].as_str().unwrap_or_default().into(), failed.into());
            send("post_tool", call);
        }
    }
    send("post_task", json!({"score": run["score"]}));
    rail.call(&Flush {});
    Played { prompt: told["prompt"].as_str().unwrap().into(), calls }
}
