//! The border that molecule draws beside a command's output, whose long lines it also wraps.

use crate::formats::installer::LineTime;

const SIDE: &str = "  │";
const CORNERS: [&str; 2] = ["  ┌─", "  └─"];
/// A line is not wrapped before this column, so an indented line after a shorter one is a line of its own.
const NARROWEST: usize = 70;
/// In bytes. The rest of a longer line is dropped.
const LONGEST: usize = 4 << 20;

/// A line as the command printed it.
pub struct Bordered {
    pub text: String,
    pub number: u32,
    pub time: Option<LineTime>,
}

#[derive(Default)]
pub struct Border {
    /// The line that may still go on.
    held: Option<Bordered>,
    /// The length of its last row.
    row_len: usize,
}

impl Border {
    /// What stands beside the border, if the line has one.
    pub fn inside(line: &str) -> Option<&str> {
        if let Some(text) = line.strip_prefix(SIDE) {
            return Some(text.strip_prefix(' ').unwrap_or(text));
        }
        let is_corner = CORNERS.iter().any(|corner| line.starts_with(corner));
        is_corner.then_some("")
    }

    /// Takes in a row from [`Border::inside`]. Gives a line that is now known to be whole.
    pub fn push(&mut self, row: &str, number: u32, time: Option<LineTime>) -> Option<Bordered> {
        let previous_len = std::mem::replace(&mut self.row_len, row.len());
        if let Some(held) = &mut self.held
            && let Some(rest) = wrapped_part(row, previous_len)
        {
            if held.text.len() < LONGEST {
                held.text.push(' ');
                held.text.push_str(rest);
            }
            // Stars end a task's banner, after which nothing may be printed for a long time.
            return self.held.take_if(|held| held.text.ends_with("***"));
        }
        self.held.replace(Bordered {
            text: row.to_owned(),
            number,
            time,
        })
    }

    /// The last line, once the border has ended.
    pub fn take(&mut self) -> Option<Bordered> {
        self.held.take()
    }
}

/// A wrapped row is indented by two spaces, and begins with a word that did not fit into the row before.
fn wrapped_part(row: &str, previous_len: usize) -> Option<&str> {
    let rest = row.strip_prefix("  ")?;
    let word = rest.split(' ').next()?;
    let did_not_fit = !word.is_empty() && previous_len + word.len() >= NARROWEST;
    did_not_fit.then_some(rest)
}
