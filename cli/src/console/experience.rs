//! The FACTs and TIPs, searched and filtered.

use maud::{Markup, html};
use ttse_plugin::asset::{Asset, Kind, Status};
use ttse_plugin::browse::Search;

use super::layout::{self, Section};
use super::parts::{PAGE, asset_link, badge, empty, heading, pager, same_workspace, say, scope, skipped};
use super::visit::{Reply, Visit};
use super::words::Word;

const KINDS: [Kind; 2] = [Kind::Fact, Kind::Tip];
const STATUSES: [Status; 6] =
    [Status::Active, Status::Doubted, Status::Proposed, Status::Candidate, Status::Disabled, Status::Retired];

pub fn page(v: &Visit) -> Reply {
    let (kind, status, skipped) = (v.parsed::<Kind>("kind")?, v.parsed::<Status>("status")?, skipped(v)?);
    let kinds = if kind.is_some() { kind.as_slice() } else { &KINDS };
    let (words, owner) = (v.field("q").unwrap_or_default(), v.field("owner"));
    let search = Search { workspace: v.workspace(), kinds, status, owner, words, waiting: false };
    let found = v.server.browse(|directory, ledger| directory.find(ledger, &search, skipped, PAGE))?;
    let is_filtered = kind.is_some() || status.is_some() || owner.is_some() || !words.is_empty();
    let actions = html! {
        a.button href=(v.link("/experience/prompt")) { (v.t("Try a request", "试一个请求")) }
        a.button.primary href=(v.link("/experience/new")) { (v.t("Add", "添加")) }
    };
    let title = Section::Experience.name(v);
    let lead =
        v.t("FACTs say how things are. TIPs say what to do, and when.", "事实说明环境是什么样，技巧说明何时该怎么做。");
    let (search_label, owner_label) =
        (v.t("Search text or id", "搜索文本或编号"), v.t("User, account or version", "用户、账号或版本"));
    let content = html! {
        (heading(title, lead, actions))
        form.filters role="search" {
            (same_workspace(v))
            input.grow type="search" name="q" value=(words) placeholder=(search_label) aria-label=(search_label);
            (select(v, "kind", v.t("Any kind", "全部类型"), &KINDS, kind))
            (select(v, "status", v.t("Any status", "全部状态"), &STATUSES, status))
            input name="owner" value=[owner] placeholder=(owner_label) aria-label=(owner_label);
            button { (v.t("Search", "搜索")) }
        }
        div.card.flush {
            @if found.total > 0 {
                ul.rows { @for asset in &found.assets { (row(v, asset)) } }
            } @else if is_filtered {
                (empty(v.t("Nothing matches", "没有匹配的结果"), v.t("Try fewer words, or another workspace.", "请减少关键词，或换一个工作区。")))
            } @else {
                (empty(v.t("No experience yet", "还没有经验"), v.t(
                    "It is learned as tasks end. Start from recorded runs or documents with `ttse learn FILE`, or add some yourself.",
                    "经验会在任务结束时学到。可用 `ttse learn FILE` 从运行记录或文档起步，也可以手动添加。",
                )))
            }
        }
        (pager(v, skipped, found.total))
    };
    layout::page(v, Section::Experience, title, content)
}

fn select<T: Word + PartialEq + ToString>(v: &Visit, name: &str, any: &str, all: &[T], chosen: Option<T>) -> Markup {
    html! {
        select name=(name) aria-label=(any) {
            option value="" { (any) }
            @for each in all { option value=(each.to_string()) selected[chosen == Some(*each)] { (say(v, *each)) } }
        }
    }
}

fn row(v: &Visit, asset: &Asset) -> Markup {
    html! {
        li {
            span.kind { (say(v, asset.kind)) }
            div.grow {
                (asset_link(v, asset))
                p.meta {
                    (scope(v, &asset.scope)) " · "
                    @if asset.test().is_some() { (super::asset::witnesses(v, asset)) } @else { (v.t("unverified", "未验证")) }
                    @if asset.pinned { " · " (v.t("pinned", "已置顶")) }
                }
            }
            span.confidence title=(v.t("Confidence", "置信度")) {
                meter value=(asset.confidence()) aria-label=(v.t("Confidence", "置信度")) {}
                (format!("{:.2}", asset.confidence()))
            }
            span.status { (badge(v, asset.status)) }
        }
    }
}
