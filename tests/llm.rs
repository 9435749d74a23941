//! Asking a chat model, against a stand-in server and a lent function.

use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use ttse_host_api::{Host, LlmReply, LlmRequest, Service, Usage};
use ttse_plugin::config::LlmSettings;
use ttse_plugin::services::Late;
use ttse_plugin::services::llm::{Answer, Llm, LlmError};
use ttse_tests::stand_in::{Reply, StandIn};

fn ask(llm: &Llm) -> Answer<Value> {
    llm.ask("Answer in JSON.", "Is it so?", json!({"type": "object"}))
}

fn at(server: &StandIn) -> Llm {
    with_timeout(server, LlmSettings::default().timeout_seconds)
}

fn with_timeout(server: &StandIn, timeout_seconds: u32) -> Llm {
    let (base_url, api_key) = (Some(server.url()), Some("key-1234".into()));
    let settings = LlmSettings { base_url, api_key, timeout_seconds, ..LlmSettings::default() };
    Llm::configured(&settings, &Host::default()).unwrap()
}

fn lent(model: Service<LlmRequest, LlmReply>) -> Llm {
    Llm::configured(&LlmSettings::default(), &Host { llm: Some(model), ..Host::default() }).unwrap()
}

fn fine() -> Reply {
    Reply::says(json!({"so": true}))
}

#[test]
fn a_request_holds_only_what_is_needed() {
    let server = StandIn::replying([fine()]);
    let answer = ask(&at(&server));

    assert_eq!(answer.value, Ok(json!({"so": true})));
    assert_eq!(answer.usage, Usage { input_tokens: 100, output_tokens: 20 });
    let asked = &server.asked()[0];
    assert_eq!(asked.path, "/v1/chat/completions");
    assert_eq!(asked.authorization.as_deref(), Some("Bearer key-1234"));
    assert_eq!(asked.body.as_object().unwrap().keys().collect::<Vec<_>>(), ["model", "messages", "response_format"]);
}

#[test]
fn a_reply_is_read_or_dropped_and_never_half_read() {
    let so = Some(json!({"so": true}));
    for (text, wanted) in [
        ("```json\n{\"so\": true}\n```", &so),
        ("<think>maybe {\"so\": false}</think>\n{\"so\": true}", &so),
        ("maybe {\"so\": false}</think>{\"so\": true}", &so),
        ("Sure {as asked}: {\"so\": true} Anything else?", &so),
        ("{\"tag\": \"</think>\"}", &Some(json!({"tag": "</think>"}))),
        ("<think>maybe {\"so\": false}", &None),
        ("{\"parts\": [{\"so\": true}, {\"so\": fa", &None),
        ("I cannot help with that.", &None),
        ("", &None),
    ] {
        let answer = ask(&lent(Arc::new(move |_| Ok(LlmReply { text: text.into(), usage: None }))));
        assert_eq!(&answer.value.ok(), wanted, "{text}");
        assert!(answer.usage.input_tokens > 0, "a useless reply costs tokens too");
    }
}

#[test]
fn a_provider_that_rejects_the_schema_is_not_sent_it_again() {
    let server = StandIn::new(|asked| match asked.body.get("response_format") {
        Some(_) => Reply::Status(400, "unknown field response_format".into()),
        None => fine(),
    });
    let llm = at(&server);
    let answers = [ask(&llm), ask(&llm)];
    assert_eq!(answers.map(|answer| (answer.value.is_ok(), answer.calls)), [(true, 2), (true, 1)]);
}

#[test]
fn a_short_retry_after_is_waited_out() {
    let server = StandIn::replying([Reply::RetryAfter("1"), fine()]);
    let started = Instant::now();
    assert!(ask(&at(&server)).value.is_ok());
    assert!(started.elapsed() >= Duration::from_secs(1));
}

#[test]
fn a_long_retry_after_stops_all_requests_without_holding_anyone_up() {
    let server = StandIn::replying([Reply::RetryAfter("600"), fine()]);
    let llm = at(&server);
    assert!(matches!(ask(&llm).value, Err(LlmError::Paused(_))));
    assert!(matches!(ask(&llm.clone()).value, Err(LlmError::Paused(_))));
    assert_eq!(server.asked().len(), 1);
}

#[test]
fn retries_are_bounded_and_only_for_passing_faults() {
    for (status, calls) in [(503, 3), (400, 2), (401, 1), (200, 1)] {
        let server = StandIn::replying([Reply::Status(status, "no luck with key-1234".into())]);
        let error = ask(&at(&server)).value.unwrap_err().to_string();
        assert_eq!(server.asked().len(), calls, "{status}");
        assert!(!error.contains("key-1234"), "{error}");
    }
}

#[test]
fn a_silent_endpoint_times_out_and_the_next_question_is_answered() {
    let server = StandIn::replying([Reply::Hangs, fine()]);
    let llm = with_timeout(&server, 2);
    assert_eq!(ask(&llm).value, Err(LlmError::Late(Late::TimedOut)));
    assert!(ask(&llm).value.is_ok());
}

#[test]
fn closing_does_not_wait_for_a_lent_model_that_hangs() {
    let (entered, has_entered) = mpsc::channel();
    let (_release, released) = mpsc::channel::<()>();
    let released = Mutex::new(released);
    let llm = lent(Arc::new(move |_| {
        entered.send(()).unwrap();
        Err(released.lock().unwrap().recv().unwrap_err().to_string())
    }));
    thread::scope(|threads| {
        let asking = threads.spawn(|| ask(&llm).value);
        has_entered.recv().unwrap();
        llm.close();
        assert_eq!(asking.join().unwrap(), Err(LlmError::Late(Late::Closed)));
    });
}

#[test]
fn a_lent_model_that_panics_is_an_error() {
    let llm = lent(Arc::new(|_| panic!("the host's bug")));
    assert_eq!(ask(&llm).value, Err(LlmError::Late(Late::Panicked)));
}
