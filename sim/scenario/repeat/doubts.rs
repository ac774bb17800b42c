//! Finds likely slips between `repeat` and the braces. They are no errors, since braces around
//! any other word are part of a name.

use indexmap::IndexSet;

use super::expand::places;
use super::indices::{Indices, braces};
use crate::input::{Diagnostic, near};
use crate::scenario::tree::{Home, Value};

/// Every word in braces, where names can stand.
fn words(root: &Value) -> IndexSet<&str> {
    fn gather<'a>(value: &'a Value, words: &mut IndexSet<&'a str>) {
        let texts = value.entries().map(|(key, _)| key).chain([value.text()]);
        words.extend(texts.flat_map(braces).map(|(_, word)| word));
        let below = value.entries().map(|(_, entry)| entry).chain(value.list().unwrap_or_default());
        below.for_each(|value| gather(value, words));
    }
    let mut words = IndexSet::new();
    places(root).into_iter().for_each(|(_, value)| gather(value, &mut words));
    words
}

/// Warnings on a scenario whose copies are not made yet.
pub fn doubts(root: &Value, indices: &Indices) -> Vec<String> {
    let (words, declared) = (words(root), indices.all().map(|(name, _)| name));
    let others = words.iter().filter(|&word| declared.clone().all(|name| name != *word));
    let slips = others.filter_map(|word| {
        let meant = near(word, declared.clone())?;
        Some(format!(
            "`repeat` has no `{word}`, so `{{{word}}}` is plain text; did you mean `{{{meant}}}`?"
        ))
    });
    let unused =
        root.entries_of("repeat").filter(|(name, value)| !words.contains(name) && !is_typed(value));
    let unused = unused.map(|(name, _)| {
        format!("`repeat.{name}` has no effect, since no name holds `{{{name}}}`")
    });
    slips.take(3).chain(unused).collect()
}

fn is_typed(value: &Value) -> bool {
    matches!(value.document.home, Home::CommandLine(_))
}

/// A slip in the key of `--set` or `--vary` must not declare a new index.
pub fn refuse_unknown_override(root: &Value, indices: &Indices) -> Result<(), Diagnostic> {
    let mut typed = root.entries_of("repeat").filter(|(_, value)| is_typed(value));
    let Some((name, value)) = typed.find(|(name, _)| !words(root).contains(name)) else {
        return Ok(());
    };
    let others = indices.all().map(|(other, _)| other).filter(|other| *other != name);
    Err(value
        .key_error(format!("`repeat.{name}` has no effect, since no name holds `{{{name}}}`"))
        .suggest(name, others))
}
