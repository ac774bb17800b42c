//! Simulates a placement, message by message. Knows no placer and no file format.

mod actions;
mod batch;
mod calendar;
mod conditions;
mod decision;
mod draws;
mod driver;
mod emitter;
mod event_queue;
mod fast;
mod histogram;
mod measurements;
mod message;
mod meter;
mod monitor;
mod network;
mod observation;
mod outlet;
mod phases;
mod preemption;
mod processor;
mod queue;
mod reconfigurations;
mod recorder;
mod recovery;
mod settings;
mod simulation;
mod system;
#[cfg(test)]
mod tests;
mod time_series;
mod timeline;
mod triggers;
mod wiring;

pub use actions::ActionError;
pub use decision::Decision;
pub use histogram::Histogram;
pub use measurements::Measurements;
pub(crate) use measurements::{
    Interval, Mark, MarkKind, MessageCounts, Origin, PathLatency, Reconfiguration, Resource,
    ResourceKind, Sample, Span,
};
pub use observation::{
    LinkObservation, NodeObservation, Observation, OperatorObservation, SinkObservation,
    SourceObservation,
};
pub(crate) use settings::MAX_MESSAGES;
pub use settings::{Scheduler, Settings};
pub use simulation::{Simulation, simulate};
pub use triggers::Trigger;
pub(crate) use triggers::Triggers;
