//! A model that follows a script, in the streaming format of whichever agent asks.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::response::Response;
use serde_json::{Value, json};

use super::server::{self, Call, Server};

/// What every reply says it used.
pub const INPUT_TOKENS: u64 = 100;
pub const OUTPUT_TOKENS: u64 = 20;

#[derive(Clone)]
pub enum Move {
    Say(String),
    /// Calls the agent's shell tool.
    Shell(String),
    Tool(&'static str, Value),
    Refuse(u16, Value),
}

pub fn say(text: impl ToString) -> Move {
    Move::Say(text.to_string())
}

pub fn shell(command: &str) -> Move {
    Move::Shell(command.into())
}

pub fn refuse(status: u16, kind: &str, message: &str) -> Move {
    Move::Refuse(
        status,
        json!({"type": "error", "error": {"code": status, "type": kind, "message": message}}),
    )
}

#[derive(Default)]
struct Script {
    moves: VecDeque<Move>,
    asked: Vec<Value>,
}

pub struct Model {
    server: Server,
    script: Arc<Mutex<Script>>,
}

impl Model {
    /// Each request gets the next move; the last one is made again and again.
    pub fn start(moves: impl Into<VecDeque<Move>>) -> Self {
        let script = Arc::new(Mutex::new(Script { moves: moves.into(), asked: Vec::new() }));
        let shared = script.clone();
        Self {
            server: Server::start(move |call| answer(&mut shared.lock().unwrap(), call)),
            script,
        }
    }

    pub fn url(&self) -> &str {
        &self.server.url
    }

    pub fn continue_with(&self, moves: impl Into<VecDeque<Move>>) {
        self.script.lock().unwrap().moves = moves.into();
    }

    /// The bodies of the requests that got a move.
    pub fn asked(&self) -> Vec<Value> {
        self.script.lock().unwrap().asked.clone()
    }

    #[track_caller]
    pub fn was_told(&self, request: usize, text: &str) -> bool {
        let escaped = json!(text).to_string();
        self.asked()[request].to_string().contains(&escaped[1..escaped.len() - 1])
    }
}

fn answer(script: &mut Script, Call { path, body, .. }: Call) -> Response {
    let format: fn(Move, usize) -> Vec<Value> = match &*path {
        "/v1/messages" => anthropic,
        "/v1/responses" => responses,
        _ if path.ends_with("/chat/completions") => chat,
        _ if path.ends_with(":streamGenerateContent") => gemini,
        _ => return server::json(404, json!({})),
    };
    let is_streamed = body["stream"] == true || path.contains("stream");
    // Agents make calls on the side, such as for a session's title.
    let next = if is_streamed && body["tools"].as_array().is_none_or(Vec::is_empty) {
        say("A title")
    } else {
        script.asked.push(body);
        match script.moves.len() {
            1 => script.moves[0].clone(),
            _ => script.moves.pop_front().unwrap(),
        }
    };
    if let Move::Refuse(status, error) = next {
        return server::json(status, error);
    }
    let mut events = format(next, script.asked.len());
    if !is_streamed {
        events[0]["choices"][0]["message"] = events[0]["choices"][0]["delta"].take();
        return server::json(200, events.remove(0));
    }
    let frame = |event: &Value| match event["type"].as_str() {
        Some(kind) => format!("event: {kind}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    };
    server::respond(200, "text/event-stream", events.iter().map(frame).collect::<String>())
}

impl Move {
    /// A tool's name and input, or else the text.
    fn call(self, shell: &'static str, key: &str) -> Result<(&'static str, Value), String> {
        match self {
            Self::Shell(command) => Ok((shell, json!({key: command}))),
            Self::Tool(name, input) => Ok((name, input)),
            Self::Say(text) => Err(text),
            Self::Refuse(..) => unreachable!("a refusal is not streamed"),
        }
    }
}

fn anthropic(next: Move, number: usize) -> Vec<Value> {
    let (block, delta, stop) = match next.call("Bash", "command") {
        Ok((name, input)) => (
            json!({"type": "tool_use", "id": format!("toolu_{number}"), "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        Err(text) => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": text}),
            "end_turn",
        ),
    };
    let message = json!({"id": format!("msg_{number}"), "type": "message", "role": "assistant", "content": [],
        "model": "claude-sonnet-4-5", "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": 0}});
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": OUTPUT_TOKENS}}),
        json!({"type": "message_stop"}),
    ]
}

fn responses(next: Move, number: usize) -> Vec<Value> {
    let item = match next.call("exec_command", "cmd") {
        Ok((name, input)) => {
            json!({"type": "function_call", "call_id": format!("call_{number}"), "name": name, "arguments": input.to_string()})
        }
        Err(text) => {
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
        }
    };
    let usage = json!({"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS});
    vec![
        json!({"type": "response.created", "response": {"id": "r"}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": "r", "usage": usage}}),
    ]
}

fn chat(next: Move, number: usize) -> Vec<Value> {
    let (delta, stop) = match next.call("bash", "command") {
        Ok((name, input)) => {
            let function = json!({"name": name, "arguments": input.to_string()});
            let call = json!({"index": 0, "id": format!("call_{number}"), "type": "function", "function": function});
            (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
        }
        Err(text) => (json!({"role": "assistant", "content": text}), "stop"),
    };
    let usage = json!({"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS});
    vec![json!({"choices": [{"index": 0, "delta": delta, "finish_reason": stop}], "usage": usage})]
}

fn gemini(next: Move, _: usize) -> Vec<Value> {
    let part = match next.call("run_shell_command", "command") {
        Ok((name, input)) => json!({"functionCall": {"name": name, "args": input}}),
        Err(text) => json!({"text": text}),
    };
    let candidate = json!({"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"});
    let usage = json!({"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS});
    vec![json!({"candidates": [candidate], "usageMetadata": usage})]
}
