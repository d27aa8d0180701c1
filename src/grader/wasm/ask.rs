//! Asks a model that the user granted to a guest. The guest never sees the key or the address.

use anyhow::{Result, bail, ensure};
use bytesize::ByteSize;

use super::sandbox::State;
use crate::clock::{Deadline, TimeLimit};
use crate::model::{Conversation, Meter};
use crate::process::secrets;
use crate::text;

/// For one verdict. A job looks at its budget only between rounds.
const MAX_CALLS: u32 = 20;
const MAX_PROMPT: u64 = 1 << 20;

pub async fn ask(state: &mut State, alias: &str, prompt: String) -> Result<String> {
    ensure!(state.host_failure.is_none(), "an earlier call has failed");
    let grant = state.grant.clone();
    let Some(index) = grant.models.iter().position(|model| model.spec.alias == alias) else {
        let alias = if alias.is_empty() { "MODEL".into() } else { text::one_line(alias, 80) };
        bail!(
            "it wants to ask a model that is not granted; if you trust it, add --allow-model {}",
            text::quote_words([&*alias])
        );
    };
    state.model_calls += 1;
    ensure!(state.model_calls <= MAX_CALLS, "it asks a model more than {MAX_CALLS} times");
    ensure!(prompt.len() as u64 <= MAX_PROMPT, "its prompt is over {}", ByteSize(MAX_PROMPT));

    // The model has a time limit of its own, and a wait for the quota has none.
    let left = TimeLimit(Some(state.context.deadline().remaining()));
    state.set_deadline(Deadline::default());
    let context = state.callers_context.clone();
    let reply = tokio::task::spawn_blocking(move || {
        let model = &grant.models[index];
        let caller = format!("grader {}", model.spec.alias);
        let mut meter = Meter::start(&context, caller, Some(&model.spec), TimeLimit::NONE);
        let request = Conversation::new(None, None, &secrets::masked(&prompt))?;
        let completion = model.complete(&request, None, &mut meter)?;
        match &completion.flaw {
            Some(flaw) => bail!("the reply of {} {flaw}", model.spec.id()),
            None => Ok(completion.text()),
        }
    });
    let reply = reply.await;
    state.set_deadline(left.start());
    reply?
}
