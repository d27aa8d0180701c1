//! bashkit's own tools, held to the options that match the real ones.
//!
//! Each runs in a shell of its own, because only there can its stderr be read: an unexpected
//! complaint means a limit or a gap in the imitation, not an answer.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bashkit::{ExecOptions, TraceEventKind, TraceMode};

use super::options::{self, Options};
use super::{Call, quirks};
use crate::files::Reader;
use crate::script::lists;
use crate::{Output, bytes, interpreter};

#[derive(Clone, Copy, PartialEq)]
pub enum Data {
    /// The tool works on characters, so it gets one for each byte.
    Text,
    Bytes,
}
use Data::{Bytes, Text};

const CHECKSUM: &str = "c,check quiet status strict b,binary t,text";
/// For tools whose arguments are no options, even if they start with a dash.
const UNPARSED: &str = "*";

const TOOLS: &[(&str, Data, &str)] = &[
    ("awk", Text, "+F= v= f="),
    ("base64", Bytes, "d,decode w,wrap="),
    ("basename", Bytes, "a,multiple s,suffix="),
    ("chmod", Bytes, UNPARSED),
    ("cmp", Bytes, "s,silent,quiet"),
    ("cp", Bytes, "r,R,recursive a f p"),
    ("cut", Text, "d,delimiter= f,fields= c,characters,b,bytes= s,only-delimited complement"),
    ("date", Bytes, "u,utc d,date="),
    ("expr", Text, UNPARSED),
    ("fold", Text, "w,width= s"),
    ("gunzip", Bytes, "c k f"),
    ("gzip", Bytes, "d c k f"),
    ("iconv", Bytes, "f,from-code= t,to-code="),
    ("ln", Bytes, "s,symbolic f,force"),
    ("md5sum", Bytes, CHECKSUM),
    ("mkdir", Bytes, "p,parents"),
    ("mktemp", Bytes, "d,directory t p="),
    ("mv", Bytes, "f"),
    ("nl", Text, "b= w= s="),
    ("od", Bytes, "A= t= N= j= c v"),
    ("paste", Text, "s,serial d,delimiters="),
    ("printenv", Bytes, ""),
    ("rev", Text, ""),
    ("rm", Bytes, "r,R,recursive f,force"),
    ("rmdir", Bytes, ""),
    ("sed", Text, "n,quiet,silent E,r,regexp-extended e,expression= f,file= i,in-place? s z"),
    ("seq", Bytes, UNPARSED),
    ("sha1sum", Bytes, CHECKSUM),
    ("sha256sum", Bytes, CHECKSUM),
    ("sha512sum", Bytes, CHECKSUM),
    (
        "sort",
        Text,
        "r,reverse n,numeric-sort u,unique f,ignore-case V,version-sort h,human-numeric-sort g s,stable c,check C z,zero-terminated t,field-separator= k,key= o,output=",
    ),
    ("stat", Bytes, "c,format="),
    ("tac", Text, ""),
    ("tar", Bytes, "c,create x,extract t,list z,gzip O,to-stdout f,file= C,directory="),
    ("touch", Bytes, ""),
    ("tr", Text, "+d,delete s,squeeze-repeats c,C,complement"),
    ("uniq", Text, "c,count d,repeated u,unique i,ignore-case"),
    ("xxd", Bytes, "p l="),
];

/// Complaints that the real tool would have too.
const TRUE_COMPLAINTS: &[&str] = &[
    "No such file or directory",
    "Is a directory",
    "Not a directory",
    "File exists",
    "Directory not empty",
    "disorder",
    "did NOT match",
    "could not be read",
    "EOF on",
    "invalid UTF-8 input",
    "Not found in archive",
    "no properly formatted",
    "base64: invalid input",
];

pub fn has(name: &str) -> bool {
    TOOLS.iter().any(|(known, ..)| *known == name)
}

pub async fn run(call: Call) -> Result<Output, String> {
    let tool = TOOLS.iter().find(|(name, ..)| *name == call.name);
    let &(name, data, supported) = tool.ok_or_else(|| call.unsupported("this call"))?;
    let mut options = match supported {
        UNPARSED => Options { operands: call.arguments.clone(), ..Options::default() },
        _ => options::parse_words(&call, &quirks::modern_arguments(&call), supported)?,
    };
    quirks::adapt(&call, &mut options)?;
    let words = match supported {
        UNPARSED => call.arguments.clone(),
        _ => options.spelled_out(supported),
    };
    if data == Text {
        call.check_locale(&call.stdin)?;
        words.iter().try_for_each(|word| call.check_locale(word.as_bytes()))?;
    }
    if quirks::reads_stdin(name, &options) {
        call.read_stdin();
    }
    let call = quirks::adapt_input(call, &options)?;
    let output = execute(&call, &words, data).await?;
    if name == "rm" && options.has("f") {
        options.operands.iter().for_each(|path| call.files().mark_absent(&call.path(path)));
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    // An awk program may write to stderr itself.
    let mut complaints = stderr.lines().filter(|line| name != "awk" || line.contains("awk:"));
    match complaints.find(|line| !TRUE_COMPLAINTS.iter().any(|known| line.contains(known))) {
        Some(complaint) => Err(call.unsupported(&format!("this call ({complaint})"))),
        None => Ok(output),
    }
}

/// Runs the call's tool with `words` as its arguments.
pub async fn execute(call: &Call, words: &[String], data: Data) -> Result<Output, String> {
    let wide = data == Text;
    let encode = |text: &[u8]| if wide { bytes::widen(text).into_bytes() } else { text.to_vec() };
    let encode_text =
        |text: &str| if wide { bytes::widen(text.as_bytes()) } else { text.to_owned() };
    // The tool's shell would take `/dev/fd` paths for its own descriptors.
    let rename = |word: &str| word.replace("/dev/fd/", "/dev/fd.");
    let pipes = call.pipes.iter().map(|(path, content)| (rename(path), content.clone())).collect();
    let has_pipes = !call.pipes.is_empty();
    let words = words.iter().map(|word| {
        let word = encode_text(&if has_pipes { rename(word) } else { word.clone() });
        if lists("awk sed tr", &call.name) {
            bytes::widen_escapes(&word, call.name != "tr", call.name != "sed")
        } else {
            word
        }
    });

    let follows_links = !lists("ln mv rm rmdir stat", &call.name);
    let name = call.name.clone();
    let refusal = call.session.refusal.clone();
    let nested = call.unsupported("running commands");
    let commands = AtomicUsize::new(0);
    let mut shell = interpreter::builder(call, Reader::Tool { wide, follows_links, pipes })
        .cwd(encode_text(&call.directory))
        .builtin_filter(move |builtin| builtin == name)
        .trace_mode(TraceMode::Full)
        .on_trace_event(Box::new(move |event| {
            if event.kind == TraceEventKind::CommandStart && commands.fetch_add(1, Relaxed) > 0 {
                refusal.record(&nested);
            }
        }));
    for (name, value) in call.env.iter().filter(|(name, _)| !wide || *name != "LC_ALL") {
        shell = shell.env(name, encode_text(value));
    }
    let invocation =
        ExecOptions::new().arg0(&call.name).positional(words).stdin(encode(&call.stdin));
    let mut output = interpreter::execute(shell, interpreter::RUN_ARGUMENTS, invocation).await?;
    if has_pipes && let Ok(text) = str::from_utf8(&output.stdout) {
        output.stdout = text.replace("/dev/fd.", "/dev/fd/").into_bytes();
    }
    if wide {
        output.stdout = bytes::narrow(&output.stdout)
            .ok_or_else(|| call.unsupported("making non-ASCII characters"))?;
        call.check_locale(&output.stdout)?;
        output.stderr = bytes::narrow(&output.stderr).unwrap_or(output.stderr);
    }
    Ok(output)
}
