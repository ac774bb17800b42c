//! Warns of a key that is swept or set, but that another key, or the lack of one, leaves idle.

use std::collections::BTreeSet;

use super::template::ScenarioTemplate;
use super::tree::Value;
use super::{Point, Scenario};

/// How many points are looked through for one that uses a key.
const MOST_POINTS: usize = 200;

/// A dotted key, whether a point uses it, and why not.
type Dependent = (&'static str, fn(&Point) -> bool, &'static str);

const DEPENDENTS: [Dependent; 6] = [
    (
        "application.profiled_on",
        has_times,
        "it only scales an operator's `time`, and none has one; to change the nodes' speed, use their `cpu`",
    ),
    (
        "application.generate.layers",
        |point| generates(point, &["layered"]),
        "only the `kind` \"layered\" has layers",
    ),
    (
        "application.generate.extra_streams",
        |point| generates(point, &["layered", "random"]),
        "only the `kind`s \"layered\" and \"random\" add streams",
    ),
    (
        "topology.pricing",
        |point| !point.root.has("pricing"),
        "the scenario's `pricing` replaces it",
    ),
    ("recovery.checkpoint_every", may_checkpoint, "`recovery.checkpoints` is false"),
    ("recovery.store", may_checkpoint, "`recovery.checkpoints` is false"),
];

fn at<'a>(point: &'a Point, path: &[&str]) -> Option<&'a Value> {
    path.iter().try_fold(&point.root, |table, key| table.get(key))
}

fn has_times(point: &Point) -> bool {
    let own = at(point, &["application", "operators"]);
    let takes_default =
        |name: &str| !own.and_then(|own| own.get(name)).is_some_and(|t| t.has("cpu"));
    let uses_default = || {
        let Ok(instance) = point.instance(0, 0) else { return true };
        let app = &instance.with_everyone().application;
        app.operators().iter().any(|&vertex| takes_default(app.logical_name(vertex)))
    };
    own.into_iter().flat_map(Value::entries).any(|(_, table)| table.has("time"))
        || at(point, &["application", "defaults", "operator", "time"]).is_some() && uses_default()
}

fn generates(point: &Point, kinds: &[&str]) -> bool {
    at(point, &["application", "generate", "kind"]).is_some_and(|kind| kinds.contains(&kind.text()))
}

fn may_checkpoint(point: &Point) -> bool {
    at(point, &["recovery", "checkpoints"]).is_none_or(Value::flag)
}

/// Whether this is the `rate` of sources that all follow a trace.
fn is_rate_beside_trace(point: &Point, path: &[String]) -> bool {
    let name = match Vec::from_iter(path.iter().map(String::as_str))[..] {
        ["application", "sources", name, "rate", ..] => Some(name),
        ["application", "defaults", "source", "rate", ..] => None,
        _ => return false,
    };
    let Ok(instance) = point.instance(0, 0) else { return false };
    let app = &instance.with_everyone().application;
    let names = name.map(|name| BTreeSet::from_iter(point.indices.names(name)));
    let is_meant = |own: &str| names.as_ref().is_none_or(|names| names.contains(own));
    let meant = app.sources().filter(|&v| app.name(v).split('#').next().is_some_and(is_meant));
    let mut sources = meant.filter_map(|vertex| app.source(vertex)).peekable();
    sources.peek().is_some() && sources.all(|source| source.trace.is_some())
}

impl Scenario {
    pub(super) fn unused_keys(&self, template: &ScenarioTemplate) -> Vec<String> {
        let ScenarioTemplate { sweep, overrides, .. } = template;
        // The first point, and from there each value of each list.
        let lists =
            sweep.strides().filter(|(axis, _)| axis.iter().any(|s| s.values.list().is_some()));
        let steps = lists.flat_map(|(axis, stride)| (1..axis[0].len()).map(move |at| at * stride));
        let points =
            Vec::from_iter([0, sweep.points() - 1].into_iter().chain(steps).take(MOST_POINTS));
        let warning = |(key, is_used, why): Dependent| {
            let names =
                |path: &[String]| path.iter().take(key.split('.').count()).eq(key.split('.'));
            let how = match sweep.keys().any(|swept| names(&swept.path)) {
                true => "swept",
                false => overrides.iter().any(|set| names(&set.path)).then_some("set")?,
            };
            let mut tried = points.iter().filter_map(|&index| self.point(index).ok());
            (!tried.any(|point| is_used(&point)))
                .then(|| format!("`{key}` is {how}, but changes nothing: {why}"))
        };
        let swept = sweep.keys().map(|swept| (&swept.path, "swept"));
        let edited = swept.chain(overrides.iter().map(|set| (&set.path, "set")));
        let rates = edited.filter(|(path, _)| {
            let is_idle = |&at| self.point(at).is_ok_and(|own| is_rate_beside_trace(&own, path));
            path.iter().any(|key| key == "rate") && points.iter().all(is_idle)
        });
        let rates = rates.map(|(path, how)| {
            format!(
                "`{}` is {how}, but beside a trace it changes no load, only the rate that the \
                 first placement is made for; scale the load with the trace's `rate_scale`",
                path.join(".")
            )
        });
        DEPENDENTS.into_iter().filter_map(warning).chain(rates).collect()
    }
}
