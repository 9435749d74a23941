//! Whom runs were about. What one person says in every run is theirs, however often they come back.

use rustc_hash::FxHashSet;

use super::kinds::Run;
use super::triggers::leaves;
use crate::text::{is_one_of, words};

/// How many different people these runs were about. A run that names nobody counts as one.
pub fn count(runs: &[&Run]) -> usize {
    let mut known = FxHashSet::default();
    let is_new = |run: &&&Run| {
        let arguments = run.moves.iter().filter_map(|call| call.step.args.as_object()).flatten();
        let marks = arguments.filter(|(key, _)| identifies(key)).flat_map(|(_, value)| leaves(value));
        let marks: Vec<String> = marks.filter(|mark| !mark.is_empty()).map(|mark| mark.to_lowercase()).collect();
        let is_new = !marks.iter().any(|mark| known.contains(mark));
        known.extend(marks);
        is_new
    };
    runs.iter().filter(is_new).count()
}

/// Whether an argument says who somebody is, as `customer_id` does and `customer_tier` does not.
fn identifies(key: &str) -> bool {
    let noun = words(key).filter(|word| !is_one_of!(word, "id no number name address")).last();
    key.contains("姓名")
        || noun.is_some_and(|noun| {
            is_one_of!(
                noun,
                "user username login customer client person employee member patient passenger student guest contact \
                 candidate applicant owner holder recipient account full last surname email phone"
            )
        })
}
