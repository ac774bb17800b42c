//! Pieces of the messages that every module writes.

/// `1 link`, `2 links`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a, b, c and 7 more`.
pub fn some_of(names: impl ExactSizeIterator<Item = impl AsRef<str>>, most: usize) -> String {
    let more = names.len().saturating_sub(most);
    let shown: Vec<_> = names.take(most).map(|name| name.as_ref().to_owned()).collect();
    match more {
        0 => shown.join(", "),
        _ => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Text from outside on one line, where it cannot steer the terminal.
pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// The same, cut after `most` characters.
pub fn shorten(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => one_line(&text[..end]) + "…",
        None => one_line(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_and_texts_are_cut_only_past_their_limit() {
        assert_eq!([0, 1].map(|number| count(number, "run")), ["0 runs", "1 run"]);
        let lists = [2, 3].map(|most| some_of(["a", "b", "c"].iter(), most));
        assert_eq!(lists, ["a, b and 1 more", "a, b, c"]);
        assert_eq!([2, 3].map(|most| shorten("é\nü", most)), ["é …", "é ü"]);
    }
}
