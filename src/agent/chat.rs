//! `runtime: chat`: one conversation with a model, whose only tool reads the board.

use anyhow::{Context, Result};
use genai::chat::{ChatMessage, ChatRequest, Tool, ToolCall, ToolResponse};
use serde_json::{Value, json};

use super::{Agent, Reply, Turn};
use crate::model::{Completion, Meter, Model, Rejection};
use crate::process::secrets;
use crate::spec::{AgentSpec, ModelSpec};

const BOARD_TOOL: &str = "board_read";
const MAX_CALLS: usize = 20;

struct ChatAgent {
    spec: AgentSpec,
    model: Model,
}

pub fn load(spec: &AgentSpec, model: &ModelSpec) -> Result<Box<dyn Agent>> {
    Ok(Box::new(ChatAgent { spec: spec.clone(), model: Model::new(model)? }))
}

impl Agent for ChatAgent {
    fn take_turn(&self, turn: &Turn) -> Result<Reply> {
        let earlier = turn.conversation.map(serde_json::from_slice).transpose();
        let mut request = ChatRequest::new(
            earlier.context("cannot read the stored conversation")?.unwrap_or_default(),
        );
        request.messages.push(ChatMessage::user(turn.prompt));
        request.system = self.spec.instructions.as_ref().map(|file| file.text()).transpose()?;
        request.tools = Some(vec![board_tool()]);
        let mut meter = Meter::start(
            turn.overseer,
            self.spec.name.clone(),
            Some(&self.model.spec),
            turn.timeout,
        );
        for _ in 0..MAX_CALLS {
            let completion = self.complete(&mut request, turn, &mut meter)?;
            let answer = completion.text();
            turn.log(&format!("{answer}\n"))?;
            if let Some(flaw) = completion.flaw {
                return Ok(failed(format!("gave a reply that {flaw}")));
            }
            let calls = completion.message.content.tool_calls().into_iter();
            let results: Vec<_> =
                calls.map(|call| self.use_tool(call, turn)).collect::<Result<_>>()?;
            if results.is_empty() {
                // Some providers refuse a conversation that holds an empty message.
                request.messages.push(if answer.trim().is_empty() {
                    ChatMessage::assistant("(no answer)")
                } else {
                    completion.message
                });
                let conversation = secrets::masked(&serde_json::to_string(&request.messages)?);
                return Ok(Reply {
                    answer,
                    conversation: Some(conversation.into()),
                    failure: None,
                });
            }
            request.messages.extend([completion.message, results.into()]);
        }
        Ok(failed(format!("made {MAX_CALLS} calls and gave no answer")))
    }
}

impl ChatAgent {
    /// A model that takes no tools goes without the board.
    fn complete(
        &self,
        request: &mut ChatRequest,
        turn: &Turn,
        meter: &mut Meter,
    ) -> Result<Completion> {
        match self.model.complete(request, turn.verdict_schema, meter) {
            Err(error)
                if request.tools.is_some()
                    && error.downcast_ref().is_some_and(Rejection::objects_to_tools) =>
            {
                turn.overseer.progress(&format!(
                    "{} takes no tools; asking without `{BOARD_TOOL}`",
                    self.model.spec.id()
                ));
                request.tools = None;
                self.model.complete(request, turn.verdict_schema, meter)
            }
            completed => completed,
        }
    }

    fn use_tool(&self, call: &ToolCall, turn: &Turn) -> Result<ToolResponse> {
        turn.log(&format!("tool {}\n", call.fn_name))?;
        if call.fn_name != BOARD_TOOL {
            return Ok(ToolResponse::from_tool_call(
                call,
                format!("There is no such tool. The only one is {BOARD_TOOL}."),
            ));
        }
        let board = std::fs::read_to_string(turn.board_file(&self.spec)?)
            .context("cannot read the board")?;
        let notes: Value =
            board.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()).collect();
        Ok(ToolResponse::from_tool_call(call, notes.to_string()))
    }
}

fn board_tool() -> Tool {
    Tool::new(BOARD_TOOL)
        .with_description("Read the notes on this job's board, oldest first: how each round of each attempt went.")
        .with_schema(json!({"type": "object", "properties": {}}))
}

fn failed(failure: String) -> Reply {
    Reply { failure: Some(failure), ..Reply::default() }
}
