//! Any other text that stands before each line of a playbook: a quotation's `> `, an indent, or Vagrant's `default: `.

/// In bytes.
const WIDEST: usize = 80;

#[derive(Default)]
pub struct Margin(String);

impl Margin {
    /// What stands before the banner of a play or a task, if the line has one.
    pub fn before_banner(line: &str) -> Option<Self> {
        if !line.ends_with("***") {
            return None;
        }
        let width = line.find("PLAY [").or_else(|| line.find("TASK ["))?;
        (width <= WIDEST).then(|| Self(line[..width].to_owned()))
    }

    /// A line that lacks the margin is left as it is.
    pub fn strip<'a>(&self, line: &'a str) -> &'a str {
        if self.0.is_empty() {
            return line;
        }
        if line == self.0.trim_end() {
            return "";
        }
        after_prefix(line, &self.0).unwrap_or(line)
    }
}

/// What follows `prefix`, whose digits may be any others, since it may hold a time.
pub fn after_prefix<'a>(line: &'a str, prefix: &str) -> Option<&'a str> {
    let (own, text) = line.split_at_checked(prefix.len())?;
    let is_same =
        |(one, other): (u8, u8)| one == other || one.is_ascii_digit() && other.is_ascii_digit();
    own.bytes().zip(prefix.bytes()).all(is_same).then_some(text)
}
