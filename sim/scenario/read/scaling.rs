//! Refuses the `max_replicas` and standbys that cannot work.

use super::fields::Fields;
use crate::input::Diagnostic;
use crate::model::{Operator, Partition, Topology};

pub fn check(
    fields: &Fields<'_>,
    operator: &Operator,
    topology: &Topology,
) -> Result<(), Diagnostic> {
    let (name, replicas) = (fields.name(), operator.replicas);
    if let Some((value, most)) = fields.get("max_replicas").zip(operator.max_replicas)
        && most < replicas
    {
        return Err(value
            .error(format!("`{name}` starts with {replicas} replicas, but may have only {most}"))
            .help(format!("raise `max_replicas` to {replicas} or more, or lower `replicas`")));
    }
    let Some(standby) = fields.get("standby").filter(|_| operator.standby) else { return Ok(()) };
    let nodes = operator.allowed.as_deref().unwrap_or(topology.hosts());
    let (why, fix) = if nodes.iter().filter(|&&id| topology.node(id).hosts_operators()).count() < 2
    {
        ("it may run on one node only", "let its `on` name a second node, or add one")
    } else if operator.most_replicas() > replicas {
        (
            "its number of replicas can change",
            "remove `max_replicas`, or use `recovery.checkpoint_every`",
        )
    } else if operator.partition == Partition::Nearest && replicas > 1 {
        (
            "senders choose its nearest replicas",
            "choose another `partition`, or use `recovery.checkpoint_every`",
        )
    } else {
        return Ok(());
    };
    Err(standby.error(format!("`{name}` cannot have a standby, since {why}")).help(fix))
}
