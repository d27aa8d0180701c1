//! One request to Ollama's own API. By default Ollama drops what exceeds its context in silence,
//! and genai can send it neither the options that forbid this nor a schema.

use genai::chat::{ChatMessage, ChatRequest, MessageContent, ToolCall};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Completion, Failure, Model, Tokens, flaw_of_ending};

/// The first release that honours `truncate` and `shift`.
const OLDEST_VERSION: [u32; 3] = [0, 12, 6];

#[derive(Deserialize)]
struct Response {
    message: Message,
    done: Option<bool>,
    done_reason: Option<String>,
    prompt_eval_count: Option<u64>,
    eval_count: Option<u64>,
}

#[derive(Deserialize)]
struct Message {
    #[serde(default)]
    content: String,
    #[serde(default)]
    tool_calls: Vec<Value>,
}

pub(super) async fn send(
    model: &Model,
    request: &ChatRequest,
    schema: Option<&Value>,
) -> Result<Completion, Failure> {
    check_version(model).await?;
    let mut post =
        model.http.post(model.endpoint.at("api/chat")).json(&body(model, request, schema));
    if let Some(key) = model.endpoint.own_key() {
        post = post.bearer_auth(key);
    }
    let response = post.send().await?;
    let (status, headers) = (response.status(), response.headers().clone());
    let text = response.text().await?;
    if !status.is_success() {
        return Err(Failure::rejected(status, &headers, text));
    }
    Ok(serde_json::from_str(&text).map_or_else(|_| Completion::unreadable(&text), completion))
}

/// A proxy may not tell the version, and a build from source says 0.0.0. Both are let through.
async fn check_version(model: &Model) -> Result<(), Failure> {
    let response = model.http.get(model.endpoint.at("api/version")).send().await?;
    let said: Value = response.json().await.unwrap_or_default();
    let version = said["version"].as_str().unwrap_or_default();
    let numbers: Vec<u32> =
        version.split(['.', '-']).map_while(|number| number.parse().ok()).collect();
    if numbers.iter().any(|number| *number > 0) && numbers[..] < OLDEST_VERSION[..] {
        let version = crate::text::one_line(version, 40);
        return Err(Failure::Unusable(format!(
            "Ollama {version} cuts long prompts in silence; upgrade to 0.12.6 or later"
        )));
    }
    Ok(())
}

fn body(model: &Model, request: &ChatRequest, schema: Option<&Value>) -> Value {
    let system = request.system.iter().map(|system| json!({"role": "system", "content": system}));
    let messages: Vec<_> = system.chain(request.messages.iter().flat_map(wire_messages)).collect();
    let mut body = json!({"model": model.spec.name, "messages": messages, "stream": false, "truncate": false, "shift": false});
    if let Some(tools) = &request.tools {
        let functions = tools.iter().map(|tool| json!({"name": tool.name.as_str(), "description": tool.description, "parameters": tool.schema}));
        body["tools"] =
            functions.map(|function| json!({"type": "function", "function": function})).collect();
    }
    if let Some(schema) = schema {
        body["format"] = schema.clone();
    }
    if let Some(limit) = model.spec.max_tokens {
        body["options"] = json!({"num_predict": limit});
    }
    body
}

fn wire_messages(message: &ChatMessage) -> Vec<Value> {
    let results = message.content.tool_responses();
    if !results.is_empty() {
        return results.iter().map(|result| json!({"role": "tool", "tool_name": result.fn_name, "content": result.content})).collect();
    }
    let calls = message.content.tool_calls().into_iter();
    let calls: Vec<_> = calls
        .map(|call| json!({"function": {"name": call.fn_name, "arguments": call.fn_arguments}}))
        .collect();
    let role = message.role.to_string().to_lowercase();
    vec![json!({"role": role, "content": message.content.texts().concat(), "tool_calls": calls})]
}

fn completion(response: Response) -> Completion {
    let mut content = MessageContent::from_text(response.message.content);
    for call in response.message.tool_calls {
        content.push(ToolCall {
            call_id: call["id"].as_str().unwrap_or_default().to_owned(),
            fn_name: call["function"]["name"].as_str().unwrap_or_default().to_owned(),
            fn_arguments: call["function"]["arguments"].clone(),
            thought_signatures: None,
        });
    }
    let unfinished = (response.done == Some(false)).then(|| "ended early".to_owned());
    Completion {
        message: ChatMessage::assistant(content),
        flaw: unfinished.or_else(|| flaw_of_ending(&response.done_reason?.into())),
        tokens: response
            .prompt_eval_count
            .map(|input| Tokens { input, output: response.eval_count.unwrap_or(0) }),
    }
}
