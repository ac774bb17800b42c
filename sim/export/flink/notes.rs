//! Where a deployment will differ from its scenario, in words.

use super::{Deployment, inexpressible, other_key_groups};
use crate::estimate::Estimate;
use crate::model::wording::{count, one_line};
use crate::model::{Bytes, Seconds};

/// That of a TaskManager as Flink ships it.
const USUAL_NETWORK_MEMORY: Bytes = Bytes(128.0 * 1024.0 * 1024.0);

impl Deployment<'_> {
    /// Each is a sentence.
    pub fn notes(&self) -> Vec<String> {
        let (app, mut notes) = (&self.instance.application, Vec::new());
        let overload = Estimate::of(&self.instance.as_routed(self.placement), self.placement).err();
        notes.extend(overload.map(|why| format!("This placement is overloaded: {why}.")));
        for &node in self.task_managers.keys() {
            let (name, needed) =
                (&self.instance.topology.node(node).name, self.network_memory(node));
            notes.extend((needed > USUAL_NETWORK_MEMORY).then(|| {
                format!("{name} needs {needed} of network memory; raise its taskmanager.memory.network.min.")
            }));
        }
        if self.instance.runtime.flink().is_none() {
            notes.push(
                "The placement was chosen without Flink's buffers, flush and chaining, which often \
                 change the best one. Set runtime = \"flink\"."
                    .into(),
            );
        }
        let lacking = inexpressible(self.instance).into_iter();
        notes.extend(lacking.map(|own| format!("{} is left out: Flink {}.", own.key, own.instead)));
        notes.extend(self.recovery());
        let replicas = |vertex| app.logical().siblings(vertex).len();
        for &(vertex, ref own_resource) in &self.vertices {
            let name = app.logical_name(vertex);
            if app.logical().is_elastic(vertex) {
                notes.push(format!(
                    "{name} is pinned with {} of the {} that it may have, and keeps that \
                     number.",
                    count(replicas(vertex), "replica"),
                    app.max_replicas(vertex)
                ));
            }
            notes.extend(other_key_groups(app, vertex).map(|groups| {
                format!(
                    "{name} was simulated with {groups} key groups. Call \
                     setMaxParallelism({groups}) on it in the job."
                )
            }));
            if own_resource.is_some() && app.is_keyed(vertex) {
                notes.push(format!(
                    "Each node gets its number of replicas of {name}, but Flink chooses which, and \
                     so where each key goes."
                ));
            }
            let is_forward = |&sender: &_| replicas(sender) == replicas(vertex);
            if replicas(vertex) > 1
                && !app.is_keyed(vertex)
                && let Some(sender) = app.upstream(vertex).find(is_forward)
            {
                notes.push(format!(
                    "Each replica of {} was simulated sending to every replica of {name}. Flink \
                     pairs them one to one unless the job calls rebalance() or shuffle().",
                    app.logical_name(sender)
                ));
            }
        }
        notes.iter().map(|note| one_line(note)).collect()
    }

    /// Left to the user, since checkpoints need storage that only they know of.
    fn recovery(&self) -> Vec<String> {
        let (recovery, topology) = (self.instance.recovery, &self.instance.topology);
        let millis = |time: Seconds| (time.0 * 1e3).round().max(1.0);
        let checkpoints = recovery.checkpoints.map(|own| {
            format!(
                "For the scenario's checkpoints, set execution.checkpointing.interval to {} ms, and \
                 execution.checkpointing.dir to storage on {}. After a failure, a pinned operator \
                 waits for its own node.",
                millis(own.every),
                topology.node(own.store).name
            )
        });
        let detection = (recovery.detect_after.0 > 0.0).then(|| {
            format!(
                "For recovery.detect_after, set heartbeat.timeout to {} ms, and heartbeat.interval \
                 to less.",
                millis(recovery.detect_after)
            )
        });
        checkpoints.into_iter().chain(detection).collect()
    }
}
