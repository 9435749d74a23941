//! The frame around every page, and the pages that say why there is none.

use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};
use ttse_plugin::browse::Search;
use ttse_plugin::ontology::escalation;

use super::parts::{notice, say, short};
use super::visit::{Problem, Reply, Visit, address};
use super::words::{Done, Language, Tone, Word};

/// A longer menu is no help. The `workspace` in the address reaches the rest.
const MOST_WORKSPACES: usize = 300;
/// Escalated answers are counted, and shown, up to this many.
pub const MOST_ANSWERS: usize = 50;

#[derive(Clone, Copy, PartialEq, Eq, strum::VariantArray)]
pub enum Section {
    Overview,
    Experience,
    Tasks,
    Proposals,
    Skills,
    Ontology,
}

impl Section {
    pub fn path(self) -> &'static str {
        ["/", "/experience", "/tasks", "/proposals", "/skills", "/ontology"][self as usize]
    }

    pub fn name(self, v: &Visit) -> &'static str {
        let english = ["Overview", "Experience", "Tasks", "Proposals", "Skills & playbooks", "Ontology"];
        v.t(english, ["概览", "经验", "任务", "提案", "技能与编排", "本体"])[self as usize]
    }

    /// An outline on a grid of 24.
    fn icon(self) -> &'static str {
        match self {
            Self::Overview => "M4 4v16h16M8 15l4-5 3 3 5-7",
            Self::Experience => "M9 18h6M10 21h4M9 15c0-2-3-3-3-6a6 6 0 0 1 12 0c0 3-3 4-3 6z",
            Self::Tasks => "M10 6h10M10 12h10M10 18h10M4 6h2M4 12h2M4 18h2",
            Self::Proposals => "M4 13l3-8h10l3 8v6H4zM4 13h5l1 2h4l1-2h5",
            Self::Skills => "M12 4l8 4-8 4-8-4zM4 12l8 4 8-4M4 16l8 4 8-4",
            Self::Ontology => "M9 3h6v5H9zM3 16h6v5H3zM15 16h6v5h-6zM12 8v4M6 16v-4h12v4",
        }
    }
}

pub fn page(v: &Visit, section: Section, title: &str, content: Markup) -> Reply {
    let (workspaces, waiting) = v.server.browse(|directory, ledger| {
        let proposals = directory.count(&Search { workspace: v.workspace(), waiting: true, ..Search::default() });
        let answers = escalation::list(ledger, v.workspace(), false, MOST_ANSWERS)?.len();
        Ok((directory.workspaces(ledger)?, proposals + answers))
    })?;
    let all = v.t("All workspaces", "全部工作区");
    let body = html! {
        a.skip href="#main" { (v.t("Skip to the content", "跳到正文")) }
        aside {
            a.brand href=(v.link("/")) { img src="/icon.svg" alt="" width="26" height="26"; "ttse" }
            details.menu {
                summary title=[v.workspace()] { span { (v.workspace().map_or(all, short)) } }
                ul {
                    li { a href=(section.path()) { (all) } }
                    @for name in workspaces.iter().take(MOST_WORKSPACES) {
                        li { a href=(address(section.path(), [("workspace", name.as_str())])) { (name) } }
                    }
                }
            }
            nav aria-label=(v.t("Sections", "栏目")) {
                @for each in <Section as strum::VariantArray>::VARIANTS {
                    a href=(v.link(each.path())) aria-current=[(*each == section).then_some("page")] {
                        svg viewBox="0 0 24 24" aria-hidden="true" { path d=(each.icon()) {} }
                        (each.name(v))
                        @if *each == Section::Proposals && waiting > 0 { span.count { (waiting) } }
                    }
                }
            }
            (preferences(v))
        }
        main #main {
            @if let Ok(Some(done)) = v.parsed::<Done>("done") { (notice(done.word().2, say(v, done))) }
            (content)
        }
    };
    Ok(document(v.language, v.theme.as_deref(), title, body))
}

fn preferences(v: &Visit) -> Markup {
    let themes = [("auto", v.t("Auto", "自动")), ("light", v.t("Light", "浅色")), ("dark", v.t("Dark", "深色"))];
    let choice = |field, value, name, chosen: &str| {
        html! { a href=(v.here_with(field, value)) aria-current=[(value == chosen).then_some("true")] { (name) } }
    };
    html! {
        footer {
            p { (v.t("Deciding as ", "当前身份：")) strong { (v.person) } }
            p.choices { @for (tag, name) in [("en", "English"), ("zh", "中文")] { (choice("lang", tag, name, v.t("en", "zh"))) } }
            p.choices { @for (theme, name) in themes { (choice("theme", theme, name, v.theme.as_deref().unwrap_or("auto"))) } }
        }
    }
}

fn document(language: Language, theme: Option<&str>, title: &str, body: Markup) -> Response {
    let document = html! {
        (DOCTYPE)
        html lang=(language.pick("en", "zh-Hans")) data-theme=[theme] {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · ttse" }
                link rel="stylesheet" href="/style.css";
                link rel="icon" href="/icon.svg";
            }
            body { (body) }
        }
    };
    Html(document.into_string()).into_response()
}

/// It does not read the bank, which may be the problem. What the person typed is handed back.
pub fn problem(v: &Visit, problem: &Problem) -> Response {
    let title = match problem.status {
        StatusCode::NOT_FOUND => v.t("Not found", "未找到"),
        StatusCode::CONFLICT => v.t("Someone else got there first", "别人已先一步修改"),
        StatusCode::SERVICE_UNAVAILABLE => v.t("The bank cannot be reached", "无法访问经验库"),
        _ => v.t("That was not done", "操作未执行"),
    };
    let typed = ["text", "comment", "edited", "reason"].into_iter().filter_map(|name| v.field(name));
    // An action on a thing leads back to the thing.
    let back = match v.path.split('/').collect::<Vec<_>>()[..] {
        ["", place @ ("assets" | "tasks"), id, _] if problem.status != StatusCode::NOT_FOUND => {
            format!("/{place}/{id}")
        }
        ["", "answers", _] => "/proposals".to_owned(),
        _ => "/".to_owned(),
    };
    let body = html! {
        main.alone {
            h1 { (title) }
            (notice(Tone::Bad, &problem.message))
            @for text in typed { h3 { (v.t("What you typed", "你输入的内容")) } pre { (text) } }
            p { a.button href=(v.link(&back)) { (v.t("Back to the console", "返回控制台")) } }
        }
    };
    (problem.status, document(v.language, v.theme.as_deref(), title, body)).into_response()
}

pub fn locked(language: Language, status: StatusCode) -> Response {
    let title = language.pick("The console needs its token", "控制台需要令牌");
    let advice = match status {
        StatusCode::FORBIDDEN => language
            .pick("This token is not that of a curator of all workspaces.", "此令牌不属于可管理全部工作区的管理员。"),
        _ => language.pick(
            "Open the whole address that `ttse console` printed when it started. Each start makes a new one.",
            "请打开 `ttse console` 启动时打印的完整地址。每次启动都会生成新的地址。",
        ),
    };
    let body = html! { main.alone { h1 { (title) } p { (super::text::inline(advice)) } } };
    (status, document(language, None, title, body)).into_response()
}
