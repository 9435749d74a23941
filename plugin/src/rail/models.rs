//! The optional models behind the hooks. Each works on a background job of its own, so neither holds up mining.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use ttse_host_api::{Host, Recall};

use crate::bank::{Bank, BankError, Workspace};
use crate::config::Config;
use crate::episode::secret::Masker;
use crate::induce::learner::Learner;
use crate::induce::reflect::Reflector;
use crate::recall::{self, Meanings, Query};
use crate::services::llm::Llm;

/// How often new work is looked for. A process that lives for one hook is gone before it starts a question.
const LOOK_EVERY: Duration = Duration::from_secs(1);
/// How long the end of a process waits for the models. What is left waits in the ledger for the next one.
const PARTING: Duration = Duration::from_secs(10);

pub struct Models {
    bank: Arc<Bank>,
    reflector: Option<Arc<Reflector>>,
    meanings: Option<Arc<Meanings>>,
}

impl Models {
    pub fn start(config: &Config, host: &Host, bank: &Arc<Bank>, masker: &Arc<Masker>, learner: &Learner) -> Self {
        let llm = Llm::configured(&config.llm, host);
        let reflector = llm.map(|llm| Arc::new(Reflector::new(llm, masker.clone())));
        if let Some(reflector) = reflector.clone() {
            let bank = bank.clone();
            // The learner reports a bank that is not working.
            learner.every(LOOK_EVERY, move || drop(reflector.catch_up(&bank)));
        }
        let meanings = Meanings::configured(config, bank);
        if let Some(meanings) = meanings.clone() {
            learner.every(LOOK_EVERY, move || meanings.catch_up());
        }
        Self { bank: bank.clone(), reflector, meanings }
    }

    pub fn recall(&self, workspace: &Arc<Workspace>, query: &Query) -> Recall {
        recall::hybrid(self.meanings.as_ref(), workspace, query)
    }

    /// Reflects on what is waiting, and embeds what is new.
    pub fn flush(&self) -> Result<(), BankError> {
        self.reflector.iter().try_for_each(|reflector| reflector.catch_up(&self.bank))?;
        self.meanings.iter().for_each(|meanings| meanings.catch_up());
        Ok(())
    }

    /// A last flush, which a slow model cannot drag out.
    pub fn finish(&self) {
        let (done, finished) = mpsc::channel();
        std::thread::scope(|scope| {
            scope.spawn(move || drop(done.send(self.flush())));
            let _ = finished.recv_timeout(PARTING);
            self.close();
        });
    }

    /// Ends every wait for a model.
    pub fn close(&self) {
        self.reflector.iter().for_each(|reflector| reflector.close());
        self.meanings.iter().for_each(|meanings| meanings.close());
    }
}
