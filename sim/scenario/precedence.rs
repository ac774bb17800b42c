//! Who has the last word where overrides and swept keys meet. An override is never lost in silence:
//! it takes a key out of the sweep, or the user is told what the sweep replaces.

use std::collections::{BTreeMap, BTreeSet};

use super::repeat::Indices;
use super::sweep::{Sweep, Swept};
use super::tree::{Edit, Value, one_by_one, rival, short_for, stream_key, stream_name};

/// A template's copies beyond so many are not looked through.
const MOST_COPIES: usize = 100_000;

/// A dotted key in one spelling.
type KeyPath = Vec<String>;

fn spelled(path: &[String]) -> KeyPath {
    let part = |(depth, key): (usize, &String)| match is_streams(&path[..depth]) {
        true => stream_key(key),
        false => key.clone(),
    };
    path.iter().enumerate().map(part).collect()
}

fn is_streams(path: &[String]) -> bool {
    path == ["application", "streams"]
}

/// The key of each single value in an edit.
fn leaves(path: &[String], value: &Value) -> Vec<KeyPath> {
    let within = |key: &str, value: &Value| {
        let keys = key.split('.').map(String::from);
        leaves(&Vec::from_iter(path.iter().cloned().chain(keys)), value)
    };
    if value.table().is_some() {
        return value.entries().flat_map(|(key, value)| within(key, value)).collect();
    }
    if let Some(streams) = is_streams(path).then(|| one_by_one(value).ok()).flatten() {
        return streams.items().iter().flat_map(|own| within(&stream_name(own), own)).collect();
    }
    let short = path.last().and_then(|key| short_for(key, value));
    vec![spelled(path).into_iter().chain(short.map(String::from)).collect()]
}

/// The position at which two keys part, if they do.
fn fork(a: &[String], b: &[String], same: impl Fn(&str, &str) -> bool) -> Option<usize> {
    a.iter().zip(b).position(|(a, b)| !same(a, b))
}

fn are_rivals(a: &[String], b: &[String], fork: usize) -> bool {
    rival(&a[..fork], &a[fork]) == Some(&b[fork])
}

/// Whether setting one key removes the other.
fn exclude(a: &[String], b: &[String]) -> bool {
    fork(a, b, |a, b| a == b).is_some_and(|at| are_rivals(a, b, at))
}

/// Whether a value at one key leaves none at the other.
fn clash(a: &[String], b: &[String]) -> bool {
    a.starts_with(b) || b.starts_with(a) || exclude(a, b)
}

/// The keys that each value of a swept key sets. A range's all set the same.
fn swept_leaves(swept: &Swept) -> BTreeSet<KeyPath> {
    match swept.values.list() {
        Some(values) => values.iter().flat_map(|value| leaves(&swept.path, value)).collect(),
        None => [spelled(&swept.path)].into(),
    }
}

/// Whether both are one key, or each removes the other.
pub fn compete(a: &[String], b: &[String]) -> bool {
    let (a, b) = (spelled(a), spelled(b));
    a == b || exclude(&a, &b)
}

/// What an override and a swept key do to each other.
enum Meeting {
    Apart,
    /// Only one of them can hold.
    Exclusive,
    /// The override is a table, which has the key too.
    InSetTable,
    /// The swept values are tables, which have the override's key too.
    InSweptTables,
}

fn meeting(set: &Edit, swept: &Swept) -> Meeting {
    let (own, other) = (spelled(&set.path), spelled(&swept.path));
    if compete(&own, &other) {
        Meeting::Exclusive
    } else if other.starts_with(&own) {
        match leaves(&own, &set.value).iter().any(|leaf| clash(leaf, &other)) {
            false => Meeting::Apart,
            true if set.value.table().is_some() || is_streams(&own) => Meeting::InSetTable,
            true => Meeting::Exclusive,
        }
    } else if own.starts_with(&other) {
        let all = swept_leaves(swept);
        match all.iter().filter(|leaf| clash(leaf, &own)).count() {
            0 => Meeting::Apart,
            replaced if replaced == all.len() => Meeting::Exclusive,
            _ => Meeting::InSweptTables,
        }
    } else {
        Meeting::Apart
    }
}

/// Takes the keys out of the sweep that the overrides leave no room for, with a warning for each.
pub fn give_way(sweep: &mut Sweep, overrides: &[Edit]) -> Vec<String> {
    let mut warnings = Vec::new();
    let mut stays = |swept: &Swept| {
        let excludes = |set: &&Edit| matches!(meeting(set, swept), Meeting::Exclusive);
        let Some(set) = overrides.iter().find(excludes) else { return true };
        let cause = match spelled(&set.path) == spelled(&swept.path) {
            true => "it".into(),
            false => format!("`{}`", set.path.join(".")),
        };
        warnings.push(format!("`{}` is not swept, because {cause} is set", swept.key()));
        false
    };
    sweep.axes.iter_mut().for_each(|axis| axis.retain(&mut stays));
    sweep.axes.retain(|axis| !axis.is_empty());
    warnings
}

/// A warning for each two swept keys that remove each other, so that one changes nothing.
pub fn rivals(sweep: &Sweep) -> Vec<String> {
    let (mut removed, mut warnings) = (BTreeMap::<KeyPath, &Swept>::new(), Vec::new());
    for swept in sweep.keys() {
        let path = spelled(&swept.path);
        for (depth, key) in path.iter().enumerate() {
            let Some(rival) = rival(&path[..depth], key) else { continue };
            warnings.extend(removed.get(&path[..=depth]).map(|first| {
                format!(
                    "`{}` and `{}` are both swept, but one removes the other; sweep one of them, \
                     or `{}` with a whole table for each point",
                    first.key(),
                    swept.key(),
                    path[..depth].join(".")
                )
            }));
            removed.insert([&path[..depth], &[rival.into()]].concat(), swept);
        }
    }
    warnings
}

/// A warning for each override that holds only in part, or replaces a part of the swept values.
pub fn overlaps(sweep: &Sweep, overrides: &[Edit]) -> Vec<String> {
    let pairs = overrides.iter().flat_map(|set| sweep.keys().map(move |swept| (set, swept)));
    let warning = |(set, swept): (&Edit, &Swept)| {
        let (own, key) = (set.path.join("."), swept.key());
        match meeting(set, swept) {
            Meeting::InSetTable => Some(format!(
                "`{key}` is swept, which replaces what `{own}` is set to there; \
                 set that key by itself to take it out of the sweep"
            )),
            Meeting::InSweptTables => {
                Some(format!("`{own}` is set, which replaces what the sweep of `{key}` gives it"))
            }
            Meeting::Apart | Meeting::Exclusive => None,
        }
    };
    pairs.filter_map(warning).collect()
}

/// A warning for each override of a template that the sweep replaces in some copies.
pub fn in_copies(sweep: &Sweep, overrides: &[Edit], indices: &Indices) -> Vec<String> {
    let count = |path: &[String]| indices.named_by(&path.join(".")).len();
    let covers = |template: &str, name: &str| {
        let first = indices.names(name).next();
        template == name
            || indices.names(template).take(MOST_COPIES).any(|copy| Some(&copy) == first.as_ref())
    };
    let meets = |own: &KeyPath, other: &KeyPath| {
        count(own) > count(other)
            && fork(own, other, covers).is_none_or(|at| are_rivals(own, other, at))
    };
    let mut warnings = Vec::new();
    for set in overrides.iter().filter(|set| count(&set.path) > 0) {
        let own = leaves(&set.path, &set.value);
        let replaces = |swept: &&Swept| {
            swept_leaves(swept).iter().any(|other| own.iter().any(|own| meets(own, other)))
        };
        warnings.extend(sweep.keys().filter(replaces).map(|swept| {
            format!(
                "`{}` is swept, and a copy's own value outlasts the one that `{}` is set to; \
                 set the copy's key too to take it out of the sweep",
                swept.key(),
                set.path.join(".")
            )
        }));
    }
    warnings
}
