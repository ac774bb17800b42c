//! The text that DOT's strings stand for, on one line: escapes, entities, HTML and records.

use html_escape::decode_html_entities;

use crate::import::graph::LONGEST_VALUE;
use crate::import::wording::is_in;

/// A name or value as Graphviz holds it. Names are the same if their `raw` is.
pub struct DotString {
    pub raw: String,
    pub is_html: bool,
}

impl DotString {
    /// As the name of a node.
    pub fn as_name(&self) -> String {
        if self.is_html {
            return decode_html_entities(&without_tags(&self.raw)).into();
        }
        unescape(&decode_html_entities(&self.raw), |c, text| match c {
            'n' | 'l' | 'r' => text.push(' '),
            '\\' => text.push(c),
            _ => text.extend(['\\', c]),
        })
    }

    /// As a value that is not drawn, in which `\n` may be part of a path.
    pub fn as_value(&self) -> String {
        if self.is_html { self.as_name() } else { self.raw.replace("\\\\", "\\") }
    }
}

/// A label, whose escapes depend on the node or edge that has it.
pub struct DotLabel {
    pub template: String,
    is_html: bool,
}

impl DotLabel {
    pub fn new(DotString { raw, is_html }: DotString) -> Self {
        Self { template: if is_html { without_tags(&raw) } else { raw }, is_html }
    }

    /// What Graphviz draws, or `None` if that is too long to be read. `names` are what escapes
    /// such as `\N` stand for.
    pub fn drawn(&self, names: &[(char, &[&str])], is_record: bool) -> Option<String> {
        if self.template.len() > LONGEST_VALUE {
            return None;
        }
        let fields = (is_record && !self.is_html).then(|| record_fields(&self.template));
        let mut fits = true;
        let filled = unescape(fields.as_ref().unwrap_or(&self.template), |c, text| {
            match names.iter().find(|(letter, _)| *letter == c) {
                Some((_, parts)) => {
                    let length: usize = parts.iter().map(|part| part.len()).sum();
                    fits &= text.len() + length <= LONGEST_VALUE;
                    text.extend(parts.iter().copied().filter(|_| fits));
                }
                None => text.extend(['\\', c]),
            }
        });
        let text = unescape(&decode_html_entities(&filled), |c, text| match c {
            '\\' => text.push(c),
            _ if self.is_html => text.extend(['\\', c]),
            'n' | 'l' | 'r' => text.push(' '),
            _ => text.push(c),
        });
        fits.then_some(text)
    }
}

/// `raw`, with what `put` writes for each character after a backslash.
fn unescape(raw: &str, mut put: impl FnMut(char, &mut String)) -> String {
    let (mut text, mut characters) = (String::new(), raw.chars());
    while let Some(c) = characters.next() {
        match if c == '\\' { characters.next() } else { None } {
            Some(escaped) => put(escaped, &mut text),
            None => text.push(c),
        }
    }
    text
}

/// The text of `<b>a</b><br/>b`, in which lines and cells are set apart by a space.
fn without_tags(html: &str) -> String {
    let (mut text, mut depth) = (String::new(), 0_usize);
    for (at, c) in html.char_indices() {
        match c {
            '<' => {
                let tag = html[at + 1..].chars().take_while(char::is_ascii_alphabetic);
                let parts = depth == 0 && is_in("br td", &String::from_iter(tag).to_lowercase());
                if parts && !text.ends_with(' ') {
                    text.push(' ');
                }
                depth += 1;
            }
            '>' => depth = depth.saturating_sub(1),
            _ if depth == 0 => text.push(c),
            _ => {}
        }
    }
    text.trim().into()
}

/// The fields of `<port> a | { b | c }`, set apart by a space and with their escapes.
fn record_fields(label: &str) -> String {
    let (mut text, mut in_port, mut is_escaped) = (String::new(), false, false);
    for c in label.chars() {
        match c {
            '<' | '>' if !is_escaped => in_port = c == '<',
            _ if in_port => {}
            '{' | '|' | '}' | ' ' if !is_escaped => {
                text.extend((!text.ends_with(' ')).then_some(' '))
            }
            _ => text.push(c),
        }
        is_escaped = c == '\\' && !is_escaped;
    }
    text
}
