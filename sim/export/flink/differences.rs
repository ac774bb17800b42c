//! The settings that Flink has, and those that it lacks.

use serde_json::{Value, json};

use crate::input::Diagnostic;
use crate::model::wording::one_line;
use crate::model::{Application, Bytes, Flink, Instance, KeyGroups, Seconds, VertexId, WhenFull};

/// The sizes that Flink allows a buffer are the powers of two from this one up.
const LEAST_BUFFER: Bytes = Bytes(4096.0);

/// A setting that Flink does not have.
pub struct Inexpressible {
    pub key: String,
    /// What Flink does in its place.
    pub instead: String,
}

/// Flink counts whole milliseconds, and takes zero for a flush of every message.
pub fn flush_millis(flink: &Flink) -> u64 {
    ((flink.flush.0 * 1e3).round() as u64).max((flink.flush.0 > 0.0).into())
}

fn is_segment_size(size: Bytes) -> bool {
    size >= LEAST_BUFFER && size.0.fract() == 0.0 && (size.0 as u64).is_power_of_two()
}

/// The setting for the size of buffers, where that is possible and not Flink's default.
pub(super) fn segment_size(instance: &Instance) -> Option<(String, Value)> {
    let size = instance.runtime.flink()?.buffer;
    (size != Flink::default().buffer && is_segment_size(size))
        .then(|| ("taskmanager.memory.segment-size".into(), json!(format!("{} bytes", size.0))))
}

pub fn inexpressible(instance: &Instance) -> Vec<Inexpressible> {
    let (app, usual) = (&instance.application, Flink::default());
    let own = instance.runtime.on_flink();
    let flush = Seconds(flush_millis(&own) as f64 / 1e3);
    let checks = [
        ("flush", (flush.0 - own.flush.0).abs() > 1e-9, "flushes at whole milliseconds".into()),
        ("buffer", !is_segment_size(own.buffer), "has buffers of 4, 8, 16, 32… KiB".into()),
        ("credits", own.credits != usual.credits, format!("fixes them at {}", usual.credits)),
        (
            "floating_credits",
            own.floating_credits != usual.floating_credits,
            format!("fixes them at {}", usual.floating_credits),
        ),
    ];
    let runtime = checks.into_iter().filter(|(_, differs, _)| *differs);
    let runtime = runtime.map(|(key, _, instead)| (format!("runtime.{key}"), instead));
    let drops = app.first_queue_that(WhenFull::Drop).map(|operator| {
        let key = format!("application.operators.{}.when_full", app.logical_name(operator));
        (key, "holds the sender back, and never drops".into())
    });
    runtime.chain(drops).map(|(key, instead)| Inexpressible { key, instead }).collect()
}

/// Without its standbys, a deployment would be another system than the one that was placed.
pub fn refuse_standbys(app: &Application) -> Result<(), Diagnostic> {
    let has_standby = |&&vertex: &&VertexId| app.operator(vertex).is_some_and(|own| own.standby);
    let Some(&operator) = app.operators().iter().find(has_standby) else { return Ok(()) };
    let name = app.logical_name(operator);
    Err(Diagnostic::new(one_line(&format!("Flink has no standbys, and `{name}` has one")))
        .key(format!("application.operators.{name}.standby"))
        .help("set it to false; on Flink, `recovery.checkpoint_every` protects an operator"))
}

/// A keyed operator's number of key groups, if `max_replicas` makes it differ from Flink's default.
pub fn other_key_groups(app: &Application, operator: VertexId) -> Option<u32> {
    let (graph, replicas) = (app.logical(), app.logical().siblings(operator).len());
    let [own, usual] = [graph.key_groups(operator), KeyGroups::new(replicas, replicas)];
    (app.is_keyed(operator) && own.groups != usual.groups).then_some(own.groups)
}
