//! The integration tests, as one binary.

mod architecture;
mod best_sim;
mod capacity;
mod capacity_streams;
mod cli;
mod command;
mod docs;
mod estimate;
mod flink;
mod import;
mod import_api;
mod import_flink;
mod library;
mod lpp;
mod placer_faults;
mod placers;
mod recovery;
mod report;
mod saved_placement;
mod scaling;
mod scenario;
mod slurm;
mod stored;
mod study;
mod support;
mod verdicts;
