//! Pieces of messages, and words as files spell them.

use std::borrow::Cow;
use std::ops::Range;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::model::wording;

/// More are prose, and comparing them all with each other would take long.
pub const MOST_WORDS: usize = 100;

/// The rest of the line from `offset`, or as much of a long line as a message should mark.
pub fn line_at(text: &str, offset: usize) -> Range<usize> {
    let start = text.floor_char_boundary(offset);
    let shown = text[start..].chars().take_while(|&c| c != '\n').take(80);
    start..start + shown.map(char::len_utf8).sum::<usize>()
}

/// Text from a file, cut and cleaned to fit on one line of a message.
pub fn brief(text: &str) -> String {
    wording::shorten(text, 60)
}

/// The first few of a file's names, each brief.
pub fn some_of(items: &[impl AsRef<str>], most: usize) -> String {
    wording::some_of(items.iter().map(|item| brief(item.as_ref())), most)
}

/// A heading or an attribute's name without case, spaces and punctuation.
pub fn fold(name: &str) -> String {
    name.nfc().map(narrow).filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The words of a heading such as `requestRate (1/min)`, in lower case; a stroke is `per`.
pub fn words(heading: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in heading.replace('/', " per ").chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(c);
    }
    spaced
        .split(|c: char| !c.is_alphanumeric() && c != '%')
        .filter(|word| !word.is_empty())
        .take(MOST_WORDS)
        .map(str::to_lowercase)
        .collect()
}

/// The ASCII character for a full-width one, as East Asian keyboards type them.
pub fn narrow(c: char) -> char {
    match c {
        '！'..='～' => char::from_u32(u32::from(c) - 0xFEE0).unwrap_or(c),
        _ => c,
    }
}

/// Each accent joined to its letter, as keyboards type them. macOS may store the two apart.
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { String::from_iter(text.nfc()).into() }
}

/// Whether a list of words, set apart by spaces, has this one.
pub(super) fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// Whether a heading has any of a list of words.
pub(super) fn has_word(heading: &str, list: &str) -> bool {
    words(heading).iter().any(|word| is_in(list, word))
}

/// `text` with each pattern's matches replaced, pattern by pattern.
pub(super) fn rewritten(text: String, spellings: &[(&Regex, &str)]) -> String {
    spellings.iter().fold(text, |text, (old, new)| old.replace_all(&text, *new).into())
}
