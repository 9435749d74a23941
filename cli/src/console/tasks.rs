//! The finished tasks, the latest first.

use axum::response::{IntoResponse, Redirect};
use maud::{Markup, html};
use ttse_plugin::bank::BankError;
use ttse_plugin::clock::Time;
use ttse_plugin::episode::{EpisodeId, Outcome};
use ttse_plugin::{browse, report};

use super::layout::{self, Section};
use super::parts::{PAGE, badge, empty, heading, notice, same_workspace, say, short, task_link, task_path, when};
use super::text::cut;
use super::visit::{Reply, Visit};
use super::words::Tone;

pub fn page(v: &Visit) -> Reply {
    if let Some(task) = v.field("task")
        && let Some(id) = v.server.bank.read(|ledger| browse::episode_of(ledger, task))?
    {
        return Ok(Redirect::to(&v.link(&task_path(&id))).into_response());
    }
    let after = v.parsed("ended")?.map(Time).zip(v.field("after").map(|id| EpisodeId(id.to_owned())));
    let (rows, has_more) = v.server.bank.read(|ledger| {
        let tasks = report::tasks(ledger, v.workspace(), after.as_ref().map(|(at, id)| (*at, id)), PAGE as u32 + 1)?;
        let has_more = tasks.len() > PAGE;
        let rows = tasks.into_iter().take(PAGE).map(|task| Ok((browse::gist(ledger, &task.episode)?, task)));
        Ok::<_, BankError>((rows.collect::<Result<Vec<_>, BankError>>()?, has_more))
    })?;
    let (title, by_id) = (Section::Tasks.name(v), v.t("The host’s id for a task", "宿主的任务编号"));
    let find = html! { form.actions role="search" {
        (same_workspace(v))
        input name="task" required value=[v.field("task")] placeholder=(by_id) aria-label=(by_id);
        button { (v.t("Open", "打开")) }
    } };
    let content = html! {
        (heading(title, v.t("What each task was told, what it did, and what it taught.", "每个任务得到了什么、做了什么、留下了什么。"), find))
        @if v.field("task").is_some() { (notice(Tone::Wary, v.t("No finished task has that id.", "没有这个编号的已结束任务。"))) }
        div.card.flush {
            @if rows.is_empty() { (none_yet(v)) }
            ul.rows { @for (gist, task) in &rows { li {
                div.grow {
                    (task_link(v, &task.episode, gist.as_ref()))
                    p.meta {
                        (when(task.figures.ended_at)) " · " (short(&task.workspace)) " · " (cut(&task.task, 40))
                        @if task.figures.held_out { " · " (v.t("held out", "对照组")) }
                        @if let Some(verdict) = gist.as_ref().and_then(|gist| gist.attribution.as_ref()) {
                            " · " (v.t("attribution: ", "归因：")) (say(v, verdict.blame).to_lowercase())
                        }
                    }
                }
                span.remark {
                    (task.figures.calls) (v.t(if task.figures.calls == 1 { " call" } else { " calls" }, " 次调用"))
                    @if task.figures.failed_calls > 0 { (v.t(", ", "，")) span.loss { (task.figures.failed_calls) (v.t(" failed", " 次失败")) } }
                }
                span.status { (badge(v, Outcome::of(task.figures.score))) }
            } } }
        }
        div.pager {
            @if after.is_some() { a.button href=(v.link("/tasks")) { (v.t("Latest", "最新")) } }
            @if let Some((_, last)) = rows.last().filter(|_| has_more) {
                @let ended = last.figures.ended_at.0.to_string();
                a.button href=(v.link_with("/tasks", &[("ended", &ended), ("after", &last.episode.0)])) { (v.t("Older", "更早")) }
            }
        }
    };
    layout::page(v, Section::Tasks, title, content)
}

pub fn none_yet(v: &Visit) -> Markup {
    let advice = v.t(
        "Connect an agent with `ttse init`, or start from recorded runs with `ttse learn FILE`. If one is connected, `ttse doctor` says why nothing arrives.",
        "用 `ttse init` 接入智能体，或用 `ttse learn FILE` 导入运行记录。若已接入，`ttse doctor` 会说明为何没有数据。",
    );
    empty(v.t("No tasks yet", "还没有任务"), advice)
}
