//! The packs in force: their concepts, rules and workflows, and what they have lately denied.

use maud::{Markup, html};
use ttse_plugin::ontology::denial::{self, Denied};
use ttse_plugin::ontology::pack::{Concept, Constraint, Pack, Risk, Workflow};

use super::layout::{self, Section};
use super::parts::{self, PAGE, badge, card, empty, heading, notice, short, tag, task_path, when};
use super::visit::{Reply, Visit};
use super::words::Tone;
use super::{graph, text};

const DENIALS_SHOWN: usize = 20;

pub fn page(v: &Visit) -> Reply {
    v.server.bank.packs().refresh();
    let (ontology, skipped) = (v.server.bank.packs().current(), parts::skipped(v)?);
    let denials = v.server.bank.read(|ledger| denial::recent(ledger, v.workspace(), DENIALS_SHOWN))?;
    let lengths = |pack: &Pack| [pack.concepts.len(), pack.constraints.len(), pack.workflows.len()];
    let longest = ontology.packs().flat_map(|rules| lengths(&rules.pack)).max().unwrap_or_default();
    let title = Section::Ontology.name(v);
    let lead = v.t(
        "The hard rules that bound what agents do, and what may be learned.",
        "约束智能体行为和学习内容的硬性规则。",
    );
    let content = html! {
        (heading(title, lead, html! {}))
        @if ontology.files.is_empty() {
            div.card { (empty(v.t("No pack is configured", "尚未配置本体包"), v.t(
                "Write your domain’s concepts and rules in a pack, try it with `ttse ontology check PACK`, and name it under `ontology.packs`.",
                "把领域的概念与规则写成本体包，用 `ttse ontology check PACK` 校验，再写入 `ontology.packs`。",
            ))) }
        }
        @for file in &ontology.files {
            @if let Some(error) = &file.error {
                @let outcome = match file.rules {
                    Some(_) => v.t("The last good version is shown.", "下面是上一个可用的版本。"),
                    None => v.t("Tool calls are denied until it loads.", "在它加载成功之前，工具调用都会被拒绝。"),
                };
                (notice(Tone::Bad, &format!("{error}. {outcome}")))
            }
            @if let Some(rules) = &file.rules { (pack(v, &rules.pack, skipped)) }
        }
        (parts::pager(v, skipped, longest))
        @if !ontology.files.is_empty() || !denials.is_empty() {
            (card(v.t("Recent denials", "最近的拒绝"), html! {
                @if denials.is_empty() { p.muted { (v.t("Nothing has been denied.", "还没有拒绝过任何调用。")) } }
                ol.entries { @for each in &denials { (denied(v, each)) } }
            }))
        }
    };
    layout::page(v, Section::Ontology, title, content)
}

fn pack(v: &Visit, pack: &Pack, skipped: usize) -> Markup {
    let list = |title: &str, rows: Vec<Markup>| html! { @if !rows.is_empty() { (card(title, html! { ul.rows { @for row in &rows { (row) } } })) } };
    html! {
        (card(html! { (pack.name) small { (pack.pack_id) " " (pack.version) } }, html! { p.muted { (pack.description) } (graph::concepts(v, pack)) }))
        div.columns {
            div {
                (list(v.t("Rules", "规则"), pack.constraints.iter().skip(skipped).take(PAGE).map(|it| rule(v, it)).collect()))
                (list(v.t("Workflows", "工作流"), pack.workflows.iter().skip(skipped).take(PAGE).map(|it| workflow(v, it)).collect()))
            }
            div { (list(v.t("Concepts", "概念"), pack.concepts.iter().skip(skipped).take(PAGE).map(|it| concept(v, it)).collect())) }
        }
    }
}

fn names<'a>(label: &str, names: impl IntoIterator<Item = &'a String>) -> Markup {
    let names: Vec<_> = names.into_iter().collect();
    html! { @if !names.is_empty() { p.meta { (label) @for name in names { " " code { (name) } } } } }
}

fn rule(v: &Visit, rule: &Constraint) -> Markup {
    let target = &rule.target;
    html! { li {
        div.grow {
            strong { (rule.name) } p { (rule.message) " " (rule.suggestion) }
            (names(v.t("On", "作用于"), [&target.tool, &target.parameter, &target.output_tag].into_iter().flatten()))
            (names(v.t("First", "须先调用"), &rule.prerequisite_tools))
        }
        @if rule.enabled { (badge(v, rule.mode)) } @else { (tag(Tone::Plain, v.t("Off", "已关闭"))) }
    } }
}

fn workflow(v: &Visit, workflow: &Workflow) -> Markup {
    html! { li {
        div.grow {
            strong { (workflow.name) }
            (names(v.t("Starts with", "触发于"), workflow.triggers.iter().chain(workflow.trigger_tools())))
            (names(v.t("Requires", "必须调用"), &workflow.required_tools))
            (names(v.t("Forbids", "禁止调用"), &workflow.forbidden_tools))
        }
        (badge(v, workflow.review_level))
    } }
}

fn concept(v: &Visit, concept: &Concept) -> Markup {
    html! { li {
        div.grow { strong { (concept.name) } p { (concept.definition) } (names(v.t("One of", "取值"), &concept.closed_values)) }
        @if concept.risk > Risk::Low { (badge(v, concept.risk)) }
    } }
}

fn denied(v: &Visit, Denied { episode, workspace, denial, .. }: &Denied) -> Markup {
    html! { li {
        p.meta {
            strong { (denial.tool.as_deref().unwrap_or(v.t("Answer", "回答"))) }
            @for rule in &denial.rules { code { (rule) } }
            span { (short(workspace)) } (when(denial.at)) a href=(v.link(&task_path(episode))) { (v.t("See the task", "查看任务")) }
        }
        p.said { (text::inline(&denial.message)) }
    } }
}
