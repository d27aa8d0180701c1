//! Numbers and names that are drawn afresh in each run.

use super::cursor::Cursor;
use super::noise::Context;
use super::role::Role;

const NUMBER_LABELS: &str = "pid ppid tid lwp goroutine seed";
/// These also come before counts, as in `failed to process 120 rows`.
const LOOSE_NUMBER_LABELS: &str = "process thread worker";
const HASH_LABELS: &str = "commit head revision rev run build container request trace session";
const LOOPBACK_HOSTS: &[&str] = &["127.0.0.1:", "localhost:", "0.0.0.0:", "::1]:", "::1:"];
const FIRST_EPHEMERAL_PORT: u16 = 32768;

pub fn random<'a>(start: Cursor<'a>, context: &Context) -> Option<Cursor<'a>> {
    let first = start.rest().first()?;
    if !first.is_ascii_hexdigit() && *first != b'g' {
        return None;
    }
    let end = address(start, context).or_else(|| ephemeral_port(start));
    let end = end.or_else(|| long_seed(start, context));
    if end.is_some() || context.role == Role::Value {
        return end;
    }
    uuid(start)
        .or_else(|| process_number(start, context))
        .or_else(|| hash(start, context))
        .or_else(|| start.text("gw")?.integer())?
        .word_end()
}

/// User-space pointers have at most 48 bits. Shorter and longer numbers are data.
fn address<'a>(start: Cursor<'a>, context: &Context) -> Option<Cursor<'a>> {
    let digits = start.text("0x")?;
    let end = digits.hex_digits(9..=12);
    let end = end.or_else(|| digits.text("0000")?.hex_digits(12..=12))?;
    let is_in_object = context.previous.is_in("at") || end.one_of(">").is_some();
    (context.role != Role::Value || is_in_object).then_some(end)
}

fn ephemeral_port(start: Cursor) -> Option<Cursor> {
    let end = start.digits(5..=5)?;
    let port: u16 = str::from_utf8(start.up_to(end)).ok()?.parse().ok()?;
    let is_local = LOOPBACK_HOSTS.iter().any(|host| start.follows(host));
    (is_local && port >= FIRST_EPHEMERAL_PORT).then_some(end)
}

/// Too long to be a value that a person chose, whatever the rest of the line says.
fn long_seed<'a>(start: Cursor<'a>, context: &Context) -> Option<Cursor<'a>> {
    let end = start.digits(9..=20)?;
    context.previous.tail().is_in("seed shuffle").then_some(end)
}

fn uuid(start: Cursor) -> Option<Cursor> {
    let first = start.hex_digits(8..=8)?;
    let mut groups = [4, 4, 4, 12].into_iter();
    groups.try_fold(first, |end, length| end.text("-")?.hex_digits(length..=length))
}

fn process_number<'a>(start: Cursor<'a>, context: &Context) -> Option<Cursor<'a>> {
    let end = start.integer()?;
    let between = |open, close| start.follows(open) && end.text(close).is_some();
    let is_plausible = context.role == Role::Frame && end.at - start.at >= 3;
    let is_in_log_prefix = context.after_timestamp && (between("[", "]") || between("#", "]"));
    let is_process = (is_plausible
        && (is_in_log_prefix || context.previous.is_in(LOOSE_NUMBER_LABELS)))
        || between("==", "==")
        || between("' (", ")")
        || between("(node:", ")")
        || end.spaces().any_text(&["Segmentation", "Aborted", "Killed"]).is_some()
        || context.previous.tail().is_in(NUMBER_LABELS);
    is_process.then_some(end)
}

/// A hash that names a build, commit or object. Any other may be the result under test.
fn hash<'a>(start: Cursor<'a>, context: &Context) -> Option<Cursor<'a>> {
    let end = start.hex_digits(6..=64)?;
    let is_suffix = start.follows("@") || (start.follows("-") && end.at - start.at >= 16);
    let is_labelled = context.role == Role::Frame && context.previous.is_in(HASH_LABELS);
    (is_suffix || is_labelled).then_some(end)
}
