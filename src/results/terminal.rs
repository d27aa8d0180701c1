//! A report as text.

use console::{measure_text_width, truncate_str};

use super::Report;
use super::comparison::Finding;
use super::listing::Listing;
use super::row::Row;
use super::tables::{self, Line, Table};
use crate::report::trace::table::{self, Fit};

const MOST_LINES: usize = 20;
const MOST_EXAMPLES: usize = 5;
/// Of the widest table.
const COLUMNS: usize = 9;

/// Lines of at most `width` columns.
pub fn render(report: &Report, width: usize) -> String {
    let Report { summary, against, min_pass_rate, .. } = report;
    let wrapped = |text: &str| textwrap::fill(text, width);
    let mut parts = vec![wrapped(&tables::headline(&summary.all))];
    for table in tables::all(report) {
        let table = table.cut_to(MOST_LINES);
        let mut lines = aligned(&table, width);
        lines.extend((table.left_out > 0).then(|| format!("and {} more", table.left_out)));
        lines.extend(table.notes.iter().map(|note| wrapped(note)));
        parts.push(lines.join("\n"));
    }
    parts.extend(against.iter().filter_map(|against| {
        examples("Cases that got worse", &against.worse_cases, width, |case| {
            format!("{}: {}", case.name, tables::change(case))
        })
    }));
    let name = |row: &Row| row.name().to_string();
    parts.extend(examples("False passes", &summary.false_passes, width, name));
    parts.extend(examples("Errors", &summary.errors, width, |row| match row.cause() {
        cause if cause.is_empty() => name(row),
        cause => format!("{}: {cause}", name(row)),
    }));
    let warnings: Vec<_> = report.warnings().iter().map(|warning| wrapped(warning)).collect();
    parts.extend((!warnings.is_empty()).then(|| warnings.join("\n")));
    parts.extend(min_pass_rate.iter().map(|gate| wrapped(&gate.to_string())));
    parts.join("\n\n")
}

fn examples<T>(
    title: &str,
    items: &Listing<T>,
    width: usize,
    describe: impl Fn(&T) -> String,
) -> Option<String> {
    let shown = &items.listed[..items.listed.len().min(MOST_EXAMPLES)];
    let mut text = format!("{title}:");
    for item in shown {
        text += &format!("\n  {}", truncate_str(&describe(item), width - 2, "…"));
    }
    let more = items.total() - shown.len() as u64;
    text.extend((more > 0).then(|| format!("\n  and {more} more")));
    (!shown.is_empty()).then_some(text)
}

/// Numbers stand to the right. Where there is no room, the last columns are left out first.
fn aligned(table: &Table, width: usize) -> Vec<String> {
    let numbers = 1..table.headings.len();
    let cells = |line: &Line| {
        let finding = line.finding.map(Finding::words).map(String::from);
        std::iter::once(line.name.clone()).chain(line.cells.clone()).chain(finding).collect()
    };
    let lines = std::iter::once(table.headings.clone()).chain(table.lines.iter().map(cells));
    let mut rows: Vec<[String; COLUMNS]> = lines
        .map(|cells| std::array::from_fn(|column| cells.get(column).cloned().unwrap_or_default()))
        .collect();
    for column in numbers.clone() {
        let widest = rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0);
        rows.iter_mut().for_each(|row| row[column] = format!("{:>widest$}", row[column]));
    }
    let columns = std::array::from_fn(|column| {
        let fit = match column {
            0 => Fit::Cut(16),
            3.. if numbers.contains(&column) => Fit::Spare((COLUMNS - column) as u8),
            _ => Fit::Whole,
        };
        (rows[0][column].as_str(), fit)
    });
    table::lines(columns, &rows[1..], width)
}
