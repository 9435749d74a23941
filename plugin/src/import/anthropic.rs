//! The calls and results of Anthropic's messages, which are blocks of their content.

use serde_json::Value;

use super::run::{Recorder, error_flag};

pub fn read(message: &Value, recorder: &mut Recorder) {
    for block in message["content"].as_array().into_iter().flatten() {
        match block["type"].as_str() {
            Some("tool_use" | "mcp_tool_use") => recorder.call(&block["id"], &block["name"], &block["input"]),
            Some("tool_result" | "mcp_tool_result") => {
                recorder.result(&block["tool_use_id"], &block["content"], error_flag(block))
            }
            _ => {}
        }
    }
}
