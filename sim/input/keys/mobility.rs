//! The keys of positions and tracks.

use super::common::TIME;
use super::shape::Shape::{self, Drawn, List, Table, Word};
use super::shape::{Bounds, Key, key, quantity, real};
use crate::input::quantity::Dimension;

pub const OFFSET: Bounds = quantity(Dimension::Distance, -1e8, 1e8);
pub const LATITUDE: Bounds = real(-90.0, 90.0);
pub const LONGITUDE: Bounds = real(-180.0, 360.0);

pub const POSITION: &[Key] = &[
    key("x", Drawn(OFFSET), "East of any origin"),
    key("y", Drawn(OFFSET), "North of it"),
    key("lat", Drawn(LATITUDE), "Degrees north"),
    key("lon", Drawn(LONGITUDE), "Degrees east"),
];

pub const POINT: Shape = Table(&[&[key("at", Drawn(TIME), "When the device is there")], POSITION]);

/// A `mobility` that is a list.
pub const POINTS: Shape = List(&POINT);

/// One that is a table.
pub const MODEL: Shape = Table(&[&[
    key(
        "model",
        Word(&["waypoint"]),
        "`waypoint`: straight to one random point after another, within the cells' bounding box",
    ),
    key("speed", Drawn(quantity(Dimension::Velocity, 0.0, 1e5)), "On the way").required(),
    key("pause", Drawn(TIME), "At each point").default("0 s"),
]]);
