//! Random application graphs.

use std::collections::BTreeSet;

use rand::RngExt;
use rand::seq::SliceRandom;

use super::fields::Fields;
use crate::input::Diagnostic;
use crate::model::{MAX_VERTICES, Random, Seed};
use crate::scenario::tree::Value;
use crate::scenario::tree::at_most;

/// Streams between operators, each from a lower number to a higher.
type Edges = BTreeSet<(usize, usize)>;

fn name(role: &str, index: usize) -> String {
    format!("{}{}", if role == "operator" { "op" } else { role }, index + 1)
}

/// Whether a large enough graph has a vertex of this name.
pub fn could_name(role: &str, wanted: &str) -> bool {
    let number = wanted.trim_start_matches(char::is_alphabetic).parse::<usize>();
    number.is_ok_and(|number| number > 0 && name(role, number - 1) == wanted)
}

pub struct Generated {
    /// The sender and the receiver of each.
    pub streams: Vec<[String; 2]>,
    /// The operators that do not take the default window.
    pub unwindowed: Vec<String>,
}

pub fn draw(application: &Value, table: &Value, draws: Seed) -> Result<Generated, Diagnostic> {
    let kind = table.need("kind", "\"fan-in-fan-out\"")?.text();
    let fields = Fields::new("generator", kind, table, draws).from([Some(table)]);
    let operators = fields.need("operators", "8")? as usize;
    let [sources, sinks] = ["sources", "sinks"].map(|key| fields.count(key).unwrap_or(1));
    at_most((sources + operators + sinks) as f64, MAX_VERTICES as f64, "vertices", table)?;
    let extra = (fields.number("extra_streams").unwrap_or(0.3) * operators as f64).round() as usize;
    let random = &mut fields.seed("streams").random();
    let edges = match kind {
        "chain" => (1..operators).map(|to| (to - 1, to)).collect(),
        "fan-in-fan-out" => fan_in_fan_out(operators, random),
        "series-parallel" => series_parallel(operators, random),
        "layered" => {
            let layers = fields.count("layers").unwrap_or((operators - 1).isqrt() + 1);
            layered(operators, layers.min(operators), extra, random)
        }
        _ => connected(operators, extra, random),
    };

    let (mut inputs, mut outputs) = (vec![0; operators], vec![0; operators]);
    for &(from, to) in &edges {
        outputs[from] += 1;
        inputs[to] += 1;
    }
    let mut streams = Vec::new();
    let mut add = |from, to| streams.push([from, to]);
    for (source, entry) in attach(sources, &inputs, kind == "chain", random) {
        add(name("source", source), name("operator", entry));
    }
    for &(from, to) in &edges {
        add(name("operator", from), name("operator", to));
    }
    for (sink, exit) in attach(sinks, &outputs, kind == "chain", random) {
        add(name("operator", exit), name("sink", sink));
    }

    let Some(share) = fields.number("window_share") else {
        return Ok(Generated { streams, unwindowed: Vec::new() });
    };
    let defaults = application.get("defaults").and_then(|defaults| defaults.get("operator"));
    if share > 0.0 && !defaults.is_some_and(|defaults| defaults.has("window")) {
        let error = table.key_error("`window_share` needs a window to hand out");
        return Err(error.help("set application.defaults.operator.window"));
    }
    let mut order: Vec<_> = (0..operators).collect();
    order.shuffle(&mut fields.seed("windows").random());
    let others = &order[(share * operators as f64).round() as usize..];
    Ok(Generated { streams, unwindowed: others.iter().map(|&at| name("operator", at)).collect() })
}

/// Pairs `count` sources or sinks with operators, given the operators' `degrees` on that side.
/// Each open end gets one. Those left over go to operators that have fewer than two streams
/// there, and to the open ends once there are none, or when asked for `ends_only`.
fn attach(
    count: usize,
    degrees: &[usize],
    ends_only: bool,
    random: &mut Random,
) -> Vec<(usize, usize)> {
    let with = |most: usize| (0..degrees.len()).filter(move |&operator| degrees[operator] <= most);
    let open: Vec<_> = with(0).collect();
    let mut spare: Vec<_> = with(1).filter(|_| !ends_only).collect();
    spare.shuffle(random);
    let operators = open.iter().chain(&spare).chain(open.iter().cycle()).copied();
    (0..count).cycle().zip(operators).take(count.max(open.len())).collect()
}

/// Grows a graph from one operator by two steps, as in Dick, Rhodes and Wolf's TGFF: an operator
/// fans out to new ones, or two fan in to a new one. None has more than two outputs.
fn fan_in_fan_out(operators: usize, random: &mut Random) -> Edges {
    let mut edges = Edges::new();
    // The operators that can take another output, each with how many.
    let mut spare = vec![(0, 2)];
    let mut next = 1;
    while next < operators {
        let fan_in = spare.len() > 1 && random.random_bool(0.5);
        let pick = |_| spare.swap_remove(random.random_range(0..spare.len()));
        let parents: Vec<(usize, usize)> = (0..=usize::from(fan_in)).map(pick).collect();
        let children = if fan_in { 1 } else { random.random_range(1..=parents[0].1) };
        let children = next..(next + children).min(operators);
        for (parent, room) in parents {
            edges.extend(children.clone().map(|child| (parent, child)));
            spare.extend((room > children.len()).then(|| (parent, room - children.len())));
        }
        next = children.end;
        spare.extend(children.map(|child| (child, 2)));
    }
    edges
}

/// One entry and one exit, between which each stretch is two stretches in series or in parallel.
fn series_parallel(operators: usize, random: &mut Random) -> Edges {
    let mut edges = Edges::new();
    // Each is two operators, and the numbers of those still to be put between them.
    let mut stretches =
        Vec::from_iter((operators > 1).then(|| (0, 1..operators - 1, operators - 1)));
    while let Some((from, between, to)) = stretches.pop() {
        if between.is_empty() {
            edges.insert((from, to));
        } else if between.len() > 1 && random.random_bool(0.5) {
            let cut = random.random_range(between.start + 1..between.end);
            stretches.extend([(from, between.start..cut, to), (from, cut..between.end, to)]);
        } else {
            let middle = random.random_range(between.clone());
            stretches.extend([
                (from, between.start..middle, middle),
                (middle, middle + 1..between.end, to),
            ]);
        }
    }
    edges
}

/// Layers of nearly equal width. Each operator has a stream from the layer before and to the next.
fn layered(operators: usize, layers: usize, extra: usize, random: &mut Random) -> Edges {
    let layer = |at: usize| at * operators / layers..(at + 1) * operators / layers;
    let mut edges = Edges::new();
    for at in 1..layers {
        let (mut above, mut below): (Vec<_>, Vec<_>) =
            (layer(at - 1).collect(), layer(at).collect());
        above.shuffle(random);
        below.shuffle(random);
        let pairs = above.iter().copied().cycle().zip(below.iter().copied().cycle());
        edges.extend(pairs.take(above.len().max(below.len())));
    }
    for _ in (0..extra).filter(|_| layers > 1) {
        let at = random.random_range(1..layers);
        edges.insert((random.random_range(layer(at - 1)), random.random_range(layer(at))));
    }
    edges
}

/// A random tree, and then `extra` tries at a further stream.
fn connected(operators: usize, extra: usize, random: &mut Random) -> Edges {
    let mut edges: Edges = (1..operators).map(|to| (random.random_range(0..to), to)).collect();
    for _ in (0..extra).filter(|_| operators > 1) {
        let to = random.random_range(1..operators);
        edges.insert((random.random_range(0..to), to));
    }
    edges
}
