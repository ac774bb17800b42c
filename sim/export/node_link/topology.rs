//! The topology as an undirected graph.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};

use super::attributes::{element, keys};
use crate::input::keys::Shape::Table;
use crate::input::keys::topology::{
    ENDS, LINK, LINK_KEYS, LONE_NODE, NODE, NODE_KEYS, SITUATION, TOPOLOGY,
};
use crate::model::{Instance, Link, NodeId, Position, Pricing, Tariff, Topology};

/// An instance's topology as the JSON that NetworkX's `node_link_graph` reads.
///
/// Attributes are the scenario's keys, with quantities in SI units under a suffix, as `latency_s`
/// is. Gateways are nodes, and they and the nodes around them have their `site`. An edge has its
/// link's `name` and `order`, and its direction in `between`, since NetworkX keeps none of these.
/// A device is joined to its present cell by an edge that is `mobile`, with the keys of the radio.
pub fn topology_graph(instance: &Instance) -> Json {
    let topology = &*instance.topology;
    let mut situations = situations(topology);
    let nodes = topology.nodes().map(|id| node(topology, id, situations.remove(&id)));
    let wires = topology.links().map(|id| topology.link(id)).filter(|link| !link.is_radio());
    let coverage = topology.coverage();
    let radios = coverage.devices.iter().enumerate().map(|(at, device)| {
        let cell = &coverage.cells[topology.attachment(at).cell];
        ([device.node, cell.node], topology.link(cell.radio))
    });
    let (mut edges, mut pairs) = (Vec::new(), BTreeSet::new());
    for (ends, link) in wires.map(|link| (link.ends, link)).chain(radios) {
        pairs.insert((ends[0].min(ends[1]), ends[0].max(ends[1])));
        let between = ends.map(|end| &topology.node(end).name);
        let head = json!({
            "source": between[0],
            "target": between[1],
            "name": (!link.is_radio()).then_some(&link.name),
            "order": edges.len(),
            "mobile": link.is_radio().then_some(true),
        });
        let mut keys = link_keys(link);
        keys["between"] = json!(between);
        edges.push(element(head, Table(&[LINK_KEYS, ENDS]), &keys, &["latency"]));
    }
    let whole =
        json!({ "routing": topology.routing().name(), "pricing": pricing(&instance.pricing) });
    json!({
        "directed": false,
        "multigraph": pairs.len() < edges.len(),
        "graph": element(json!({}), Table(&[TOPOLOGY]), &whole, &[]),
        "nodes": Vec::from_iter(nodes),
        "edges": edges,
    })
}

fn node(topology: &Topology, id: NodeId, situation: Option<Json>) -> Json {
    let node = topology.node(id);
    let mut others = situation.unwrap_or_else(|| json!({}));
    others["tier"] = json!(node.tier.name());
    others["gateway"] = json!(node.gateway);
    others["hardware"] = json!(node.hardware);
    others["busy_power"] = json!((node.busy_power != node.idle_power).then_some(node.busy_power.0));
    match node.gateway {
        true => (others["cores"], others["operators"]) = (Json::Null, Json::Null),
        false => others["cpu"] = json!(node.cpu.0),
    }
    let head = json!({ "id": node.name, "site": node.site.map(|at| &topology.sites()[at].name) });
    let table = Table(&[NODE_KEYS, LONE_NODE, SITUATION]);
    element(head, table, &keys(NODE, node, others), &["cores", "gateway"])
}

fn link_keys(link: &Link) -> Json {
    let trace = link.trace.as_ref().map(|trace| {
        json!({ "steps": Vec::from_iter(trace.steps.iter().map(|(at, bits)| [at.0, bits.0])) })
    });
    keys(LINK, link, json!({ "bandwidth": link.bandwidth.0, "trace": trace, "wan": link.wan }))
}

/// The `position` and `radio` of the nodes that have them. A device is where it starts.
fn situations(topology: &Topology) -> BTreeMap<NodeId, Json> {
    let coverage = topology.coverage();
    let position = |at: Position| match coverage.origin.map(|origin| origin.moved_by(at)) {
        Some(degrees) => json!({ "lat": degrees.lat, "lon": degrees.lon }),
        None => json!({ "x": at.x, "y": at.y }),
    };
    let cells = coverage.cells.iter().map(|cell| {
        let mut radio = link_keys(topology.link(cell.radio));
        (radio["range"], radio["handover"]) = (json!(cell.range.0), json!(cell.handover.0));
        (cell.node, json!({ "position": position(cell.position), "radio": radio }))
    });
    let devices = coverage.devices.iter().map(|device| (device.node, device.track.start()));
    let others = devices.chain(coverage.landmarks.iter().copied());
    others.map(|(node, at)| (node, json!({ "position": position(at) }))).chain(cells).collect()
}

fn pricing(pricing: &Pricing) -> Json {
    match &pricing.tariff {
        _ if *pricing == Pricing::azure() => json!("azure"),
        _ if *pricing == Pricing::aws() => json!("aws"),
        Tariff::Units { free_messages_per_day, free_block, units } => {
            let unit = |&(quota, usd)| json!({ "messages_per_day": quota, "usd_per_month": usd });
            json!({
                "block": pricing.block.0,
                "free_messages_per_day": free_messages_per_day,
                "free_block": free_block.0,
                "units": Vec::from_iter(units.iter().map(unit)),
            })
        }
        Tariff::Metered { tiers, per_million_connection_minutes } => {
            let tier = |&(up_to, usd)| json!({ "up_to": up_to, "usd_per_million": usd });
            json!({
                "block": pricing.block.0,
                "tiers": Vec::from_iter(tiers.iter().map(tier)),
                "usd_per_million_connection_minutes": per_million_connection_minutes,
            })
        }
    }
}
