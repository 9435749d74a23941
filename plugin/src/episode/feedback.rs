//! What was said of a task afterwards: a verdict, a correction, or the answer as the user fixed it.

use serde::{Deserialize, Serialize};
use ttse_host_api::Scope;

use super::secret::{Masker, Met};
use super::{Episode, EpisodeId};
use crate::clock::Time;

/// As much as is kept of a user's message.
const TEXT_BYTES: usize = 8_192;
/// An episode keeps its latest feedback, up to this many.
const KEPT: usize = 16;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Feedback {
    /// The host's id for the task.
    pub task: String,
    /// The episode that is meant, if that is known. Otherwise it is the latest of the task.
    pub episode: Option<EpisodeId>,
    /// Whose the task is, if it was still running: until it ends, nothing else tells `forget`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<Scope>,
    pub score: Option<f64>,
    pub comment: Option<String>,
    pub edited: Option<String>,
    /// The person who gave it, unless it came from the host.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    pub at: Time,
}

impl Feedback {
    /// A host's message, masked. `None` if it says nothing.
    pub fn read(given: &ttse_host_api::Feedback, masker: &Masker, at: Time) -> Option<Self> {
        let mut met = Met::default();
        let mut mask = |text: &Option<String>| {
            let text = text.as_deref().map(str::trim).filter(|text| !text.is_empty());
            text.map(|text| masker.excerpt(text, TEXT_BYTES, &mut met))
        };
        let (score, comment, edited) = (given.score, mask(&given.comment), mask(&given.edited));
        let says_something = score.is_some() || comment.is_some() || edited.is_some();
        says_something.then(|| Self { task: given.task.clone(), score, comment, edited, at, ..Self::default() })
    }
}

impl Episode {
    /// Takes in feedback, unless it has it already. The latest verdict is the episode's score.
    pub fn receive(&mut self, feedback: Feedback) -> bool {
        let Err(place) = self.feedback.binary_search_by_key(&feedback.at, |known| known.at) else { return false };
        self.feedback.insert(place, feedback);
        self.score = self.feedback.iter().rev().find_map(|feedback| feedback.score).or(self.score);
        self.feedback.drain(..self.feedback.len().saturating_sub(KEPT));
        true
    }
}
