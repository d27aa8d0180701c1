//! Checks shell code before bashkit runs it, and mends what a rewrite can mend.

mod arithmetic;
mod builtins;
mod hazards;
mod lint;
mod nesting;
mod rewrite;
mod syntax;

use crate::session::{Session, lock};
pub use builtins::{check_builtin, is_builtin, mend_test};
pub use hazards::Hazards;
use syntax::Syntax;
pub use syntax::check as check_syntax;

/// A script's text. `mend` accepts a BOM and CRLF, which bash itself stumbles over.
pub fn decode(content: &[u8], mend: bool) -> Result<String, String> {
    let text = str::from_utf8(content).map_err(|_| "the script is not UTF-8")?;
    let mended = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    if !mend && mended != text {
        return Err("the script has a BOM or CRLF line ends, and is not pinned".into());
    }
    Ok(mended)
}

/// The text to give to bashkit in place of `text`.
pub fn prepare(session: &Session, text: &str) -> Result<String, String> {
    let text = &arithmetic::rewrite(text)?;
    let script = syntax::parse(text)?;
    let syntax = Syntax::of(&script);
    lint::check(text, &syntax)?;
    let mut hazards = lock(&session.hazards);
    hazards.learn(&syntax);
    nesting::check(text, &syntax, hazards.may_use_nounset.then_some(&session.initial_env))?;
    let text = match hazards.may_use_nounset {
        true => rewrite::array_elements(text, &script)?,
        false => text.to_owned(),
    };
    rewrite::conditionals(&text, &syntax)
}

pub fn unsupported(what: &str) -> String {
    format!("{what} is not supported by the built-in shell")
}

/// Whether `item` is one of the words in `list`.
pub fn lists(list: &str, item: &str) -> bool {
    list.split(' ').any(|word| word == item)
}
