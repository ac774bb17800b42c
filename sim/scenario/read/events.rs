//! What changes during a run.

use super::application::refuse_burst;
use super::fields::Fields;
use super::places::{Meaning, Places};
use super::topology::{IndexedTopology, radio_name, refuse_implied};
use crate::input::Diagnostic;
use crate::input::limits::MAX_INTERRUPTIONS;
use crate::model::{
    Action, Application, Bandwidth, Element, Event, RandomFailure, Rate, Seconds, Seed, Timeline,
    VertexId,
};
use crate::scenario::tree::at_most;
use crate::scenario::tree::{Value, split_path};

const LINK_CHANGES: [&str; 3] = ["latency", "bandwidth", "bandwidth_back"];
const MEAN_TIMES: [&str; 2] = ["mean_time_to_failure", "mean_time_to_repair"];

/// What the events of one instance refer to.
pub struct Stage<'a> {
    pub application: &'a Application,
    pub network: &'a IndexedTopology,
    pub duration: Seconds,
}

pub fn read(root: &Value, stage: &Stage<'_>, draws: Seed) -> Result<Timeline, Diagnostic> {
    let mut timeline = Timeline::default();
    let mut places = Places::new(stage.network);
    let mut expected = 0.0;
    for (name, table) in root.entries_of("events") {
        let defines = ["set", "fail"].into_iter().find(|key| table.has(key)).unwrap_or("restore");
        refuse_implied(root, "event", name, table, defines)?;
        let fields = Fields::new("event", name, table, draws).from([Some(table)]);
        if fields.layer_with(&MEAN_TIMES).is_none() {
            timeline.events.push(scheduled(name, table, &fields, stage, &mut places)?);
            continue;
        }
        for failure in random(name, table, &fields, &mut places)? {
            expected += stage.duration.0 / failure.mean_time_to_failure.0;
            timeline.failures.push(failure);
        }
        at_most(expected.round(), MAX_INTERRUPTIONS, "failures in one run", table)?;
    }
    timeline.events.sort_by(|a, b| a.at.0.total_cmp(&b.at.0));
    Ok(timeline)
}

fn scheduled(
    name: &str,
    table: &Value,
    fields: &Fields<'_>,
    stage: &Stage<'_>,
    places: &mut Places<'_>,
) -> Result<Event, Diagnostic> {
    let at = Seconds(fields.need("at", "\"120 s\"")?);
    let mut actions = Vec::new();
    for (key, value) in table.entries_of("set") {
        let new = stage.actions(key, value, fields.draw(key, value).unwrap_or(0.0))?;
        places.charge(new.len(), value)?;
        actions.extend(new);
    }
    for (key, action) in
        [("fail", Action::Fail as fn(Element) -> Action), ("restore", Action::Restore)]
    {
        for name in table.get(key).into_iter().flat_map(Value::items) {
            let meaning = places.meaning(name, true)?;
            actions.extend(places.elements(meaning, name)?.into_iter().map(action));
        }
    }
    if actions.is_empty() {
        let error = table.key_error(format!("event `{name}` changes nothing"));
        return Err(error.help("give it `set`, `fail` or `restore`"));
    }
    if let Some(lasts) = table.get("for").filter(|_| table.has("restore")) {
        let error = lasts.key_error("`for` cannot take a `restore` back");
        return Err(error.help("add an event that fails it again"));
    }
    Ok(Event { name: name.into(), at, lasts: fields.number("for").map(Seconds), actions })
}

/// Each name fails by itself: a site as a whole, and a tier node by node.
fn random(
    name: &str,
    table: &Value,
    fields: &Fields<'_>,
    places: &mut Places<'_>,
) -> Result<Vec<RandomFailure>, Diagnostic> {
    if let Some((key, value)) =
        table.entries().find(|(key, _)| *key != "fail" && !MEAN_TIMES.contains(key))
    {
        let error = value.key_error(format!("a random failure has no `{key}`"));
        return Err(error.help("it takes `fail` and the two mean times; make this a second event"));
    }
    let topology = &places.network.topology;
    let mut groups = indexmap::IndexMap::new();
    for target in table.need("fail", "[\"north-3\"]")?.items() {
        let meaning = places.meaning(target, true)?;
        let elements = places.elements(meaning, target)?;
        let label = |element: &Element| match *element {
            Element::Node(node) => topology.node(node).name.clone(),
            Element::Link(link) => format!("link {}", topology.link(link).name),
        };
        match meaning {
            Meaning::Site(site) => groups.extend([(format!("site {}", site.name), elements)]),
            _ => groups.extend(elements.iter().map(|element| (label(element), vec![*element]))),
        }
    }
    let [up, down] = MEAN_TIMES.map(|key| fields.need(key, "\"100 s\"").map(Seconds));
    let (mean_time_to_failure, mean_time_to_repair) = (up?, down?);
    let failure = |(label, elements)| RandomFailure {
        name: format!("{name}: {label}"),
        elements,
        mean_time_to_failure,
        mean_time_to_repair,
    };
    Ok(groups.into_iter().map(failure).collect())
}

impl Stage<'_> {
    fn actions(&self, key: &str, value: &Value, number: f64) -> Result<Vec<Action>, Diagnostic> {
        let IndexedTopology { topology, nodes, links } = self.network;
        let unknown =
            |kind: &str, name: &str| value.key_error(format!("no {kind} is called `{name}`"));
        let vertices = |kind: &str, name: &str| {
            let app = self.application;
            let fits = |name: &&str| {
                app.replicas(name).next().is_some_and(|vertex| match kind {
                    "source" => app.source(vertex).is_some(),
                    _ => app.operator(vertex).is_some(),
                })
            };
            match fits(&name) {
                true => Ok(app.replicas(name)),
                false => Err(unknown(kind, name).suggest(name, app.logical().names().filter(fits))),
            }
        };
        let of_link = |key: &str, link| match key {
            "latency" => Action::SetLatency(link, Seconds(number)),
            "bandwidth" => Action::SetBandwidth(link, Bandwidth(number)),
            _ => Action::SetBandwidthBack(link, Bandwidth(number)),
        };
        let path = split_path(key, value)?;
        match path.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["application", "sources", name, "rate"] => {
                Ok(vertices("source", name)?.map(|v| Action::SetRate(v, Rate(number))).collect())
            }
            ["application", "operators", name, "selectivity"] => {
                let replicas = vertices("operator", name)?;
                if let Some(operator) = replicas.clone().find_map(|v| self.application.operator(v))
                {
                    refuse_burst(operator, number, value)?;
                }
                let slots =
                    replicas.take(1).flat_map(|first| self.application.logical().slots(first));
                Ok(slots.map(|v| Action::SetSelectivity(VertexId::new(v), number)).collect())
            }
            ["application", "defaults", "source", "rate"] => {
                Ok(self.application.sources().map(|v| Action::SetRate(v, Rate(number))).collect())
            }
            ["topology", "links", name, key] if LINK_CHANGES.contains(&key) => {
                let link = links.get(name).ok_or_else(|| match self.network.link_hint(name) {
                    Some(hint) => unknown("link", name).help(hint),
                    None => unknown("link", name).suggest(name, links.keys().map(String::as_str)),
                })?;
                Ok(vec![of_link(key, *link)])
            }
            ["topology", "sites", name, "lan", key] if LINK_CHANGES.contains(&key) => {
                let sites = topology.sites();
                let site =
                    nodes.get(name).and_then(|&id| topology.node(id).site).map(|at| &sites[at]);
                let site = site.filter(|site| site.name == name).ok_or_else(|| {
                    unknown("site", name).suggest(name, sites.iter().map(|site| site.name.as_str()))
                })?;
                let lan =
                    site.nodes.iter().filter_map(|&node| links.get(&topology.node(node).name));
                Ok(lan.map(|&link| of_link(key, link)).collect())
            }
            ["topology", "nodes" | "sites", name, "radio", key] if LINK_CHANGES.contains(&key) => {
                let cells = topology.coverage().cells.iter().map(|c| &*topology.node(c.node).name);
                match links.get(&radio_name(name)) {
                    Some(&link) => Ok(vec![of_link(key, link)]),
                    None => Err(unknown("cell", name).suggest(name, cells)),
                }
            }
            _ => Err(value.key_error(format!("an event cannot set `{key}`")).help(
                "it can set application.sources.NAME.rate, application.operators.NAME.selectivity, \
                 and the latency, bandwidth or bandwidth_back of topology.links.NAME, \
                 topology.sites.NAME.lan or topology.nodes.NAME.radio",
            )),
        }
    }
}
