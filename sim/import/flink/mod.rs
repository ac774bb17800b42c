//! A Flink job's plan and metrics as an application.
//!
//! Files or the `sampler` give `answer`s. Their plan becomes a `job` of chains, and two samples of
//! their counters each chain's `activity`, from which follows the `traffic` between chains. The
//! `outline` has our vertices for each chain, `measures` and `windows` give them keys, and `caveats`
//! words what those leave out. Start reading at `application`.

mod activity;
mod address;
mod answer;
mod application;
mod caveats;
mod job;
mod measures;
mod operator_names;
mod outline;
mod partition;
mod rest_api;
mod sampler;
mod samples;
mod traffic;
mod windows;

pub use answer::FlinkAnswer;
pub use application::convert;
pub use rest_api::RestApi;
pub use sampler::FlinkSampler;
