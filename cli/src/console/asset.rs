//! One asset of any kind: its check, its confidence, its evidence and its versions.

use maud::{Markup, html};
use ttse_plugin::asset::{Asset, AssetId, Check, Status, Version, wording};
use ttse_plugin::bank::BankError;
use ttse_plugin::browse;
use ttse_plugin::curate::{self, History};
use ttse_plugin::episode::EpisodeId;

use super::chart::{self, Point};
use super::layout::{self, Section};
use super::parts::{asset_form, asset_path, badge, card, heading, notice, say, scope, task_path, when};
use super::visit::{Reply, Visit};
use super::words::{Done, Tone, Word};
use super::{review, skills, text};

/// Each is compared with the one before, which takes time.
const VERSIONS_ON_A_PAGE: usize = 10;

pub fn disable(v: &Visit) -> Reply {
    v.done(&asset_path(&v.curator().disable(&v.id, v.expected()?)?.id), Done::Disabled)
}

pub fn enable(v: &Visit) -> Reply {
    let asset = v.curator().enable(&v.id, v.expected()?)?;
    v.done(&asset_path(&asset.id), if asset.waits() { Done::AwaitsApproval } else { Done::Enabled })
}

pub fn roll_back(v: &Visit) -> Reply {
    v.done(&asset_path(&v.curator().rollback(&v.id, v.parsed("to")?, v.expected()?)?.id), Done::RolledBack)
}

pub fn section(asset: &Asset) -> Section {
    match () {
        _ if asset.waits() => Section::Proposals,
        _ if asset.kind.is_procedure() => Section::Skills,
        _ => Section::Experience,
    }
}

pub fn page(v: &Visit) -> Reply {
    // Asked first, so that a replay that ends meanwhile is not missed.
    let is_replaying = review::is_replaying(v, &AssetId(v.id.clone()));
    let history = curate::history(&v.server.bank, &v.id)?;
    let asset = &history.asset;
    let title = asset.name().map_or_else(|| format!("{} {}", say(v, asset.kind), asset.id), str::to_owned);
    let is_reviewed = asset.waits() || asset.kind.is_procedure();
    let content = html! {
        (heading(html! { (title) (badge(v, asset.status)) }, scope(v, &asset.scope), actions(v, asset)))
        @if let Some(reason) = &asset.reason { (notice(asset.status.word().2, reason)) }
        div.columns {
            div {
                @if asset.waits() { (review::decision(v, asset)) }
                @if asset.kind.is_procedure() { div.card { (skills::rendered(v, asset)) } }
                @else { div.card { p.statement { (text::inline(&asset.text)) } } }
                @if is_reviewed { (review::dossier(v, &history)?) }
                @if !asset.kind.is_procedure() || !history.evidence.is_empty() { (evidence(v, &history)?) }
                (versions(v, &history, v.parsed("before")?)?)
            }
            div {
                (card(v.t("How it is checked", "如何验证"), html! { p { (check(v, asset)) } }))
                (confidence(v, &history))
                (card(v.t("About", "详情"), html! { dl.sums {
                    dt { (say(v, asset.kind)) } dd { code { (asset.id) } }
                    dt { (v.t("Origin", "来源")) } dd { (say(v, asset.origin)) }
                    dt { (v.t("Created", "创建")) } dd { (when(asset.created_at)) }
                    dt { (v.t("Last seen", "最近验证")) } dd { (when(asset.seen_at)) }
                    @if asset.pinned { dt { (v.t("Pinned", "已置顶")) } dd { (v.t("Told to every task", "告知每个任务")) } }
                } }))
                @if asset.skill().is_some() { (skills::sharing(v, asset)?) }
            }
        }
    };
    let mut response = layout::page(v, section(asset), &title, content)?;
    if is_replaying {
        review::keep_fresh(&mut response);
    }
    Ok(response)
}

fn actions(v: &Visit, asset: &Asset) -> Markup {
    let stop = if asset.kind.is_procedure() { v.t("Withdraw", "撤回") } else { v.t("Disable", "停用") };
    // What was rejected comes back by a rollback, which also takes back the decision.
    let is_rejected = asset.decision().is_some_and(|decision| !decision.approved);
    html! {
        a.button href=(v.link(&format!("{}/edit", asset_path(&asset.id)))) { (v.t("Edit", "编辑")) }
        @if asset.status != Status::Active && !asset.waits() && !is_rejected {
            (asset_form(v, asset, "enable", html! { button { (v.t("Enable", "启用")) } }))
        }
        @if !matches!(asset.status, Status::Disabled | Status::Retired) {
            (asset_form(v, asset, "disable", html! { button.danger { (stop) } }))
        }
    }
}

fn check(v: &Visit, asset: &Asset) -> Markup {
    let code = |text: &str| html! { code { (text) } };
    match asset.test() {
        None => html! { (v.t(
            "No tool result can test this text, so it counts as unverified and ranks lower.",
            "没有工具结果能验证这段文本，因此它被视为未验证，排序较低。",
        )) },
        Some(Check::Listing(listing)) => html! {
            (v.t(
                "A result that lists these names, or a call that uses one, bears it out. A call that fails on one puts it in doubt at once.",
                "结果中列出这些名称，或调用成功使用其中之一，即为印证。调用因其中某个名称失败，则立即存疑。",
            ))
            @if let Some(source) = &listing.source { (v.t(" This call would settle a doubt: ", "存疑时可用此调用核实：")) (code(&source.call)) }
        },
        Some(Check::DeadEnd(dead_end)) => html! {
            (v.t("A call that uses ", "调用在此处使用 ")) (code(&dead_end.name))
            (v.t(" here is warned first. It ends when that name works, or is listed.", " 时会先收到警告。该名称一旦可用或被列出，此条即失效。"))
        },
        Some(Check::Recovery(tip)) if tip.remedy.is_due_on_sight() => html! { (v.t(
            "It applies when a page is as it describes, and is judged only where it was followed.",
            "页面与所述情形一致时适用，只在它被采纳时评判。",
        )) },
        Some(Check::Recovery(tip)) => html! {
            (v.t("It applies when ", "适用于 ")) (code(&tip.tool)) (v.t(" fails with ", " 报错 ")) (code(&tip.signature))
            @for feature in &tip.unless { (v.t(", unless ", "，除非 ")) (wording::feature(feature)) }
            (v.t(". It is judged only where it was followed, by whether the call then worked.", " 时。只在它被采纳时，按调用随后是否成功来评判。"))
        },
        Some(Check::WorkedCall(_)) => html! { (v.t(
            "It is shown for requests much like those that it settled, and not while a name in it is missing or in doubt.",
            "只用于与它曾解决的请求很相似的请求；其中任何名称缺失或存疑时不会给出。",
        )) },
        Some(Check::Reminder(reminder)) => html! {
            (v.t("It lasts as long as the ontology has the rule ", "只要本体中仍有这条规则，它就有效：")) (code(&reminder.rule))
        },
        Some(Check::Routine(routine)) => {
            html! { (v.t("By the result of each run of ", "依据此命令每次运行的结果：")) (code(&routine.head)) }
        }
        Some(Check::Skill(_) | Check::Playbook(_)) => html! { (v.t(
            "Against the ontology and past tasks before it is approved. Afterwards, a failed task counts against it only if attribution holds it responsible.",
            "批准前对照本体和历史任务检查。此后，只有归因认定它有责任时，失败的任务才会计入。",
        )) },
    }
}

pub fn witnesses(v: &Visit, Asset { support, conflict, .. }: &Asset) -> String {
    v.t(format!("{support} for, {conflict} against"), format!("{support} 次支持，{conflict} 次反驳"))
}

/// The ledger has it at each version, and now.
fn confidence(v: &Visit, History { asset, versions, .. }: &History) -> Markup {
    let then = versions
        .iter()
        .map(|it| (it.asset.confidence(), format!("v{} · {:.10}", it.asset.version, it.change.at.to_string())));
    let all = then.chain([(asset.confidence(), v.t("now", "现在").to_owned())]);
    let points: Vec<Point> = (0..).zip(all).map(|(x, (y, label))| Point { x: f64::from(x), y, label }).collect();
    let title = v.t("Confidence", "置信度");
    let content = html! {
        p.figure { (format!("{:.2}", asset.confidence())) small { (witnesses(v, asset)) } }
        (chart::line(title, Tone::Accent, &points, Some(1.0), |y| format!("{y:.2}")))
    };
    card(title, content)
}

/// Evidence outlives its episode, and a document has none.
fn source(v: &Visit, episode: Option<&EpisodeId>) -> Result<Markup, BankError> {
    let Some(id) = episode else { return Ok(html! {}) };
    let is_kept = v.server.bank.read(|ledger| browse::is_kept(ledger, id))?;
    Ok(html! { @if is_kept { a href=(v.link(&task_path(id))) { (v.t("See the task", "查看任务")) } } })
}

fn evidence(v: &Visit, History { evidence, .. }: &History) -> Result<Markup, BankError> {
    let content = html! {
        @if evidence.is_empty() { p.muted { (v.t("No tool result has borne on it yet.", "还没有与它相关的工具结果。")) } }
        ol.entries { @for each in evidence.iter().rev() { li {
            p.meta { (badge(v, each.stance)) (when(each.at)) (source(v, each.episode.as_ref())?) }
            (text::output(&each.excerpt))
        } } }
    };
    Ok(card(
        html! { (v.t("Evidence", "证据")) small { (v.t("the first and the latest few", "最早一条与最近几条")) } },
        content,
    ))
}

fn versions(v: &Visit, History { asset, versions, .. }: &History, before: Option<u32>) -> Result<Markup, BankError> {
    let end = versions.partition_point(|it| before.is_none_or(|before| it.asset.version < before));
    let start = end.saturating_sub(VERSIONS_ON_A_PAGE);
    let content = html! {
        ol.entries { @for at in (start..end).rev() {
            @let Version { change, asset: then } = &versions[at];
            @let earlier = at.checked_sub(1).map(|earlier| &versions[earlier].asset.text);
            li {
                div.meta {
                    strong { "v" (then.version) } (badge(v, then.status)) span { (change.by) } (when(change.at))
                    (source(v, change.episode.as_ref())?)
                    @if then.version != asset.version {
                        (asset_form(v, asset, "rollback", html! {
                            button.small name="to" value=(then.version) { (v.t("Roll back to v", "回滚到 v")) (then.version) }
                        }))
                    }
                }
                p { (text::inline(&change.cause)) }
                @match earlier {
                    Some(earlier) if *earlier != then.text => { (text::diff(earlier, &then.text)) }
                    None if then.text != asset.text => { (text::output(&then.text)) }
                    _ => {}
                }
            }
        } }
        @if start > 0 {
            a.button href=(v.here_with("before", &versions[start].asset.version.to_string())) { (v.t("Earlier versions", "更早的版本")) }
        }
    };
    Ok(card(v.t("Versions", "版本"), content))
}
