//! A stand-in for an OpenAI-compatible service, on loopback. It is no model: it answers as the test tells it to.

use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

/// A request that the stand-in received.
#[derive(Debug, Clone)]
pub struct Asked {
    /// How many came before it.
    pub number: usize,
    pub path: String,
    pub authorization: Option<String>,
    pub body: Value,
    pub bytes: usize,
}

impl Asked {
    /// The text of all the chat messages.
    pub fn prompt(&self) -> String {
        let messages = self.body["messages"].as_array().into_iter().flatten();
        messages.filter_map(|message| message["content"].as_str()).collect::<Vec<_>>().join("\n")
    }

    /// The texts to embed.
    pub fn inputs(&self) -> Vec<&str> {
        self.body["input"].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
    }
}

/// What the stand-in does with a request.
#[derive(Debug, Clone)]
pub enum Reply {
    /// A chat completion, which counts 100 tokens in and 20 out.
    Says(String),
    /// One embedding for each input.
    Vectors(Vec<Vec<f32>>),
    /// 429, with this `Retry-After`.
    RetryAfter(&'static str),
    /// Any status and body.
    Status(u16, String),
    /// No answer, for as long as the stand-in lives.
    Hangs,
}

impl Reply {
    /// A chat completion of a text or a JSON value.
    pub fn says(text: impl ToString) -> Self {
        Self::Says(text.to_string())
    }
}

/// The server. It stops when dropped.
pub struct StandIn {
    server: Arc<Server>,
    asked: Arc<Mutex<Vec<Asked>>>,
}

impl StandIn {
    /// Answers each request by a rule, one at a time.
    pub fn new(mut rule: impl FnMut(&Asked) -> Reply + Send + 'static) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").expect("a free port on loopback"));
        let stand_in = Self { server: server.clone(), asked: Arc::default() };
        let log = stand_in.asked.clone();
        thread::spawn(move || {
            let mut hanging = Vec::new();
            for (number, mut request) in server.incoming_requests().enumerate() {
                let body = std::io::read_to_string(request.as_reader()).unwrap_or_default();
                let authorization = request.headers().iter().find(|header| header.field.equiv("authorization"));
                let asked = Asked {
                    number,
                    path: request.url().into(),
                    authorization: authorization.map(|header| header.value.to_string()),
                    body: serde_json::from_str(&body).unwrap_or_default(),
                    bytes: body.len(),
                };
                log.lock().unwrap().push(asked.clone());
                match response(rule(&asked)) {
                    Some(response) => drop(request.respond(response)),
                    None => hanging.push(request),
                }
            }
        });
        stand_in
    }

    /// Gives these replies in order, and then the last one again.
    pub fn replying(replies: impl IntoIterator<Item = Reply>) -> Self {
        let replies: Vec<_> = replies.into_iter().collect();
        Self::new(move |asked| replies[asked.number.min(replies.len() - 1)].clone())
    }

    /// The `base_url` to configure.
    pub fn url(&self) -> String {
        format!("http://{}/v1", self.server.server_addr())
    }

    /// Every request so far.
    pub fn asked(&self) -> Vec<Asked> {
        self.asked.lock().unwrap().clone()
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn response(reply: Reply) -> Option<Response<std::io::Cursor<Vec<u8>>>> {
    let json = |body: Value| Response::from_string(body.to_string());
    Some(match reply {
        Reply::Says(text) => json(json!({
            "choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 20},
        })),
        Reply::Vectors(vectors) => {
            let rows = vectors.iter().enumerate().map(|(index, vector)| json!({"index": index, "embedding": vector}));
            json(json!({"data": rows.collect::<Vec<_>>()}))
        }
        Reply::RetryAfter(wait) => Response::from_string("slow down")
            .with_status_code(429)
            .with_header(Header::from_bytes("Retry-After", wait).expect("a valid header")),
        Reply::Status(status, body) => Response::from_string(body).with_status_code(status),
        Reply::Hangs => return None,
    })
}
