//! Helps authors write, build, test and register graders.

mod build;
pub mod cases;
mod download;
mod language;
pub mod registration;
mod template;
pub mod trial;

pub use build::build;
pub use download::download;
pub use language::{BUILT_FILE, Language};
pub use template::{CASES_FILE, FIRST_CONTRACT, function_template, template};
