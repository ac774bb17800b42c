//! Looks through a loaded scenario for what would stop a study half-way, or waste it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::repeat::Templates;
use super::sweep::Sweep;
use super::template::ScenarioTemplate;
use super::tree::{Edit, Value, selects_file};
use super::{Point, Scenario};
use crate::input::Diagnostic;
use crate::input::limits::MAX_RUNS;
use crate::input::quantity::Dimension;
use crate::scenario::tree::at_most;

/// How many nodes, links and streams to build before no more points or instances are tried.
const EFFORT: usize = 20_000;

impl Scenario {
    /// Builds the first instance at every listed value and at both ends of every range, and then
    /// other points and instances for as long as that is cheap. Gives warnings, and the
    /// templates of those points.
    pub(super) fn verify(
        &self,
        template: &ScenarioTemplate,
    ) -> Result<(Vec<String>, Templates), Diagnostic> {
        let ScenarioTemplate { sweep, overrides, .. } = template;
        refuse_swept_redraws(sweep, &self.base)?;
        let last = sweep.points() - 1;
        let mut needed = BTreeSet::from([0, last]);
        for (axis, stride) in sweep.strides() {
            let listed = axis.iter().any(|swept| swept.values.list().is_some());
            let indices = if listed { 0..axis[0].len() } else { axis[0].len() - 1..axis[0].len() };
            needed.extend(indices.chain([1 % axis[0].len()]).map(|index| index * stride));
        }
        let mut warnings = indexmap::IndexSet::new();
        let mut templates = Templates::default();
        let (mut work, mut runs, mut tried) = (0, 0.0, 0.0);
        let mut seen = BTreeSet::new();
        let others = (0..last).filter(|index| !needed.contains(index));
        for index in needed.iter().copied().chain(others) {
            if work > EFFORT && !needed.contains(&index) {
                break;
            }
            let point = self.point(index)?;
            work += 100
                + point.verify(0, &self.registry).map_err(|error| self.at_point(error, index))?;
            // Values that are spelled differently, as 1 min and 60 s are, only now show as equal.
            let params = serde_json::Value::from(point.params.clone()).to_string();
            if !seen.insert((params, point.fingerprint)) {
                let error = Diagnostic::new("the sweep has the same point twice").key("sweep");
                return Err(self.at_point(error.help("remove one of the equal values"), index));
            }
            (runs, tried) = (runs + most_runs(&point), tried + 1.0);
            warnings.extend(idle_parts(&point, sweep));
            templates.extend(&point.templates);
        }
        let root = &self.base.root;
        at_most(
            (runs / tried * sweep.points() as f64).round(),
            MAX_RUNS,
            "runs",
            root.get("run").unwrap_or(root),
        )
        .map_err(|error| {
            error.note("runs are points × instances × placers × planners × replications")
        })?;

        let first = self.point(0)?;
        let mut work = 0;
        for number in 1..first.run.instances {
            let noted =
                |error: Diagnostic| self.at_point(error, 0).note(format!("in instance {number}"));
            work += 100 + first.verify(number, &self.registry).map_err(noted)?;
            if work > EFFORT {
                break;
            }
        }
        sweep
            .keys()
            .try_for_each(|swept| refuse_unused_default(&first, &swept.path, &swept.values))?;
        // What matches nothing in one topology may match in the next.
        if sweep.keys().all(|swept| !matches!(&*swept.key(), "topology" | "topology.file")) {
            sweep.keys().try_for_each(|swept| {
                refuse_unused_topology_default(&first, &swept.path, &swept.values)
            })?;
        }
        // An override that matches nothing wastes no runs, so it only gets a warning.
        for Edit { path, value } in overrides {
            let unused = |point: &Point| {
                refuse_unused_default(point, path, value)
                    .and_then(|()| refuse_unused_topology_default(point, path, value))
                    .err()
            };
            let is_unused_at = |&index| self.point(index).is_ok_and(|own| unused(&own).is_some());
            let error = unused(&first).filter(|_| needed.iter().all(is_unused_at));
            warnings.extend(error.map(|error| error.message().to_string()));
        }
        for (axis, stride) in sweep.strides() {
            if let [swept] = axis
                && swept.path.len() > 1
                && swept.len() > 1
                && selects_file(&swept.path)
            {
                let others = (1..swept.len()).rev().take(20).map(|step| self.point(step * stride));
                if others.flatten().all(|other| other.fingerprint == first.fingerprint) {
                    let key = swept.key();
                    warnings.insert(format!(
                        "`{key}` is swept, but the file reads the same with each value; an import option fills in only what the file lacks"
                    ));
                }
            }
        }
        Ok((warnings.into_iter().collect(), templates))
    }

    /// Warnings that bear on the results, and so are part of them.
    pub(crate) fn cautions(&self) -> Vec<String> {
        let last = self.point(self.points() - 1).and_then(|point| point.instance(0, 0));
        last.map(|last| super::ignored::parts(&last.with_everyone()).collect()).unwrap_or_default()
    }
}

fn most_runs(point: &Point) -> f64 {
    let run = &point.run;
    let replications =
        if run.precision.is_some() { run.max_replications } else { run.replications };
    run.instances as f64 * replications as f64 * (point.compare.len() * point.planners.len()) as f64
}

/// The draws that one seed or placer accepts say nothing of another's.
fn refuse_swept_redraws(sweep: &Sweep, base: &Point) -> Result<(), Diagnostic> {
    let decides = |key: &str| match key {
        "run.redraw_until_feasible" | "run.max_redraws" => true,
        _ => key == "run.seed" && base.run.redraw_until_feasible.is_some(),
    };
    let Some(swept) = sweep.keys().find(|swept| decides(&swept.key())) else { return Ok(()) };
    let message = format!(
        "`{}` cannot be swept, since redraws are decided once, for all points",
        swept.key()
    );
    Err(swept
        .values
        .key_error(message)
        .help("raise `run.instances`, or run a study for each value"))
}

/// What the scenario says but no run will feel.
fn idle_parts(point: &Point, sweep: &Sweep) -> Vec<String> {
    let duration = point.run.settings.duration;
    let late = |time: &Value| {
        time.number().filter(|&at| at >= duration.0).map(|at| Dimension::Time.show(at))
    };
    let mut warnings = Vec::from_iter(super::traces::barely_played(&point.root, duration));
    let events = point.root.entries_of("events").filter_map(|(_, event)| event.get("at"));
    let plans =
        point.root.entries_of("reconfigure").filter(|(key, _)| matches!(*key, "at" | "every"));
    // The copies of an event share the place where it is written, and one warning.
    let mut places = BTreeSet::new();
    for time in events.chain(plans.flat_map(|(_, times)| times.items())) {
        if let Some((at, key)) = late(time).zip(time.path.as_deref())
            && places.insert((Arc::as_ptr(&time.document), time.span.start))
        {
            warnings.push(format!(
                "`{key}` is {at}, but measuring ends at {duration}; lengthen `run.duration` to see its effect"
            ));
        }
    }
    warnings.extend(drawn_source(point));
    if point.objective.downtime > 0.0 && point.reconfigure.is_none() {
        let text = "`objective.downtime` has a weight, but nothing migrates without [reconfigure]";
        warnings.push(text.into());
    }
    let runtime = point.root.entries_of("runtime");
    if runtime.clone().any(|(key, name)| key == "use" && name.text() == "ideal") {
        warnings.extend(runtime.filter(|(key, _)| *key != "use").map(|(key, _)| {
            format!(
                "`runtime.{key}` is ignored where the runtime is `ideal`; it is a key of `flink`"
            )
        }));
    }
    let chosen = sweep
        .keys()
        .any(|swept| swept.path[0] == "compare" || swept.key() == "reconfigure.planners");
    for swept in sweep.keys().filter(|swept| swept.path[0] == "placers" && !chosen) {
        if swept.path.get(1).is_some_and(|name| point.placers().all(|spec| spec.name != *name)) {
            warnings
                .push(format!("`{}` is swept, but that placer is not in `compare`", swept.key()));
        }
    }
    warnings
}

/// A list in a source's `on` reads like a source on each. Only many instances show it for a draw.
fn drawn_source(point: &Point) -> Option<String> {
    let app = point.root.get("application").filter(|_| point.run.instances == 1)?;
    let defaults = app.get("defaults").and_then(|defaults| defaults.get("source"));
    let tables = app.entries_of("sources").map(|(_, own)| own).chain(defaults);
    let on = tables.filter_map(|table| table.get("on")).find(|on| on.items().len() > 1)?;
    Some(format!(
        "`{}` has a list, but a source lies on one node, which is drawn from it; for a source on \
         each, write one for each, or use `repeat`",
        on.path.as_deref()?
    ))
}

/// A swept default matches nothing when every vertex in that role has its own value.
fn refuse_unused_default(point: &Point, path: &[String], place: &Value) -> Result<(), Diagnostic> {
    let [part, defaults, role, key, ..] = path else { return Ok(()) };
    let Some(table) =
        point.root.get(part).filter(|_| part == "application" && defaults == "defaults")
    else {
        return Ok(());
    };
    let app = point.instance(0, 0)?.application.with_everyone();
    let vertices: Vec<_> = match role.as_str() {
        "source" => app.sources().collect(),
        "sink" => app.sinks().collect(),
        _ => app.operators().to_vec(),
    };
    let rivals = ["cpu", "time"];
    let keys = if rivals.contains(&key.as_str()) { rivals } else { [key.as_str(); 2] };
    let has_own = |vertex| {
        let own = table.get(&format!("{role}s"))?.get(app.name(vertex).split('#').next()?)?;
        Some(keys.iter().any(|key| own.has(key)))
    };
    if vertices.into_iter().all(|vertex| has_own(vertex) == Some(true)) {
        return Err(place
            .key_error(format!(
                "`{}` matches nothing: every {role} has its own `{key}`",
                path.join(".")
            ))
            .help(format!("sweep application.{role}s.NAME.{key}")));
    }
    Ok(())
}

/// Likewise when every node or link has its own value, as those of imported files do.
fn refuse_unused_topology_default(
    point: &Point,
    path: &[String],
    place: &Value,
) -> Result<(), Diagnostic> {
    let [part, defaults, kind, key, ..] = path else { return Ok(()) };
    let Some(table) = point.root.get(part).filter(|_| part == "topology" && defaults == "defaults")
    else {
        return Ok(());
    };
    let site_has_own = |site: &Value| match kind.as_str() {
        "link" => site.get("lan").is_some_and(|lan| lan.has(key)),
        _ => site.has(key),
    };
    if kind == "radio" || kind == "link" && table.entries_of("nodes").any(|(_, n)| n.has("radio")) {
        return Ok(());
    }
    let section = format!("{kind}s");
    let is_gateway = |entry: &Value| entry.get("gateway").is_some_and(Value::flag);
    if table.entries_of(&section).all(|(_, entry)| entry.has(key) || is_gateway(entry))
        && table.entries_of("sites").all(|(_, site)| site_has_own(site))
    {
        let message =
            format!("`{}` matches nothing: every {kind} has its own `{key}`", path.join("."));
        return Err(place.key_error(message).help(format!(
            "sweep topology.{section}.NAME.{key}, or an import option such as topology.bandwidth or topology.edge_cpu"
        )));
    }
    Ok(())
}
