//! Requests for the host's services, queued for a Python thread to fetch.
//!
//! Calling Python from the rail's threads would be simpler, but an exiting interpreter kills any thread that asks for
//! the GIL, and takes the process down if Rust code is on that thread's stack.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};

use parking_lot::{Condvar, Mutex};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ttse_host_api::Service;

const CLOSED: &str = "the host closed the rail before it had answered";

type Outcome = Result<Value, String>;

#[derive(Default)]
pub struct Jobs {
    queue: Mutex<Queue>,
    changed: Condvar,
}

#[derive(Default)]
struct Queue {
    issued: u64,
    unfetched: VecDeque<String>,
    unanswered: HashMap<u64, Sender<Outcome>>,
    closed: bool,
}

impl Jobs {
    /// A service that blocks until Python has answered.
    pub fn service<In: Serialize, Out: DeserializeOwned>(self: &Arc<Self>, name: &'static str) -> Service<In, Out> {
        let jobs = Arc::clone(self);
        Arc::new(move |request| {
            let reply = jobs.ask(name, json!(request))?;
            serde_json::from_value(reply).map_err(|error| format!("cannot read the lent {name}'s reply: {error}"))
        })
    }

    fn ask(&self, service: &str, request: Value) -> Outcome {
        let (answer, answered) = mpsc::channel();
        let mut queue = self.queue.lock();
        if queue.closed {
            return Err(CLOSED.into());
        }
        queue.issued += 1;
        let job = queue.issued;
        queue.unfetched.push_back(json!({"job": job, "service": service, "request": request}).to_string());
        queue.unanswered.insert(job, answer);
        drop(queue);
        self.changed.notify_one();
        answered.recv().map_err(|_| CLOSED)?
    }

    /// Waits for a job. None once closed.
    pub fn next(&self) -> Option<String> {
        let mut queue = self.queue.lock();
        self.changed.wait_while(&mut queue, |queue| queue.unfetched.is_empty() && !queue.closed);
        queue.unfetched.pop_front()
    }

    /// Hands a job's outcome to the thread that waits for it, even an outcome that cannot be read.
    pub fn finish(&self, finished: &[u8]) -> Option<()> {
        #[derive(Deserialize)]
        struct Numbered {
            job: u64,
        }
        #[derive(Deserialize)]
        struct Finished {
            outcome: Outcome,
        }
        let Numbered { job } = serde_json::from_slice(finished).ok()?;
        let outcome = serde_json::from_slice(finished)
            .map_or_else(|error| Err(format!("cannot read the reply: {error}")), |Finished { outcome }| outcome);
        self.queue.lock().unanswered.remove(&job)?.send(outcome).ok()
    }

    /// Fails every job, present and future.
    pub fn close(&self) {
        *self.queue.lock() = Queue { closed: true, ..Queue::default() };
        self.changed.notify_all();
    }
}
