//! A running `ttse console`, and requests to it as a browser would make them.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use ureq::http::{HeaderMap, Response};

pub struct Console {
    /// As it was printed, with its token.
    pub url: String,
    pub origin: String,
    /// Sent with every request, once signed in.
    pub cookie: String,
    agent: ureq::Agent,
    process: Child,
}

#[derive(Debug)]
pub struct Page {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Console {
    /// Runs `command`, which is a `ttse console`, on a free port, and opens the address that it prints.
    pub fn start(mut command: Command) -> Self {
        let mut process = command.args(["--port", "0"]).stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().expect("the console ended").unwrap();
        let url = line[line.find("http://").unwrap()..].to_owned();
        let (origin, token) = url.split_once("/?token=").unwrap();
        let agent = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None);
        // A form that is refused unread closes its connection, and ureq would not try another.
        let agent = agent.max_idle_connections(0).max_idle_connections_per_host(0).build();
        let mut console =
            Self { origin: origin.to_owned(), url: url.clone(), cookie: String::new(), agent: agent.into(), process };
        console.sign_in(token);
        console
    }

    pub fn sign_in(&mut self, token: &str) -> Page {
        let page = self.request(&format!("/?token={token}"), &[], None);
        self.cookie = page.header("set-cookie").split(';').next().unwrap_or_default().to_owned();
        page
    }

    pub fn get(&self, path: &str) -> Page {
        self.request(path, &[("cookie", &self.cookie)], None)
    }

    pub fn post(&self, path: &str, form: &[(&str, &str)]) -> Page {
        self.request(path, &[("cookie", &self.cookie), ("origin", &self.origin)], Some(form))
    }

    /// With these headers only. A form makes it a POST.
    pub fn request(&self, path: &str, headers: &[(&str, &str)], form: Option<&[(&str, &str)]>) -> Page {
        fn with<B>(request: ureq::RequestBuilder<B>, headers: &[(&str, &str)]) -> ureq::RequestBuilder<B> {
            headers.iter().fold(request, |request, (name, value)| request.header(*name, *value))
        }
        let url = format!("{}{path}", self.origin);
        let response: Response<_> = match form {
            Some(form) => with(self.agent.post(url), headers).send_form(form.iter().copied()).unwrap(),
            None => with(self.agent.get(url), headers).call().unwrap(),
        };
        let (head, mut body) = response.into_parts();
        Page { status: head.status.as_u16(), headers: head.headers, text: body.read_to_string().unwrap() }
    }
}

impl Page {
    /// Empty if there is none.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// Asserts the status, and that the page holds these passages.
    #[track_caller]
    pub fn says(&self, status: u16, passages: &[&str]) {
        let missing = passages.iter().find(|passage| !self.text.contains(*passage));
        assert!(self.status == status && missing.is_none(), "{} lacks {missing:?}: {}", self.status, self.text);
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
