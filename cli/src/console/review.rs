//! What a person needs in order to decide on a proposal, and their decision: the parts of an asset's page for that.

use std::collections::HashMap;

use axum::http::{HeaderValue, header};
use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, html};
use parking_lot::Mutex;
use ttse_plugin::asset::review::{Pair, Test};
use ttse_plugin::asset::{Asset, AssetId, Origin};
use ttse_plugin::bank::{BankError, Ledger};
use ttse_plugin::browse;
use ttse_plugin::curate::{self, History};
use ttse_plugin::episode::Outcome;
use ttse_plugin::evolve::{Evolver, Proposal};

use super::parts::{asset_form, asset_link, asset_path, badge, card, notice, task_link, when};
use super::text;
use super::visit::{Reply, Visit};
use super::words::{Done, Tone};

/// Enough of the tasks behind a proposal to see what they have in common.
const SOURCES_SHOWN: usize = 10;

/// The live replays that this console has started, and that have left no result in the bank.
pub type Replays = Mutex<HashMap<AssetId, Replay>>;

#[derive(Clone)]
pub enum Replay {
    Running { done: usize, pairs: usize },
    Abandoned(String),
}

pub fn approve(v: &Visit) -> Reply {
    v.done(&asset_path(&v.evolver().approve(&v.id, &v.person, v.expected()?)?.id), Done::Approved)
}

pub fn reject(v: &Visit) -> Reply {
    v.done(&asset_path(&v.evolver().reject(&v.id, &v.person, v.field("reason"), v.expected()?)?.id), Done::Rejected)
}

/// A live replay runs a real agent many times, so it goes on behind the page, and only once at a time.
pub fn replay(v: &Visit) -> Reply {
    let evolver = v.evolver();
    if !evolver.has_runner() {
        return v.done(&asset_path(&evolver.replay(&v.id, |_, _| ())?.id), Done::Checked);
    }
    let (server, id) = (v.server.clone(), v.server.bank.read(|ledger| curate::find(ledger, &v.id))?.id);
    let page = Redirect::to(&v.link(&asset_path(&id))).into_response();
    let mut replays = v.server.replays.lock();
    if !matches!(replays.get(&id), Some(Replay::Running { .. })) {
        replays.insert(id.clone(), Replay::Running { done: 0, pairs: 0 });
        std::thread::spawn(move || {
            let note = |state| server.replays.lock().insert(id.clone(), state);
            let progress = |done, pairs| drop(note(Replay::Running { done, pairs }));
            match Evolver::new(&server.bank, &server.config).replay(&id.0, progress) {
                Ok(_) => server.replays.lock().remove(&id),
                Err(error) => note(Replay::Abandoned(error.to_string())),
            };
        });
    }
    Ok(page)
}

/// Whether a live replay of the asset is under way.
pub fn is_replaying(v: &Visit, id: &AssetId) -> bool {
    matches!(v.server.replays.lock().get(id), Some(Replay::Running { .. }))
}

/// Has the browser load a page again in a moment.
pub fn keep_fresh(response: &mut Response) {
    response.headers_mut().insert(header::REFRESH, HeaderValue::from_static("2"));
}

pub fn decision(v: &Visit, asset: &Asset) -> Markup {
    let proposal = Proposal::from(asset);
    let reason = v.t("Why not? (optional)", "驳回原因（可选）");
    let content = html! {
        @if let Some(obstacle) = &proposal.obstacle {
            (notice(Tone::Wary, &format!("{}{obstacle}", v.t("It cannot be approved as it is: ", "目前无法批准："))))
        }
        div.actions {
            (asset_form(v, asset, "approve", html! { button.primary disabled[proposal.obstacle.is_some()] { (v.t("Approve", "批准")) } }))
            (asset_form(v, asset, "reject", html! { div.actions {
                input name="reason" placeholder=(reason) aria-label=(reason);
                button.danger { (v.t("Reject", "驳回")) }
            } }))
        }
    };
    card(v.t("Your decision", "你的决定"), content)
}

/// The change, its checks, and the tasks that it came from.
pub fn dossier(v: &Visit, history: &History) -> Result<Markup, BankError> {
    let (asset, proposal) = (&history.asset, Proposal::from(&history.asset));
    v.server.bank.read(|ledger| {
        Ok(html! {
            @if asset.waits() { (change(v, ledger, history, &proposal)?) }
            (checks(v, ledger, asset, &proposal)?)
            @if asset.kind.is_procedure() && proposal.runs > 0 { (sources(v, ledger, history, &proposal)?) }
        })
    })
}

/// Against what tasks were last told: an earlier version, or the asset that it would replace.
fn change(v: &Visit, ledger: &mut Ledger, history: &History, proposal: &Proposal) -> Result<Markup, BankError> {
    let replaced = proposal.replaces.as_ref().map(|id| ledger.asset(id)).transpose()?.flatten();
    let mut earlier = history.versions.iter().map(|version| &version.asset).filter(|then| then.text != proposal.text);
    let approved = earlier.rfind(|then| then.decision().is_some_and(|decision| decision.approved));
    let old = approved.or(replaced.as_ref()).map_or("", |old| &old.text);
    let content = html! {
        @if let Some(replaced) = &replaced { p { (v.t("It would replace ", "它将替换 ")) (asset_link(v, replaced)) } }
        @if old.is_empty() {
            // Rendering drops some of what Markdown may hold, and an agent reads all of it.
            details open[history.asset.origin != Origin::Mined] {
                summary { (v.t("All of it is new. The exact text", "全部为新增内容。原文")) }
                (text::diff(old, &proposal.text))
            }
        } @else { (text::diff(old, &proposal.text)) }
    };
    Ok(card(v.t("The change", "变更"), content))
}

fn checks(v: &Visit, ledger: &mut Ledger, asset: &Asset, proposal: &Proposal) -> Result<Markup, BankError> {
    let has_runner = Evolver::new(&v.server.bank, &v.server.config).has_runner();
    let replay = v.server.replays.lock().get(&asset.id).cloned();
    let test = |name: &str, test: &Option<Test>, otherwise: &str| {
        html! { li {
            p.meta { strong { (name) } @if let Some(test) = test { (badge(v, test.result)) } }
            p.muted[test.is_none()] { (text::inline(test.as_ref().map_or(otherwise, |test| &test.summary))) }
        } }
    };
    let no_replay = match has_runner {
        true => v.t(
            "Not run yet. It runs your agent on past tasks, with and without this.",
            "尚未运行。它会让智能体在有、无此项时各重做一遍历史任务。",
        ),
        false => v.t(
            "Not run. Set `replay.command` to run past tasks again, with and without this.",
            "未运行。设置 `replay.command` 后，可在有、无此项时重做历史任务。",
        ),
    };
    let start = if has_runner { v.t("Run a replay", "运行回放") } else { v.t("Check again", "重新检查") };
    let replayed = asset.current_review().map_or(&[][..], |review| &review.pairs);
    let content = html! {
        ol.entries {
            (test(v.t("Recorded tasks", "记录的任务"), &proposal.recorded, v.t("Not checked since it was edited.", "编辑后尚未检查。")))
            (test(v.t("Live replay", "实际回放"), &proposal.replayed, no_replay))
        }
        @if !replayed.is_empty() { (pairs(v, ledger, replayed)?) }
        @if proposal.replays > 1 {
            p.muted { (v.t("Replays so far, each a chance to pass by luck: ", "累计回放次数（每次都可能侥幸通过）：")) (proposal.replays) }
        }
        @if let Some(Replay::Abandoned(why)) = &replay { (notice(Tone::Bad, why)) }
        @if let Some(Replay::Running { done, pairs }) = replay {
            p.actions role="status" { progress value=(done) max=(pairs.max(1)) {} (v.t("Replaying…", "正在回放……")) }
        } @else { (asset_form(v, asset, "replay", html! { button { (start) } })) }
    };
    Ok(card(v.t("Checks", "检查"), content))
}

fn pairs(v: &Visit, ledger: &mut Ledger, pairs: &[Pair]) -> Result<Markup, BankError> {
    let tone = |gain: f64| {
        if gain > 0.0 {
            "gain"
        } else if gain < 0.0 {
            "loss"
        } else {
            ""
        }
    };
    Ok(html! { div.scroll { table #pairs {
        thead {
            tr { th rowspan="2" { (v.t("Task", "任务")) } th.number colspan="2" { (v.t("Without", "不使用")) } th.number colspan="2" { (v.t("With", "使用")) } }
            tr { @for _ in 0..2 { th.number { (v.t("Score", "得分")) } th.number { (v.t("Calls", "调用")) } } }
        }
        tbody { @for Pair { episode, without, with } in pairs { tr {
            td { (task_link(v, episode, browse::gist(ledger, episode)?.as_ref())) }
            td.number { (format!("{:.2}", without.score)) } td.number { (without.calls) }
            td.number.(tone(with.score - without.score)) { (format!("{:.2}", with.score)) }
            td.number.(tone(f64::from(without.calls) - f64::from(with.calls))) { (with.calls) }
        } } }
    } } })
}

fn sources(v: &Visit, ledger: &mut Ledger, history: &History, proposal: &Proposal) -> Result<Markup, BankError> {
    let (tasks, runs) = (browse::sources(ledger, history)?, proposal.runs);
    let content = html! {
        @if proposal.outcome_unverified {
            (notice(Tone::Wary, v.t("None of these tasks had a score, so nobody knows that they went well.", "这些任务都没有评分，无法确认它们是否成功。")))
        }
        ul.rows { @for (id, figures) in tasks.iter().take(SOURCES_SHOWN) { li {
            div.grow { (task_link(v, id, browse::gist(ledger, id)?.as_ref())) p.meta { (when(figures.ended_at)) } }
            (badge(v, Outcome::of(figures.score)))
        } } }
        @if tasks.is_empty() { p.muted { (v.t("These tasks are no longer among the recent ones.", "这些任务已不在最近的记录中。")) } }
    };
    let count = v.t(format!("separate runs: {runs}"), format!("{runs} 次独立运行"));
    Ok(card(html! { (v.t("Where it came from", "来源任务")) small { (count) } }, content))
}
