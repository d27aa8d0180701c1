//! What `grade` and a batch say on stderr while they work.

use std::collections::HashSet;
use std::io::IsTerminal;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::record::{EventKind, Finding};
use crate::report::console;
use crate::text;

/// A batch could repeat a warning, or find a new one, on every line.
const MAX_WARNINGS: usize = 20;

pub struct Progress {
    pub no_content: bool,
    /// Made when there is first something to show, so that a quick grading pays nothing for it.
    status: OnceLock<ProgressBar>,
    warned: Mutex<HashSet<String>>,
}

impl Progress {
    pub fn new(no_content: bool) -> Self {
        Self { no_content, status: OnceLock::new(), warned: Mutex::default() }
    }

    pub fn hear(&self, event: EventKind) {
        match event {
            EventKind::Progress { text, output: false } => self.say(&text),
            EventKind::Progress { text, .. } if !self.no_content => self.show(&text),
            EventKind::Finding(finding) => self.warn(finding),
            _ => {}
        }
    }

    pub fn say(&self, text: &str) {
        self.above_status(|| console::say(text));
    }

    /// Once for each message.
    pub fn warn(&self, mut finding: Finding) {
        if self.no_content {
            finding.hide_content();
        }
        let mut warned = self.warned.lock().unwrap_or_else(PoisonError::into_inner);
        if warned.len() < MAX_WARNINGS && warned.insert(finding.message.clone()) {
            self.above_status(|| console::warning(&finding.message));
        }
    }

    /// Replaces the status line, which only a terminal has.
    pub fn show(&self, text: &str) {
        if std::io::stderr().is_terminal() {
            let status = self.status.get_or_init(|| {
                let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}");
                let status =
                    ProgressBar::new_spinner().with_style(style.expect("a valid template"));
                status.enable_steady_tick(Duration::from_millis(100));
                status
            });
            status.set_message(console::inert(&text::one_line(text, 200)));
        }
    }

    pub fn above_status<T>(&self, print: impl FnOnce() -> T) -> T {
        match self.status.get() {
            Some(status) => status.suspend(print),
            None => print(),
        }
    }

    pub fn clear(&self) {
        if let Some(status) = self.status.get() {
            status.finish_and_clear();
        }
    }
}
