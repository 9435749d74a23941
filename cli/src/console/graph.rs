//! A pack's concepts on a ring, with its relations as arrows between them.

use std::collections::HashMap;
use std::f64::consts::TAU;

use maud::{Markup, html};
use ttse_plugin::ontology::pack::{Concept, Pack, Relation, Risk};

use super::text::cut;
use super::visit::Visit;

/// More cannot be read. Those with the most links are drawn.
const MOST_CONCEPTS: usize = 16;
const MOST_LINKS: usize = 48;
const WIDTH: f64 = 900.0;
/// Half of a concept's box.
const HALF: (f64, f64) = (64.0, 17.0);

struct Link<'a> {
    from: &'a str,
    to: &'a str,
    label: String,
    class: &'static str,
}

pub fn concepts(v: &Visit, pack: &Pack) -> Markup {
    let relations = pack.relations.iter().map(|it| Link {
        from: &it.subject,
        to: &it.object,
        label: label(v, it),
        class: if it.forbidden { "forbidden" } else { "relation" },
    });
    let kinds = pack.concepts.iter().filter_map(|it| {
        Some(Link {
            from: &it.id,
            to: it.parent_id.as_ref()?,
            label: v.t("is a kind of", "是一种").into(),
            class: "parent",
        })
    });
    let links: Vec<Link> = relations.chain(kinds).collect();
    let ring = ring(&pack.concepts, &links);
    let height = 180.0 + 26.0 * ring.len() as f64;
    let place = |id: &str| {
        let angle = TAU * ring.iter().position(|concept| concept.id == id)? as f64 / ring.len() as f64;
        Some((WIDTH / 2.0 - (WIDTH / 2.0 - 110.0) * angle.cos(), height / 2.0 - (height / 2.0 - 40.0) * angle.sin()))
    };
    let drawn = links.iter().filter_map(|link| Some((link, place(link.from)?, place(link.to)?)));
    let drawn: Vec<_> = drawn.take(MOST_LINKS).collect();
    html! {
        @if !ring.is_empty() { div.scroll {
            svg.graph viewBox=(format!("0 0 {WIDTH} {height}")) role="group" aria-label=(v.t("Concepts and relations", "概念与关系")) {
                @for (at, (link, from, to)) in drawn.iter().enumerate() {
                    @let earlier = drawn[..at].iter().filter(|(_, start, end)| (start, end) == (from, to)).count();
                    (arrow(link, *from, *to, earlier))
                }
                @for concept in &ring { @if let Some((x, y)) = place(&concept.id) {
                    g.concept.risky[concept.risk == Risk::High] {
                        title { (concept.name) ": " (concept.definition) }
                        rect x=(x - HALF.0) y=(y - HALF.1) width=(2.0 * HALF.0) height=(2.0 * HALF.1) rx="9" {}
                        text x=(x) y=(y + 4.5) { (cut(&concept.name, if concept.name.is_ascii() { 16 } else { 8 })) }
                    }
                } }
            }
        } }
        @if ring.len() < pack.concepts.len() || drawn.len() < links.len() {
            p.muted { (v.t("Only the most connected concepts are drawn.", "只画出了关联最多的概念。")) }
        }
    }
}

fn label(v: &Visit, relation: &Relation) -> String {
    let predicate = cut(&relation.predicate, 28);
    match (relation.min_cardinality, relation.max_cardinality) {
        _ if relation.forbidden => format!("{}{predicate}", v.t("never ", "禁止：")),
        (None, None) => predicate,
        (Some(least), Some(most)) if least == most => format!("{predicate} ({most})"),
        (least, most) => format!("{predicate} ({}–{})", least.unwrap_or(0), most.map_or("n".into(), |n| n.to_string())),
    }
}

/// The concepts to draw, each next to one that it is linked to where that can be.
fn ring<'a>(concepts: &'a [Concept], links: &[Link]) -> Vec<&'a Concept> {
    let mut degrees: HashMap<&str, usize> = HashMap::new();
    links.iter().flat_map(|link| [link.from, link.to]).for_each(|id| *degrees.entry(id).or_default() += 1);
    let mut left: Vec<&Concept> = concepts.iter().collect();
    left.sort_by_cached_key(|concept| std::cmp::Reverse(degrees.get(concept.id.as_str()).copied()));
    left.truncate(MOST_CONCEPTS);
    let mut ring: Vec<&Concept> = Vec::new();
    while !left.is_empty() {
        let last = ring.last().map_or("", |concept| concept.id.as_str());
        let is_linked = |id: &str| links.iter().any(|link| [(last, id), (id, last)].contains(&(link.from, link.to)));
        ring.push(left.remove(left.iter().position(|concept| is_linked(&concept.id)).unwrap_or(0)));
    }
    ring
}

/// An arc from box to box. It bends further for each `earlier` one between the same two.
fn arrow(link: &Link, from: (f64, f64), to: (f64, f64), earlier: usize) -> Markup {
    let bend = 22.0 + 40.0 * earlier as f64;
    let (start, control, end) = if from == to {
        // A loop, on the side that faces the middle.
        let side = if from.0 < WIDTH / 2.0 { 1.0 } else { -1.0 };
        let x = from.0 + side * (HALF.0 + 3.0);
        ((x, from.1 - 12.0), (x + side * (bend + 70.0), from.1), (x, from.1 + 12.0))
    } else {
        let (dx, dy) = (to.0 - from.0, to.1 - from.1);
        let share = bend / dx.hypot(dy);
        let control = ((from.0 + to.0) / 2.0 + dy * share, (from.1 + to.1) / 2.0 - dx * share);
        (edge(from, control), control, edge(to, control))
    };
    let middle = ((start.0 + 2.0 * control.0 + end.0) / 4.0, (start.1 + 2.0 * control.1 + end.1) / 4.0);
    let heading = (end.1 - control.1).atan2(end.0 - control.0).to_degrees();
    html! {
        g.link.(link.class) {
            path d=(format!("M{:.0} {:.0}Q{:.0} {:.0} {:.0} {:.0}", start.0, start.1, control.0, control.1, end.0, end.1)) {}
            polygon points="1,0 -9,-4.5 -9,4.5" transform=(format!("translate({:.0} {:.0}) rotate({heading:.0})", end.0, end.1)) {}
            text x=(middle.0.round()) y=(middle.1.round() + 4.0) { (link.label) }
        }
    }
}

/// Where the way from a box's centre towards a point leaves the box.
fn edge(centre: (f64, f64), towards: (f64, f64)) -> (f64, f64) {
    let (dx, dy) = (towards.0 - centre.0, towards.1 - centre.1);
    let share = ((HALF.0 + 4.0) / dx.abs()).min((HALF.1 + 4.0) / dy.abs());
    (centre.0 + dx * share, centre.1 + dy * share)
}
