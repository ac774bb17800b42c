//! Compares checked values by what they mean, wherever and however they were written.

use super::check::check;
use super::{Data, Value};
use crate::input::keys::Shape;
use crate::placers::Registry;

/// Whether a checked value is what this text gives for a key of that shape.
pub fn is_spelled(value: &Value, text: &str, shape: &Shape, registry: &Registry) -> bool {
    check(&value.with_text(text), shape, "", registry).is_ok_and(|spelled| same(value, &spelled))
}

/// A list of one is its item.
pub fn same(a: &Value, b: &Value) -> bool {
    match (&a.data, &b.data) {
        (Data::Table(ours), Data::Table(theirs)) => {
            ours.len() == theirs.len()
                && ours.iter().all(|(key, own)| theirs.get(key).is_some_and(|v| same(own, v)))
        }
        (Data::List(_), _) | (_, Data::List(_)) => {
            let (ours, theirs) = (a.items(), b.items());
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| same(a, b))
        }
        _ => a.dimension() == b.dimension() && a.json() == b.json(),
    }
}
