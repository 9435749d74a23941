//! Merges the assets that share a request's words with those that are near its meaning.

use super::meaning::Nearness;
use super::rank::{Audience, Candidate};

/// Past the nearest few, an embedding finds only the same general subject.
const MOST_NEAR: usize = 6;
/// What the nearest asset gains, as a share of the best BM25 score. An exact name says more than a likeness.
const WEIGHT: f32 = 0.6;

pub fn fuse<'a>(mut ranked: Vec<Candidate<'a>>, nearness: &Nearness, audience: &Audience<'a>) -> Vec<Candidate<'a>> {
    if nearness.alone {
        ranked.clear();
    }
    let current = nearness.near.iter().filter_map(|near| {
        let asset = audience.shelf.get(&near.asset.id).filter(|asset| asset.text == near.asset.text)?;
        audience.may_see(asset).then_some((asset, near.closeness))
    });
    let near: Vec<_> = current.take(MOST_NEAR).collect();
    let Some(&(_, nearest)) = near.first() else { return ranked };
    let best = ranked.first().map_or(1.0, |candidate| candidate.score);
    for (asset, closeness) in near {
        let gain = best * WEIGHT * closeness / nearest;
        match ranked.iter_mut().find(|candidate| candidate.asset.id == asset.id) {
            Some(candidate) => (candidate.score, candidate.is_related) = (candidate.score + gain, true),
            None => ranked.push(Candidate { asset, score: gain, likeness: 0.0, is_related: true }),
        }
    }
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
    ranked
}
