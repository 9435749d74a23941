//! The paired test: on score first, and then on calls.

use crate::asset::review::{Grade, Pair, Test};
use crate::evolve::recorded::ln_choose;

/// A change has two ways to pass, so each gets half of the 5% that a useless one is allowed.
const CHANCE: f64 = 0.025;

pub fn test(pairs: &[Pair], tasks: usize) -> Test {
    let gains = || pairs.iter().map(|pair| pair.with.score - pair.without.score);
    // Giving up sooner is no saving.
    let tied = pairs.iter().filter(|pair| pair.with.score == pair.without.score && pair.with.score > 0.0);
    let savings = tied.map(|pair| f64::from(pair.without.calls) - f64::from(pair.with.calls));
    let (result, finding) = match () {
        _ if gains().sum::<f64>() < 0.0 => (Grade::Failed, "it lowers the score"),
        _ if sign_test(gains()) <= CHANCE => (Grade::Passed, "it raises the score"),
        _ if sign_test(savings) <= CHANCE => (Grade::Passed, "it saves calls"),
        _ => (Grade::Failed, "it shows no gain beyond chance"),
    };
    let mean = |of: fn(&Pair) -> f64| pairs.iter().map(of).sum::<f64>() / pairs.len() as f64;
    let summary = format!(
        "{finding}: in {} pairs of runs on {tasks} tasks, score {:.2} → {:.2} and calls {:.1} → {:.1}",
        pairs.len(),
        mean(|pair| pair.without.score),
        mean(|pair| pair.with.score),
        mean(|pair| pair.without.calls.into()),
        mean(|pair| pair.with.calls.into()),
    );
    Test { result, tasks, summary }
}

/// The chance of at least so many gains among the differences that are not ties, if either sign is as likely.
fn sign_test(differences: impl Iterator<Item = f64>) -> f64 {
    let (gains, losses): (Vec<f64>, Vec<f64>) = differences.filter(|it| *it != 0.0).partition(|it| *it > 0.0);
    let all = gains.len() + losses.len();
    (gains.len()..=all).map(|count| ln_choose(all, count).exp() / 2f64.powi(all as i32)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::asset::review::Run;
    use crate::text::digest;

    /// Of 1,000 seeded replays, how many pass when runs succeed so many times in 100 without and with the change.
    fn passes(pairs: usize, without: u32, with: u32) -> usize {
        let run = |seed: String, successes| Run {
            score: f64::from(digest(&format!("score {seed}")) % 100 < successes),
            calls: 3 + digest(&format!("calls {seed}")) % 8,
        };
        let passes = |replay: &usize| {
            let pair = |at| Pair {
                episode: Default::default(),
                without: run(format!("{replay} {at} a"), without),
                with: run(format!("{replay} {at} b"), with),
            };
            test(&(0..pairs).map(pair).collect::<Vec<_>>(), pairs).result == Grade::Passed
        };
        (0..1_000).filter(passes).count()
    }

    #[test]
    fn a_change_that_does_nothing_passes_at_most_one_time_in_twenty() {
        for (pairs, successes) in [(8, 100), (8, 50), (20, 100), (20, 80), (20, 50)] {
            assert!(passes(pairs, successes, successes) <= 50, "{pairs} pairs at {successes}%");
        }
    }

    #[test]
    fn a_useful_change_passes_and_a_harmful_one_fails() {
        assert!(passes(20, 30, 90) > 900);
        assert_eq!(passes(20, 90, 30), 0);
    }
}
