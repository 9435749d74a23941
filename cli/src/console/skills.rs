//! Skills and playbooks: listed, rendered, and shared.

use axum::http::header;
use axum::response::IntoResponse;
use maud::{Markup, html};
use ttse_plugin::asset::{Asset, Kind, playbook, skill};
use ttse_plugin::browse::Search;
use ttse_plugin::evolve::sharing;

use super::layout::{self, Section};
use super::parts::{self, PAGE, asset_form, asset_link, asset_path, badge, card, empty, heading, say, scope};
use super::text;
use super::visit::{Problem, Reply, Visit};
use super::words::Done;

pub fn page(v: &Visit) -> Reply {
    let search = Search { workspace: v.workspace(), kinds: &[Kind::Skill, Kind::Playbook], ..Search::default() };
    let skipped = parts::skipped(v)?;
    let found = v.server.browse(|directory, ledger| directory.find(ledger, &search, skipped, PAGE))?;
    let title = Section::Skills.name(v);
    let lead = v.t(
        "A skill is a procedure. A playbook is what a kind of task starts with.",
        "技能是一套做法，编排是一类任务开始时装配的能力。",
    );
    let content = html! {
        (heading(title, lead, html! {}))
        @if found.total == 0 {
            div.card { (empty(v.t("No skills or playbooks yet", "还没有技能或编排"), v.t(
                "They are distilled from tasks that went well: look for some under Proposals, or bring your own with `ttse skill import PATH`.",
                "它们提炼自成功的任务：可在“提案”页寻找，或用 `ttse skill import PATH` 导入。",
            ))) }
        }
        div.gallery { @for asset in &found.assets {
            article.card {
                p.meta { span.kind { (say(v, asset.kind)) } span.grow { (scope(v, &asset.scope)) } (badge(v, asset.status)) }
                h2 { (asset_link(v, asset)) }
                p.muted { (text::cut(purpose(asset).unwrap_or_default(), 200)) }
                (chain(asset))
            }
        } }
        (parts::pager(v, skipped, found.total))
    };
    layout::page(v, Section::Skills, title, content)
}

pub fn purpose(asset: &Asset) -> Option<&str> {
    asset.skill().map(|skill| &*skill.description).or(asset.playbook().map(|playbook| &*playbook.description))
}

/// What it calls or mounts, in order.
fn chain(asset: &Asset) -> Markup {
    let calls = asset.skill().into_iter().flat_map(|skill| skill.required()).map(|step| step.action.clone());
    let mounts = asset.playbook().into_iter().flat_map(|playbook| playbook.members()).map(|mount| mount.name);
    html! { ol.chain { @for name in calls.chain(mounts) { li { code { (name) } } } } }
}

pub fn rendered(v: &Visit, asset: &Asset) -> Markup {
    html! {
        p.statement { (purpose(asset).unwrap_or_default()) }
        @if let Some(playbook) = asset.playbook() {
            div.prose {
                ol { @for mount in &playbook.mounts { li { (text::inline(&playbook::label(mount))) } } }
                @if let Some(reviewer) = &playbook.reviewer { p { (v.t("The answer is reviewed by ", "回答的审查者：")) code { (reviewer) } } }
            }
        } @else {
            (text::markdown(skill::parts(&asset.text).map_or(&asset.text, |(_, body)| body)))
        }
    }
}

pub fn sharing(v: &Visit, asset: &Asset) -> Result<Markup, Problem> {
    let content = html! {
        p.muted { (v.t("Only the text travels, and it waits for approval there.", "只共享文本，且在目标作用域仍需审批。")) }
        (asset_form(v, asset, "share", html! { div.stack {
            (parts::scope_fields(v, None)?)
            div.actions {
                button { (v.t("Share", "共享")) }
                a href=(format!("{}/SKILL.md", asset_path(&asset.id))) { (v.t("Download SKILL.md", "下载 SKILL.md")) }
            }
        } }))
    };
    Ok(card(v.t("Share", "共享"), content))
}

pub fn share(v: &Visit) -> Reply {
    let shared = v.evolver().share(&v.id, &parts::chosen_scope(v)?, &v.person)?;
    if shared.id.0 == v.id {
        let advice = v.t(
            "It is there already. Name another workspace, user or account.",
            "它已在该作用域中，请填写其他工作区、用户或账号。",
        );
        return Err(Problem::invalid(advice));
    }
    v.done(&asset_path(&shared.id), Done::Shared)
}

pub fn file(v: &Visit) -> Reply {
    let (_, text) = sharing::skill_file(&v.server.bank, &v.id)?;
    Ok(([(header::CONTENT_DISPOSITION, "attachment; filename=\"SKILL.md\"")], text).into_response())
}
