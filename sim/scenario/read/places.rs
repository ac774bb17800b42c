//! What the names in `on`, `fail` and `restore` mean.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::topology::{IndexedTopology, TIERS};
use crate::input::Diagnostic;
use crate::input::limits::MAX_MEMBERS;
use crate::model::{Element, LinkId, NodeId, Site, Tier};
use crate::scenario::tree::Value;
use crate::scenario::tree::at_most;

#[derive(Clone, Copy)]
pub enum Meaning<'a> {
    Node(NodeId),
    Site(&'a Site),
    Tier(Tier),
    Link(LinkId),
}

impl Meaning<'_> {
    fn prefix(self) -> &'static str {
        match self {
            Self::Node(_) => "node",
            Self::Site(_) => "site",
            Self::Tier(_) => "tier",
            Self::Link(_) => "link",
        }
    }
}

/// Resolves names for one instance. Vertices with the same `on` share one list of nodes.
pub struct Places<'a> {
    pub network: &'a IndexedTopology,
    known: BTreeMap<Vec<String>, Arc<[NodeId]>>,
    /// By the address of the value, so that a long list in `defaults` is read once.
    seen: BTreeMap<*const Value, Arc<[NodeId]>>,
    /// The nodes of each tier, which many different lists may name.
    tiers: BTreeMap<&'static str, Vec<NodeId>>,
    members: usize,
}

impl<'a> Places<'a> {
    pub fn new(network: &'a IndexedTopology) -> Self {
        Self {
            network,
            known: BTreeMap::new(),
            seen: BTreeMap::new(),
            tiers: BTreeMap::new(),
            members: 0,
        }
    }

    /// The nodes that `on` covers, in rising order. There is one at least, and no gateway.
    pub fn nodes(&mut self, on: &Value) -> Result<Arc<[NodeId]>, Diagnostic> {
        let address = std::ptr::from_ref(on);
        if let Some(nodes) = self.seen.get(&address) {
            return Ok(Arc::clone(nodes));
        }
        let nodes = self.named_nodes(on)?;
        self.seen.insert(address, Arc::clone(&nodes));
        Ok(nodes)
    }

    fn named_nodes(&mut self, on: &Value) -> Result<Arc<[NodeId]>, Diagnostic> {
        let names: Vec<_> = on.items().iter().map(|name| name.text().to_string()).collect();
        if let Some(nodes) = self.known.get(&names) {
            return Ok(Arc::clone(nodes));
        }
        let mut nodes = Vec::new();
        for name in on.items() {
            let meaning = self.meaning(name, false)?;
            let covered = self.computers(meaning, name)?;
            if covered.is_empty() {
                return Err(name.error(match meaning {
                    Meaning::Tier(tier) => format!("the topology has no {} node", tier.name()),
                    _ => format!("`{}` is a gateway, which hosts nothing", name.text()),
                }));
            }
            nodes.extend(covered);
        }
        if nodes.is_empty() {
            return Err(on.error("this names no node").help("name a node, a site or a tier"));
        }
        nodes.sort_unstable();
        nodes.dedup();
        Ok(Arc::clone(self.known.entry(names).or_insert(nodes.into())))
    }

    /// What goes down when `meaning` fails.
    pub fn elements(
        &mut self,
        meaning: Meaning<'_>,
        name: &Value,
    ) -> Result<Vec<Element>, Diagnostic> {
        let mut nodes = self.computers(meaning, name)?;
        match meaning {
            Meaning::Link(link) => return Ok(vec![Element::Link(link)]),
            Meaning::Node(node) => nodes = vec![node],
            Meaning::Site(site) => nodes.push(site.gateway),
            Meaning::Tier(tier) if nodes.is_empty() => {
                return Err(name.error(format!("the topology has no {} node", tier.name())));
            }
            Meaning::Tier(_) => {}
        }
        Ok(nodes.into_iter().map(Element::Node).collect())
    }

    pub fn charge(&mut self, members: usize, at: &Value) -> Result<(), Diagnostic> {
        self.members += members;
        at_most(self.members as f64, MAX_MEMBERS as f64, "nodes named by `on` and events", at)
    }

    fn computers(&mut self, meaning: Meaning<'_>, name: &Value) -> Result<Vec<NodeId>, Diagnostic> {
        let topology = &self.network.topology;
        let mut nodes = match meaning {
            Meaning::Node(node) => vec![node],
            Meaning::Site(site) => site.nodes.clone(),
            Meaning::Tier(tier) => {
                let all =
                    || topology.nodes().filter(|&id| topology.node(id).tier == tier).collect();
                self.tiers.entry(tier.name()).or_insert_with(all).clone()
            }
            Meaning::Link(_) => Vec::new(),
        };
        self.charge(nodes.len(), name)?;
        nodes.retain(|&id| !topology.node(id).gateway);
        Ok(nodes)
    }

    /// The one thing that a name means. Links count only for what `fails`.
    pub fn meaning(&mut self, value: &Value, fails: bool) -> Result<Meaning<'a>, Diagnostic> {
        let IndexedTopology { topology, nodes, links } = self.network;
        let written = value.text().trim();
        let prefixed =
            written.split_once(':').map(|(kind, name)| (kind.trim().to_lowercase(), name.trim()));
        let is_prefix = |kind: &str| matches!(kind, "node" | "site" | "tier" | "link");
        let (kind, name) =
            prefixed.filter(|(kind, _)| is_prefix(kind)).unwrap_or((String::new(), written));

        let node = nodes.get(name).copied();
        let site = node.and_then(|id| topology.node(id).site).map(|at| &topology.sites()[at]);
        let meanings = [
            site.filter(|site| site.name == name).map(Meaning::Site),
            // Without a prefix a site's name is never its gateway, nor a node's name its LAN link.
            node.filter(|_| !kind.is_empty() || site.is_none_or(|site| site.name != name))
                .map(Meaning::Node),
            TIERS
                .into_iter()
                .find(|tier| tier.name().eq_ignore_ascii_case(name))
                .map(Meaning::Tier),
            links
                .get(name)
                .copied()
                .filter(|_| {
                    fails && (!kind.is_empty() || site.is_none_or(|site| site.name == name))
                })
                .map(Meaning::Link),
        ];
        let mut meanings =
            meanings.into_iter().flatten().filter(|m| kind.is_empty() || m.prefix() == kind);
        let Some(first) = meanings.next() else {
            let any = if fails { "node, site, tier or link" } else { "node, site or tier" };
            let what = if kind.is_empty() { any } else { &kind };
            let sites = topology.sites().iter().map(|site| site.name.as_str());
            let others = nodes.keys().chain(links.keys().filter(|_| fails)).map(String::as_str);
            let known: indexmap::IndexSet<_> =
                sites.chain(TIERS.map(Tier::name)).chain(others).collect();
            let error = value.error(format!("no {what} is called `{name}`"));
            return Err(match self.network.link_hint(name).filter(|_| fails) {
                Some(hint) => error.help(hint),
                None => error.suggest(name, known),
            });
        };
        for other in meanings {
            let covered = self.computers(other, value)?;
            let empty_tier = matches!(other, Meaning::Tier(_)) && covered.is_empty();
            if !empty_tier
                && (matches!(other, Meaning::Link(_)) || covered != self.computers(first, value)?)
            {
                let (one, other) = (first.prefix(), other.prefix());
                return Err(value
                    .error(format!(
                        "`{name}` is ambiguous: it is a {one} and a {other}, which differ"
                    ))
                    .help(format!("write \"{one}:{name}\" or \"{other}:{name}\"")));
            }
        }
        Ok(first)
    }
}
