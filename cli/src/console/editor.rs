//! Writing an asset's text. A text that cannot be saved comes back in its form, so that none is lost.

use axum::http::StatusCode;
use axum::response::IntoResponse;
use maud::{Markup, html};
use ttse_plugin::asset::{Asset, Kind, Status};
use ttse_plugin::curate;

use super::layout::{self, Section};
use super::parts::{asset_form, asset_path, card, chosen_scope, heading, notice, say, scope, scope_fields};
use super::text;
use super::visit::{Problem, Reply, Visit};
use super::words::{Done, Tone};

pub fn new(v: &Visit) -> Reply {
    new_form(v, None)
}

pub fn add(v: &Visit) -> Reply {
    let add = || -> Result<Asset, Problem> {
        let kind = v.parsed::<Kind>("kind")?.filter(|kind| !kind.is_procedure());
        let kind = kind.ok_or(Problem::invalid(v.t("Choose FACT or TIP.", "请选择事实或技巧。")))?;
        Ok(v.curator().add(kind, chosen_scope(v)?, v.field("text").unwrap_or_default(), v.field("pin").is_some())?)
    };
    match add() {
        Ok(asset) => v.done(&asset_path(&asset.id), Done::Saved),
        Err(problem) => Ok((problem.status, new_form(v, Some(&problem))?).into_response()),
    }
}

fn new_form(v: &Visit, problem: Option<&Problem>) -> Reply {
    let title = v.t("Add experience", "添加经验");
    let lead = v.t(
        "What you write, learning never changes, and it does not expire.",
        "你写下的内容不会被学习改动，也不会过期。",
    );
    let kinds =
        [(Kind::Fact, v.t(": how things are", "：环境是什么样")), (Kind::Tip, v.t(": when …, do …", "：当……时，就……"))];
    let chosen = v.parsed("kind").ok().flatten().unwrap_or(Kind::Fact);
    let content = html! {
        (heading(title, lead, html! {}))
        @if let Some(problem) = problem { (notice(Tone::Bad, &problem.message)) }
        form.card.stack method="post" action=(v.link("/experience/new")) {
            div.actions role="radiogroup" aria-label=(v.t("Kind", "类型")) {
                @for (kind, hint) in kinds {
                    label.check { input type="radio" name="kind" value=(kind) checked[kind == chosen]; (say(v, kind)) (hint) }
                }
            }
            (text_field(v, v.field("text").unwrap_or_default()))
            (scope_fields(v, v.workspace())?)
            label.check {
                input type="checkbox" name="pin" checked[v.field("pin").is_some()];
                (v.t("Pin it: tell every task in this scope", "置顶：告知此作用域中的每个任务"))
            }
            (buttons(v, "/experience"))
        }
    };
    layout::page(v, Section::Experience, title, content)
}

pub fn page(v: &Visit) -> Reply {
    edit_form(v, None)
}

pub fn save(v: &Visit) -> Reply {
    match v.curator().edit(&v.id, v.field("text").unwrap_or_default(), v.expected()?).map_err(Problem::from) {
        Ok(asset) if asset.status == Status::Proposed => v.done(&asset_path(&asset.id), Done::AwaitsApproval),
        Ok(asset) => v.done(&asset_path(&asset.id), Done::Saved),
        Err(problem) => Ok((problem.status, edit_form(v, Some(&problem))?).into_response()),
    }
}

/// After a conflict the form is about the new version, so that saving again is a choice made with both in view.
fn edit_form(v: &Visit, problem: Option<&Problem>) -> Reply {
    let curate::History { asset, versions, .. } = curate::history(&v.server.bank, &v.id)?;
    let typed = if problem.is_some() { v.field("text").unwrap_or_default() } else { &asset.text };
    let title = format!("{} {}", v.t("Edit", "编辑"), asset.name().unwrap_or(say(v, asset.kind)));
    let consequence = match asset.kind.is_procedure() {
        true => v.t(
            "An edited text is not used until it has been checked and approved.",
            "修改后的文本须重新检查并批准才会使用。",
        ),
        false => v.t(
            "Once you change it, learning leaves it alone and no longer tests it.",
            "修改之后，学习不会再改动或验证它。",
        ),
    };
    let content = html! {
        (heading(&title, scope(v, &asset.scope), html! {}))
        @match problem {
            Some(Problem { status: StatusCode::CONFLICT, .. }) => {
                @let by = versions.last().map_or("", |version| &version.change.by);
                (notice(Tone::Wary, &v.t(
                    format!("Not saved: {by} changed this while you were editing. Your text is below; saving again replaces theirs."),
                    format!("未保存：在你编辑期间，{by} 修改了它。你的文本在下方，再次保存将替换对方的版本。"),
                )))
                (card(v.t("From their text to yours", "从对方的文本到你的文本"), text::diff(&asset.text, typed)))
            }
            Some(problem) => { (notice(Tone::Bad, &problem.message)) }
            None => {}
        }
        (asset_form(v, &asset, "edit", html! {
            div.card.stack { (text_field(v, typed)) p.muted { (consequence) } (buttons(v, &asset_path(&asset.id))) }
        }))
    };
    layout::page(v, super::asset::section(&asset), &title, content)
}

fn text_field(v: &Visit, text: &str) -> Markup {
    let rows = (text.lines().count() + 3).clamp(5, 30);
    html! { label { (v.t("Text", "内容")) textarea.code name="text" rows=(rows) required autofocus { (text) } } }
}

fn buttons(v: &Visit, back: &str) -> Markup {
    html! { div.actions { button.primary { (v.t("Save", "保存")) } a.button href=(v.link(back)) { (v.t("Cancel", "取消")) } } }
}
