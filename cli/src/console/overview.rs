//! Does it help? Tasks over time, the holdout, cost against savings, and what awaits a decision.

use maud::{Markup, html};
use ttse_plugin::asset::{Kind, Status};
use ttse_plugin::browse::{self, Search, Trend};
use ttse_plugin::episode::figures::Measure;
use ttse_plugin::evolve::Proposal;
use ttse_plugin::ontology::escalation;
use ttse_plugin::report::holdout::{CONVERSATIONS_NEEDED, Verdict};
use ttse_plugin::report::{self, Report, Summary};

use super::chart::{self, Point};
use super::layout::{self, MOST_ANSWERS, Section};
use super::parts::{asset_list, badge, card, empty, heading, number, say};
use super::visit::{Reply, Visit};
use super::words::Word;
use super::{proposals, text};

/// The rows of a list that another page has in full.
const FEW: usize = 5;

pub fn page(v: &Visit) -> Reply {
    let workspace = v.workspace();
    let here = Search { workspace, ..Search::default() };
    let active = |kinds| Search { kinds, status: Some(Status::Active), ..here };
    let (report, trend, waiting, answers, latest, procedures) = v.server.browse(|directory, ledger| {
        let report = report::report(ledger, workspace)?;
        let trend = browse::trend(ledger, &report, workspace)?;
        let waiting = directory.find(ledger, &Search { waiting: true, ..here }, 0, FEW)?;
        let answers = escalation::list(ledger, workspace, false, MOST_ANSWERS)?.len();
        let latest = directory.find(ledger, &active(&[Kind::Fact, Kind::Tip]), 0, FEW)?;
        Ok((report, trend, waiting, answers, latest, directory.count(&active(&[Kind::Skill, Kind::Playbook]))))
    })?;
    let tiles = [
        (Section::Tasks, v.t("Tasks", "任务"), report.total.tasks),
        (Section::Experience, v.t("Active FACTs and TIPs", "生效的事实与技巧"), latest.total as i64),
        (Section::Skills, v.t("Active procedures", "生效的技能与编排"), procedures as i64),
        (Section::Proposals, v.t("Awaiting a decision", "等待决定"), (waiting.total + answers) as i64),
    ];
    let title = Section::Overview.name(v);
    let content = html! {
        (heading(title, v.t("What your agents have learned, and whether it helps.", "智能体学到了什么，是否真有帮助。"), html! {}))
        div.tiles {
            @for (section, name, count) in tiles { a.card href=(v.link(section.path())) { span { (name) } strong { (number(count)) } } }
        }
        @if report.total.tasks == 0 {
            div.card { (super::tasks::none_yet(v)) }
        } @else {
            div.charts { @for measure in [Measure::Success, Measure::Calls, Measure::FailedCalls] { (over_time(v, &report.total, &trend, measure)) } }
            @if !report.holdout.is_empty() { (holdout(v, &report)) }
        }
        div.columns {
            div {
                (card(v.t("Awaiting a decision", "等待决定"), html! {
                    (asset_list(v, waiting.assets.iter().map(|asset| (asset, proposals::standing(v, &Proposal::from(asset))))))
                    @if answers > 0 {
                        p { a href=(v.link("/proposals")) { (v.t("Escalated answers: ", "上报的回答：")) (answers) } }
                    } @else if waiting.total == 0 {
                        p.muted { (v.t("Nothing waits for you.", "没有需要你处理的事项。")) }
                    }
                }))
                @if latest.total > 0 {
                    (card(v.t("Lately learned or confirmed", "最近学到或确认"), asset_list(v, latest.assets.iter().map(|asset| (asset, html! {})))))
                }
            }
            div {
                (cost(v, &report))
                @if report.holdout.is_empty() { (holdout(v, &report)) }
            }
        }
    };
    layout::page(v, Section::Overview, title, content)
}

fn value(measure: Measure, value: f64) -> String {
    match measure {
        Measure::Success => format!("{}%", (value * 1000.0).round() / 10.0),
        Measure::Calls | Measure::FailedCalls => format!("{}", (value * 100.0).round() / 100.0),
        Measure::Milliseconds => format!("{:.2} s", value / 1000.0),
        Measure::InputTokens | Measure::OutputTokens | Measure::Tokens => number(value.round() as i64),
    }
    .replace('-', "−")
}

fn over_time(v: &Visit, total: &Summary, trend: &Trend, measure: Measure) -> Markup {
    let point = |x: i64, label, tasks: &Summary| Some(Point { x: x as f64, y: tasks.tally.mean(measure)?, label });
    let points: Vec<Point> = match trend {
        Trend::Days(days) => {
            days.iter().filter_map(|(day, tasks)| point(day.0, format!("{:.10}", day.to_string()), tasks)).collect()
        }
        Trend::Tasks(batches) => {
            let label = |last: i64, count: i64| format!("{} {}–{last}", v.t("tasks", "任务"), last - count + 1);
            batches.iter().filter_map(|(last, tasks)| point(*last, label(*last, tasks.tasks), tasks)).collect()
        }
    };
    let (name, top) = (say(v, measure), (measure == Measure::Success).then_some(1.0));
    let mean = total.tally.mean(measure);
    let content = html! {
        @if let Some(mean) = mean { p.figure { (value(measure, mean)) small { (v.t("over all tasks", "全部任务平均")) } } }
        (chart::line(name, measure.word().2, &points, top, |y| value(measure, y)))
        @if points.is_empty() {
            (empty(v.t("No scores", "没有评分"), v.t("Send a `score` with `post_task`, or give feedback on a task.", "请在 `post_task` 中传入 `score`，或对任务给出反馈。")))
        }
    };
    card(name, content)
}

fn holdout(v: &Visit, report: &Report) -> Markup {
    let measured = report.holdout.iter().filter(|it| it.given.tasks + it.held_out.tasks > 0);
    let chinese = match report.verdict {
        Verdict::NoHoldout => "趋势不是证据：任务、模型和工具也在变化。设置 `holdout: 0.2` 即可测量收益。",
        Verdict::TooEarly => "现在下结论还太早：每组都需要更多对话。",
        Verdict::NoClearDifference => "对照实验目前没有显示明显差异。",
        Verdict::Better => "得到经验的任务比对照组表现更好。",
        Verdict::Worse => "得到经验的任务比对照组表现更差。",
        Verdict::Mixed => "得到经验的任务在一些指标上更好，在另一些上更差。",
    };
    let content = html! {
        p { (text::inline(v.t(report.conclusion, chinese))) }
        @if let Some(calls) = report.holdout.get(Measure::Calls as usize) {
            div.scroll { table {
                thead { tr {
                    th { (v.t("Measure", "指标")) }
                    th.number { (v.t("With experience", "得到经验")) }
                    th.number { (v.t("Held out", "对照组")) }
                    th colspan="2" { (v.t("Difference, with its 95% interval", "差值及其 95% 区间")) }
                    th { (v.t("Verdict", "结论")) }
                } }
                tbody { @for it in measured { tr {
                    td { (say(v, it.measure)) }
                    @for mean in [it.given.mean, it.held_out.mean] { td.number { (mean.map_or("–".into(), |mean| value(it.measure, mean))) } }
                    @if let Some(range) = it.difference {
                        td { (chart::interval(range, it.verdict.word().2)) }
                        td.tight {
                            (value(it.measure, range.estimate))
                            span.muted { " (" (value(it.measure, range.low)) (v.t(" to ", " 至 ")) (value(it.measure, range.high)) ")" }
                        }
                    } @else { td.muted colspan="2" { "–" } }
                    td { (badge(v, it.verdict)) }
                } } }
            } }
            @let (given, held) = (calls.given.conversations, calls.held_out.conversations);
            p.muted { (v.t(
                format!("{given} conversations were given experience, and {held} held out. Each group needs {CONVERSATIONS_NEEDED}."),
                format!("{given} 个对话得到了经验，{held} 个作为对照。每组至少需要 {CONVERSATIONS_NEEDED} 个。"),
            )) }
        }
    };
    card(html! { (v.t("Holdout", "对照实验")) (badge(v, report.verdict)) }, content)
}

fn cost(v: &Visit, Report { total, tokens, .. }: &Report) -> Markup {
    let whole = |value: f64| number(value.round() as i64);
    let content = html! {
        dl.sums {
            dt { (v.t("Tokens injected", "注入的 token")) } dd { @if tokens.injected > 0 { "≈ " } (number(tokens.injected)) }
            dt { (v.t("Tokens for learning", "学习消耗的 token")) } dd { (number(tokens.spent_on_learning as i64)) }
            dt { (v.t("Tokens saved", "节省的 token")) }
            @if let Some(saved) = tokens.saved {
                dd { (whole(saved.estimate)) br; small.muted { (whole(saved.low)) (v.t(" to ", " 至 ")) (whole(saved.high)) } }
                dt { (v.t("Net of both costs", "扣除两项成本后")) } dd { (whole(saved.estimate - tokens.spent_on_learning as f64)) }
            } @else { dd.muted { (v.t("none proved", "尚未证实")) } }
            dt { (v.t("Calls warned of", "预警的调用")) } dd { (number(total.work.warnings)) }
            dt { (v.t("Stale FACTs corrected", "纠正的过时事实")) } dd { (number(total.work.facts_corrected)) }
        }
    };
    card(v.t("Cost and savings", "成本与节省"), content)
}
