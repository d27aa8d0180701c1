//! Aligned columns for the terminal.

use console::measure_text_width;

/// The heading and then a line for each row. A column with nothing in it is left out.
pub fn lines<const N: usize>(heading: [&str; N], rows: &[[String; N]]) -> Vec<String> {
    let widths: [usize; N] = std::array::from_fn(|column| {
        match rows.iter().map(|row| measure_text_width(&row[column])).max() {
            None | Some(0) => 0,
            Some(widest) => widest.max(heading[column].len()),
        }
    });
    let line = |row: &[String; N]| {
        let mut line = String::new();
        for (cell, width) in row.iter().zip(widths).filter(|(_, width)| *width > 0) {
            line.push_str(cell);
            line.extend(std::iter::repeat_n(' ', width + 2 - measure_text_width(cell)));
        }
        line.truncate(line.trim_end().len());
        line
    };
    std::iter::once(&heading.map(String::from)).chain(rows).map(line).collect()
}
