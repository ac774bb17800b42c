//! Writes the tables of `docs/scenarios.md` from the rows.

use super::{Fallback, Key, SCENARIO, Shape};
use super::{application, figures, mobility, runtime, study, topology};
use crate::input::quantity::Dimension;
use crate::manual;

/// Each table of the page, with the heading of its first column. A key that is in none of them is
/// listed under the key that holds it, so every key has an entry.
fn tables() -> Vec<(&'static str, Vec<Key>)> {
    let of = |shape: Shape| shape.keys().copied().collect();
    vec![
        ("Top-level key", of(SCENARIO)),
        ("Application key", application::APPLICATION.into()),
        ("Stream key", of(application::STREAM)),
        ("Source key", application::SOURCE_KEYS.into()),
        ("Operator key", application::OPERATOR_KEYS.into()),
        ("Sink key", application::SINK_KEYS.into()),
        ("Generator key", application::GENERATE.into()),
        ("Topology key", topology::TOPOLOGY.into()),
        ("Node key", [topology::NODE_KEYS, topology::LONE_NODE, topology::SITUATION].concat()),
        ("Point key", of(mobility::POINT)),
        ("Mobility key", of(mobility::MODEL)),
        ("Site key", topology::SITE.into()),
        ("Radio key", topology::CELL.into()),
        ("Link key", [topology::ENDS, topology::LINK_KEYS].concat()),
        ("Pricing key", topology::PRICES.into()),
        ("Runtime key", of(runtime::RUNTIME)),
        ("Run key", study::RUN.into()),
        ("Objective key", study::OBJECTIVE.into()),
        ("Event key", study::EVENT.into()),
        ("Reconfigure key", study::RECONFIGURE.into()),
        ("Recovery key", study::RECOVERY.into()),
        ("Range key", of(study::RANGE)),
    ]
}

fn rows(key: &Key, prefix: &str, listed: &[Key]) -> Vec<[String; 3]> {
    let (name, inner) = match key.shape {
        Shape::Named(entry) => (format!("{prefix}{}.NAME", key.name), *entry),
        Shape::List(item) => (format!("{prefix}{}", key.name), *item),
        shape => (format!("{prefix}{}", key.name), shape),
    };
    let fallback = match key.fallback {
        Fallback::Nothing => String::new(),
        Fallback::Value(value) => format!("`{value}`"),
        Fallback::Rule(rule) => rule.into(),
    };
    let is_listed = |key: &Key| listed.iter().any(|k| (k.name, k.help) == (key.name, key.help));
    let below = inner.keys().filter(|key| !is_listed(key));
    let below = below.flat_map(|key| rows(key, &format!("{name}."), listed));
    [[format!("`{name}`"), key.help.into(), fallback]].into_iter().chain(below).collect()
}

#[test]
fn the_manual_has_every_key() {
    let listed: Vec<Key> = tables().into_iter().flat_map(|(_, keys)| keys).collect();
    for (heading, keys) in tables() {
        let rows: Vec<_> = keys.iter().flat_map(|key| rows(key, "", &listed)).collect();
        let table = match rows.iter().all(|[.., fallback]| fallback.is_empty()) {
            true => manual::table([heading, "Meaning"], rows.into_iter().map(|[a, b, _]| [a, b])),
            false => manual::table([heading, "Meaning", "Default"], rows),
        };
        manual::assert_block("docs/scenarios.md", &format!("{}s", heading.to_lowercase()), &table);
    }
}

#[test]
fn the_manual_has_every_kind_of_quantity() {
    let row = |dimension: Dimension| {
        let units = dimension.usual_units().iter().map(|unit| {
            assert!(dimension.scale(unit).is_ok(), "{unit}");
            format!("`{unit}`")
        });
        [dimension.name().into(), Vec::from_iter(units).join(", ")]
    };
    let table = manual::table(["Kind", "Usual units"], Dimension::ALL.map(row));
    manual::assert_block("docs/scenarios.md", "units", &table);
}

#[test]
fn the_page_on_figures_names_their_keys() {
    let (page, keys) = (include_str!("../../../docs/figures.md"), figures::figure_keys());
    let inner = keys.iter().flat_map(|key| key.shape.keys().copied());
    for Key { name, .. } in keys.iter().copied().chain(inner) {
        let named = page.contains(&format!("`{name}`")) || page.contains(&format!("{name} = "));
        assert!(named, "docs/figures.md lacks `{name}`");
    }
}
