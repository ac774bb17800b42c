//! The JSON Schema of a scenario file, for editors. It is made from the shapes that check files.

use serde_json::{Map, Value as Json, json};

use super::tree::format::{RANGE, SCENARIO, STREAM};
use super::tree::shape::{Bounds, Key, Kind, Shape, figure_keys, placer_keys};
use crate::placers::Registry;

/// The schema, as indented JSON with a last newline.
pub fn json_schema() -> String {
    let mut schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "edgeplace scenario",
    });
    merge(&mut schema, of(&SCENARIO));
    format!("{schema:#}\n")
}

fn merge(into: &mut Json, more: Json) {
    if let (Json::Object(into), Json::Object(more)) = (into, more) {
        into.extend(more);
    }
}

fn of(shape: &Shape) -> Json {
    let list = |item: Json| json!({ "type": "array", "items": item });
    let one_or_more = |item: Json| json!({ "anyOf": [item, list(item.clone())] });
    match shape {
        Shape::Number(bounds) => number(bounds),
        Shape::Drawn(bounds) => {
            let draw = |kind: &str, min: usize, max: Option<usize>| {
                let mut values = list(number(bounds));
                merge(&mut values, json!({ "minItems": min }));
                merge(&mut values, max.map_or(Json::Null, |max| json!({ "maxItems": max })));
                json!({ "type": "object", "properties": { kind: values }, "required": [kind], "additionalProperties": false })
            };
            json!({ "anyOf": [number(bounds), draw("uniform", 2, Some(2)), draw("choice", 1, None)] })
        }
        Shape::Measure => json!({ "type": ["number", "string"] }),
        Shape::Flag => json!({ "type": "boolean" }),
        Shape::Text => json!({ "type": "string" }),
        Shape::Word(words) => json!({ "enum": words }),
        Shape::List(item) => one_or_more(of(item)),
        Shape::Names => one_or_more(of(&Shape::Text)),
        Shape::Pair(first, second) => {
            json!({ "type": "array", "items": [of(first), of(second)], "minItems": 2, "maxItems": 2 })
        }
        Shape::Table(groups) => table(&groups.concat()),
        Shape::Named(entry) => json!({ "type": "object", "additionalProperties": of(entry) }),
        Shape::Either(plain, table) => json!({ "anyOf": [of(plain), of(table)] }),
        Shape::File(reader, shape) => {
            let mut table = of(shape);
            let file =
                json!({ "type": "string", "description": "The file that the other keys add to" });
            merge(&mut table["properties"], json!({ "file": file }));
            merge(&mut table["properties"], reader.options().clone().into());
            json!({ "anyOf": [of(&Shape::Text), table] })
        }
        Shape::Streams => {
            let stream = json!({ "anyOf": [of(&Shape::Text), of(&STREAM)] });
            json!({ "anyOf": [list(stream), of(&Shape::Named(&STREAM))] })
        }
        Shape::Changes => json!({ "type": "object" }),
        Shape::Placer => {
            let registry = Registry::new();
            let variants = registry.list().into_iter().map(|(name, summary, options)| {
                let mut variant = table(&placer_keys(options));
                variant["properties"]["use"] = json!({ "const": name, "description": summary });
                variant
            });
            json!({ "anyOf": variants.collect::<Vec<_>>() })
        }
        Shape::Figures => table(&figure_keys()),
        Shape::Sweep => {
            let group = json!({ "type": "object", "not": { "required": ["steps"] } });
            let values =
                json!({ "anyOf": [{ "type": "array", "minItems": 1 }, of(&RANGE), group] });
            json!({ "type": "object", "additionalProperties": values })
        }
    }
}

fn table(keys: &[Key]) -> Json {
    let property = |key: &Key| {
        let mut schema = json!({ "description": key.help });
        merge(&mut schema, of(&key.shape));
        (key.name.to_string(), schema)
    };
    let properties: Map<_, _> = keys.iter().map(property).collect();
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

fn number(bounds: &Bounds) -> Json {
    let Bounds { kind, min, max } = *bounds;
    match kind {
        Kind::Whole => json!({ "type": "integer", "minimum": min as u64, "maximum": max as u64 }),
        Kind::Real => json!({ "type": "number", "minimum": min, "maximum": max }),
        Kind::Quantity(dimension) => {
            let example = crate::input::quantity::join("10", dimension.usual_units()[0]);
            json!({ "type": "string", "pattern": "[0-9].*[^0-9 .,]", "examples": [example] })
        }
    }
}
