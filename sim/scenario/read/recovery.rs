//! The `[recovery]` table.

use super::fields::Fields;
use super::topology::IndexedTopology;
use crate::input::Diagnostic;
use crate::input::limits::MAX_INTERRUPTIONS;
use crate::model::{Application, Checkpointing, NodeId, Recovery, Seconds, Seed, Topology};
use crate::scenario::tree::{Value, at_most};

/// `longest` is the warm-up and the duration of a run together.
pub fn read(
    table: Option<&Value>,
    (app, network): (&Application, &IndexedTopology),
    longest: Seconds,
    draws: Seed,
) -> Result<Recovery, Diagnostic> {
    let Some(table) = table else { return Ok(Recovery::default()) };
    let fields = Fields::new("recovery", "", table, draws).from([Some(table)]);
    let detect_after = Seconds(fields.number("detect_after").unwrap_or(0.0));
    let named = table.get("store").map(|name| find_store(name, network)).transpose()?;
    let is_wanted = fields.flag("checkpoints");
    let Some((place, every)) = table.get("checkpoint_every").zip(fields.number("checkpoint_every"))
    else {
        let lone = ["checkpoints", "store"].into_iter().find_map(|k| Some((k, table.get(k)?)));
        return match lone.filter(|_| is_wanted != Some(false)) {
            Some((key, value)) => Err(value
                .key_error(format!("`{key}` means nothing without `checkpoint_every`"))
                .help(format!("add it, as in checkpoint_every = \"10 s\", or remove `{key}`"))),
            None => Ok(Recovery { detect_after, checkpoints: None }),
        };
    };
    if is_wanted == Some(false) {
        return Ok(Recovery { detect_after, checkpoints: None });
    }
    at_most((longest.0 / every).floor(), MAX_INTERRUPTIONS, "checkpoints in one run", place)?;
    let topology = &network.topology;
    let pins = || app.sinks().chain(app.sources()).filter_map(|vertex| app.pin(vertex));
    let cloud = topology.hosts().iter().copied().filter(|&node| topology.is_cloud(node));
    let within_reach = |&store: &NodeId| pins().all(|pin| topology.joins(pin, store));
    let store = named.or_else(|| cloud.chain(pins()).find(within_reach)).or(pins().next());
    if let Some(store) = store {
        refuse_unreachable(store, app, topology, table.get("store").unwrap_or(place))?;
    }
    let checkpoints = store.map(|store| Checkpointing { every: Seconds(every), store });
    Ok(Recovery { detect_after, checkpoints })
}

fn find_store(value: &Value, network: &IndexedTopology) -> Result<NodeId, Diagnostic> {
    let (name, topology) = (value.text().trim(), &network.topology);
    let message = match network.nodes.get(name) {
        Some(&node) if !topology.node(node).gateway => return Ok(node),
        Some(_) => format!("`{name}` is a site or a gateway, and a store is one node"),
        None => format!("no node is called `{name}`"),
    };
    let nodes = topology.nodes().map(|node| topology.node(node)).filter(|node| !node.gateway);
    Err(value.error(message).suggest(name, nodes.map(|node| node.name.as_str())))
}

/// Operators run where their sources reach, so the store has to be there too.
fn refuse_unreachable(
    store: NodeId,
    app: &Application,
    topology: &Topology,
    place: &Value,
) -> Result<(), Diagnostic> {
    let mut pins = app.sources().filter_map(|source| app.pin(source));
    let Some(cut_off) = pins.find(|&pin| !topology.joins(pin, store)) else { return Ok(()) };
    let [store, cut_off] = [store, cut_off].map(|node| &topology.node(node).name);
    Err(place
        .error(format!("no route leads from `{cut_off}` to the store of checkpoints, `{store}`"))
        .help(format!("add a link to `{store}`, or name a node within reach as `store`")))
}
