//! Runs an untrusted answer against tests. The outcome is kept in Rust, out of the answer's reach.

mod program;
mod promises;
mod tokens;

use std::cell::RefCell;
use std::rc::Rc;

use outcome_grader::{Submission, Verdict};
use rquickjs::Coerced;

use self::program::Program;
use self::promises::Promises;
use self::tokens::Tokens;
use crate::engine::{self, Ctx, Function, Object, Result, Value};
use crate::{console, modules, traceback};

const ANSWER: &str = "answer.js";
const TESTS: &str = "tests.js";

/// What the harness has reported so far.
#[derive(Default)]
struct Record {
    has_asserted: bool,
    /// The first failed assertion or early exit. It counts even if its exception is caught.
    failure: Option<String>,
    /// Why these tests can't judge any answer.
    fault: Option<String>,
}

/// The functions of library/harness.js, in a context whose built-ins are locked.
pub struct Harness {
    functions: Object,
    record: Rc<RefCell<Record>>,
}

impl Harness {
    pub fn start(ctx: &Ctx) -> Result<Self> {
        let record = Rc::default();
        let start: Function = modules::load_ours(ctx, "harness.js")?.get("start")?;
        Ok(Self { functions: start.call((host(ctx, &record)?,))?, record })
    }

    pub fn grade(&self, submission: Submission) -> Result<Verdict> {
        let ctx = self.functions.ctx();
        engine::enter(ctx);
        let answer = submission.answer()?;
        let data: Object = ctx.json_parse(submission.data())?.get()?;
        drop(submission);
        let tests = engine::text(&data.get("tests")?).ok_or("`tests` must be JavaScript source")?;
        let tokens = Tokens::of(&tests);
        if tokens.is_empty() {
            return Err("the tests are empty".into());
        }

        let compiled = Program::compile(ctx, TESTS, &tests, "undefined")
            .map_err(|error| format!("the tests cannot be loaded: {}", error.0))?;
        let ended = run(ctx, &self.functions, &answer, compiled, &tokens);

        let Record { has_asserted, failure, fault } = self.record.take();
        if let Some(fault) = fault {
            return Err(format!("the tests cannot be run: {fault}").into());
        }
        if let Some(reason) = failure.or(ended.err().map(|error| error.0)) {
            return Ok(Verdict::fail(reason));
        }
        if !has_asserted {
            self.check_could_fail(&tokens)?;
        }
        Ok(Verdict::pass())
    }

    /// Tests may do without `assert`, but those that would pass any answer are a mistake.
    fn check_could_fail(&self, tests: &Tokens) -> Result<()> {
        let mistake = if tests.hold_assertions() {
            "the tests hold assertions, but none ran; call the function that holds them"
        } else if !tests.has(&["throw"]) && !tests.has(&["process", "."]) {
            "the tests neither assert nor throw, so they would pass a wrong answer; use `assert`"
        } else if !self.functions.get::<_, Function>("hasUsedAnswer")?.call::<_, bool>(())? {
            "the tests never used the answer; call the function that holds them, or use `assert`"
        } else {
            return Ok(());
        };
        Err(mistake.into())
    }
}

fn run(ctx: &Ctx, harness: &Object, answer: &str, tests: Program, tokens: &Tokens) -> Result<()> {
    // No call lists the names in a scope, so each word of the answer is tried as one.
    let readers: String =
        Tokens::of(answer).names().map(|name| format!("['{name}', () => {name}],")).collect();
    let answer = Program::compile(ctx, ANSWER, answer, &format!("[{readers}]"))?;
    let (readers, exports) = answer.run(ctx, harness)?;
    let used: Vec<_> = tokens.variables().collect();
    let uses_process = tokens.has(&["process", "."]);
    harness.get::<_, Function>("share")?.call::<_, ()>((readers, exports, used, uses_process))?;

    let promises = Promises::watch();
    tests.run(ctx, harness)?;
    promises.check_settled()
}

/// What the harness reports through.
fn host(ctx: &Ctx, record: &Rc<RefCell<Record>>) -> Result<Object> {
    let host = Object::new(ctx.clone())?;
    let reporter = |field: fn(&mut Record) -> &mut Option<String>| {
        let record = record.clone();
        Function::new(ctx.clone(), move |error: Value| {
            let text = traceback::of(&error);
            field(&mut record.borrow_mut()).get_or_insert(text);
        })
    };
    host.set("fail", reporter(|record| &mut record.failure)?)?;
    host.set("blameTests", reporter(|record| &mut record.fault)?)?;
    let record = record.clone();
    let asserted = move || record.borrow_mut().has_asserted = true;
    host.set("asserted", Function::new(ctx.clone(), asserted)?)?;
    let is_in_tests = |ctx: Ctx| caller(&ctx).is_some_and(|file| file == TESTS);
    host.set("isInTests", Function::new(ctx.clone(), is_in_tests)?)?;
    let print = |text: Coerced<String>, is_error: bool| console::print(&text, is_error);
    host.set("print", Function::new(ctx.clone(), print)?)?;
    Ok(host)
}

/// The file of the innermost running function that is neither native nor ours.
fn caller(ctx: &Ctx) -> Option<String> {
    const MAX_FRAMES: isize = 8;
    (0..MAX_FRAMES)
        .filter_map(|level| ctx.script_or_module_name(level)?.to_string().ok())
        .find(|file| !file.starts_with(modules::OURS))
}
