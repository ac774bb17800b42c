//! What is the same for every instance: placers, `[run]`, `[objective]` and `[reconfigure]`.

use serde_json::Value as Json;

use super::topology::IndexedTopology;
use crate::engine::{Settings, Triggers};
use crate::input::keys::study::placer_keys;
use crate::input::limits::MAX_INTERRUPTIONS;
use crate::input::quantity::Dimension;
use crate::input::{Diagnostic, quote};
use crate::model::{Application, LatencyOf, Objective, Restart, Seconds, Time, VertexId};
use crate::placers::{FIXED, OptionKind, OptionSpec, Options, Registry, is_autoscaler};
use crate::scenario::tree::at_most;
use crate::scenario::tree::{Value, find_placer, is_spelled, plain_word, same};

/// Compared when a scenario has neither `compare` nor `placers`.
const USUAL: [&str; 4] = ["cloud", "lb", "rtr", "rtr+rp"];

/// The planner that never moves anything, as its name and its kind. No registry has it.
pub const NO_PLANNER: &str = "none";

/// A placer as a scenario names it.
#[derive(Clone, Debug, PartialEq)]
pub struct PlacerSpec {
    pub name: String,
    /// Its name in the registry.
    pub kind: String,
    /// Without those that say what holds anyway.
    pub options: Options,
    /// With them, as the keys of 0.1.0's runs have them.
    pub written: Options,
    pub starts_a_program: bool,
}

/// The `[run]` table.
#[derive(Clone, Debug)]
pub struct RunSettings {
    /// For replication 0 under the fast scheduler.
    pub settings: Settings,
    pub seed: u64,
    pub instances: u64,
    pub replications: u64,
    /// The half-width of the 95% interval to reach, as a share of the mean.
    pub precision: Option<f64>,
    /// The cap on replications under `precision`; never below `replications`.
    pub max_replications: u64,
    pub redraw_until_feasible: Option<PlacerSpec>,
    /// The most attempts at one instance.
    pub max_redraws: u64,
    /// Whether a placement that is infeasible by load alone is simulated.
    pub simulate_overload: bool,
}

/// What the `[reconfigure]` table says of plans. Its triggers are among the run's settings.
#[derive(Clone, Debug)]
pub struct Reconfigure {
    pub budget: Option<u64>,
    /// The share of the running placement's cost that a plan must save.
    pub min_gain: f64,
    /// Whether a plan is carried out whatever it gains and whatever it overloads.
    pub accept_always: bool,
}

/// A section, which is empty if the scenario leaves it out.
fn section(root: &Value, key: &str) -> Value {
    root.get(key).cloned().unwrap_or_else(|| root.with_table([]))
}

/// The placers that a scenario can name.
pub struct Placers<'a> {
    pub root: &'a Value,
    pub registry: &'a Registry,
}

impl Placers<'_> {
    pub fn compare(&self) -> Result<Vec<PlacerSpec>, Diagnostic> {
        let root = self.root;
        let own = root.entries_of("placers").filter(|(name, table)| {
            let has_use = table.get("use").is_some_and(|kind| !kind.implied);
            let is_new = find_placer(self.registry, name)
                .is_none_or(|(known, _)| has_use && self.registry.gives_way(known));
            is_new && !self.is_autoscaler(table.get("use").map_or(name, Value::text))
        });
        let mut names: Vec<_> = own.map(|(name, _)| root.with_text(name)).collect();
        if names.is_empty() {
            names = USUAL.map(|name| root.with_text(name)).into();
        }
        self.list(root.get("compare").unwrap_or(&root.with_list(names)), false)
    }

    fn is_autoscaler(&self, kind: &str) -> bool {
        let found = find_placer(self.registry, kind);
        found.is_some_and(|(known, _)| is_autoscaler(known) && self.registry.gives_way(known))
    }

    pub fn planners(&self) -> Result<Vec<PlacerSpec>, Diagnostic> {
        match self.root.get("reconfigure") {
            Some(table) => self.list(table.need("planners", "[\"none\", \"mcts-uct\"]")?, true),
            None => Ok(vec![no_planner()]),
        }
    }

    fn list(&self, names: &Value, planners: bool) -> Result<Vec<PlacerSpec>, Diagnostic> {
        let mut specs = indexmap::IndexMap::new();
        for name in names.items() {
            let stays = planners && plain_word(name.text()) == NO_PLANNER;
            let spec = if stays { no_planner() } else { self.spec(name)? };
            if !planners && self.is_autoscaler(&spec.kind) {
                let error =
                    name.error(format!("`{}` is an autoscaler, and places nothing", spec.name));
                return Err(error.help("name it in `reconfigure.planners`, and a placer here"));
            }
            if let Some(twice) = specs.insert(spec.name.clone(), spec) {
                return Err(name.error(format!("`{}` is named twice", twice.name)));
            }
        }
        if specs.is_empty() {
            return Err(names.error("this list names no placer").suggest("", self.names()));
        }
        Ok(specs.into_values().collect())
    }

    pub fn names(&self) -> indexmap::IndexSet<&str> {
        let own = self.root.entries_of("placers").map(|(name, _)| name);
        let hidden = |name: &str| {
            self.registry.gives_way(name)
                && own.clone().any(|own| plain_word(own) == plain_word(name))
        };
        let listed = self.registry.list().into_iter().map(|placer| placer.0);
        own.clone().chain(listed.filter(|name| !hidden(name))).collect()
    }

    /// The name under `placers` or in the registry that `written` is a spelling of.
    pub fn canonical(&self, written: &str) -> Option<&str> {
        let own = self.root.get("placers").and_then(Value::table);
        if let Some((name, _)) = own.and_then(|own| own.get_key_value(written)) {
            return Some(name);
        }
        let (names, plain) = (self.names(), plain_word(written));
        names.get(written).or_else(|| names.iter().find(|name| plain_word(name) == plain)).copied()
    }

    fn spec(&self, value: &Value) -> Result<PlacerSpec, Diagnostic> {
        let written = value.text().trim();
        let unknown = || {
            value.error(format!("no placer is called `{written}`")).suggest(written, self.names())
        };
        let name = self.canonical(written).ok_or_else(unknown)?;
        let table = self.root.get("placers").and_then(|placers| placers.get(name));
        let kind = table.and_then(|table| table.get("use")).map_or(name, Value::text);
        let (kind, known) = find_placer(self.registry, kind).ok_or_else(unknown)?;
        let mut options = Options::default();
        for option in known {
            match table.and_then(|table| table.get(option.name)) {
                Some(given) if option.kind == OptionKind::Command => {
                    options.0.insert(option.name.into(), command(given)?);
                }
                Some(given) => drop(options.0.insert(option.name.into(), given.json())),
                None if option.default.is_some() => {}
                None => {
                    let key = option.name;
                    return Err(table
                        .map_or_else(
                            || value.error(format!("`{name}` needs `{key}`")),
                            |t| t.key_error(format!("`{name}` needs `{key}`")),
                        )
                        .note(format!("`{key}`: {}", option.help))
                        .help(format!("write placers.NAME = {{ use = \"{kind}\", {key} = .. }}")));
                }
            }
        }
        if kind == FIXED {
            // Its contents are in `on`, and they alone decide a run.
            options.0.shift_remove("file");
        }
        let written = options.clone();
        self.drop_defaults(&mut options, known, table);
        let starts_a_program = known.iter().any(|option| option.kind == OptionKind::Command);
        Ok(PlacerSpec { name: name.into(), kind: kind.into(), options, written, starts_a_program })
    }

    /// Leaves out the options that say what holds anyway, so that a run's key does not have them.
    fn drop_defaults(&self, options: &mut Options, known: &[OptionSpec], table: Option<&Value>) {
        let Some(table) = table else { return };
        let planned = self.root.get("reconfigure").and_then(|table| table.get("budget"));
        for (option, key) in known.iter().zip(&placer_keys(known)[1..]) {
            let Some((given, default)) = table.get(option.name).zip(option.default) else {
                continue;
            };
            let counts = match option.name {
                "budget" => planned.is_some_and(|planned| !same(planned, given)),
                // A predictor's file has a limit of its own.
                "max_chains" => table.has("predictor"),
                // `best-sim` warns of what it has seen, unless it was told to look.
                "events" => true,
                _ => option.kind == OptionKind::File,
            };
            if !counts && is_spelled(given, default, &key.shape, self.registry) {
                options.0.shift_remove(option.name);
            }
        }
    }

    /// Holds each assignment of a placer to the names of one instance.
    pub fn check_assignments(
        &self,
        spec: &PlacerSpec,
        app: &Application,
        network: &IndexedTopology,
    ) -> Result<(), Diagnostic> {
        let Some(table) = self.root.get("placers").and_then(|placers| placers.get(&spec.name))
        else {
            return Ok(());
        };
        let options = find_placer(self.registry, &spec.kind).map_or(&[][..], |placer| placer.1);
        let operators: indexmap::IndexSet<_> = (app.operators().iter().chain(app.spares()))
            .flat_map(|&v| [app.logical_name(v), app.name(v)])
            .collect();
        let topology = &network.topology;
        for option in options.iter().filter(|option| option.kind == OptionKind::Assignment) {
            for (operator, node) in table.entries_of(option.name) {
                if !operators.contains(operator) {
                    let error = node.key_error(format!("no operator is called `{operator}`"));
                    return Err(error.suggest(operator, operators));
                }
                let name = node.text();
                let message = match network.nodes.get(name).map(|&id| topology.node(id)) {
                    Some(found) if !found.gateway => continue,
                    Some(_) => format!("`{name}` is a site or a gateway, and this needs one node"),
                    None => format!("no node is called `{name}`"),
                };
                let hosts = topology.hosts().iter().map(|&id| topology.node(id).name.as_str());
                return Err(node.error(message).suggest(name, hosts));
            }
            if let Some((file, on)) = table.get("file").zip(table.get(option.name)) {
                refuse_incomplete(file, on, app)?;
            }
        }
        Ok(())
    }

    pub fn run(&self) -> Result<RunSettings, Diagnostic> {
        let table = section(self.root, "run");
        let time = |key, default| Seconds(table.number_at(key).unwrap_or(default));
        let mut settings = Settings::new(time("warmup", 5.0), time("duration", 60.0));
        settings.max_wait = time("max_wait", settings.max_wait.0);
        settings.max_backlog =
            table.whole_at("max_backlog").map_or(settings.max_backlog, |most| most as usize);
        refuse_too_long(settings.warmup + settings.duration, &table)?;
        let replications = table.whole_at("replications").unwrap_or(1);
        Ok(RunSettings {
            settings,
            seed: table.whole_at("seed").unwrap_or(1),
            instances: table.whole_at("instances").unwrap_or(1),
            replications,
            precision: table.number_at("precision"),
            max_replications: table.whole_at("max_replications").unwrap_or(100).max(replications),
            redraw_until_feasible: table
                .get("redraw_until_feasible")
                .map(|name| self.spec(name))
                .transpose()?,
            max_redraws: table.whole_at("max_redraws").unwrap_or(1000),
            simulate_overload: table.get("simulate_overload").is_some_and(Value::flag),
        })
    }
}

/// A saved placement may be older than some operator.
fn refuse_incomplete(file: &Value, on: &Value, app: &Application) -> Result<(), Diagnostic> {
    let lacks = |&&v: &&VertexId| {
        let allowed = app.operator(v).and_then(|operator| operator.allowed.as_deref());
        // Of an elastic operator, it names as many replicas as it runs.
        let may_be_spare = app.logical().is_elastic(v) && !app.logical().is_first(v);
        !(may_be_spare
            || on.has(app.name(v))
            || on.has(app.logical_name(v))
            || matches!(allowed, Some([_])))
    };
    let Some(name) = app.operators().iter().find(lacks).map(|&v| app.name(v)) else {
        return Ok(());
    };
    let line = format!("{} = \"NODE\"", quote::key(name));
    let help =
        "or save it again with `edgeplace place --save`, which covers what runs at the start";
    Err(file
        .error(format!("`{}` gives operator {name} no node", file.text()))
        .help(format!("add {line} to it, {help}")))
}

fn refuse_too_long(whole: Seconds, place: &Value) -> Result<(), Diagnostic> {
    if whole <= Time::LIMIT {
        return Ok(());
    }
    let [whole, limit] = [whole, Time::LIMIT].map(|span| Dimension::Time.show(span.0));
    Err(place.error(format!("warm-up and duration take {whole}, above the limit of {limit}")))
}

fn no_planner() -> PlacerSpec {
    PlacerSpec {
        name: NO_PLANNER.into(),
        kind: NO_PLANNER.into(),
        options: Options::default(),
        written: Options::default(),
        starts_a_program: false,
    }
}

/// One text is cut into words as a shell would, but nothing in it is expanded.
fn command(value: &Value) -> Result<Json, Diagnostic> {
    let words = match value.list() {
        Some(words) => words.iter().map(|word| word.text().into()).collect(),
        None => shlex::split(value.text()).unwrap_or_default(),
    };
    match words.first().is_some_and(|program| !program.is_empty()) {
        true => Ok(words.into()),
        false => Err(value
            .error("this names no program")
            .help("write it as [\"python3\", \"placer.py\"]")),
    }
}

pub fn objective(root: &Value) -> Result<Objective, Diagnostic> {
    let table = section(root, "objective");
    let named = |of: &LatencyOf| table.get("latency_of").is_some_and(|v| v.text() == of.name());
    let latency_of = LatencyOf::ALL.into_iter().find(named).unwrap_or_default();
    let weights = ["latency", "wan", "cost", "downtime", "energy"].map(|key| table.number_at(key));
    if weights.iter().all(Option::is_none) {
        return Ok(Objective { latency_of, ..Objective::default() });
    }
    let weights = weights.map(Option::unwrap_or_default);
    if weights.iter().all(|&weight| weight == 0.0) {
        let error = table.key_error("every weight of the objective is zero");
        return Err(error.help("give one a positive value, as in latency = 1"));
    }
    let [latency, wan, cost, downtime, energy] = weights;
    Ok(Objective { latency, latency_of, wan, cost, downtime, energy })
}

/// Gives `run` its triggers.
pub fn reconfigure(root: &Value, run: &mut Settings) -> Result<Option<Reconfigure>, Diagnostic> {
    let Some(table) = root.get("reconfigure") else { return Ok(None) };
    let time = |key| table.number_at(key).map(Seconds);
    let never = Triggers::default();
    let mut at: Vec<_> =
        table.get("at").into_iter().flat_map(Value::items).filter_map(Value::number).collect();
    at.sort_by(f64::total_cmp);
    at.dedup();
    let triggers = Triggers {
        at: at.into_iter().map(Seconds).collect(),
        every: time("every"),
        on_failure: table.get("on_failure").is_some_and(Value::flag),
        on_handover: table.get("on_handover").is_some_and(Value::flag),
        min_delivered_per_path: table.whole_at("min_delivered_per_path"),
        latency_above: time("latency_above"),
        ..never.clone()
    };
    if triggers == never && !table.has("on_failure") && !table.has("on_handover") {
        let error = table.key_error("`reconfigure` never plans, because it has no trigger");
        return Err(error
            .help("add `at`, `every`, `on_failure`, `on_handover`, `min_delivered_per_path` or `latency_above`"));
    }
    let max_stretch = table.number_at("max_stretch").unwrap_or(never.max_stretch);
    let duration = run.duration * max_stretch;
    refuse_too_long(run.warmup + duration, table.get("max_stretch").unwrap_or(table))?;
    for (key, what, limit) in
        [("every", "plans", MAX_INTERRUPTIONS), ("measure_over", "spans of `measure_over`", 1e7)]
    {
        if let Some((value, span)) = table.get(key).zip(time(key)) {
            at_most((duration.0 / span.0).floor(), limit, &format!("{what} in one run"), value)?;
        }
    }
    let measure_over = time("measure_over").unwrap_or(never.measure_over);
    run.triggers = Some(Triggers { measure_over, max_stretch, ..triggers });
    run.restart_time = time("restart_time").unwrap_or_default();
    if table.get("restart").is_some_and(|scope| scope.text() == "application") {
        run.restart = Restart::Application;
    }
    Ok(Some(Reconfigure {
        budget: table.whole_at("budget"),
        min_gain: table.number_at("min_gain").unwrap_or(0.0),
        accept_always: table.get("accept").is_some_and(|rule| rule.text() == "always"),
    }))
}
