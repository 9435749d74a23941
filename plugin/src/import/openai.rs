//! The calls and results of OpenAI's messages: chat completions, their older `function_call`, and Responses items.

use serde_json::Value;

use super::run::{Recorder, error_flag};

/// A Responses item that has no role.
pub fn is_item(record: &Value) -> bool {
    matches!(record["type"].as_str(), Some("function_call" | "function_call_output" | "reasoning"))
}

pub fn read(role: &str, message: &Value, recorder: &mut Recorder) {
    match (role, message["type"].as_str()) {
        ("assistant", _) => {
            for call in message["tool_calls"].as_array().into_iter().flatten() {
                let function = call.get("function").unwrap_or(call);
                recorder.call(&call["id"], &function["name"], function.get("arguments").unwrap_or(&function["args"]));
            }
            recorder.call(&Value::Null, &message["function_call"]["name"], &message["function_call"]["arguments"]);
        }
        ("tool" | "function", _) => recorder.result(&message["tool_call_id"], &message["content"], error_flag(message)),
        (_, Some("function_call")) => {
            recorder.end_reply();
            recorder.call(&message["call_id"], &message["name"], &message["arguments"]);
        }
        (_, Some("function_call_output")) => {
            recorder.result(&message["call_id"], &message["output"], error_flag(message))
        }
        _ => {}
    }
}
