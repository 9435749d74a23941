//! One episode as a timeline, with what came of it and a person's feedback on it.

use maud::{Markup, html};
use ttse_plugin::browse::{self, Story};
use ttse_plugin::episode::attribution::Attribution;
use ttse_plugin::episode::{Denial, Episode, EpisodeId, Outcome, Step};
use ttse_plugin::induce::feedback::{self, FeedbackError};

use super::layout::{self, Section};
use super::parts::{
    asset_link, asset_list, asset_path, badge, card, heading, notice, say, scope, tag, task_path, when,
};
use super::text;
use super::visit::{Problem, Reply, Visit};
use super::words::{Done, Tone};

fn story(v: &Visit) -> Result<Story, Problem> {
    let gone = v.t(
        "The bank holds no such episode. Episodes are kept for `episode_ttl_days`; what they taught stays.",
        "经验库中没有这条任务记录。记录只保留 `episode_ttl_days` 天，从中学到的经验会保留。",
    );
    v.server.bank.read(|ledger| browse::story(ledger, &EpisodeId(v.id.clone())))?.ok_or(Problem::not_found(gone))
}

pub fn feedback(v: &Visit) -> Reply {
    let Episode { id, task, .. } = story(v)?.episode;
    let [comment, edited] = ["comment", "edited"].map(|name| v.field(name).map(str::to_owned));
    let given = ttse_host_api::Feedback { task, score: v.parsed("score")?, comment, edited };
    feedback::give(&v.curator(), &given, Some(id.clone())).map_err(|error| match error {
        FeedbackError::Bank(error) => error.into(),
        FeedbackError::Score(_) => {
            Problem::invalid(v.t("A score is a number from 0 to 1.", "评分须是 0 到 1 之间的数。"))
        }
        FeedbackError::Empty => {
            Problem::invalid(v.t("Give a verdict, a comment or an answer.", "请给出评价、意见或答案。"))
        }
    })?;
    v.done(&task_path(&id), Done::Feedback)
}

pub fn page(v: &Visit) -> Reply {
    let story = story(v)?;
    let episode = &story.episode;
    let title = format!("{} {}", v.t("Task", "任务"), text::cut(&episode.task, 60));
    let lead = html! { (scope(v, &episode.scope)) " · " (when(episode.ended_at)) };
    let content = html! {
        (heading(html! { (title) (badge(v, episode.outcome())) }, lead, html! {}))
        div.columns {
            div { div.card { (timeline(v, &story)) } }
            div {
                @if let Some(attribution) = &episode.attribution { (verdict(v, attribution)) }
                (results(v, &story))
                (feedback_form(v, episode))
            }
        }
    };
    layout::page(v, Section::Tasks, &title, content)
}

fn event(tone: Tone, title: Markup, content: Markup) -> Markup {
    html! { li.(tone) { p.meta { (title) } (content) } }
}

fn timeline(v: &Visit, story: &Story) -> Markup {
    let Episode { turns, steps, denials, answer, .. } = &story.episode;
    let said = |who: &str, words: &str| event(Tone::Accent, html! { strong { (who) } }, html! { p.said { (words) } });
    html! { ol.timeline {
        (said(v.t("Request", "请求"), story.episode.request()))
        (injected(v, story))
        @for done in 0..=steps.len() {
            @let is_now = |after_steps: usize| after_steps.min(steps.len()) == done;
            @for turn in turns.iter().skip(1).filter(|turn| is_now(turn.after_steps)) { (said(v.t("User", "用户"), &turn.text)) }
            @for denial in denials.iter().filter(|denial| is_now(denial.after_steps)) { (denied(v, denial)) }
            @if let Some(step) = steps.get(done) { (call(v, step)) }
        }
        @if let Some(answer) = answer { (said(v.t("Answer", "回答"), answer)) }
    } }
}

fn injected(v: &Visit, Story { episode, shown, .. }: &Story) -> Markup {
    let nothing = match () {
        _ if episode.held_out => {
            v.t("Nothing: it was held out, to measure the benefit.", "无：它属于对照组，用于测量收益。")
        }
        _ if episode.recorded => {
            v.t("Nothing: it is a recording, and ran without the rail.", "无：这是导入的记录，运行时没有接入。")
        }
        _ => v.t("Nothing bore on this task.", "没有与此任务相关的经验。"),
    };
    let title = html! {
        strong { (v.t("Injected", "注入的经验")) }
        @if episode.injected_chars > 0 { (episode.injected_chars) (v.t(" characters, with warnings and notes", " 字符，含警告与附注")) }
    };
    let content = html! {
        @if episode.shown.is_empty() { p.muted { (nothing) } }
        (asset_list(v, shown.iter().map(|asset| (asset, html! { "v" (asset.version) }))))
    };
    event(Tone::Plain, title, content)
}

fn call(v: &Visit, step: &Step) -> Markup {
    let title = html! { strong { (step.tool) } @if !step.succeeded() { (tag(Tone::Bad, v.t("Failed", "失败"))) } };
    let call = step.call_text();
    let call = call.strip_prefix(&step.tool).filter(|rest| rest.is_empty() || rest.starts_with(" {")).unwrap_or(&call);
    let content = html! {
        @if !call.is_empty() { div.call { (text::output(call.trim())) } }
        @if let Some(warning) = &step.warning { p.notice.wary { strong { (v.t("Warning ", "警告 ")) } (text::inline(warning)) } }
        @if !step.output.is_empty() { (text::output(&step.output)) }
        @if let Some(note) = &step.note { p.notice.accent { strong { (v.t("Note ", "附注 ")) } (text::inline(note)) } }
    };
    event(if step.succeeded() { Tone::Good } else { Tone::Bad }, title, content)
}

fn denied(v: &Visit, denial: &Denial) -> Markup {
    let title = html! {
        strong { (denial.tool.as_deref().unwrap_or(v.t("Answer", "回答"))) } (tag(Tone::Bad, v.t("Denied", "已拒绝")))
        @for rule in &denial.rules { code { (rule) } }
    };
    let content = html! {
        @if !denial.args.is_null() { div.call { (text::output(&denial.args.to_string())) } }
        (notice(Tone::Bad, &denial.message))
    };
    event(Tone::Bad, title, content)
}

fn verdict(v: &Visit, attribution: &Attribution) -> Markup {
    let content = html! {
        @for reason in &attribution.reasons { p { (text::inline(reason)) } }
        @for id in &attribution.assets { p { (v.t("At fault: ", "责任条目：")) a href=(v.link(&asset_path(id))) { code { (id) } } } }
        @if attribution.assets.is_empty() { p.muted { (v.t("No asset is held responsible.", "没有条目被认定有责任。")) } }
    };
    card(html! { (v.t("Attribution", "归因")) (badge(v, attribution.blame)) }, content)
}

fn results(v: &Visit, Story { changes, cited_by, .. }: &Story) -> Markup {
    let content = html! {
        @if changes.is_empty() && cited_by.is_empty() { p.muted { (v.t("No asset has a new version because of it.", "没有条目因它产生新版本。")) } }
        ol.entries {
            @for version in changes { li {
                p.meta { (badge(v, version.asset.status)) (say(v, version.asset.kind)) " v" (version.asset.version) " · " (version.change.cause) }
                (asset_link(v, &version.asset))
            } }
            @for (asset, stance) in cited_by { li { p.meta { (badge(v, *stance)) (say(v, asset.kind)) } (asset_link(v, asset)) } }
        }
    };
    card(v.t("What changed", "带来的变化"), content)
}

fn feedback_form(v: &Visit, episode: &Episode) -> Markup {
    let verdicts = [("1", v.t("Right", "正确")), ("0", v.t("Wrong", "错误")), ("", v.t("No verdict", "不评价"))];
    let content = html! {
        ol.entries { @for given in &episode.feedback { li {
            p.meta {
                @if given.score.is_some() { (badge(v, Outcome::of(given.score))) }
                span { (given.by.as_deref().unwrap_or(v.t("the host", "宿主"))) } (when(given.at))
            }
            @if let Some(comment) = &given.comment { p.said { (comment) } }
            @if let Some(edited) = &given.edited { (text::diff(episode.answer.as_deref().unwrap_or_default(), edited)) }
        } } }
        form.stack method="post" action=(v.link(&format!("{}/feedback", task_path(&episode.id)))) {
            div.actions role="radiogroup" aria-label=(v.t("Verdict", "评价")) {
                @for (score, name) in verdicts { label.check { input type="radio" name="score" value=(score) checked[score.is_empty()]; (name) } }
            }
            label { (v.t("What should it do next time?", "下次应该怎么做？")) textarea name="comment" rows="2" {} }
            label { (v.t("The answer as it should have been", "应有的回答")) textarea name="edited" rows="2" {} }
            div { button { (v.t("Send feedback", "提交反馈")) } }
        }
    };
    card(v.t("Feedback", "反馈"), content)
}
