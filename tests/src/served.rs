//! `ttse serve` on a free port of loopback, and a client for it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::Value;

use crate::World;

pub struct Served {
    pub process: Child,
    pub url: String,
    /// The token that it made, if it was given none.
    pub token: String,
    client: ureq::Agent,
}

impl Served {
    pub fn start(world: &World, options: &[&str]) -> Served {
        let mut command = world.command(&[&["serve", "--port", "0", "--json"], options].concat());
        let mut process = command.env_remove("TTSE_TOKEN").stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let announced: Value = serde_json::from_str(&line).unwrap();
        let [url, token] = ["url", "token"].map(|key| announced[key].as_str().unwrap_or_default().to_owned());
        let client = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        Served { process, url, token, client }
    }

    pub fn get(&self, token: &str, path: &str) -> (u16, String) {
        let request = self.client.get(format!("{}{path}", self.url)).header("Authorization", format!("Bearer {token}"));
        let mut response = request.call().unwrap();
        (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
    }

    pub fn post(&self, token: &str, path: &str, body: impl ToString) -> (u16, Value) {
        let request = self.client.post(format!("{}{path}", self.url));
        let mut response = request.header("Authorization", format!("Bearer {token}")).send(body.to_string()).unwrap();
        (response.status().as_u16(), serde_json::from_str(&response.body_mut().read_to_string().unwrap()).unwrap())
    }

    /// Calls a hook, which must be accepted.
    pub fn hook(&self, token: &str, name: &str, request: Value) -> Value {
        let (status, reply) = self.post(token, &format!("/v1/hooks/{name}"), request);
        assert_eq!(status, 200, "{reply}");
        reply
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
