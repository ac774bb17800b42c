//! Tells from a dotted key whether it takes whole numbers, so that a range over it is rounded.

use serde_json::Value as Json;

use super::tree::options_of;
use crate::input::keys::application::STREAM;
use crate::input::keys::study::placer_keys;
use crate::input::keys::{FileType, Numeric, SCENARIO, Shape};
use crate::placers::Registry;

/// Whether the key takes no bare number but a whole one.
pub fn is_count(path: &[String], registry: &Registry) -> bool {
    within(SCENARIO, path, registry)
}

fn within(shape: Shape, path: &[String], registry: &Registry) -> bool {
    let Some((name, rest)) = path.split_first() else {
        return match shape.form(false) {
            Shape::Number(bounds) | Shape::Drawn(bounds) => bounds.kind == Numeric::Whole,
            Shape::SpanOrCount | Shape::CountOrNames => true,
            _ => false,
        };
    };
    let option = |file| options_of(file).get(name).filter(|_| rest.is_empty());
    match shape {
        Shape::Named(entry) => within(*entry, rest, registry),
        Shape::Streams => within(STREAM, rest, registry),
        Shape::Track => option(FileType::Track).is_some_and(takes_integers),
        Shape::File(file, _) if option(file).is_some_and(takes_integers) => true,
        // A named file may have a `repeat` of its own.
        Shape::File(FileType::Graph, _) if name == "repeat" => rest.len() == 1,
        // Which placer it is may itself be swept, and options of one name are of one kind.
        Shape::Placer => registry.list().into_iter().any(|(.., options)| {
            let keys = placer_keys(options);
            keys.iter().any(|key| key.name == name && within(key.shape, rest, registry))
        }),
        _ => shape.keys().any(|key| key.name == name && within(key.shape, rest, registry)),
    }
}

/// Of an option beside `file`, by its JSON Schema.
fn takes_integers(schema: &Json) -> bool {
    let kind = &schema["type"];
    kind == "integer"
        || kind.as_array().is_some_and(|kinds| kinds.iter().any(|kind| kind == "integer"))
        || schema["anyOf"].as_array().is_some_and(|forms| forms.iter().any(takes_integers))
}
