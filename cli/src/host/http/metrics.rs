//! What the server has done, in Prometheus's text format. No label holds anything that a caller chose.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use serde_json::Value;
use ttse_plugin::Rail;

/// From a hook that only reads memory to the review of an answer, in seconds.
const BUCKETS: [f64; 7] = [0.0001, 0.0005, 0.001, 0.005, 0.05, 0.5, 5.0];
const FAMILIES: [(&str, &str, &str); 5] = [
    ("ttse_active", "gauge", "Whether the rail is at work."),
    ("ttse_spool_waiting", "gauge", "Finished tasks that are not learned yet."),
    ("ttse_hook_seconds", "histogram", "Time spent in the rail, by hook."),
    ("ttse_interventions_total", "counter", "Replies that said something: a prompt, a note, a warning or a denial."),
    ("ttse_refused_total", "counter", "Requests that were refused, by status."),
];

#[derive(Default)]
pub struct Metrics(Mutex<Counts>);

#[derive(Default)]
struct Counts {
    /// For each hook: the calls within each bucket, all calls, and their seconds.
    hooks: BTreeMap<String, ([u64; BUCKETS.len()], u64, f64)>,
    interventions: BTreeMap<&'static str, u64>,
    refused: BTreeMap<u16, u64>,
}

impl Metrics {
    pub fn hook(&self, hook: &str, took: Duration, reply: &str) {
        let reply: Value = serde_json::from_str(reply).unwrap_or_default();
        let says = |key: &&str| reply[key].as_str().is_some_and(|text| !text.is_empty()) || reply["verdict"] == *key;
        let (seconds, Ok(mut counts)) = (took.as_secs_f64(), self.0.lock()) else { return };
        let (within, calls, sum) = counts.hooks.entry(hook.to_owned()).or_default();
        within.iter_mut().zip(BUCKETS).for_each(|(count, bound)| *count += u64::from(seconds <= bound));
        (*calls, *sum) = (*calls + 1, *sum + seconds);
        for kind in ["prompt", "note", "warn", "deny"].into_iter().filter(says) {
            *counts.interventions.entry(kind).or_default() += 1;
        }
    }

    pub fn refused(&self, status: u16) {
        if let Ok(mut counts) = self.0.lock() {
            *counts.refused.entry(status).or_default() += 1;
        }
    }

    pub fn text(&self, rail: &Rail) -> String {
        let waiting = rail.bank().and_then(|bank| bank.spool.waiting().ok()).map_or(0, |files| files.len());
        let Ok(counts) = self.0.lock() else { return String::new() };
        let mut seconds = Vec::new();
        for (hook, (within, calls, sum)) in &counts.hooks {
            let bounds = BUCKETS.iter().map(f64::to_string).zip(within).chain([("+Inf".to_owned(), calls)]);
            seconds.extend(bounds.map(|(bound, count)| format!("_bucket{{hook=\"{hook}\",le=\"{bound}\"}} {count}")));
            seconds.extend([format!("_sum{{hook=\"{hook}\"}} {sum}"), format!("_count{{hook=\"{hook}\"}} {calls}")]);
        }
        let samples = [
            vec![format!(" {}", u8::from(rail.status().active))],
            vec![format!(" {waiting}")],
            seconds,
            counts.interventions.iter().map(|(kind, count)| format!("{{kind=\"{kind}\"}} {count}")).collect(),
            counts.refused.iter().map(|(status, count)| format!("{{status=\"{status}\"}} {count}")).collect(),
        ];
        let family = |((name, kind, help), samples): (&(&str, &str, &str), Vec<String>)| {
            let lines: String = samples.iter().map(|sample| format!("{name}{sample}\n")).collect();
            format!("# HELP {name} {help}\n# TYPE {name} {kind}\n{lines}")
        };
        FAMILIES.iter().zip(samples).map(family).collect()
    }
}
