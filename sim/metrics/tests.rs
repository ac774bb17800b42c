use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::definition::Needs;
use super::*;
use crate::manual;

const LEVELS: [(Level, &str); 5] = [
    (Level::Run, "run"),
    (Level::Phase, "phase"),
    (Level::Sink, "sink"),
    (Level::Series, "series"),
    (Level::Summary, "summary"),
];

/// The JSON of an empty record.
fn blank(level: Level) -> String {
    match level {
        Level::Run => serde_json::to_string(&Measured::default()),
        Level::Phase => serde_json::to_string(&Totals::default()),
        Level::Sink => serde_json::to_string(&SinkRecord::default()),
        Level::Series => serde_json::to_string(&IntervalRecord::default()),
        _ => Ok("{}".into()),
    }
    .unwrap()
}

fn is_field(metric: Metric, level: Level) -> bool {
    let record: Value = serde_json::from_str(&blank(level)).unwrap();
    // A blank record has no backpressure, and cannot scale.
    level == Level::Run && metric.definition().needs == Needs::Feature
        || level == Level::Series && metric.definition().series.recorded().is_some()
        || record.get(metric.name()).is_some_and(|value| value.is_number() || value.is_null())
}

#[test]
fn the_manual_lists_every_metric() {
    let entry = |&metric: &Metric| {
        let row = metric.definition();
        let levels = LEVELS.iter().filter(|(level, _)| metric.exists_at(*level));
        let levels = levels.map(|&(level, word)| match is_field(metric, level) {
            true => format!("**{word}**"),
            false => word.into(),
        });
        let needs = match row.needs {
            _ if row.of_scaling_or_recovery => " ¶",
            Needs::Nothing | Needs::Feature => "",
            Needs::Delivery => " ‡",
            Needs::Change => " †",
            Needs::Backpressure => " §",
        };
        [
            format!("`{}`{needs}", row.name),
            metric.meaning().into(),
            levels.collect::<Vec<_>>().join(", "),
            row.column.map_or("", |_| row.heading).into(),
        ]
    };
    let headings = ["Metric", "Meaning", "Levels", "Printed as"];
    let table = manual::table(headings, Metric::ALL.iter().map(entry));
    manual::assert_block("docs/results.md", "metrics", &table);
}

#[test]
fn every_row_is_sound() {
    let (mut names, mut columns) = (BTreeSet::new(), BTreeSet::new());
    for &metric in Metric::ALL {
        let (name, row) = (metric.name(), metric.definition());
        assert!(names.insert(name), "{name} has two rows");
        assert!(LEVELS.iter().any(|(level, _)| metric.exists_at(*level)), "{name} has no level");
        assert!(!(row.span.exists() && row.run.exists()), "{name}: `span` covers the run too");
        let suffixes = [
            ("_bytes_per_s", MetricUnit::BytesPerSecond),
            ("_per_s", MetricUnit::PerSecond),
            ("_s", MetricUnit::Seconds),
            ("_usd_per_month", MetricUnit::UsdPerMonth),
            ("_w", MetricUnit::Watts),
        ];
        let named = suffixes.iter().find(|(end, _)| name.ends_with(end)).map(|(_, unit)| *unit);
        let bare = matches!(row.unit, MetricUnit::Count | MetricUnit::Number | MetricUnit::Share);
        assert_eq!(named, (!bare).then_some(row.unit), "{name} must end in its unit");
        if let Some((section, rank, _)) = row.column {
            assert!(metric.exists_at(Level::Summary), "{name} has a column, but no summary");
            assert!(columns.insert((section as u8, rank)), "{name} has another's column");
        }
    }
}

#[test]
fn no_recorded_metric_has_the_name_of_another_field() {
    for (level, word) in LEVELS {
        // Parsing keeps one of two equal keys.
        let parsed: Value = serde_json::from_str(&blank(level)).unwrap();
        assert_eq!(parsed.to_string(), blank(level), "a {word} has a field twice");
    }
}

#[test]
fn a_record_opens_without_a_metric_and_with_an_unknown_one() {
    let stored = json!({
        "start_s": 0.0, "end_s": 2.0, "delivered": 7, "mean_latency_s": null,
        "later": { "than": "this version" }, "wan_bytes_per_s": 40.0, "missing": 3,
    });
    let interval: IntervalRecord = serde_json::from_value(stored).unwrap();
    let metrics = [Metric::Missing, Metric::MissingRate, Metric::Wan, Metric::Backlog];
    let values = metrics.map(|metric| metric.of_interval(&interval));
    assert_eq!(values, [Some(3.0), Some(1.5), Some(40.0), None]);
    let text = serde_json::to_string(&interval).unwrap();
    assert!(text.contains(r#""missing":3,"wan_bytes_per_s":40.0,"backlog":null"#), "{text}");
}

#[test]
fn records_keep_no_room_for_backpressure_or_joins_that_they_lack() {
    assert!(!blank(Level::Series).contains("lag") && !blank(Level::Run).contains("\"sources"));
    assert_eq!(size_of::<ResourceDetails>(), size_of::<usize>());
    let plain = json!({
        "kind": "operator", "name": "a", "utilisation": 0.5, "mean_queue": 1.0, "dropped": 0,
        "mean_time_s": null, "energy_j": null, "cost_usd_per_month": null,
    });
    let read: ResourceRecord = serde_json::from_value(plain.clone()).unwrap();
    assert_eq!((&read.details, json!(read)), (&ResourceDetails::default(), plain));
}

#[test]
fn the_released_journal_is_written_as_it_was_read() {
    /// Later metrics, which it lacks, come back as null or empty.
    fn without_later(new: &mut Value, old: &Value) {
        match (new, old) {
            (Value::Object(new), Value::Object(old)) => {
                new.retain(|key, value| {
                    old.contains_key(key) || ![json!(null), json!({})].contains(value)
                });
                new.iter_mut().for_each(|(key, value)| without_later(value, &old[key]));
            }
            (Value::Array(new), Value::Array(old)) => {
                new.iter_mut().zip(old).for_each(|(new, old)| without_later(new, old));
            }
            _ => {}
        }
    }
    let journal = include_str!("../../tests/stored/format-1/results/journal/runs.jsonl");
    let lines = journal.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let runs = lines.map(|line| line["record"]["run"]["measured"].clone());
    let runs: Vec<_> = runs.filter(Value::is_object).collect();
    assert!(!runs.is_empty());
    for old in runs {
        let mut new = json!(serde_json::from_value::<Measured>(old.clone()).unwrap());
        without_later(&mut new, &old);
        // As text, so that the order of fields and the form of numbers count.
        assert_eq!(new.to_string(), old.to_string());
    }
}
