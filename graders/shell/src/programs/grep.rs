//! `grep`, on exact bytes and with few host calls for each file.

use super::Call;
use super::options::{self, Options};
use super::pattern::{Dialect, Extent, Pattern, Problem};
use super::text::records;
use crate::files::{base_name, child};
use crate::{Kind, Output};

const OPTIONS: &str = "E,extended-regexp F,fixed-strings G,basic-regexp P,perl-regexp e,regexp= \
    f,file= i,ignore-case v,invert-match w,word-regexp x,line-regexp c,count l,files-with-matches \
    L,files-without-match m,max-count= o,only-matching q,quiet,silent s,no-messages \
    H,with-filename h,no-filename n,line-number Z,null z,null-data A,after-context= \
    B,before-context= C,context= a,text I U,binary r,recursive R,dereference-recursive include= \
    exclude= exclude-dir= binary-files= color,colour? line-buffered";

/// GNU grep decides on its first read whether a file is binary, and later changes its mind.
const FIRST_READ: usize = 32 << 10;

struct Search<'a> {
    call: &'a Call,
    options: &'a Options,
    pattern: Pattern,
    /// `--include` (true) and `--exclude` (false), in order.
    file_filters: Vec<(bool, Pattern)>,
    excluded_folders: Vec<Pattern>,
    most: usize,
    /// Lines before and after, if context was asked for.
    context: Option<(usize, usize)>,
    output: Output,
    found: bool,
}

pub fn run(call: &Call) -> Result<Output, String> {
    let mut options = options::parse(call, OPTIONS)?;
    if options.value("color") == Some("always") {
        return Err(call.unsupported("--color=always"));
    }
    match options.value("binary-files") {
        Some("text") => options.given.push(("a", None)),
        Some("without-match") => options.given.push(("I", None)),
        None | Some("binary") => {}
        Some(other) => return Err(call.unsupported(&format!("--binary-files={other}"))),
    }
    let pattern = match compile(call, &mut options)? {
        Ok(pattern) => pattern,
        Err(message) => return Ok(Output::failure(2, format!("grep: {message}"))),
    };
    let glob = |text: &str| {
        Pattern::glob(text.trim_end_matches('/'), false)
            .map_err(|_| call.unsupported(&format!("the glob `{text}`")))
    };
    let mut file_filters = Vec::new();
    for (name, value) in &options.given {
        if let ("include" | "exclude", Some(value)) = (*name, value) {
            file_filters.push((*name == "include", glob(value)?));
        }
    }
    let around = options.number(call, "C")?;
    let context =
        match (options.number(call, "B")?.or(around), options.number(call, "A")?.or(around)) {
            (None, None) => None,
            _ if options.has("o") => return Err(call.unsupported("-o with context")),
            (before, after) => Some((before.unwrap_or(0), after.unwrap_or(0))),
        };
    let search = Search {
        call,
        options: &options,
        pattern,
        file_filters,
        excluded_folders: options.values("exclude-dir").map(glob).collect::<Result<_, _>>()?,
        most: options.number(call, "m")?.unwrap_or(usize::MAX),
        context,
        output: Output::default(),
        found: false,
    };
    search.run()
}

/// The inner error is grep's own complaint.
fn compile(call: &Call, options: &mut Options) -> Result<Result<Pattern, String>, String> {
    let mut text = Vec::new();
    if !options.has("e") && !options.has("f") {
        if options.operands.is_empty() {
            return Ok(Err("no pattern given".into()));
        }
        let pattern = options.operands.remove(0);
        options.given.push(("e", Some(pattern)));
    }
    for pattern in options.values("e") {
        text.extend(pattern.bytes().chain([b'\n']));
    }
    for name in options.values("f") {
        match call.read(name) {
            Ok(content) => text.extend(content),
            Err(error) => return Ok(Err(format!("{name}: {error}"))),
        }
        text.extend(text.last().is_some_and(|&last| last != b'\n').then_some(b'\n'));
    }
    call.check_locale(&text)?;
    let dialects = [
        ("E", Dialect::Extended),
        ("F", Dialect::Fixed),
        ("G", Dialect::Basic),
        ("P", Dialect::Perl),
    ];
    let implied = |letter: &str| call.name == format!("{}grep", letter.to_lowercase());
    let mut chosen = dialects.iter().filter(|(letter, _)| options.has(letter) || implied(letter));
    let dialect = chosen.next().map_or(Dialect::Basic, |&(_, dialect)| dialect);
    let alternatives: Vec<_> = records(&text, b'\n').collect();
    if chosen.next().is_some() || (dialect == Dialect::Perl && alternatives.len() > 1) {
        return Ok(Err("conflicting matchers specified".into()));
    }
    let extent = match (options.has("x"), options.has("w")) {
        (true, _) => Extent::Whole,
        (_, true) => Extent::Word,
        _ => Extent::Anywhere,
    };
    let has_anchors = text.contains(&b'^') || text.contains(&b'$');
    match Pattern::new(&alternatives, dialect, extent, options.has("i")) {
        Ok(_) if options.has("z") && has_anchors => Err(call.unsupported("^ and $ with -z")),
        Ok(pattern) => Ok(Ok(pattern)),
        Err(Problem::Invalid(message)) => Ok(Err(message.into())),
        Err(Problem::Unsupported) => Err(call
            .unsupported(&format!("the pattern `{}`", String::from_utf8_lossy(&text).trim_end()))),
    }
}

impl Search<'_> {
    fn run(mut self) -> Result<Output, String> {
        let options = self.options;
        let recursive = options.has("r") || options.has("R");
        if recursive && options.operands.is_empty() {
            self.folder("")?;
        } else {
            for name in options.inputs() {
                let is_stream = self.call.is_stream(name);
                let kind = || self.call.files().kind(&self.call.path(name), true);
                if recursive
                    && !is_stream
                    && !name.is_empty()
                    && kind().is_ok_and(|kind| kind == Kind::Directory)
                {
                    if self.wants_folder(name) {
                        self.folder(name)?;
                    }
                } else if is_stream || self.wants_file(name) || kind().is_err() {
                    self.file(name, options.operands.len() > 1)?;
                }
            }
        }
        if self.output.exit_code == 0 || self.is_done() {
            self.output.exit_code = i32::from(!self.found);
        }
        if options.has("s") {
            self.output.stderr.clear();
        }
        Ok(self.output)
    }

    fn is_done(&self) -> bool {
        self.found && self.options.has("q")
    }

    /// A filter may match the whole of an operand, or its last components.
    fn filter_matches(filter: &Pattern, name: &str) -> bool {
        let mut starts = [0].into_iter().chain(name.match_indices('/').map(|(slash, _)| slash + 1));
        starts.any(|start| filter.is_match(&name.as_bytes()[start..]).unwrap_or(false))
    }

    fn wants_file(&self, name: &str) -> bool {
        let mut filters = self.file_filters.iter();
        match filters.rfind(|(_, filter)| Self::filter_matches(filter, name)) {
            Some((is_include, _)) => *is_include,
            None => !matches!(self.file_filters.first(), Some((true, _))),
        }
    }

    fn wants_folder(&self, name: &str) -> bool {
        !self.excluded_folders.iter().any(|filter| Self::filter_matches(filter, name))
    }

    fn folder(&mut self, folder: &str) -> Result<(), String> {
        let files = self.call.files();
        let entries = files.list(&self.call.path(folder));
        for (name, kind) in entries.map_err(|error| format!("grep: {folder}: {error}"))? {
            let path = if folder.is_empty() { name } else { child(folder, &name) };
            let kind = match kind {
                Kind::Symlink if self.options.has("R") => {
                    files.kind(&self.call.path(&path), true).unwrap_or(Kind::File)
                }
                kind => kind,
            };
            match kind {
                Kind::Directory if self.wants_folder(base_name(&path)) => self.folder(&path)?,
                Kind::File if self.wants_file(base_name(&path)) => self.file(&path, true)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn file(&mut self, name: &str, among_several: bool) -> Result<(), String> {
        let (call, options) = (self.call, self.options);
        if self.is_done() {
            return Ok(());
        }
        let mut content = match call.read(name) {
            Ok(content) => content,
            Err(error) => {
                self.output.complain(2, format!("grep: {name}: {error}"));
                return Ok(());
            }
        };
        call.check_locale(&content)?;
        let first_nul =
            memchr::memchr(0, &content).filter(|_| !options.has("a") && !options.has("z"));
        if first_nul.is_some() {
            content.iter_mut().filter(|byte| **byte == 0).for_each(|byte| *byte = b'\n');
        }
        let listing = options.last_of(&["l", "L"]);
        let prints_lines = !options.has("q") && listing.is_none() && !options.has("c");
        let stops_at_first =
            options.has("q") || listing.is_some() || (prints_lines && first_nul.is_some());
        let most = if stops_at_first { self.most.min(1) } else { self.most };

        let (mut selected, unread) = self.select(&content, most)?;
        if Call::is_stdin(name) {
            call.check_early_exit(unread)?;
        }
        if first_nul > Some(FIRST_READ)
            && !selected.is_empty()
            && (prints_lines || options.has("I"))
        {
            return Err(call.unsupported(&format!("{name}, which starts as text and turns binary")));
        }
        if first_nul.is_some() && options.has("I") {
            selected.clear();
        }
        self.found |= !selected.is_empty();

        let label = if name == "-" { "(standard input)" } else { name };
        let shows_name = options.last_of(&["H", "h"]).map_or(among_several, |option| option == "H");
        let prefix = shows_name.then_some(label);
        match listing {
            _ if options.has("q") => {}
            Some(listing) if (listing == "L") == selected.is_empty() => {
                self.print_name(Some(label), b'\n')
            }
            Some(_) => {}
            None if options.has("c") => {
                self.print_name(prefix, b':');
                self.output.print(format!("{}\n", selected.len()));
            }
            None if selected.is_empty() => {}
            None if first_nul.is_some() => {
                self.output
                    .complain(self.output.exit_code, format!("grep: {label}: binary file matches"));
            }
            None => self.print_lines(&content, &selected, prefix)?,
        }
        Ok(())
    }

    fn line_end(&self) -> u8 {
        if self.options.has("z") { 0 } else { b'\n' }
    }

    fn too_complex(&self) -> String {
        self.call.unsupported("a pattern this complex")
    }

    /// The indexes of up to `most` selected lines, and how many bytes were left unread.
    fn select(&self, content: &[u8], most: usize) -> Result<(Vec<usize>, usize), String> {
        let inverted = self.options.has("v");
        let mut selected = Vec::new();
        if !inverted && !self.pattern.may_match_a_line(content) {
            return Ok((selected, 0));
        }
        let mut unread = content.len();
        for (index, line) in records(content, self.line_end()).enumerate() {
            if selected.len() == most {
                break;
            }
            unread = unread.saturating_sub(line.len() + 1);
            if self.pattern.is_match(line).map_err(|_| self.too_complex())? != inverted {
                selected.push(index);
            }
        }
        Ok((selected, unread))
    }

    fn print_name(&mut self, name: Option<&str>, separator: u8) {
        if let Some(name) = name {
            self.output.print(name);
            self.output.print([if self.options.has("Z") { 0 } else { separator }]);
        }
    }

    fn print_lines(
        &mut self,
        content: &[u8],
        selected: &[usize],
        name: Option<&str>,
    ) -> Result<(), String> {
        let (before, after) = self.context.unwrap_or_default();
        let only_matching = self.options.has("o");
        let mut upcoming = selected.iter().copied().peekable();
        let (mut last_selected, mut last_printed) = (None::<usize>, None);
        for (index, line) in records(content, self.line_end()).enumerate() {
            let is_selected = upcoming.next_if_eq(&index).is_some();
            if is_selected {
                last_selected = Some(index);
            }
            if last_selected.is_none_or(|last| index - last > after)
                && upcoming.peek().is_none_or(|next| next - index > before)
            {
                continue;
            }
            let follows_on = last_printed.replace(index).is_some_and(|last| last + 1 == index);
            if self.context.is_some() && !follows_on && !self.output.stdout.is_empty() {
                self.output.print("--\n");
            }
            if !only_matching {
                self.print_line(name, index, if is_selected { b':' } else { b'-' }, line);
                continue;
            }
            let mut start = 0;
            while start < line.len()
                && let Some(found) =
                    self.pattern.find(line, start).map_err(|_| self.too_complex())?
            {
                start = found.end + usize::from(found.is_empty());
                if !found.is_empty() {
                    self.print_line(name, index, b':', &line[found]);
                }
            }
        }
        Ok(())
    }

    fn print_line(&mut self, name: Option<&str>, index: usize, separator: u8, text: &[u8]) {
        self.print_name(name, separator);
        if self.options.has("n") {
            self.output.print((index + 1).to_string());
            self.output.print([separator]);
        }
        self.output.print(text);
        self.output.print([self.line_end()]);
    }
}
