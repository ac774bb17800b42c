//! A discrete-event simulator for placing stream-processing operators across edge and cloud.
//!
//! The manual in `docs/` describes scenario files and the `edgeplace` command. This library lets a
//! Rust program do the same: load a [`Scenario`], place an [`Instance`] of it with a [`Placer`],
//! [`simulate`] the [`Placement`], or run the whole [`Study`]. To add a placer of your own to the
//! command, put it in a [`Registry`] and call `command_line`. `docs/library.md` is the manual.
//!
//! The feature `report` adds tables, figures and results folders, and `cli` adds the command. Both
//! are on by default.
//!
//! # Guarantees
//!
//! - Time is whole picoseconds. At one instant, departures come before arrivals, and arrivals at a
//!   queue go by input, then by their order within it.
//! - Every stream delivers in order, also through migrations and changes of route.
//! - The same scenario, seed and version give the same results under either [`Scheduler`] and on
//!   any number of threads.
//!
//! Identifiers and placements belong to the instance that they came from. Used with another, they
//! mean nothing, and may panic as an index out of range does.
//!
//! # Example
//!
//! ```
//! use edgeplace::{Estimate, Problem, Registry, Scenario, Seconds, Settings, simulate};
//!
//! let registry = Registry::new();
//! let instance = Scenario::load("traffic-lights", &[], &registry)?.instance(0)?;
//! let placer = registry.get("rtr+rp").ok_or("no such placer")?;
//! let placement = placer.place(&Problem::new(&instance, "rtr+rp"))?.placement;
//!
//! let expected = Estimate::of(&instance, &placement)?.aggregate_latency;
//! let settings = Settings::new(Seconds(5.0), Seconds(300.0));
//! let measured = simulate(&instance, &placement, &settings).aggregate_latency();
//! assert!((measured.0 / expected.0 - 1.0).abs() < 0.05);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]
// Much that the lower modules offer is there for reports. The default build finds true dead code.
#![cfg_attr(not(feature = "report"), allow(dead_code, unused_imports))]

// So that `cli` can name the library as any other program does.
#[cfg(feature = "cli")]
extern crate self as edgeplace;

#[cfg(feature = "cli")]
mod cli;
mod engine;
mod estimate;
mod export;
mod import;
mod input;
mod learning;
#[cfg(test)]
mod manual;
mod metrics;
mod model;
mod placers;
#[cfg(feature = "report")]
mod report;
mod scenario;
mod study;

#[cfg(feature = "cli")]
pub use cli::command_line;
pub use engine::{
    ActionError, Decision, Histogram, LinkObservation, Measurements, NodeObservation, Observation,
    OperatorObservation, Scheduler, Settings, Simulation, SinkObservation, SourceObservation,
    Trigger, simulate,
};
pub use estimate::{Bottleneck, Estimate, Estimator};
pub use export::placement_dot;
pub use import::{FlinkSampler, Import, Imported};
pub use input::Diagnostic;
pub use metrics::Level;
pub use model::{
    Action, Application, Bandwidth, Bytes, CpuSpeed, Element, Flow, Instance, LatencyOf, LinkId,
    Node, NodeId, Objective, Placement, Rate, Restart, Seconds, Stream, StreamId, Tier, Topology,
    VertexId, Watts,
};
pub use placers::{PlaceError, Placer, Problem, Proposal, Registry};
#[cfg(feature = "report")]
pub use report::{
    CapacityFolder, Drawing, EmulationFolder, LeaderboardFolder, Listing, MessageFile,
    ResultsFolder, TrainingOutput, Written,
};
pub use scenario::{Scenario, json_schema};
pub use study::{
    Capacities, Capacity, CapacitySearch, DataTable, Datum, Emulation, Emulator, ExperimentDesign,
    Exported, Leaderboard, LeaderboardStudy, Overview, PlacementFile, Placements, Progress,
    Results, ScenarioSource, Shard, SlurmJob, SlurmStudy, Study, StudyError, Submission, Trained,
    Training, stop_commands,
};

/// What the Python package needs beyond the public API. It may change in any version.
#[doc(hidden)]
pub mod binding {
    #[cfg(feature = "cli")]
    pub use crate::cli::command_line_of;
    pub use crate::export::{application_graph, topology_graph};
    pub use crate::import::{GraphPart, from_node_link};
    pub use crate::learning::{
        Block, EpisodeStart, Episodes, LearningTask, Policy, TrainedPolicy, Transition, View,
    };
    pub use crate::model::interrupt::{Interrupted, Watcher, watcher, watching};
    pub use crate::placers::{OwnedProblem, new_revision};
    pub use crate::scenario::override_text;
    pub use crate::study::{
        DrawnInstances, KeptRuns, NamedAction, STACK_BYTES, StepError, SteppedRun,
        set_library_file, threads,
    };
}

#[cfg(all(doctest, feature = "report"))]
#[doc = include_str!("../docs/library.md")]
mod library_manual {}

#[cfg(doctest)]
#[doc = include_str!("../docs/simulation.md")]
mod simulation_manual {}
