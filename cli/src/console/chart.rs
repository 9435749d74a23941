//! Charts, as inline SVG that the stylesheet colours.

use maud::{Markup, html};
use ttse_plugin::report::holdout::Interval;

use super::words::Tone;

const LEFT: f64 = 38.0;
const RIGHT: f64 = 312.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = 118.0;

pub struct Point {
    pub x: f64,
    pub y: f64,
    /// Names its place on the axis.
    pub label: String,
}

/// A line from zero up to `top`, or else up to a round number. `format` words a value.
pub fn line(title: &str, tone: Tone, points: &[Point], top: Option<f64>, format: impl Fn(f64) -> String) -> Markup {
    let (Some(first), Some(last)) = (points.first(), points.last()) else { return html! {} };
    let top = top.unwrap_or_else(|| round_up(points.iter().map(|point| point.y).fold(0.0, f64::max)));
    let share = |point: &Point| if last.x > first.x { (point.x - first.x) / (last.x - first.x) } else { 0.5 };
    let x = |point: &Point| (LEFT + share(point) * (RIGHT - LEFT)).round();
    let y = |value: f64| (BOTTOM - value / top * (BOTTOM - TOP)).round();
    let path: String = points.iter().map(|point| format!("{},{} ", x(point), y(point.y))).collect();
    let summary = format!("{title}: {} ({}) → {} ({})", format(first.y), first.label, format(last.y), last.label);
    html! {
        svg.chart.(tone) viewBox="0 0 320 140" role="img" aria-label=(summary) {
            @for level in [0.0, top / 2.0, top] {
                line.grid x1=(LEFT) x2=(RIGHT) y1=(y(level)) y2=(y(level)) {}
                text x=(LEFT - 7.0) y=(y(level) + 3.5) text-anchor="end" { (format(level)) }
            }
            polygon points=(format!("{},{BOTTOM} {path}{},{BOTTOM}", x(first), x(last))) {}
            polyline points=(path) {}
            @for point in points {
                circle cx=(x(point)) cy=(y(point.y)) r="2.5" { title { (point.label) ": " (format(point.y)) } }
            }
            @if last.x > first.x {
                text x=(LEFT) y="135" { (first.label) }
                text x=(RIGHT) y="135" text-anchor="end" { (last.label) }
            } @else {
                text x=(x(last)) y="135" text-anchor="middle" { (last.label) }
            }
        }
    }
}

/// The next number whose half is round too.
fn round_up(value: f64) -> f64 {
    let unit = 10f64.powf(value.max(0.1).log10().floor());
    [1.0, 2.0, 4.0, 6.0, 8.0].map(|step| step * unit).into_iter().find(|top| *top >= value).unwrap_or(10.0 * unit)
}

/// A difference with its uncertainty, around a line at zero.
pub fn interval(Interval { estimate, low, high }: Interval, tone: Tone) -> Markup {
    let reach = low.abs().max(high.abs()).max(f64::MIN_POSITIVE);
    let x = |value: f64| (60.0 + value / reach * 54.0).round();
    html! {
        svg.interval.(tone) viewBox="0 0 120 20" aria-hidden="true" {
            line.grid x1="60" x2="60" y1="0" y2="20" {}
            line.range x1=(x(low)) x2=(x(high)) y1="10" y2="10" {}
            circle cx=(x(estimate)) cy="10" r="4" {}
        }
    }
}
