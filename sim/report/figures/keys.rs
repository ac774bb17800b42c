//! Swept keys in the words that axes, panels and notes share.

use crate::report::tables::{param_label, param_value};
use crate::study::{Params, SweptKey};

/// `rate of camera`.
pub fn words(key: &SweptKey, all: &[SweptKey]) -> String {
    let short = param_label(&key.key, all);
    match short.rsplit_once('.') {
        Some(("objective", "wan")) => "weight of WAN traffic".into(),
        Some(("objective", metric)) => format!("weight of {metric}"),
        Some(("repeat", index)) => format!("{index} count"),
        Some(("recovery", "checkpoint_every")) => "checkpoint interval".into(),
        Some(("recovery", "detect_after")) => "time to detect a failure".into(),
        Some(("runtime" | "recovery", what)) => what.replace('_', " "),
        Some((owner, "cpu")) => format!("CPU of {owner}"),
        Some((owner, "for")) => format!("length of {owner}"),
        Some((owner, "at")) => format!("time of {owner}"),
        Some((owner, what @ ("nodes" | "cores" | "replicas"))) => {
            format!("number of {what} of {owner}")
        }
        Some((owner, what)) => format!("{} of {owner}", what.replace('_', " ")),
        None => short,
    }
}

/// `rate of camera = 50/s, latency of uplink = 10 ms`.
pub fn setting(keys: &[SweptKey], all: &[SweptKey], params: &Params) -> String {
    let setting = |key: &SweptKey| {
        Some(format!("{} = {}", words(key, all), param_value(key, params.get(&key.key)?)))
    };
    keys.iter().filter_map(setting).collect::<Vec<_>>().join(", ")
}

pub fn capitalised(text: &str) -> String {
    let (initial, rest) = text.split_at_checked(1).unwrap_or(("", text));
    initial.to_uppercase() + rest
}
