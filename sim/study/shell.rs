//! Commands as they would be typed.

use std::path::Path;
use std::time::SystemTime;

/// Words as a POSIX shell reads them back, with nothing expanded.
pub fn shell_line(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    // Unlike shlex, this leaves `--set=a` bare, and keeps a word in one pair of quotes.
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_./:,+=%@".contains(c);
    let quote = |word: &str| match word {
        _ if !word.is_empty() && !word.starts_with('=') && word.chars().all(plain) => word.into(),
        _ => format!("'{}'", word.replace('\'', r"'\''")),
    };
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<String>>().join(" ")
}

/// A flag with its value, if it has one.
pub fn option(flag: &str, value: Option<impl ToString>) -> Vec<String> {
    value.map_or(Vec::new(), |value| vec![flag.into(), value.to_string()])
}

/// A path as an argument that cannot be taken for a flag.
pub fn path_word(path: &Path) -> String {
    let word = path.display().to_string();
    if word.starts_with('-') { format!("./{word}") } else { word }
}

/// A time as `--since` takes it; `None` beyond the year 9999.
pub fn time_word(time: SystemTime) -> Option<String> {
    jiff::Timestamp::try_from(time).ok().map(|time| time.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..Default::default()
        })]

        #[test]
        fn any_words_survive_a_shell_line(words in proptest::collection::vec("[ -~é\n]{0,8}", 0..4)) {
            proptest::prop_assert_eq!(shlex::split(&shell_line(&words)), Some(words));
        }
    }
}
