//! Swept keys in the words that axes, panels and notes share.

use crate::report::tables::{param_value, param_words};
use crate::study::{Params, SweptKey};

/// `rate of camera = 50/s, latency of uplink = 10 ms`.
pub fn setting(keys: &[SweptKey], all: &[SweptKey], params: &Params) -> String {
    let setting = |key: &SweptKey| {
        Some(format!("{} = {}", param_words(key, all), param_value(key, params.get(&key.key)?)))
    };
    keys.iter().filter_map(setting).collect::<Vec<_>>().join(", ")
}

/// What an axis along this key says.
pub fn axis_label(key: &SweptKey, all: &[SweptKey]) -> String {
    capitalised(&param_words(key, all), Some(key))
}

/// Of a text that begins with this key. The user's label keeps its case, since it may be a symbol.
pub fn capitalised(text: &str, first: Option<&SweptKey>) -> String {
    if first.is_some_and(|key| key.label.is_some()) {
        return text.into();
    }
    let (initial, rest) = text.split_at_checked(1).unwrap_or(("", text));
    initial.to_uppercase() + rest
}
