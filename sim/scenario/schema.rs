//! The JSON Schema of a scenario file, for editors. It is made from the shapes that check files.

use serde_json::{Map, Value as Json, json};

use super::tree::options_of;
use crate::input::keys::application::STREAM;
use crate::input::keys::common::{COUNT, SPAN};
use crate::input::keys::figures::figure_keys;
use crate::input::keys::mobility::{MODEL, POINTS};
use crate::input::keys::study::{RANGE, placer_keys};
use crate::input::keys::{Bounds, Fallback, FileType, Key, Numeric, SCENARIO, Shape};
use crate::placers::Registry;

/// The JSON Schema (draft 7) of a scenario file, as `edgeplace schema` prints it.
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
        Shape::SpanOrCount => {
            json!({ "anyOf": [of(&Shape::Drawn(SPAN)), of(&Shape::Drawn(COUNT))] })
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
        Shape::File(holds, shape) => {
            let mut table = of(shape);
            let file =
                json!({ "type": "string", "description": "The file that the other keys add to" });
            merge(&mut table["properties"], json!({ "file": file }));
            for (name, option) in options_of(*holds) {
                // The `x-` keywords lay out the command's help.
                let keywords = option
                    .as_object()
                    .into_iter()
                    .flatten()
                    .filter(|(word, _)| !word.starts_with("x-"));
                table["properties"][name] =
                    keywords.map(|(word, value)| (word, value.clone())).collect();
            }
            json!({ "anyOf": [of(&Shape::Text), table] })
        }
        Shape::CountOrNames => {
            let name = json!({ "type": ["string", "integer"] });
            let names =
                json!({ "type": "array", "items": name, "minItems": 1, "uniqueItems": true });
            json!({ "anyOf": [number(&COUNT), names] })
        }
        Shape::Streams => {
            let stream = json!({ "anyOf": [of(&Shape::Text), of(&STREAM)] });
            json!({ "anyOf": [list(stream), of(&Shape::Named(&STREAM))] })
        }
        Shape::Track => {
            let file = Shape::File(FileType::Track, &Shape::Table(&[]));
            json!({ "anyOf": [of(&POINTS), of(&MODEL), of(&file)] })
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
        Shape::Labels => {
            let label = json!({ "anyOf": [of(&Shape::Text), { "type": "object" }] });
            json!({ "type": "object", "additionalProperties": label })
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
        let mut schema = json!({ "description": description(key) });
        merge(&mut schema, of(&key.shape));
        (key.name.to_string(), schema)
    };
    let properties: Map<_, _> = keys.iter().map(property).collect();
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

/// The key's meaning and default, without the links that lead into the manual.
fn description(key: &Key) -> String {
    let (mut text, mut rest) = (String::new(), key.help);
    while let Some((before, link)) = rest.split_once("](")
        && let Some((plain, label)) = before.rsplit_once('[')
        && let Some((_, after)) = link.split_once(')')
    {
        text.extend([plain, label]);
        rest = after;
    }
    match key.fallback {
        Fallback::Value(value) => format!("{text}{rest}. Default: {value}"),
        _ => text + rest,
    }
}

fn number(bounds: &Bounds) -> Json {
    let Bounds { kind, min, max } = *bounds;
    match kind {
        Numeric::Whole => {
            json!({ "type": "integer", "minimum": min as u64, "maximum": max as u64 })
        }
        Numeric::Real => json!({ "type": "number", "minimum": min, "maximum": max }),
        Numeric::Quantity(dimension) => {
            let example = crate::input::quantity::join("10", dimension.usual_units()[0]);
            json!({ "type": "string", "pattern": "[0-9].*[^0-9 .,]", "examples": [example] })
        }
    }
}
