//! Takes up a task that another process began.

use super::Task;
use crate::episode::Episode;

impl Task {
    /// Starts from these actions, which succeeded earlier in the conversation.
    pub fn follow_on(&mut self, actions: &[String]) {
        self.episode.earlier_actions = actions.to_vec();
        self.actions = actions.iter().cloned().collect();
    }

    /// Goes on from a saved episode, knowing again what its steps showed.
    pub fn resume(&mut self, mut episode: Episode) {
        let steps = std::mem::take(&mut episode.steps);
        self.follow_on(&episode.earlier_actions);
        self.episode = episode;
        let workspace = self.workspace.clone();
        let shelf = workspace.shelf.read();
        for step in steps {
            self.verify(&step, &shelf);
            let call = step.call();
            self.record(step, call);
        }
    }
}
