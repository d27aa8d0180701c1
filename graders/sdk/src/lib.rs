//! Write an outcome-loop grader in Rust: a `cdylib` with one function.
//!
//! ```no_run
//! use outcome_grader::{Submission, Verdict};
//!
//! fn grade(submission: &Submission) -> Result<Verdict, String> {
//!     Ok(if submission.answer()?.contains("42") {
//!         Verdict::pass()
//!     } else {
//!         Verdict::fail("expected the answer to contain 42")
//!     })
//! }
//!
//! outcome_grader::grader!(grade);
//! # fn main() {}
//! ```

#[doc(hidden)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "grader",
        pub_export_macro: true,
        default_bindings_module: "outcome_grader::bindings",
    });
}

pub use bindings::outcome::grader::types::{
    Change, ChangeKind, Channel, ExecOutput, Submission, Verdict,
};

impl Verdict {
    /// A pass with nothing to say.
    pub fn pass() -> Self {
        Self::from_problems(Vec::new())
    }

    /// A fail with one reason.
    pub fn fail(reason: impl Into<String>) -> Self {
        Self::from_problems(vec![reason.into()])
    }

    /// A pass if there are no problems, else a fail with the problems as its reasons.
    pub fn from_problems(problems: Vec<String>) -> Self {
        Self {
            passed: problems.is_empty(),
            score: None,
            reasons: problems,
            criterion: None,
            details: None,
        }
    }
}

/// Exports a `fn(&Submission) -> Result<Verdict, String>` as the component's grader.
///
/// Relative paths resolve in the folder where the command ran. Entering it costs a file system
/// call, which `grader!(grade, enter_directory: false)` saves; that grader needs absolute paths.
#[macro_export]
macro_rules! grader {
    ($grade:path) => {
        $crate::grader!($grade, enter_directory: true);
    };
    ($grade:path, enter_directory: $enter:literal) => {
        struct ExportedGrader;

        impl $crate::bindings::exports::outcome::grader::check::Guest for ExportedGrader {
            fn grade(submission: $crate::Submission) -> Result<$crate::Verdict, String> {
                if $enter {
                    // Fails under `files: none`, where there is no folder to enter.
                    let _ = ::std::env::set_current_dir(submission.directory());
                }
                $grade(&submission)
            }
        }

        // A native build, as for unit tests, can't link the component's export names.
        #[cfg(target_arch = "wasm32")]
        $crate::bindings::export!(ExportedGrader with_types_in $crate::bindings);
        #[cfg(not(target_arch = "wasm32"))]
        const _: ExportedGrader = ExportedGrader;
    };
}
