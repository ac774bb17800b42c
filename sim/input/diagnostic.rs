//! The one error for bad input: what is wrong, where, and how to put it right.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

/// A line longer than this is named but not shown.
const LONGEST_SHOWN: usize = 2000;

/// Bad input. It prints as a compiler's error does, with the file, the line, the key and the fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Details {
    message: String,
    place: Option<Place>,
    key: Option<String>,
    notes: Vec<String>,
    help: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Place {
    file: String,
    /// Counted from 1.
    line: usize,
    /// That line, unless it is too long.
    text: Option<String>,
    /// Bytes of that line.
    range: Range<usize>,
}

impl Diagnostic {
    /// `message` starts in lower case and has no full stop.
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), ..Details::default() }))
    }

    /// Adds the fix.
    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help.push(help.into());
        self
    }

    /// Adds a circumstance.
    pub(crate) fn note(mut self, note: impl Into<String>) -> Self {
        self.0.notes.push(note.into());
        self
    }

    /// Points at these bytes of a file's text, unless it points somewhere already.
    pub(crate) fn at(mut self, file: &str, text: &str, range: Range<usize>) -> Self {
        let start = text.floor_char_boundary(range.start);
        let first = text[..start].rfind('\n').map_or(0, |at| at + 1);
        let last = text[start..].find('\n').map_or(text.len(), |at| start + at);
        let end = text.floor_char_boundary(range.end.clamp(start, last));
        self.0.place.get_or_insert_with(|| Place {
            file: file.into(),
            line: text[..first].matches('\n').count() + 1,
            text: (last - first <= LONGEST_SHOWN).then(|| text[first..last].into()),
            range: start - first..end - first,
        });
        self
    }

    /// Names the dotted key at fault, unless one is named already.
    pub(crate) fn key(mut self, key: impl Into<String>) -> Self {
        self.0.key = self.0.key.take().or(Some(key.into()).filter(|key| !key.is_empty()));
        self
    }

    /// Adds the candidate nearest to `name` or, without one, the first candidates.
    pub(crate) fn suggest<'a>(
        self,
        name: &str,
        candidates: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        const LISTED: usize = 20;
        let candidates: Vec<_> = candidates.into_iter().collect();
        if let Some(meant) = near(name, candidates.iter().copied()) {
            return self.help(format!("did you mean `{meant}`?"));
        }
        let listed: Vec<_> = candidates.iter().take(LISTED).map(|c| format!("`{c}`")).collect();
        match candidates.len() {
            0 => self,
            1 => self.help(format!("the only choice is {}", listed[0])),
            2..=LISTED => self.help(format!("the choices are {}", listed.join(", "))),
            all => self.help(format!("the first of {all} choices are {}", listed.join(", "))),
        }
    }

    /// What is wrong, without the place or the fix.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The whole text, from `error:` on and without a last newline, with ANSI colours or without.
    pub fn render(&self, colour: bool) -> String {
        let Details { message, place, key, notes, help } = &*self.0;
        let mut group = Group::with_title(Level::ERROR.primary_title(shorten(message)));
        let mut key = key.as_deref().map(shorten);
        match place {
            Some(Place { file, line, text: Some(text), range }) => {
                let mark = AnnotationKind::Primary.span(range.clone()).label(key.take());
                let snippet = Snippet::source(text).path(file).line_start(*line);
                group = group.element(snippet.annotation(mark));
            }
            Some(Place { file, line, .. }) => group = group.element(Origin::path(file).line(*line)),
            None => {}
        }
        let notes = key.map(|key| format!("at `{key}`")).into_iter().chain(notes.iter().cloned());
        let group = group
            .elements(notes.map(|note| Level::NOTE.message(shorten(&note))))
            .elements(help.iter().map(|help| Level::HELP.message(shorten(help))));
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let text = renderer.render(&[group]);
        // Without a snippet, the margin's bar under the title would stand alone.
        let below_title = shorten(message).lines().count();
        let is_bar = |at, line: &str| {
            place.is_none() && at == below_title && line.contains('|') && !line.contains('=')
        };
        let lines = text.lines().enumerate().filter(|&(at, line)| !is_bar(at, line));
        lines.map(|(_, line)| line).collect::<Vec<_>>().join("\n")
    }
}

/// Messages quote the input, which may be huge or hold a terminal's control codes.
fn shorten(text: &str) -> String {
    let shown = |c: char| if c.is_control() && c != '\n' { '\u{fffd}' } else { c };
    let mut short: String = text.chars().take(LONGEST_SHOWN).map(shown).collect();
    if text.chars().nth(LONGEST_SHOWN).is_some() {
        short.push('…');
    }
    short
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostic {}

/// The candidate that `name` is most likely a slip for.
pub fn near<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.trim().to_lowercase();
    let length = name.chars().count();
    let distance = |candidate: &'a str| {
        let lower = candidate.to_lowercase();
        if length > 100 || lower.len() > 400 {
            return None;
        }
        let edits = strsim::osa_distance(&name, &lower);
        let part = length.min(lower.len()) >= 3 && (lower.contains(&name) || name.contains(&lower));
        (edits <= (length / 3).max(1) || part).then_some((edits, candidate))
    };
    candidates.into_iter().filter_map(distance).min_by_key(|&(edits, _)| edits).map(|(_, c)| c)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_the_file_line_key_and_fix() {
        let error = Diagnostic::new("unknown key `rte`").at("a.toml", "x = 1\nrte = 2\n", 6..9);
        let text = error.key("run.rte").suggest("rte", ["size", "rate"]).to_string();
        for part in ["a.toml:2:1", "rte = 2", "^^^ run.rte", "did you mean `rate`?"] {
            assert!(text.contains(part), "{text}");
        }
    }

    #[test]
    fn any_range_of_any_text_renders() {
        let text = "é\t=\r\n\n日本 \u{1b}[0m\n";
        for start in 0..text.len() + 3 {
            for end in 0..text.len() + 3 {
                let shown = Diagnostic::new("bad").at("f", text, start..end).to_string();
                assert!(shown.starts_with("error: bad") && !shown.contains('\u{1b}'), "{shown}");
            }
        }
    }
}
