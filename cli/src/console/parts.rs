//! The small pieces that several pages have.

use maud::{Markup, Render, html};
use ttse_host_api::Scope;
use ttse_plugin::asset::{Asset, AssetId, Check};
use ttse_plugin::browse::Gist;
use ttse_plugin::clock::Time;
use ttse_plugin::episode::EpisodeId;

use super::text::{cut, inline};
use super::visit::{Problem, Visit};
use super::words::{Tone, Word};

/// The rows on one page of a list.
pub const PAGE: usize = 50;

pub fn say(v: &Visit, word: impl Word) -> &'static str {
    let (english, chinese, _) = word.word();
    v.t(english, chinese)
}

pub fn badge(v: &Visit, word: impl Word) -> Markup {
    tag(word.word().2, say(v, word))
}

pub fn tag(tone: Tone, text: &str) -> Markup {
    html! { span.badge.(tone) { (text) } }
}

pub fn notice(tone: Tone, text: &str) -> Markup {
    html! { p.notice.(tone) role="status" { (inline(text)) } }
}

pub fn heading(title: impl Render, lead: impl Render, actions: Markup) -> Markup {
    html! { header { div { h1 { (title) } p.lead { (lead) } } div.actions { (actions) } } }
}

pub fn card(title: impl Render, content: Markup) -> Markup {
    html! { section.card { h2 { (title) } (content) } }
}

/// Says that there is nothing, and what to do next.
pub fn empty(title: &str, advice: &str) -> Markup {
    html! { div.empty { strong { (title) } p { (inline(advice)) } } }
}

/// To the minute, in UTC.
pub fn when(at: Time) -> Markup {
    html! { time title=(at) { (format!("{:.16}", at.to_string())) } }
}

/// With its thousands set apart.
pub fn number(value: i64) -> String {
    format!("{}{}", if value < 0 { "−" } else { "" }, indicatif::HumanCount(value.unsigned_abs()))
}

/// A workspace is often a long path, whose end tells it from others.
pub fn short(workspace: &str) -> &str {
    workspace.rsplit('/').find(|part| !part.is_empty()).unwrap_or(workspace)
}

pub fn scope(v: &Visit, scope: &Scope) -> Markup {
    let narrower = [
        (v.t("account", "账号"), &scope.account),
        (v.t("user", "用户"), &scope.user),
        (v.t("version", "版本"), &scope.version),
    ];
    html! {
        span title=(scope.workspace) { (short(&scope.workspace)) }
        @for (part, name) in narrower { @if let Some(name) = name { " · " (part) " " (name) } }
    }
}

pub fn asset_path(id: &AssetId) -> String {
    format!("/assets/{id}")
}

pub fn task_path(id: &EpisodeId) -> String {
    format!("/tasks/{}", form_urlencoded::byte_serialize(id.0.as_bytes()).collect::<String>().replace('+', "%20"))
}

/// An asset in a line or two, as a link to it. A worked call's wording is always the same, so it is left out.
pub fn asset_link(v: &Visit, asset: &Asset) -> Markup {
    html! {
        a.title href=(v.link(&asset_path(&asset.id))) {
            @match (asset.name(), asset.test()) {
                (Some(name), _) => { (name) }
                (_, Some(Check::WorkedCall(worked))) => { (v.t("Worked before: ", "曾经奏效：")) code { (cut(&worked.call, 200)) } }
                _ => { (inline(&cut(&asset.text, 240))) }
            }
        }
    }
}

/// Assets, each with a remark.
pub fn asset_list<'a>(v: &Visit, rows: impl IntoIterator<Item = (&'a Asset, Markup)>) -> Markup {
    html! {
        ul.rows {
            @for (asset, remark) in rows {
                li { span.kind { (say(v, asset.kind)) } div.grow { (asset_link(v, asset)) } span.remark { (remark) } }
            }
        }
    }
}

/// A task by its request. It is a link only while its episode is kept.
pub fn task_link(v: &Visit, id: &EpisodeId, gist: Option<&Gist>) -> Markup {
    html! {
        @if let Some(gist) = gist {
            @let request = gist.turns.first().map(|turn| turn.text.trim()).filter(|text| !text.is_empty());
            a.title href=(v.link(&task_path(id))) { (cut(request.unwrap_or(v.t("(no request)", "（无请求）")), 160)) }
        } @else {
            span.muted { (v.t("A task that has aged out", "已过保留期的任务")) }
        }
    }
}

/// A form about the version of an asset that is on the page.
pub fn asset_form(v: &Visit, asset: &Asset, action: &str, content: Markup) -> Markup {
    html! {
        form method="post" action=(v.link(&format!("{}/{action}", asset_path(&asset.id)))) {
            input type="hidden" name="version" value=(asset.version);
            (content)
        }
    }
}

/// Keeps the workspace when a form replaces the address's fields.
pub fn same_workspace(v: &Visit) -> Markup {
    html! { @if let Some(name) = v.workspace() { input type="hidden" name="workspace" value=(name); } }
}

/// The fields that name a scope, which [`chosen_scope`] reads.
pub fn scope_fields(v: &Visit, workspace: Option<&str>) -> Result<Markup, Problem> {
    let known = v.server.browse(|directory, ledger| directory.workspaces(ledger))?;
    let only = known.first().filter(|_| known.len() == 1).map(String::as_str);
    let optional = v.t("optional", "可选");
    Ok(html! {
        div.fields {
            label {
                (v.t("Workspace", "工作区"))
                input name="in" list="workspaces" required value=[v.field("in").or(workspace).or(only)];
            }
            label { (v.t("User", "用户")) input name="user" placeholder=(optional) value=[v.field("user")]; }
            label { (v.t("Account", "账号")) input name="account" placeholder=(optional) value=[v.field("account")]; }
        }
        datalist #workspaces { @for name in &known { option value=(name) {} } }
    })
}

pub fn chosen_scope(v: &Visit) -> Result<Scope, Problem> {
    let workspace =
        v.field("in").or(v.workspace()).ok_or(Problem::invalid(v.t("Name a workspace.", "请填写工作区。")))?;
    let [user, account, version] = ["user", "account", "release"].map(|name| v.field(name).map(str::to_owned));
    Ok(Scope { workspace: workspace.to_owned(), user, account, version })
}

/// How many rows come before this page.
pub fn skipped(v: &Visit) -> Result<usize, Problem> {
    Ok(v.parsed::<u32>("skip")?.unwrap_or_default() as usize)
}

pub fn pager(v: &Visit, skipped: usize, total: usize) -> Markup {
    let link = |skip: usize| v.here_with("skip", &skip.to_string());
    let [first, last, all] = [skipped + 1, skipped + PAGE, total].map(|count| number(count.min(total) as i64));
    html! {
        @if total > PAGE || skipped > 0 {
            div.pager {
                span.muted { (v.t(format!("{first}–{last} of {all}"), format!("第 {first}–{last} 条，共 {all} 条"))) }
                @if skipped > 0 { a.button href=(link(skipped.saturating_sub(PAGE))) { (v.t("Previous", "上一页")) } }
                @if skipped + PAGE < total { a.button href=(link(skipped + PAGE)) { (v.t("Next", "下一页")) } }
            }
        }
    }
}
