//! Writes where sites stand, and the radios of those that are cells.

use super::conversion::Conversion;
use crate::import::graph::SitePlace;
use crate::import::notes::{Note, Override};
use crate::import::wording::brief;
use crate::input::Diagnostic;
use crate::input::keys::topology::RADIO;
use crate::input::keys::{Numeric, Shape};
use crate::input::quantity::Dimension::Distance;
use crate::input::quantity::{exact, plain};
use crate::input::quote::quoted;
use crate::model::{Coordinates, LatLon, Position};

const ASSUMED: [(&str, &str); 2] = [("bandwidth", "100 Mbps"), ("latency", "5 ms")];

/// The keys of a node that stands there.
pub fn keys(place: &SitePlace) -> impl Iterator<Item = String> {
    let metres = |value| quoted(&exact(Distance, value));
    let position = place.position.map(|position| match position {
        Coordinates::Plane(Position { x, y }) => format!("x = {}, y = {}", metres(x), metres(y)),
        Coordinates::Globe(LatLon { lat, lon }) => {
            format!("lat = {}, lon = {}", plain(lat), plain(lon))
        }
    });
    let radio = place.is_cell.then(|| match place.range {
        Some(range) => format!("radio = {{ range = {} }}", metres(range)),
        None => "radio = {}".into(),
    });
    position.map(|keys| format!("position = {{ {keys} }}")).into_iter().chain(radio)
}

impl Conversion<'_> {
    /// The table with the keys that all radios share; empty if there is no cell.
    pub(super) fn radio_defaults(&mut self) -> Result<String, Diagnostic> {
        let cells = || self.graph.places.iter().filter(|place| place.is_cell);
        if cells().next().is_none() {
            return Ok(String::new());
        }
        let mut keys = indexmap::IndexMap::new();
        for setting in &self.options.defaults.0 {
            let blame = |e: Diagnostic| e.note(format!("in the default `{}`", brief(setting)));
            keys.extend([given(setting).map_err(blame)?]);
        }
        let mut assumed = Vec::new();
        for (key, value) in ASSUMED {
            if !keys.contains_key(key) {
                assumed.push((key, format!("a {key} of {value}")));
                keys.insert(key, value.into());
            }
        }
        if !keys.contains_key("range") && cells().any(|cell| cell.range.is_none()) {
            assumed.push(("range", "an unlimited range".into()));
        }
        assumed.retain(|(key, _)| !self.options.radio_keys.iter().any(|given| given == key));
        if !assumed.is_empty() {
            let (keys, values): (Vec<_>, Vec<_>) = assumed.into_iter().unzip();
            self.notes.push(Note(
                format!("assumed for radios, unless set otherwise: {}", values.join(", ")),
                keys.into_iter().map(|key| Override::Default("radio", key)).collect(),
            ));
        }
        let keys =
            Vec::from_iter(keys.iter().map(|(key, text)| format!("{key} = {}", quoted(text))));
        Ok(format!("\n[defaults]\nradio = {{ {} }}\n", keys.join(", ")))
    }
}

/// The key and the value of `radio.KEY=VALUE`, for the keys that take a quantity.
fn given(setting: &str) -> Result<(&'static str, String), Diagnostic> {
    let parts = setting.trim().strip_prefix("radio.").and_then(|rest| rest.split_once('='));
    let (name, text) = parts
        .ok_or_else(|| Diagnostic::new("expected radio.KEY=VALUE, such as radio.range=300m"))?;
    let quantities = || {
        RADIO.keys().filter_map(|key| match key.shape {
            Shape::Drawn(bounds) => match bounds.kind {
                Numeric::Quantity(dimension) => Some((key.name, dimension, bounds)),
                _ => None,
            },
            _ => None,
        })
    };
    let (key, dimension, bounds) =
        quantities().find(|key| key.0 == name.trim()).ok_or_else(|| {
            Diagnostic::new(format!("`{}` cannot be set here", brief(name)))
                .suggest(name, quantities().map(|key| key.0))
        })?;
    match dimension.parse(text)? {
        value if (bounds.min..=bounds.max).contains(&value) => Ok((key, exact(dimension, value))),
        _ => Err(Diagnostic::new(format!("`{}` is not a possible {key}", brief(text)))),
    }
}
