//! Time, as the rest of the rail is handed it.

use std::fmt;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// In microseconds.
pub const DAY: i64 = 24 * 60 * 60 * 1_000_000;

/// Microseconds since the Unix epoch.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Time(pub i64);

impl Time {
    /// The present. Two readings in a row never tie, so they order the evidence of one process.
    pub fn now() -> Self {
        static LAST: AtomicI64 = AtomicI64::new(0);
        const TIE: i64 = 1_000;
        let clock = jiff::Timestamp::now().as_microsecond();
        // Beyond a tie the clock was set back, and we follow it.
        let next = |last: i64| if (0..TIE).contains(&(last - clock)) { last + 1 } else { clock };
        Self(next(LAST.update(Ordering::Relaxed, Ordering::Relaxed, next)))
    }

    /// When its day began, in UTC.
    pub fn day(self) -> Self {
        Self(self.0.saturating_sub(self.0.rem_euclid(DAY)))
    }

    /// How long after `earlier` this is; zero if it is not.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_micros(self.0.saturating_sub(earlier.0).max(0) as u64)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let time = jiff::Timestamp::from_microsecond(self.0).unwrap_or_default();
        write!(f, "{}", time.strftime("%Y-%m-%d %H:%M:%S UTC"))
    }
}
