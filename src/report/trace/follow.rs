//! Reads a job's events from the store while another process writes them.

use std::time::Duration;

use anyhow::Result;

use crate::clock;
use crate::record::{Event, EventKind, Status};
use crate::store::Store;

pub struct Follower {
    store: Store,
    job: String,
    with_content: bool,
    cursor: i64,
    has_ended: bool,
}

impl Follower {
    /// How long to wait between polls.
    pub const PAUSE: Duration = Duration::from_millis(150);

    pub fn new(store: Store, job: String, with_content: bool) -> Self {
        Self { store, job, with_content, cursor: 0, has_ended: false }
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// The events since the last poll. The job's own `JobFinished` comes once, and last.
    pub fn poll(&mut self) -> Result<Vec<Event>> {
        // Read first, so that no event can slip in between the last poll and the end.
        let summary = self.store.summary(&self.job)?;
        let mut events = self.store.events(&summary, &mut self.cursor)?;
        let at = events.last().map_or_else(clock::now_ms, |event| event.at);
        // The ending is made here: a killed job stored none, and a resumed one has several.
        events.retain(|event| {
            event.job != self.job || !matches!(event.kind, EventKind::JobFinished { .. })
        });
        if summary.status != Status::Running {
            let result = Box::new(self.store.result(&self.job)?);
            self.has_ended = result.summary.status != Status::Running;
            if self.has_ended {
                events.push(Event {
                    kind: EventKind::JobFinished { result },
                    job: self.job.clone(),
                    at,
                });
            }
        }
        if !self.with_content {
            events = events.into_iter().filter_map(Event::without_content).collect();
        }
        Ok(events)
    }
}
