//! `find`, with no cap on its output, and asking the host only for what the expression needs.

mod expression;

use std::io;
use std::pin::Pin;
use std::time::SystemTime;

use super::{Call, launch};
use crate::files::{base_name, child};
use crate::{Kind, Output};
use expression::{Bound, Expression, Query};

struct Visit<'a> {
    root: &'a str,
    /// As it is printed.
    name: String,
    kind: Kind,
    depth: usize,
}

struct Walk<'a> {
    call: &'a Call,
    query: &'a Query,
    follows_links: bool,
    output: Output,
    collected: Vec<Vec<String>>,
    pruned: bool,
    quit: bool,
}

type Step<'a, T> = Pin<Box<dyn Future<Output = Result<T, String>> + Send + 'a>>;

pub async fn run(mut call: Call) -> Result<Output, String> {
    let follows_links = call.arguments.first().is_some_and(|first| first == "-L");
    let mut roots = call.arguments.split_off(usize::from(follows_links));
    let is_root = |word: &&String| !word.starts_with('-') && !matches!(word.as_str(), "(" | "!");
    let words = roots.split_off(roots.iter().take_while(is_root).count());
    if roots.is_empty() {
        roots.push(".".into());
    }
    let query = expression::parse(&call, &words)?;
    let mut walk = Walk {
        call: &call,
        query: &query,
        follows_links,
        output: Output::default(),
        collected: vec![Vec::new(); query.batched.len()],
        pruned: false,
        quit: false,
    };
    for root in &roots {
        match call.files().kind(&call.path(root), false) {
            Ok(kind) if !root.is_empty() => {
                walk.visit(Visit { root, name: root.clone(), kind, depth: 0 }).await?
            }
            _ => walk.output.complain(1, format!("find: '{root}': No such file or directory")),
        }
    }
    let mut output = walk.output;
    for (command, names) in query.batched.iter().zip(walk.collected) {
        for words in launch::batches(command, names, None) {
            if output.absorb(super::run(call.child(&words)).await?) != 0 {
                output.exit_code = 1;
            }
        }
    }
    Ok(output)
}

impl Walk<'_> {
    fn visit<'a>(&'a mut self, mut visit: Visit<'a>) -> Step<'a, ()> {
        Box::pin(async move {
            let (files, query) = (self.call.files(), self.query);
            let path = self.call.path(&visit.name);
            if self.follows_links && visit.kind == Kind::Symlink {
                visit.kind = match files.kind(&path, true) {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => Kind::Symlink,
                    kind => kind.map_err(|error| format!("find: {path}: {error}"))?,
                };
            }
            let is_deep_enough = visit.depth >= query.min_depth;
            self.pruned = false;
            if is_deep_enough && !query.children_first && !self.quit {
                self.evaluate(&query.expression, &visit).await?;
            }
            if visit.kind == Kind::Directory
                && visit.depth < query.max_depth
                && !self.pruned
                && !self.quit
            {
                match files.list(&path) {
                    Ok(entries) => {
                        for (name, kind) in entries {
                            let name = child(&visit.name, &name);
                            self.visit(Visit {
                                root: visit.root,
                                name,
                                kind,
                                depth: visit.depth + 1,
                            })
                            .await?;
                        }
                    }
                    Err(error) => {
                        self.output.complain(1, format!("find: '{}': {error}", visit.name))
                    }
                }
            }
            if is_deep_enough && query.children_first && !self.quit {
                self.evaluate(&query.expression, &visit).await?;
            }
            Ok(())
        })
    }

    fn evaluate<'a>(&'a mut self, expression: &'a Expression, visit: &'a Visit) -> Step<'a, bool> {
        Box::pin(async move {
            match expression {
                Expression::All(terms) | Expression::Any(terms) => {
                    let decisive = matches!(expression, Expression::Any(_));
                    for term in terms {
                        if self.quit || self.evaluate(term, visit).await? == decisive {
                            return Ok(decisive);
                        }
                    }
                    Ok(!decisive)
                }
                Expression::Not(inner) => Ok(!self.evaluate(inner, visit).await?),
                Expression::Exec(command) => {
                    let words: Vec<_> =
                        command.iter().map(|word| word.replace("{}", &visit.name)).collect();
                    let output = super::run(self.call.child(&words)).await?;
                    Ok(self.output.absorb(output) == 0)
                }
                primary => (self.apply(primary, visit))
                    .map_err(|error| format!("find: {}: {error}", visit.name)),
            }
        })
    }

    fn apply(&mut self, primary: &Expression, visit: &Visit) -> io::Result<bool> {
        let (call, files) = (self.call, self.call.files());
        let path = || call.path(&visit.name);
        let stat = || files.stat(&path(), visit.kind != Kind::Symlink);
        let mode = || files.mode(&path(), visit.kind != Kind::Symlink);
        let holds = |Bound(order, limit): &Bound, value: u64| value.cmp(limit) == *order;
        let too_complex = |_| io::Error::other("the pattern is too complex");
        match primary {
            Expression::Name(pattern) => {
                return pattern.is_match(base_name(&visit.name).as_bytes()).map_err(too_complex);
            }
            Expression::Path(pattern) => {
                return pattern.is_match(visit.name.as_bytes()).map_err(too_complex);
            }
            Expression::Type(kinds) => return Ok(kinds.contains(&visit.kind)),
            Expression::Empty if visit.kind == Kind::Directory => {
                return Ok(files.list(&path())?.is_empty());
            }
            Expression::Empty => return Ok(visit.kind == Kind::File && stat()?.size == 0),
            Expression::Size(bound, unit) => return Ok(holds(bound, stat()?.size.div_ceil(*unit))),
            Expression::Age(bound, unit) => {
                let age = SystemTime::now().duration_since(stat()?.modified).unwrap_or_default();
                return Ok(holds(bound, age.as_secs() / unit));
            }
            Expression::Newer(time) => return Ok(stat()?.modified > *time),
            Expression::ModeIs(bits) => return Ok(mode()? == *bits),
            Expression::ModeHasAll(bits) => return Ok(mode()? & bits == *bits),
            Expression::ModeHasAny(bits) => return Ok(mode()? & bits != 0),
            Expression::Prune => self.pruned = true,
            Expression::Quit => self.quit = true,
            Expression::Delete if visit.name == "." => {}
            Expression::Delete => files.remove(&path(), false)?,
            Expression::Collect(batch) => self.collected[*batch].push(visit.name.clone()),
            Expression::Print(format) => {
                let mut pieces = format.split('%');
                self.output.print(pieces.next().unwrap_or_default());
                for (directive, text) in pieces.map(|piece| piece.split_at(1)) {
                    let name = visit.name.as_str();
                    self.output.print(match (directive, visit.kind) {
                        ("p", _) => name.to_owned(),
                        ("P", _) => name[visit.root.len()..].trim_start_matches('/').to_owned(),
                        ("f", _) => base_name(name).to_owned(),
                        ("h", _) => {
                            name.rsplit_once('/').map_or(".", |(folder, _)| folder).to_owned()
                        }
                        ("s", _) => stat()?.size.to_string(),
                        ("m", _) => format!("{:o}", mode()?),
                        ("d", _) => visit.depth.to_string(),
                        (_, Kind::File) => "f".into(),
                        (_, Kind::Directory) => "d".into(),
                        (_, Kind::Symlink) => "l".into(),
                        (_, Kind::Special) => return Err(io::Error::other("not a regular file")),
                    });
                    self.output.print(text);
                }
            }
            Expression::All(_) | Expression::Any(_) | Expression::Not(_) | Expression::Exec(_) => {
                unreachable!("`evaluate` handles these")
            }
        }
        Ok(true)
    }
}
