//! Ends a table at a stray quote. The CSV reader would silently take the rows after it for one cell.

use std::io::{self, BufRead, Read};

pub struct Quotes<R> {
    file: R,
    delimiter: u8,
    place: Place,
    /// The last read gave nothing because of such a quote.
    pub is_stray: bool,
}

#[derive(Clone, Copy)]
enum Place {
    StartOfCell,
    Unquoted,
    Quoted {
        spans_lines: bool,
    },
    /// The quote closes the cell, unless another follows.
    AfterQuote {
        spans_lines: bool,
    },
}

impl<R> Quotes<R> {
    pub fn new(file: R, delimiter: u8) -> Self {
        Self { file, delimiter, place: Place::StartOfCell, is_stray: false }
    }
}

impl Place {
    /// None if the byte shows that the quotes were not meant to enclose a cell.
    fn after(self, byte: u8, delimiter: u8) -> Option<Self> {
        let ends_line = matches!(byte, b'\r' | b'\n');
        Some(match (self, byte) {
            (Self::Quoted { spans_lines }, b'"') => Self::AfterQuote { spans_lines },
            (Self::Quoted { spans_lines }, _) | (Self::AfterQuote { spans_lines }, b'"') => {
                Self::Quoted { spans_lines: spans_lines || ends_line }
            }
            _ if ends_line || byte == delimiter => Self::StartOfCell,
            (Self::StartOfCell, b'"') => Self::Quoted { spans_lines: false },
            (Self::AfterQuote { spans_lines: true }, _) => return None,
            _ => Self::Unquoted,
        })
    }
}

impl<R: BufRead> Read for Quotes<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (ahead, mut size) = (self.file.fill_buf()?, 0);
        for (byte, slot) in ahead.iter().zip(buffer) {
            let Some(place) = self.place.after(*byte, self.delimiter) else { break };
            (self.place, *slot, size) = (place, *byte, size + 1);
        }
        self.is_stray =
            size == 0 && (!ahead.is_empty() || matches!(self.place, Place::Quoted { .. }));
        self.file.consume(size);
        Ok(size)
    }
}
