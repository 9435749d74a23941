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
