//! Nodes, sites and links.

use std::sync::Arc;

use indexmap::IndexMap;

use super::coverage::{self, Situated};
use super::fields::Fields;
use crate::input::Diagnostic;
use crate::input::keys::topology::{LINK, NODE};
use crate::input::limits::{MAX_LINKS, MAX_NODES};
use crate::model::{
    Bandwidth, CpuSpeed, Link, LinkId, Node, NodeId, Routing, Seconds, Seed, Site, Tier, Topology,
    Watts,
};
use crate::scenario::tree::at_most;
use crate::scenario::tree::{Data, TraceData, Value};

pub const TIERS: [Tier; 3] = [Tier::Edge, Tier::Fog, Tier::Cloud];
const SITUATED: [&str; 3] = ["position", "radio", "mobility"];

/// A topology with an index of its names.
#[derive(Debug)]
pub struct IndexedTopology {
    pub topology: Arc<Topology>,
    /// Gateways too, under the names of their sites.
    pub nodes: IndexMap<String, NodeId>,
    pub links: IndexMap<String, LinkId>,
}

impl IndexedTopology {
    /// What to write in place of a name such as `b-a`, which gives a link by its two ends.
    pub fn link_hint(&self, name: &str) -> Option<String> {
        let node = |name: &str| self.nodes.get(name.trim_matches([' ', '<', '>', '-'])).copied();
        name.match_indices('-').find_map(|(at, _)| {
            let (a, b) = (node(&name[..at])?, node(&name[at..])?);
            let joins = |id: LinkId| [[a, b], [b, a]].contains(&self.topology.link(id).ends);
            let (own, _) = self.links.iter().find(|(_, id)| joins(**id))?;
            Some(format!("the link between those two is called `{own}`"))
        })
    }
}

struct TopologyBuilder<'a> {
    table: &'a Value,
    draws: Seed,
    nodes: IndexMap<String, Node>,
    links: IndexMap<String, Link>,
    sites: Vec<Site>,
}

pub fn read(table: &Value, draws: Seed) -> Result<IndexedTopology, Diagnostic> {
    let (nodes, links, sites) = Default::default();
    let mut builder = TopologyBuilder { table, draws, nodes, links, sites };
    let mut sizes = IndexMap::new();
    for (name, site) in table.entries_of("sites") {
        refuse_implied(table, "site", name, site, "nodes")?;
        sizes.insert(
            name,
            Fields::new("site", name, site, draws).from([Some(site)]).need("nodes", "20")? as usize,
        );
    }
    // An entry of `nodes` or `links` that has the name of a site's node changes that node or its
    // LAN link.
    let in_site = |name: &str| {
        let Some((site, digits)) = name.rsplit_once('-') else { return false };
        let number = digits.parse::<usize>().ok().filter(|number| number.to_string() == digits);
        sizes.get(site).zip(number).is_some_and(|(&size, number)| (1..=size).contains(&number))
    };
    let plain = |key| table.entries_of(key).filter(|(name, _)| !in_site(name));
    let members: usize = sizes.values().sum();
    at_most((members + plain("nodes").count()) as f64, MAX_NODES as f64, "nodes", table)?;
    at_most((members + plain("links").count()) as f64, MAX_LINKS as f64, "links", table)?;

    for (name, node) in plain("nodes") {
        refuse_implied(table, "node", name, node, "tier")?;
        let fields =
            Fields::new("node", name, node, draws).from([Some(node), builder.default("node")]);
        builder.add_node(read_node(name, &fields)?, node)?;
    }
    for ((name, site), &size) in table.entries_of("sites").zip(sizes.values()) {
        builder.add_site(name, site, size)?;
    }
    for (name, link) in plain("links") {
        builder.add_link(name, link)?;
    }
    let situated = builder.add_radios(plain("nodes").chain(table.entries_of("sites")))?;
    let coverage = coverage::read(&situated, draws)?;
    let TopologyBuilder { nodes, links, sites, .. } = builder;
    if nodes.values().all(|node| node.gateway) {
        return Err(table
            .key_error("the topology has no nodes")
            .help("add one, as in nodes.server = { tier = \"cloud\", cpu = \"300 MIPS\" }"));
    }
    let is_named =
        |own: &Routing| table.get("routing").is_some_and(|word| word.text() == own.name());
    let routing = Routing::ALL.into_iter().find(is_named).unwrap_or_default();
    Ok(IndexedTopology {
        nodes: nodes.keys().cloned().zip((0..).map(NodeId::new)).collect(),
        links: links.keys().cloned().zip((0..).map(LinkId::new)).collect(),
        topology: Arc::new(
            Topology::with_cells(
                nodes.into_values().collect(),
                links.into_values().collect(),
                sites,
                coverage,
            )
            .routed_by(routing),
        ),
    })
}

/// An override's key with a slip in a name must not make a new entry, unless it also gives the
/// key that `defines` one.
pub fn refuse_implied(
    parent: &Value,
    kind: &str,
    name: &str,
    entry: &Value,
    defines: &str,
) -> Result<(), Diagnostic> {
    if !entry.implied || entry.has(defines) {
        return Ok(());
    }
    let written = parent.entries_of(&format!("{kind}s")).filter(|(_, entry)| !entry.implied);
    Err(entry
        .key_error(format!("no {kind} is called `{name}`"))
        .suggest(name, written.map(|e| e.0)))
}

impl<'a> TopologyBuilder<'a> {
    fn default(&self, kind: &str) -> Option<&'a Value> {
        self.table.get("defaults")?.get(kind)
    }

    fn add_node(&mut self, node: Node, place: &Value) -> Result<NodeId, Diagnostic> {
        match self.nodes.insert_full(node.name.clone(), node) {
            (index, None) => Ok(NodeId::new(index)),
            (_, Some(other)) => Err(place
                .key_error(format!("two nodes are called `{}`", other.name))
                .note("a site's gateway has the site's name, and its nodes add -1, -2 and so on")
                .help("rename one of them")),
        }
    }

    fn add_site(&mut self, name: &str, site: &'a Value, size: usize) -> Result<(), Diagnostic> {
        let own = |key: &str, name: &str| self.table.get(key)?.get(name);
        let (node_defaults, link_defaults) = (self.default("node"), self.default("link"));
        let shared = Fields::new("site", name, site, self.draws).from([Some(site), node_defaults]);
        let tier = read_node(name, &shared)?.tier;
        let index = Some(self.sites.len());
        let (mut nodes, mut links) = (Vec::new(), Vec::new());
        // The nodes come first, and the gateway after them.
        let gateway = NodeId::new(self.nodes.len() + size);
        for number in 0..size {
            let name = format!("{name}-{}", number + 1);
            let (node, lan) = (own("nodes", &name), own("links", &name));
            if let Some(key) =
                node.and_then(|n| n.get("gateway")).or(lan.and_then(|l| l.get("between")))
            {
                let error =
                    key.key_error(format!("`{name}` is a node of a site, and its LAN link"));
                return Err(error.help("give this another name"));
            }
            if let Some(key) = SITUATED.iter().find_map(|key| node?.get(key)) {
                let error = key.key_error(format!("`{name}` is a node of a site, and stays in it"));
                return Err(error.help(
                    "give the site its `position` and `radio`; a device is a node of its own",
                ));
            }
            let fields = Fields::new("node", &name, site, self.draws).from([
                node,
                Some(site),
                node_defaults,
            ]);
            nodes.push(Node { site: index, ..read_node(&name, &fields)? });
            let fields = Fields::new("link", &name, site, self.draws).from([
                lan,
                site.get("lan"),
                link_defaults,
            ]);
            if fields.layer_with(&["bandwidth", "trace"]).is_none() {
                return Err(shared.missing("lan.bandwidth", "\"100 Mbps\""));
            }
            links.push(read_link(
                &name,
                [NodeId::new(self.nodes.len() + number), gateway],
                false,
                &fields,
            )?);
        }
        let nodes =
            nodes.into_iter().map(|node| self.add_node(node, site)).collect::<Result<_, _>>()?;
        self.links.extend(links.into_iter().map(|link| (link.name.clone(), link)));
        self.add_node(Node { site: index, ..gateway_node(name, tier) }, site)?;
        self.sites.push(Site { name: name.into(), gateway, nodes });
        Ok(())
    }

    fn add_link(&mut self, name: &str, link: &Value) -> Result<(), Diagnostic> {
        refuse_implied(self.table, "link", name, link, "between")?;
        let between = link.need("between", "[\"north\", \"cloud\"]")?;
        let mut ends = [NodeId::new(0); 2];
        for (end, value) in ends.iter_mut().zip(between.items()) {
            let name = value.text().trim();
            *end = NodeId::new(self.nodes.get_index_of(name).ok_or_else(|| {
                let error = value.error(format!("no node or site is called `{name}`"));
                error.suggest(name, self.nodes.keys().map(String::as_str))
            })?);
            if self.table.get("nodes").and_then(|nodes| nodes.get(name)?.get("mobility")).is_some()
            {
                let error = value.error(format!("`{name}` moves, so it has no link of its own"));
                return Err(error.help("remove this link; a device uses the `radio` of its cell"));
            }
        }
        let [a, b] = ends.map(|end| &self.nodes[end.index()]);
        if ends[0] == ends[1] {
            return Err(between.error(format!("link `{name}` joins `{}` to itself", a.name)));
        }
        let wan = a.gateway || b.gateway || a.tier != b.tier;
        let fields =
            Fields::new("link", name, link, self.draws).from([Some(link), self.default("link")]);
        self.links.insert(name.into(), read_link(name, ends, wan, &fields)?);
        Ok(())
    }

    /// Of these nodes and sites. Gives those that are anywhere.
    fn add_radios(
        &mut self,
        entries: impl Iterator<Item = (&'a str, &'a Value)>,
    ) -> Result<Vec<Situated<'a>>, Diagnostic> {
        let mut all = Vec::new();
        for (name, table) in entries.filter(|(_, own)| SITUATED.iter().any(|key| own.has(key))) {
            let Some(node) = self.nodes.get_index_of(name).map(NodeId::new) else { continue };
            let mut radio = None;
            if let Some(own) = table.get("radio") {
                let layers = [Some(own), self.default("radio"), self.default("link")];
                let fields = Fields::new("the radio of", name, own, self.draws).from(layers);
                let link = read_link(&radio_name(name), [node; 2], true, &fields)?;
                radio =
                    Some((LinkId::new(self.links.insert_full(link.name.clone(), link).0), fields));
            }
            all.push(Situated { name, node, table, radio });
        }
        Ok(all)
    }
}

/// No name that a user gives has a dot.
pub fn radio_name(cell: &str) -> String {
    format!("{cell}.radio")
}

fn gateway_node(name: &str, tier: Tier) -> Node {
    Node { gateway: true, operators: false, ..Node::new(name, tier, CpuSpeed(1.0)) }
}

fn read_node(name: &str, fields: &Fields<'_>) -> Result<Node, Diagnostic> {
    let tier = TIERS.into_iter().find(|tier| tier.name() == fields.word("tier"));
    let tier = tier.ok_or_else(|| fields.missing("tier", "\"edge\""))?;
    if fields.flag("gateway") == Some(true) {
        let Node { idle_power, usd_per_month, always_on, .. } =
            fields.store(NODE, gateway_node(name, tier))?;
        let (busy_power, gateway) = (idle_power, gateway_node(name, tier));
        return Ok(Node { idle_power, busy_power, usd_per_month, always_on, ..gateway });
    }
    let cpu = CpuSpeed(fields.need("cpu", "\"50 MIPS\"")?);
    let mut node = fields.store(NODE, Node::new(name, tier, cpu))?;
    node.hardware = fields.get("hardware").map(|name| name.text().trim().to_lowercase());
    node.busy_power = fields.number("busy_power").map_or(node.idle_power, Watts);
    match fields.get("busy_power") {
        Some(busy) if node.busy_power < node.idle_power => Err(busy
            .error(format!(
                "`{name}` draws {} when busy, but {} when idle",
                node.busy_power, node.idle_power
            ))
            .help("`busy_power` is the whole draw at full load, the idle part included")),
        _ => Ok(node),
    }
}

fn read_link(
    name: &str,
    ends: [NodeId; 2],
    wan: bool,
    fields: &Fields<'_>,
) -> Result<Link, Diagnostic> {
    let trace = fields.get("trace").and_then(|trace| match &trace.data {
        Data::Trace(TraceData::Bandwidths(trace), _) => Some(Arc::clone(trace)),
        _ => None,
    });
    // A link's own trace says more about it than a default does.
    let is_given = fields.layer_with(&["bandwidth", "trace"]).is_some_and(|t| t.has("bandwidth"));
    let steps = trace.iter().filter(|_| !is_given).flat_map(|trace| &trace.steps);
    let bandwidth = match steps.map(|step| step.1).find(|bandwidth| bandwidth.0 >= 1.0) {
        Some(first) => first,
        None => Bandwidth(fields.need("bandwidth", "\"100 Mbps\"")?),
    };
    let link = Link::new(name.into(), ends, bandwidth, Seconds(0.0));
    fields.store(LINK, Link { wan: fields.flag("wan").unwrap_or(wan), trace, ..link })
}
