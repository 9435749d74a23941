//! `ttse doctor`: says why nothing is being learned or injected. Each check is a function in [`CHECKS`].

use std::time::Duration;

use anyhow::{Result, ensure};
use serde::Serialize;
use ttse_host_api::Scope;
use ttse_plugin::asset::{Kind, Status};
use ttse_plugin::bank::{Bank, BankError, Filter, Location};
use ttse_plugin::config::{Approval, Config};
use ttse_plugin::ontology::Packs;
use ttse_plugin::report;
use ttse_plugin::services::embedder::Embedder;

use crate::context::Context;
use crate::host::coding::Agent;
use crate::setup::read_or_empty;

/// Time for a local model to load, or a service to answer.
const EMBEDDER_DEADLINE: Duration = Duration::from_secs(10);

type Check = fn(&Setup) -> Vec<Finding>;

const CHECKS: &[(&str, Check)] = &[
    ("switches", switches),
    ("bank", bank),
    ("spool", spool),
    ("workspace", workspace),
    ("ontology", ontology),
    ("models", models),
    ("agents", agents),
];

/// What the checks look at.
struct Setup {
    config: Config,
    /// `None` if the rail is off and there is none yet.
    bank: Option<Result<Bank, BankError>>,
    scope: Scope,
}

#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
enum Level {
    Ok,
    /// It explains why there is less than one might expect.
    Note,
    /// It stops the rail, or a part that was asked for.
    Problem,
}

#[derive(Serialize)]
struct Finding {
    check: &'static str,
    level: Level,
    text: String,
    /// What to do about it.
    advice: Option<String>,
}

fn ok(text: impl ToString) -> Finding {
    Finding { check: "", level: Level::Ok, text: text.to_string(), advice: None }
}

fn note(text: impl ToString, advice: impl ToString) -> Finding {
    Finding { level: Level::Note, advice: Some(advice.to_string()), ..ok(text) }
}

fn problem(text: impl ToString, advice: impl ToString) -> Finding {
    Finding { level: Level::Problem, ..note(text, advice) }
}

pub fn run(context: &Context) -> Result<()> {
    let file = context.config_path().or_else(ttse_host_api::user_config_path).unwrap_or_default();
    let configuration = |finding| vec![Finding { check: "configuration", ..finding }];
    let findings = match context.config() {
        Err(error) if error.asked_for_guard() => {
            configuration(problem(error, "Mend the file. It names ontology packs, so until then every call is denied."))
        }
        Err(error) => configuration(problem(error, "Mend the file. Until then the rail does nothing.")),
        Ok(config) => {
            let found = if file.exists() { "Read" } else { "Using the defaults, since there is no" };
            let setup = Setup::of(config, context.scope()?);
            let checked =
                CHECKS.iter().flat_map(|(check, run)| run(&setup).into_iter().map(|it| Finding { check, ..it }));
            configuration(ok(format!("{found} {}", file.display()))).into_iter().chain(checked).collect()
        }
    };
    let line = |Finding { check, level, text, advice }: &Finding| {
        let advice = advice.as_ref().map(|advice| format!("{:23}{advice}\n", "")).unwrap_or_default();
        format!("{level:<8} {check:<13} {text}\n{advice}")
    };
    let problems = findings.iter().filter(|finding| finding.level == Level::Problem).count();
    let report = serde_json::json!({"healthy": problems == 0, "findings": findings});
    context.print(&report, || findings.iter().map(line).collect())?;
    ensure!(problems == 0, "problems found: {problems}");
    Ok(())
}

impl Setup {
    fn of(config: Config, scope: Scope) -> Self {
        let is_absent =
            Location::of(&config).is_ok_and(|location| location.file().is_some() && !location.folder.exists());
        // A rail that is on would make the bank anyway, and whether it can is the question.
        let bank = (config.enabled || !is_absent).then(|| Bank::open(&config));
        Self { config, bank, scope }
    }

    fn bank(&self) -> Option<&Bank> {
        self.bank.as_ref()?.as_ref().ok()
    }
}

fn switches(Setup { config, .. }: &Setup) -> Vec<Finding> {
    if !config.enabled {
        return vec![problem("The rail is off, so nothing is learned or injected", "Run `ttse init`.")];
    }
    let Some(agent) = config.switches("agent") else {
        return vec![problem("The `agent` mode is off, and most tasks run in it", "Set `modes: {agent: true}`.")];
    };
    let held_out = format!("{:.0}% of conversations are told nothing, to measure the benefit", config.holdout * 100.0);
    let left_out: Vec<_> =
        Kind::ALL.iter().filter(|kind| !config.inject_kinds.contains(kind)).map(Kind::to_string).collect();
    let untold = format!("These kinds are never injected: {}", left_out.join(", "));
    let limits = [
        (!agent.inject, note("Nothing is injected", "Set `inject_enabled: true`.")),
        (!left_out.is_empty(), note(untold, "Add them to `inject_kinds`.")),
        (!agent.evolve, note("Nothing is learned", "Set `evolve_enabled: true`.")),
        (config.holdout > 0.0, note(held_out, "`holdout` sets the share.")),
        (
            config.inject_budget_chars < 200,
            note("A prompt has room for next to nothing", "Raise `inject_budget_chars`."),
        ),
        (config.approval == Approval::All, note("FACTs and TIPs wait for a person", "See `approval`.")),
    ];
    let limits = limits.into_iter().filter_map(|(holds, finding)| holds.then_some(finding));
    [ok("The rail is on")].into_iter().chain(limits).collect()
}

fn bank(setup: &Setup) -> Vec<Finding> {
    let failed = |error: &BankError| problem(error, error.recovery());
    vec![match &setup.bank {
        None => ok("There is none yet; the first task makes it"),
        Some(Err(error)) => failed(error),
        Some(Ok(bank)) => match bank.write(|ledger| ledger.add_to("seq", 0)).and_then(|_| bank.examine()) {
            Ok(_) => ok(format!("{} can be read and written", bank.location())),
            Err(error) => failed(&error),
        },
    }]
}

fn spool(setup: &Setup) -> Vec<Finding> {
    // It matters most while the ledger cannot be opened.
    let Some(Ok(Bank { spool, .. })) = setup.bank.as_ref().map(|_| Bank::unconnected(&setup.config)) else {
        return Vec::new();
    };
    let (waiting, failed) = (spool.waiting().unwrap_or_default(), spool.failed().unwrap_or_default());
    let waiting = waiting.first().map(|_| {
        note(format!("Finished tasks that are not learned yet: {}", waiting.len()), "Any running rail learns them.")
    });
    let failed = failed.first().map(|first| {
        let advice = format!("They are kept as files like {}. Rename one to .json to try again.", first.display());
        note(format!("Finished tasks that could not be learned: {}", failed.len()), advice)
    });
    waiting.into_iter().chain(failed).collect()
}

fn workspace(setup: &Setup) -> Vec<Finding> {
    let (Some(bank), name) = (setup.bank(), &setup.scope.workspace) else { return Vec::new() };
    let read: Result<_, BankError> = bank.read(|ledger| {
        let workspaces = report::report(ledger, None)?.workspaces;
        Ok((workspaces, ledger.assets(&Filter { workspace: Some(name.clone()), ..Filter::default() })?))
    });
    let (workspaces, assets) = match read {
        Ok(both) => both,
        Err(error) => return vec![problem(&error, error.recovery())],
    };
    let here = workspaces.iter().find(|it| it.name == *name).map_or(0, |it| it.summary.tasks);
    let count = |status| assets.iter().filter(|asset| asset.status == status).count();
    let visible = assets.iter().filter(|it| it.status == Status::Active && it.is_visible_to(&setup.scope)).count();
    let standing = match (here, workspaces.iter().max_by_key(|it| it.summary.tasks)) {
        _ if visible > 0 => ok(format!("{name} has finished tasks: {here}, active assets: {visible}")),
        _ if count(Status::Active) > 0 => note(
            format!("All that {name} knows belongs to a user or an account"),
            "Tasks are told it only under the same --user or --account.",
        ),
        (0, None) => note("No finished task has reached this bank", "Connect a host, and finish a task in it."),
        (0, Some(busiest)) => note(
            format!("No finished task has come from {name}, and each workspace learns by itself"),
            format!("Most came from {}; --workspace names it.", busiest.name),
        ),
        _ => note(
            format!("The finished tasks of {name} ({here}) have taught nothing that can be shown yet"),
            "FACTs come from look-ups and errors, and a recovery needs two conversations.",
        ),
    };
    let waits = [
        (Status::Proposed, "Assets that wait for a person", "`ttse list --status proposed`, then `ttse approve ID`."),
        (Status::Doubted, "Assets that a result contradicted", "They are withheld until a fresh look-up settles it."),
    ];
    let waits = waits.into_iter().filter(|(status, ..)| count(*status) > 0);
    let waits = waits.map(|(status, text, advice)| note(format!("{text}: {}", count(status)), advice));
    [standing].into_iter().chain(waits).collect()
}

fn ontology(setup: &Setup) -> Vec<Finding> {
    let packs = Packs::open(&setup.config.ontology.packs).current();
    let of_file = |file: &ttse_plugin::ontology::PackFile| match &file.error {
        Some(error) => problem(error, "Every call is denied until it loads. `ttse ontology check` lists its faults."),
        None => ok(format!("{} loads", file.path.display())),
    };
    packs.files.iter().map(of_file).collect()
}

fn models(Setup { config, .. }: &Setup) -> Vec<Finding> {
    let llm = match (&config.llm.base_url, &config.llm.model) {
        (Some(_), _) => ok("A model is configured for reflection; it was not called"),
        (None, Some(_)) => note("`llm.model` is set, and not used", "Set `llm.base_url` too."),
        (None, None) => ok("No model is configured: the rail mines, and reflects only if its host lends one"),
    };
    let embedder = Embedder::configured(config).map(|embedder| match embedder.profile(EMBEDDER_DEADLINE) {
        Ok(_) => ok("The embedding model answers"),
        Err(error) => problem(error, "Until then, requests are matched by their words alone."),
    });
    [llm].into_iter().chain(embedder).collect()
}

fn agents(_: &Setup) -> Vec<Finding> {
    let of_agent = |agent: Agent| {
        let file = agent.settings_file().ok().filter(|file| file.parent().is_some_and(|folder| folder.exists()))?;
        let (shown, again) = (file.display(), format!("Run `ttse init {agent}`."));
        let read = read_or_empty(&file).map_err(Into::into);
        let (commands, text) = match read.and_then(|text| Ok::<_, anyhow::Error>((agent.installed(&text)?, text))) {
            Ok(found) => found,
            Err(error) => return Some(note(format!("{shown}: {error:#}"), "Mend the file, or its hooks cannot run.")),
        };
        let mut binaries = commands.iter().filter_map(|command| shlex::split(command)?.into_iter().next());
        Some(match binaries.find(|binary| binary.starts_with('/') && !std::path::Path::new(binary).exists()) {
            Some(gone) => problem(format!("The hooks in {shown} run {gone}, which is gone"), again),
            None if commands.is_empty() => note(format!("{shown} has no hooks of ours"), again),
            None if agent.disables_hooks(&text) => {
                problem(format!("{shown} has the hooks, but `disableAllHooks` is on"), "Take that setting out.")
            }
            None if agent == Agent::Codex => {
                ok(format!("{shown} has the hooks; Codex runs them once /hooks trusts them"))
            }
            None => ok(format!("{shown} has the hooks")),
        })
    };
    [Agent::ClaudeCode, Agent::Codex].into_iter().filter_map(of_agent).collect()
}
