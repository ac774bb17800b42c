//! Where a scenario has traces, and how much of them its runs play.

use super::tree::{Data, Value};
use crate::input::quantity::Dimension;
use crate::model::Seconds;

/// A run that plays less of a trace than this was hardly meant to.
const LEAST_SHARE: f64 = 0.1;

/// Each `trace` of a source or a link, with its key.
pub fn all(root: &Value) -> Vec<(Vec<String>, Value)> {
    let mut found = Vec::new();
    for (part, section, only, below) in [
        ("application", "sources", None, &["trace"][..]),
        ("application", "defaults", Some("source"), &["trace"]),
        ("topology", "links", None, &["trace"]),
        ("topology", "defaults", Some("link"), &["trace"]),
        ("topology", "sites", None, &["lan", "trace"]),
        ("topology", "nodes", None, &["radio", "trace"]),
        ("topology", "sites", None, &["radio", "trace"]),
        ("topology", "defaults", Some("radio"), &["trace"]),
    ] {
        let tables = root.get(part).into_iter().flat_map(|part| part.entries_of(section));
        for (name, table) in tables.filter(|(name, _)| only.is_none_or(|only| only == *name)) {
            let trace = below.iter().try_fold(table, |table, key| table.get(key));
            let key = || [part, section, name].iter().chain(below).map(|&key| key.into()).collect();
            found.extend(trace.map(|trace| (key(), trace.clone())));
        }
    }
    found
}

/// A warning of the first trace of which a run plays only the beginning.
pub fn barely_played(root: &Value, duration: Seconds) -> Option<String> {
    all(root).into_iter().find_map(|(path, trace)| {
        let Data::Trace(trace, _) = &trace.data else { return None };
        let span = Some(trace.last_step().0).filter(|span| duration.0 < LEAST_SHARE * span)?;
        Some(format!(
            "`{}` goes on for {}, but a run plays only the first {duration}; lengthen \
             `run.duration`, or play a CSV file faster with a `time_scale` below 1",
            path.join("."),
            Dimension::Time.show(span)
        ))
    })
}
