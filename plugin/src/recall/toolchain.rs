//! What any work on code needs, though its request rarely says so: how to build and test, and what is not there to use.

use std::cmp::Reverse;
use std::sync::Arc;

use super::rank::{Audience, Candidate};
use crate::asset::routine::toolchain;
use crate::asset::{Asset, Check, Listing};
use crate::episode::Role;
use crate::text::{head, is_one_of, pattern};

/// In a monorepo with more, the packages that the request names come first.
const MOST_ROUTINES: usize = 6;
const MOST_LACKS: usize = 4;
const REQUEST_BYTES: usize = 2_048;

pub fn choose<'a>(audience: &Audience<'a>, ranked: &[Candidate<'a>]) -> Vec<&'a Arc<Asset>> {
    let mut known: Vec<&Arc<Asset>> =
        audience.shelf.visible(toolchain(), audience.query.scope).filter(|asset| audience.may_see(asset)).collect();
    if known.is_empty() {
        return known;
    }
    let rank = |asset: &Asset| ranked.iter().position(|match_| match_.is_related && match_.asset.id == asset.id);
    let is_work = is_about_code(audience.query.text);
    known.retain(|asset| is_work || rank(asset).is_some());
    known.sort_by_cached_key(|asset| (rank(asset).unwrap_or(usize::MAX), Reverse(asset.support), asset.id.clone()));
    let routines = known.iter().filter(|asset| matches!(asset.test(), Some(Check::Routine(_))));
    // A slip of one task is not worth every later task's attention. A lack that had to be worked around is.
    let is_lasting = |asset: &&&Arc<Asset>| match asset.test() {
        Some(Check::DeadEnd(lack)) => is_work && (lack.instead.is_some() || asset.support > 1),
        _ => false,
    };
    routines.take(MOST_ROUTINES).chain(known.iter().filter(is_lasting).take(MOST_LACKS)).copied().collect()
}

fn is_about_code(request: &str) -> bool {
    pattern!(concat!(
        r"(?i-u)\b(?:fix|bug|implement|refactor|renam|add|remov|delet|chang|updat|upgrad|bump|migrat|rewrit|optimi[sz]|handl|support",
        r"|test|build|compil|lint|debug|crash|fail|broken|error|regress|clean|extract|replac|port|mak)(?:e|es|s|ed|ing|ging)?\b",
        r"|\w\.(?:rs|py|tsx?|jsx?|go|java|kt|rb|c|cpp|h|cs)\b|(?u:修复|修改|实现|重构|添加|增加|删除|测试|编译|构建|报错|升级)"
    ))
    .is_match(head(request, REQUEST_BYTES))
}

/// Drops the lists of subcommands and flags that add nothing to the routines beside them.
pub fn prune(chosen: &mut Vec<&Arc<Asset>>) {
    let routines = chosen.iter().copied().filter_map(|asset| match asset.test() {
        Some(Check::Routine(routine)) => Some(routine),
        _ => None,
    });
    let words: Vec<&str> = routines.flat_map(|routine| routine.command.split(' ')).collect();
    let is_covered = |listing: &Listing| match (listing.place.role, &listing.place.within[..]) {
        // A project's own scripts are news. What `git` and `cargo` can do is not.
        (Role::Command, [_folder, _runner]) => {
            listing.known().all(|it| words.contains(&it.name.as_str()) || is_one_of!(&it.name, "install ci add exec"))
        }
        (Role::Command | Role::Flag, [action]) => {
            action.split(' ').next().is_some_and(|it| it == "git" || words.contains(&it))
        }
        _ => false,
    };
    chosen.retain(|asset| words.is_empty() || asset.test().is_none() || !asset.listing().is_some_and(is_covered));
}
