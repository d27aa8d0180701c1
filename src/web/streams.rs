//! Server-sent events.

use std::convert::Infallible;
use std::time::Duration;

use anyhow::Result;
use axum::Extension;
use axum::extract::Path;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};

use super::access::Reader;
use crate::report::trace::Follower;

const UPDATE_PAUSE: Duration = Duration::from_millis(400);

/// A job's events from its start, as `job watch --stream` prints them. It ends with the job.
pub async fn events(Extension(reader): Extension<Reader>, Path(id): Path<String>) -> Response {
    let work = move |reader: &Reader| {
        let mut follower =
            Follower::new(reader.store.clone(), reader.store.find(&id)?, reader.with_content);
        Ok(polled(Follower::PAUSE, move || {
            if follower.has_ended() {
                return Ok(None);
            }
            let events = follower.poll()?;
            Ok(Some(events.iter().map(serde_json::to_string).collect::<Result<_, _>>()?))
        }))
    };
    reader.reply(work).await
}

/// A message at once, and one whenever the store has changed. The pages then fetch themselves.
pub async fn updates(Extension(reader): Extension<Reader>) -> Response {
    let mut seen = None;
    polled(UPDATE_PAUSE, move || {
        let revision = Some(reader.store.revision()?);
        let has_changed = seen != revision;
        seen = revision;
        Ok(Some(if has_changed { vec!["changed".into()] } else { Vec::new() }))
    })
}

/// Sends the messages that `poll` returns, until it returns None or fails, or the client goes.
fn polled(
    pause: Duration,
    poll: impl FnMut() -> Result<Option<Vec<String>>> + Send + 'static,
) -> Response {
    let batches = stream::unfold((poll, Duration::ZERO), move |(mut poll, wait)| async move {
        tokio::time::sleep(wait).await;
        let (batch, poll) = tokio::task::spawn_blocking(move || (poll(), poll)).await.ok()?;
        Some((stream::iter(batch.ok()??), (poll, pause)))
    });
    let events =
        batches.flatten().map(|message| Ok::<_, Infallible>(Event::default().data(message)));
    Sse::new(events).keep_alive(KeepAlive::default()).into_response()
}
