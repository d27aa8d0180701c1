//! Finds tests that are still waiting when nothing is left to run. An `async` test that nothing
//! awaits would otherwise skip its assertions unseen.

use std::cell::RefCell;
use std::rc::Rc;

use rquickjs::promise::PromiseState;

use super::{ANSWER, caller};
use crate::engine::{self, Result, Value};

pub struct Promises(Rc<RefCell<Vec<Value>>>);

impl Promises {
    /// The answer's own promises may stay pending, as the loser of a race does.
    pub fn watch() -> Self {
        let watched = Rc::new(RefCell::new(Vec::new()));
        let promises = Self(watched.clone());
        engine::on_new_promise(move |promise| {
            if caller(promise.ctx()).is_none_or(|file| file != ANSWER) {
                let mut watched = watched.borrow_mut();
                if watched.len() == watched.capacity() {
                    watched.retain(is_pending);
                    let pending = watched.len();
                    watched.reserve(pending);
                }
                watched.push(promise);
            }
        });
        promises
    }

    pub fn check_settled(&self) -> Result<()> {
        if self.0.borrow().iter().any(is_pending) {
            return Err("the tests wait for a promise that never settles".into());
        }
        Ok(())
    }
}

fn is_pending(promise: &Value) -> bool {
    promise.as_promise().is_some_and(|promise| promise.state() == PromiseState::Pending)
}
