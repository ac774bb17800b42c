//! One spelling for all checked trees that give the same instances: without the keys that say what
//! would hold anyway. Where that is in doubt a key stays, which only costs a recomputation.

mod pruner;

use super::read::{pricing, settings};
use super::tree::Value;
use crate::input::keys::Key;
use crate::input::keys::study::OBJECTIVE;
use crate::input::keys::topology::PRICES;
use crate::model::Pricing;
use crate::placers::Registry;

pub fn canonical(root: &Value, registry: &Registry) -> Value {
    let mut canonical = pruner::pruned(root, registry);
    let top = canonical.table_mut();
    if let Some(topology) = top.get_mut("topology") {
        topology.table_mut().shift_remove("pricing");
    }
    for (key, value) in [
        ("objective", objective(root)),
        ("pricing", prices(root)),
        ("runtime", top.get("runtime").and_then(runtime)),
    ] {
        top.shift_remove(key);
        top.extend(value.map(|value| (key.into(), value)));
    }
    canonical
}

/// A small table without each key that `read` does not miss. Its first keys go last, since they
/// decide what the others mean.
fn fewest_keys<T: PartialEq>(table: &Value, keys: &[Key], read: impl Fn(&Value) -> T) -> Value {
    let (meaning, mut fewest) = (read(table), table.clone());
    for key in keys.iter().rev().filter(|key| table.has(key.name)) {
        let mut without = fewest.clone();
        without.table_mut().shift_remove(key.name);
        if read(&without) == meaning {
            fewest = without;
        }
    }
    fewest
}

fn objective(root: &Value) -> Option<Value> {
    let read =
        |table: &Value| settings::objective(&root.with_table([("objective", table.clone())])).ok();
    Some(fewest_keys(root.get("objective")?, OBJECTIVE, read))
        .filter(|table| table.entries().count() > 0)
}

fn prices(root: &Value) -> Option<Value> {
    let given = root.get("pricing").or_else(|| root.get("topology")?.get("pricing"))?;
    let read = |table: &Value| pricing::read(Some(table)).ok();
    (read(given) != Some(Pricing::azure())).then(|| short(&fewest_keys(given, PRICES, read)))
}

fn runtime(given: &Value) -> Option<Value> {
    (given.get("use").unwrap_or(given).text() != "ideal").then(|| short(given))
}

/// `{ use = "aws" }` is `"aws"`.
fn short(value: &Value) -> Value {
    value.get("use").filter(|_| value.entries().count() == 1).unwrap_or(value).clone()
}
