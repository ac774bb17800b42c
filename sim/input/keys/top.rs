//! The keys at the top of a scenario.

use super::common::ABOUT;
use super::shape::Shape::{self, File, Named, Names, Table};
use super::shape::{FileType, Key, key};
use super::study::{EVENT, OBJECTIVE, RECONFIGURE, RECOVERY, RUN};
use super::{application, runtime, topology};

pub const SCENARIO: Shape = Table(&[ABOUT, SECTIONS]);

pub const SECTIONS: &[Key] = &[
    key("compare", Names, "The placers to run; the first is the baseline")
        .otherwise("the new names under `placers`, or else `cloud`, `lb`, `rtr`, `rtr+rp`"),
    key(
        "application",
        File(FileType::Graph, &application::SECTION),
        "[The graph to place](#application), or its [file](#files)",
    )
    .required(),
    key(
        "topology",
        File(FileType::Graph, &topology::SECTION),
        "[The network](#topology), its [file](#files) or a bundled name",
    )
    .required(),
    key(
        "repeat",
        Named(&Shape::CountOrNames),
        "An index: a count from 1, or a list of names. An entry or stream with `{NAME}` in its name stands for [a copy for each](fleets.md)",
    ),
    key("runtime", runtime::RUNTIME, "[The stream engine](#runtime) around the queues")
        .default("ideal"),
    key("run", Table(&[RUN]), "[How long and how often](#run) to simulate"),
    key(
        "placers",
        Named(&Shape::Placer),
        "[Variants of placers](#placers-and-objective), each under a name of its own",
    ),
    key(
        "objective",
        Table(&[OBJECTIVE]),
        "[The weights](#placers-and-objective) that placers minimise",
    ),
    key("pricing", topology::PRICING, "[Cloud prices](#pricing), in place of the topology's"),
    key("events", Named(&Table(&[EVENT])), "[What changes](#events) during a run"),
    key(
        "reconfigure",
        Table(&[RECONFIGURE]),
        "[When and how](#reconfigure) to place anew during a run",
    ),
    key("recovery", Table(&[RECOVERY]), "[Detection and checkpoints](#recovery)"),
    key("sweep", Shape::Sweep, "[Dotted keys](#sweep), each with a list or a range of values"),
    key("figures", Shape::Figures, "[Which figures](#figures) to draw, and how"),
];

/// What an event can set.
pub const CHANGES: &[Key] = &[
    application::SOURCE_RATE,
    application::SELECTIVITY,
    topology::LATENCY,
    topology::BANDWIDTH,
    topology::BANDWIDTH_BACK,
];
