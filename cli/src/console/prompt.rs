//! The exact prompt that a request would get, and why each asset is in or out.

use std::sync::Arc;

use maud::{Markup, html};
use ttse_plugin::asset::Asset;
use ttse_plugin::episode::secret::Masker;
use ttse_plugin::ontology::recheck_assets;
use ttse_plugin::recall::Query;
use ttse_plugin::recall::explain::{Why, explain};

use super::Server;
use super::layout::{self, Section};
use super::parts::{asset_list, badge, card, chosen_scope, empty, heading, same_workspace, scope_fields};
use super::visit::{Problem, Reply, Visit};

pub fn page(v: &Visit) -> Reply {
    let title = v.t("Try a request", "试一个请求");
    let lead = v.t(
        "See what a task would be told. Nothing is run or learned.",
        "看看任务会得到什么提示。不会运行，也不会学习。",
    );
    let content = html! {
        (heading(title, lead, html! {}))
        form.card.stack {
            (same_workspace(v))
            label { (v.t("Request", "请求")) input name="request" required autofocus[v.field("request").is_none()] value=[v.field("request")]; }
            (scope_fields(v, v.workspace())?)
            div.actions {
                @let release = v.t("Version or branch (optional)", "版本或分支（可选）");
                input name="release" size="26" value=[v.field("release")] placeholder=(release) aria-label=(release);
                button.primary { (v.t("Show the prompt", "查看提示词")) }
            }
        }
        @if let Some(request) = v.field("request") { (answer(v, request)?) }
    };
    layout::page(v, Section::Experience, title, content)
}

fn answer(v: &Visit, request: &str) -> Result<Markup, Problem> {
    let Server { bank, config, meanings, .. } = &*v.server;
    let (scope, request) = (chosen_scope(v)?, Masker::new(&config.redact).mask(request));
    bank.packs().refresh();
    recheck_assets(bank)?;
    let (workspace, budget) = (bank.load_searchable(&scope.workspace)?, config.inject_budget_chars);
    let explained = explain(meanings.as_ref(), &workspace, &Query::new(&request, &scope, config));
    let reasons =
        |rows: &[(Arc<Asset>, Why)]| asset_list(v, rows.iter().map(|(asset, why)| (&**asset, badge(v, *why))));
    let (prompt, used) = (&explained.recall.prompt, explained.recall.prompt.chars().count());
    let size = v.t(format!("{used} of {budget} characters"), format!("{used} / {budget} 字符"));
    Ok(html! {
        (card(html! { (v.t("The prompt", "提示词")) small { (size) } }, html! {
            @if prompt.is_empty() {
                (empty(v.t("The task would be told nothing", "任务不会得到任何提示"), v.t(
                    "No active asset in this scope bears on the request. Check the workspace, the user and the account.",
                    "此作用域中没有与该请求相关的生效条目。请检查工作区、用户和账号。",
                )))
            } @else { pre #prompt { (prompt) } }
        }))
        @if !explained.told.is_empty() { (card(v.t("In, and why", "入选及原因"), reasons(&explained.told))) }
        @if !explained.left_out.is_empty() { (card(v.t("Left out, and why", "未入选及原因"), reasons(&explained.left_out))) }
    })
}
