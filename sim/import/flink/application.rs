//! Puts a job's application together, with placeholders for what Flink cannot know.

use std::path::Path;

use super::answer::FlinkAnswer;
use super::caveats::JobCaveats;
use super::outline::JobOutline;
use super::samples::{self, TAKE_TWO};
use super::traffic::MeasuredJob;
use super::{activity, job, measures, windows};
use crate::import::application::keys::{ImportedRole, NeededKey, inline};
use crate::import::application::writing::{self, ImportedVertex};
use crate::import::application::{defaults, paths};
use crate::import::converted::{Converted, Destination, ScenarioPart};
use crate::import::notes::{Note, Notes, Override};
use crate::import::options::ImportOptions;
use crate::import::wording::brief;
use crate::input::Diagnostic;
use crate::model::Seconds;

/// Left as a comment, since any speed would overload the nodes of some topology.
const PROFILED_ON: &str =
    "# profiled_on = \"1000 MIPS\" # PLACEHOLDER: the speed of a core that Flink ran on\n";

pub fn convert(
    answers: &[FlinkAnswer],
    options: &ImportOptions,
    destination: Destination,
) -> Result<Converted, Diagnostic> {
    if options.has_topology_options() || options.names.is_some() {
        return Err(Diagnostic::new(
            "a Flink job is an application, but options for other files were given",
        )
        .help("a job takes `default` and `rename`"));
    }
    let (answer, pair) = samples::choose(answers)?;
    let chains = job::chains(answer)?;
    let activities =
        pair.map_or_else(|| vec![None; chains.len()], |pair| activity::of(&chains, pair));
    let job = MeasuredJob::new(chains, activities);

    let mut notes = Notes::default();
    let outline = JobOutline::new(&answer.origin, &job.chains, &options.rename.0, &mut notes)?;
    let caveats = JobCaveats { job: &job, outline: &outline };
    match pair {
        Some(pair) => notes.extend(caveats.on_metrics(pair)),
        None => notes.push(format!(
            "nothing is measured, since that takes two answers: rates, sizes, selectivities and times are placeholders. To measure them, {TAKE_TWO}"
        )),
    }
    notes.extend(caveats.on_shape());
    if answer.plan.mode.as_deref() == Some("BATCH") {
        notes.push("this is a batch job, but all its stages are simulated as running at once");
    }

    let (vertices, streams) =
        (measures::vertices(&job, &outline), measures::streams(&job, &outline));
    let mut toml = writing::streams(&vertices, &streams);
    toml += &default_lines(&vertices, windows::keys(&job), options, destination, &mut notes)?;
    if vertices.iter().flat_map(|vertex| &vertex.keys).any(|(key, _)| *key == "time") {
        toml += PROFILED_ON;
        notes.push("each time holds on every node, until `profiled_on` gives the speed of the cores that Flink ran on");
    }
    toml += &writing::vertices(&vertices);
    notes.push("set runtime = \"flink\" in the scenario, or runtime = { use = \"flink\", chaining = false } if the job also runs without chaining when it is not being measured");

    let name = answer.plan.name.as_ref().map(|name| format!("the Flink job `{}`", brief(name)));
    let name = name.unwrap_or("a Flink plan".into());
    let mut summary = format!("{name}: {}", writing::counts(&vertices, &streams));
    let spans = job.activities.iter().flatten().map(|activity| activity.span.0);
    if let Some(span) = spans.reduce(f64::min) {
        summary += &format!(", measured over {}", Seconds(span));
    }
    Ok(Converted { section: ScenarioPart::Application, toml, summary, notes })
}

fn needs(role: ImportedRole, has_keys: bool) -> Vec<NeededKey> {
    match role {
        ImportedRole::Source if has_keys => [role.needs(), &[("keys", &[], "")]].concat(),
        // Not every topology has a cloud, and the sources need an edge already.
        ImportedRole::Sink => vec![("on", &[], "\"edge\"")],
        _ => role.needs().to_vec(),
    }
}

/// The user's defaults, and placeholders for what a vertex still lacks.
fn default_lines(
    vertices: &[ImportedVertex],
    source_keys: f64,
    options: &ImportOptions,
    destination: Destination,
    notes: &mut Notes,
) -> Result<String, Diagnostic> {
    let mut keys = vertices.iter().flat_map(|vertex| &vertex.keys);
    let has_keys = keys.any(|(key, value)| *key == "partition" && value == "\"key\"");
    let (mut given, mut lines) = (defaults::given(options)?, String::new());
    for role in ImportedRole::ALL {
        let mut assumed = defaults::assumed(role, &needs(role, has_keys), &given, vertices);
        if let Some((_, value)) = assumed.iter_mut().find(|(key, _)| *key == "keys") {
            *value = source_keys.to_string();
        }
        let mut keys = given.remove(&role).unwrap_or_default();
        if let Destination::File(out) = destination {
            paths::rebase(&mut keys, Path::new(""), out.parent().unwrap_or(Path::new("")));
        }
        keys.extend_from_slice(&assumed);
        if keys.is_empty() {
            continue;
        }
        lines += &writing::defaults(role, &keys);
        if let Some((first, _)) = assumed.first() {
            let text = format!("placeholders for {}s: {}", role.name(), inline(&assumed));
            notes.push(Note(text, vec![Override::Default(role.name(), first)]));
            let names = Vec::from_iter(assumed.iter().map(|(key, _)| *key));
            lines += &format!(" # PLACEHOLDER: {}", names.join(", "));
        }
        lines.push('\n');
    }
    Ok(lines)
}
