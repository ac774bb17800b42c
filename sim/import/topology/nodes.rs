//! Gives every node a tier and a speed, and picks those that get an edge site.

use std::collections::BTreeSet;

use super::attributes::MeasuredAttribute;
use super::conversion::{Conversion, TIERS};
use super::link::ImportedLink;
use super::parts;
use super::units::{UNLIMITED_MEMORY, option};
use crate::import::graph::Attributes;
use crate::import::notes::note;
use crate::import::wording::{brief, fold, some_of};
use crate::input::Diagnostic;
use crate::input::quantity::Dimension::{Size, Speed};
use crate::model::Tier;
use crate::model::wording::count;

pub struct ImportedNode {
    pub tier: Tier,
    pub cpu: f64,
    pub cores: Option<u32>,
    pub memory: Option<f64>,
    pub operators: bool,
    /// It only stands for a place where links meet.
    pub junction: bool,
}

fn cpu_option(tier: Tier) -> &'static str {
    match tier {
        Tier::Cloud => "cloud_cpu",
        Tier::Fog => "fog_cpu",
        Tier::Edge => "edge_cpu",
    }
}

fn cores(text: &str) -> Result<u32, Diagnostic> {
    let cores = text.trim_end_matches(".0").parse().ok().filter(|&cores| cores <= 1_000_000);
    cores.ok_or_else(|| Diagnostic::new(format!("`{}` is not a number of cores", brief(text))))
}

fn is_junction(node: &Attributes) -> bool {
    node.flag("hyperedge").or(node.flag("gateway")) == Some(true)
}

/// `type` is the Topology Zoo's too, where `Cloud` marks another network, not a data centre.
fn stated_tier(node: &Attributes) -> Option<Tier> {
    let names: &[&str] =
        if node.get(&["internal"]).is_some() { &["tier"] } else { &["tier", "type", "model"] };
    let named = |name: &&str| {
        TIERS
            .into_iter()
            .find(|tier| node.get(&[name]).is_some_and(|text| fold(text) == tier.name()))
    };
    names.iter().find_map(named)
}

impl Conversion<'_> {
    /// The nodes, and which of them get an edge site.
    pub(super) fn nodes(
        &mut self,
        links: &[ImportedLink],
    ) -> Result<(Vec<ImportedNode>, Vec<usize>), Diagnostic> {
        let (graph, options) = (self.graph, self.options);
        let parts = parts::parts(graph.nodes.len(), links.iter().map(|link| link.ends));
        let mut tiers = self.named_tiers()?;
        let open = graph
            .nodes
            .iter()
            .zip(&tiers)
            .filter(|(node, tier)| tier.is_none() && !is_junction(&node.attributes));
        let unknown: BTreeSet<&str> =
            open.filter_map(|(node, _)| node.attributes.get(&["tier"])).collect();
        if !unknown.is_empty() {
            let unknown = some_of(&Vec::from_iter(unknown), 6);
            self.notes.push(note(
                format!("ignored tiers other than cloud, fog and edge: {unknown}"),
                &["cloud", "fog", "edge"],
            ));
        }
        if !tiers.contains(&Some(Tier::Cloud)) {
            self.choose_cloud(&mut tiers, &parts, links);
        }
        let mut reaches_cloud = vec![false; tiers.len()];
        let with_cloud = |part: &&Vec<usize>| {
            links.is_empty() || part.iter().any(|&node| tiers[node] == Some(Tier::Cloud))
        };
        for &node in parts.iter().filter(with_cloud).flatten() {
            reaches_cloud[node] = true;
        }
        let junction = |node: usize| is_junction(&graph.nodes[node].attributes);
        let can_be_edge = |node: usize| reaches_cloud[node] && !junction(node);

        let mut sites = self.naming.select(&options.edge_sites_at.0, "edge_sites_at")?;
        if sites.is_empty() && options.edge_sites.is_some() {
            let computes =
                |node: usize| graph.nodes[node].attributes.flag("operators") != Some(false);
            sites.extend((0..tiers.len()).filter(|&node| {
                can_be_edge(node) && computes(node) && tiers[node] != Some(Tier::Cloud)
            }));
        }
        let rest =
            if sites.is_empty() && options.edge.0.is_empty() { Tier::Edge } else { Tier::Fog };
        let open: Vec<usize> =
            (0..tiers.len()).filter(|&node| tiers[node].is_none() && !junction(node)).collect();
        let cut_off =
            open.iter().filter(|&&node| rest == Tier::Edge && !reaches_cloud[node]).count();
        if open.len() > cut_off {
            let others = count(open.len() - cut_off, "other node");
            self.notes.push(note(
                format!("made {others} {}", rest.name()),
                &["edge", "fog", "edge_sites"],
            ));
        }
        if cut_off > 0 {
            self.notes.push(note(
                format!(
                    "made {} with no route to the cloud fog, so that `on = \"edge\"` avoids them",
                    count(cut_off, "node")
                ),
                &["edge"],
            ));
        }
        let is_meant = |node: usize| graph.nodes[node].own.has("gateway");
        let junctions = (0..tiers.len()).filter(|&node| junction(node) && !is_meant(node)).count();
        if junctions > 0 {
            self.notes.push(format!(
                "kept {} as gateways, which forward and host nothing",
                count(junctions, "hyperedge junction")
            ));
        }
        let tier =
            |node: usize| tiers[node].unwrap_or(if can_be_edge(node) { rest } else { Tier::Fog });
        let tiers: Vec<Tier> = (0..tiers.len()).map(tier).collect();
        // A node may share a tier's name as long as both mean that one node.
        for tier in TIERS.into_iter().filter(|&tier| tier != Tier::Edge || sites.is_empty()) {
            if let [only] =
                (0..tiers.len()).filter(|&node| tiers[node] == tier).collect::<Vec<_>>()[..]
                && !junction(only)
            {
                self.naming.restore(only, tier.name());
            }
        }
        // So may a site, whose name is that of its gateway.
        for node in (0..tiers.len()).filter(|&at| is_meant(at) && graph.nodes[at].own.has("site")) {
            TIERS.into_iter().for_each(|tier| self.naming.restore(node, tier.name()));
        }
        Ok((self.equip(&tiers)?, sites))
    }

    /// The tiers that the file or the user gives.
    fn named_tiers(&self) -> Result<Vec<Option<Tier>>, Diagnostic> {
        let options = self.options;
        let lists = [
            (Tier::Cloud, &options.cloud.0),
            (Tier::Fog, &options.fog.0),
            (Tier::Edge, &options.edge.0),
        ];
        let mut tiers = vec![None; self.graph.nodes.len()];
        for (tier, wanted) in lists {
            for node in self.naming.select(wanted, tier.name())? {
                let name = &self.naming.names[node];
                if let Some(other) = tiers[node].replace(tier) {
                    return Err(Diagnostic::new(format!(
                        "`{name}` cannot be both {} and {}",
                        other.name(),
                        tier.name()
                    )));
                }
                if tier != Tier::Fog && is_junction(&self.graph.nodes[node].attributes) {
                    return Err(Diagnostic::new(format!(
                        "`{name}` is a junction of links, so it cannot be {}",
                        tier.name()
                    )));
                }
            }
        }
        // Listing a tier's nodes replaces the file's list.
        let replaced =
            |tier: Tier| lists.iter().any(|(listed, wanted)| *listed == tier && !wanted.is_empty());
        for (tier, node) in tiers
            .iter_mut()
            .zip(&self.graph.nodes)
            .filter(|(_, node)| !is_junction(&node.attributes))
        {
            *tier = tier.or(stated_tier(&node.attributes)
                .map(|tier| if replaced(tier) { Tier::Fog } else { tier }));
        }
        Ok(tiers)
    }

    fn choose_cloud(
        &mut self,
        tiers: &mut [Option<Tier>],
        parts: &[Vec<usize>],
        links: &[ImportedLink],
    ) {
        let attributes = |node: usize| &self.graph.nodes[node].attributes;
        let free = |&node: &usize| {
            tiers[node].is_none()
                && !is_junction(attributes(node))
                && attributes(node).flag("operators") != Some(false)
        };
        let called_cloud = |&node: &usize| {
            let label =
                attributes(node).get(&["label", "name"]).unwrap_or(&self.graph.nodes[node].id);
            label.eq_ignore_ascii_case("cloud")
        };
        // The Topology Zoo marks other operators' nodes with `Internal 0`.
        let internal = |&node: &usize| attributes(node).flag("internal") != Some(false);
        let choice = parts.iter().find_map(|part| {
            let free = || part.iter().copied().filter(free);
            let central = |candidates| {
                parts::centre(
                    tiers.len(),
                    links.iter().map(|link| (link.ends, link.latency)),
                    candidates,
                )
            };
            free().next()?;
            let named =
                free().filter(internal).find(called_cloud).map(|node| (node, "for its name"));
            named.or_else(|| {
                let centre = central(free().filter(internal).collect())
                    .or_else(|| central(free().collect()));
                Some((centre?, "as the most central node"))
            })
        });
        self.notes.push(match choice {
            Some((node, why)) => {
                tiers[node] = Some(Tier::Cloud);
                let name =
                    self.naming.former(node).filter(|former| former.eq_ignore_ascii_case("cloud"));
                note(
                    format!(
                        "made {} the cloud, {why}",
                        name.as_ref().unwrap_or(&self.naming.names[node])
                    ),
                    &["cloud"],
                )
            }
            None => note("no node is in the cloud, which some placers need", &["cloud"]),
        });
    }

    pub(super) fn assumed_cpu(&self, tier: Tier) -> Result<f64, Diagnostic> {
        let (given, mips) = match tier {
            Tier::Cloud => (&self.options.cloud_cpu, 10_000.0),
            Tier::Fog => (&self.options.fog_cpu, 3_000.0),
            Tier::Edge => (&self.options.edge_cpu, 1_000.0),
        };
        Ok(option(given, Speed, cpu_option(tier))?.unwrap_or(mips * 1e6))
    }

    fn equip(&mut self, tiers: &[Tier]) -> Result<Vec<ImportedNode>, Diagnostic> {
        let graph = self.graph;
        let usual =
            [self.assumed_cpu(TIERS[0])?, self.assumed_cpu(TIERS[1])?, self.assumed_cpu(TIERS[2])?];
        let (mut nodes, mut assumed, mut unlimited) = (Vec::new(), [0; 3], 0);
        let (measured, mut no_cores, mut no_memory) = (&self.measured, Vec::new(), Vec::new());
        for (index, &tier) in tiers.iter().enumerate() {
            let attributes = &graph.nodes[index].attributes;
            let mut read = |measure: &MeasuredAttribute, dimension| match measure.find(attributes) {
                Some(found) => (self.units.read(found, dimension))
                    .map_err(|error| graph.blame_node(index, found.name, error)),
                None => Ok(None),
            };
            let (cpu, memory) = (read(&measured.cpu, Speed)?, read(&measured.memory, Size));
            let cores = attributes.known("cores").filter(|_| !measured.cpu.goes_by("cores"));
            let cores = cores.map(self::cores).transpose();
            let cores = cores.map_err(|error| graph.blame_node(index, "cores", error));
            // YAFS reads neither, so its files may have anything there.
            let (memory, cores) = match measured.is_yafs {
                true => {
                    no_memory.extend(memory.is_err().then_some(index));
                    (memory.unwrap_or(None), cores.unwrap_or(Some(0)))
                }
                false => (memory?, cores?),
            };
            no_cores.extend((cores == Some(0)).then_some(index));
            let junction = is_junction(attributes);
            let operators = attributes.flag("operators") != Some(false);
            let slot = TIERS.iter().position(|&listed| listed == tier).unwrap_or(0);
            assumed[slot] += usize::from(cpu.is_none() && operators && !junction);
            unlimited += usize::from(memory >= Some(UNLIMITED_MEMORY));
            nodes.push(ImportedNode {
                tier,
                cpu: cpu.unwrap_or(usual[slot]),
                cores: cores.filter(|&cores| cores > 0),
                memory: memory.filter(|&memory| memory < UNLIMITED_MEMORY),
                operators,
                junction,
            });
        }
        let slots = || (0..3).filter(|&slot| assumed[slot] > 0);
        let speeds: Vec<_> = slots()
            .map(|slot| format!("{} {}", TIERS[slot].name(), Speed.show(usual[slot])))
            .collect();
        let options: Vec<_> = slots().map(|slot| cpu_option(TIERS[slot])).collect();
        if !speeds.is_empty() {
            let (number, speeds) = (count(assumed.iter().sum(), "node"), speeds.join(", "));
            self.notes.push(note(format!("assumed the CPU of {number}: {speeds}"), &options));
        }
        for (what, nodes) in [
            ("one core where `cores` is not 1 or more", no_cores),
            ("unlimited memory where `RAM` is no size", no_memory),
        ] {
            if !nodes.is_empty() {
                self.notes.push(format!("assumed {what}: at {}", self.naming.list(nodes)));
            }
        }
        if unlimited > 0 {
            self.notes.push(format!(
                "took the memory of {}, an exabyte or more, as unlimited",
                count(unlimited, "node")
            ));
        }
        Ok(nodes)
    }
}
