//! All that waits for a person: proposals, and the answers that reviewers escalated.

use maud::{Markup, html};
use ttse_plugin::browse::Search;
use ttse_plugin::evolve::Proposal;
use ttse_plugin::ontology::escalation::{self, Escalation};

use super::layout::{self, MOST_ANSWERS, Section};
use super::parts::{PAGE, asset_link, badge, card, empty, heading, pager, say, scope, skipped, tag, when};
use super::visit::{Problem, Reply, Visit};
use super::words::{Done, Tone};
use super::{skills, text};

const DECISIONS_SHOWN: usize = 10;

pub fn evolve(v: &Visit) -> Reply {
    let is_new = !v.evolver().evolve(v.workspace())?.proposed.is_empty();
    v.done("/proposals", if is_new { Done::Proposed } else { Done::NothingProposed })
}

pub fn decide(v: &Visit) -> Reply {
    let passed = v.parsed("passed")?.ok_or(Problem::invalid(v.t("Pass it or reject it.", "请选择放行或驳回。")))?;
    v.curator().decide_answer(&v.id, passed, v.field("comment").unwrap_or_default())?;
    v.done("/proposals", Done::Decided)
}

pub fn page(v: &Visit) -> Reply {
    let (workspace, skipped) = (v.workspace(), skipped(v)?);
    let (found, answers, decided) = v.server.browse(|directory, ledger| {
        let found = directory.find(ledger, &Search { workspace, waiting: true, ..Search::default() }, skipped, PAGE)?;
        let answers = escalation::list(ledger, workspace, false, MOST_ANSWERS)?;
        Ok((found, answers, escalation::list(ledger, workspace, true, DECISIONS_SHOWN)?))
    })?;
    let title = Section::Proposals.name(v);
    let lead = v.t("Nothing here takes effect until a person says so.", "这里的一切都须经人批准才会生效。");
    let evolve = html! { form method="post" action=(v.link("/proposals/evolve")) { button { (v.t("Look for proposals", "寻找新提案")) } } };
    let content = html! {
        (heading(title, lead, evolve))
        @for held in &answers { (answer(v, held)) }
        div.card.flush {
            @if found.total == 0 {
                (empty(v.t("No proposal waits", "没有待审批的提案"), v.t(
                    "Skills and playbooks are proposed once several tasks of a kind have gone well. “Look for proposals” reads the recorded tasks now.",
                    "同类任务多次成功后，会提出技能与编排。点击“寻找新提案”可立即分析已记录的任务。",
                )))
            }
            ul.rows { @for asset in &found.assets {
                @let proposal = Proposal::from(asset);
                li {
                    span.kind { (say(v, asset.kind)) }
                    div.grow {
                        (asset_link(v, asset))
                        @if let Some(purpose) = skills::purpose(asset) { p { (text::cut(purpose, 200)) } }
                        p.meta {
                            (scope(v, &asset.scope)) " · " (v.t("runs: ", "运行次数：")) (proposal.runs)
                            @if proposal.replaces.is_some() { " · " (v.t("changes one in use", "修改正在使用的条目")) }
                        }
                    }
                    span.remark { (standing(v, &proposal)) }
                }
            } }
        }
        (pager(v, skipped, found.total))
        @if !decided.is_empty() {
            (card(v.t("Answers already decided", "已裁决的回答"), html! { ul.rows {
                @for held in &decided { @if let Some(decision) = &held.decision { li {
                    div.grow { (text::cut(&held.case.answer, 200)) p.meta { (decision.by) " · " (when(decision.at)) " " (decision.comment) } }
                    @if decision.passed { (tag(Tone::Good, v.t("Passed", "已放行"))) } @else { (tag(Tone::Bad, v.t("Rejected", "已驳回"))) }
                } } }
            } }))
        }
    };
    layout::page(v, Section::Proposals, title, content)
}

/// How far its checks have got.
pub fn standing(v: &Visit, proposal: &Proposal) -> Markup {
    match (&proposal.recorded, &proposal.replayed) {
        (None, _) => tag(Tone::Wary, v.t("Needs a check", "需要检查")),
        _ if proposal.obstacle.is_some() => tag(Tone::Bad, v.t("Failed a check", "检查未通过")),
        (_, Some(test)) => html! { (v.t("Replay ", "回放 ")) (badge(v, test.result)) },
        (Some(test), None) => html! { (v.t("Recordings ", "记录 ")) (badge(v, test.result)) },
    }
}

fn answer(v: &Visit, held: &Escalation) -> Markup {
    let comment = v.t("What the agent is told, if you reject it", "驳回时告知智能体的话");
    let content = html! {
        p.meta { (scope(v, &held.scope)) " · " (held.task) " · " (when(held.at)) }
        h3 { (v.t("Request", "请求")) } p.said { (held.case.request) }
        h3 { (v.t("Answer", "回答")) } pre { (held.case.answer) }
        @if !held.case.results.is_empty() {
            details {
                summary { (v.t("The tool results behind it", "它依据的工具结果")) }
                @for result in &held.case.results { h3 { "[source:" (result.source) "] " (result.tool) } (text::output(&result.output)) }
            }
        }
        @for vote in &held.votes { p { (badge(v, vote.vote)) " " (vote.reason) } }
        form.stack method="post" action=(v.link(&format!("/answers/{}", held.id))) {
            // In a one-line field, Enter would press the first button.
            textarea name="comment" rows="2" placeholder=(comment) aria-label=(comment) {}
            div.actions {
                button.primary name="passed" value="true" { (v.t("Let it go out", "放行")) }
                button.danger name="passed" value="false" { (v.t("Reject", "驳回")) }
            }
        }
    };
    card(v.t("An escalated answer", "上报的回答"), content)
}
