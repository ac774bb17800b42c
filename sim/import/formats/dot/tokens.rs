//! The tokens of Graphviz's DOT language.

use crate::import::graph::GraphFile;
use crate::input::Diagnostic;

#[derive(Clone, Debug, PartialEq)]
pub enum DotToken {
    /// A name or number without quotes, which may be a keyword.
    Word(String),
    /// Without its quotes. Backslashes stay, since only labels give them a meaning.
    Quoted(String),
    /// What stands between the outermost `<` and `>`.
    Html(String),
    /// `->` or `--`.
    Edge {
        directed: bool,
    },
    Mark(char),
    End,
}

impl DotToken {
    pub fn is_keyword(&self, keyword: &str) -> bool {
        matches!(self, Self::Word(word) if word.eq_ignore_ascii_case(keyword))
    }
}

/// A file's tokens, one at a time.
pub struct DotTokens<'a> {
    file: GraphFile<'a>,
    pub current: DotToken,
    /// Where the current token starts.
    pub offset: usize,
    end: usize,
}

impl<'a> DotTokens<'a> {
    pub fn new(file: GraphFile<'a>) -> Result<Self, Diagnostic> {
        let mut tokens = Self { file, current: DotToken::End, offset: 0, end: 0 };
        tokens.advance()?;
        Ok(tokens)
    }

    /// Returns the current token and moves to the next.
    pub fn advance(&mut self) -> Result<DotToken, Diagnostic> {
        let rest = self.skip_blanks()?;
        self.offset = self.file.text.len() - rest.len();
        let unclosed = |what| self.file.error(self.offset, format!("this {what} is never closed"));
        let (token, length) = match rest.chars().next() {
            None => (DotToken::End, 0),
            Some('-') if rest.starts_with("->") => (DotToken::Edge { directed: true }, 2),
            Some('-') if rest.starts_with("--") => (DotToken::Edge { directed: false }, 2),
            Some('"') => string(rest).ok_or_else(|| unclosed("string"))?,
            Some('<') => html(rest).ok_or_else(|| unclosed("HTML label"))?,
            Some(first) if in_word(first) || first == '-' => {
                let length = word_length(rest);
                (DotToken::Word(rest[..length].into()), length)
            }
            Some(mark) => (DotToken::Mark(mark), mark.len_utf8()),
        };
        self.end = self.offset + length;
        Ok(std::mem::replace(&mut self.current, token))
    }

    fn skip_blanks(&self) -> Result<&'a str, Diagnostic> {
        let mut rest = self.file.text[self.end..].trim_start();
        loop {
            let after = if rest.starts_with('#') || rest.starts_with("//") {
                rest.split_once('\n').map_or("", |(_, below)| below)
            } else if let Some(comment) = rest.strip_prefix("/*") {
                let offset = self.file.text.len() - rest.len();
                comment
                    .split_once("*/")
                    .ok_or_else(|| self.file.error(offset, "this comment is never closed"))?
                    .1
            } else {
                return Ok(rest);
            };
            rest = after.trim_start();
        }
    }
}

fn in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_.".contains(c) || !(c.is_ascii() || c.is_whitespace())
}

/// More generous than Graphviz, which would split `range-filter`, `10ms` and `200/s`.
fn word_length(text: &str) -> usize {
    let joins = |at: usize, c: char| "-/".contains(c) && text[at + 1..].starts_with(in_word);
    let end = text.char_indices().skip(1).find(|&(at, c)| !in_word(c) && !joins(at, c));
    end.map_or(text.len(), |(at, _)| at)
}

fn string(text: &str) -> Option<(DotToken, usize)> {
    let mut value = String::new();
    let mut characters = text.char_indices().skip(1);
    loop {
        match characters.next()? {
            (at, '"') => return Some((DotToken::Quoted(value), at + 1)),
            (_, '\\') => match characters.next()?.1 {
                '\n' => {}
                '"' => value.push('"'),
                other => value.extend(['\\', other]),
            },
            (_, c) => value.push(c),
        }
    }
}

fn html(text: &str) -> Option<(DotToken, usize)> {
    let mut depth = 0;
    for (at, c) in text.char_indices() {
        match c {
            '<' => depth += 1,
            '>' if depth == 1 => return Some((DotToken::Html(text[1..at].into()), at + 1)),
            '>' => depth -= 1,
            _ => {}
        }
    }
    None
}
