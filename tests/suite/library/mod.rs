//! The library does what the command does, to the byte.

/// The command's own source, in another crate. It compiles only while it needs nothing private.
#[path = "../../../sim/cli/mod.rs"]
#[expect(dead_code)]
mod command_from_outside;
mod saved;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use edgeplace::{
    ExperimentDesign, Level, Listing, Progress, Registry, Results, ResultsFolder, Scenario, Shard,
    Study, StudyError, Training, TrainingOutput,
};

use crate::cli::sandbox;
use crate::support::{Sandbox, files_under};

const FEW_FIGURES: &str = "[figures]\nonly = ['latency-cdf', 'placement']";

fn load(sandbox: &Sandbox) -> Scenario {
    Scenario::load(sandbox.path("s.toml"), &[], &Registry::new()).unwrap()
}

fn json(results: &Results) -> String {
    let mut bytes = Vec::new();
    results.write_json(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

/// A folder's files with these extensions, by name.
fn files(sandbox: &Sandbox, folder: &str, extensions: &[&str]) -> BTreeMap<String, Vec<u8>> {
    let root = sandbox.path(folder);
    let paths = extensions.iter().flat_map(|end| files_under(root.to_str().unwrap(), end));
    let files = BTreeMap::from_iter(paths.map(|path| {
        (path.strip_prefix(&root).unwrap().display().to_string(), std::fs::read(&path).unwrap())
    }));
    assert!(!files.is_empty(), "{folder}");
    files
}

fn tables_and_figures(sandbox: &Sandbox, folder: &str) -> BTreeMap<String, Vec<u8>> {
    files(sandbox, folder, &["csv", "tex", "svg", "pdf", "png"])
}

#[test]
fn shards_that_the_library_runs_and_merges_are_the_commands_folder() {
    let sandbox = sandbox(FEW_FIGURES);
    let printed = sandbox.ok(&["run", "s.toml", "--out", "command"]).stdout;
    let (scenario, shards) = (load(&sandbox), [sandbox.path("1"), sandbox.path("2")]);
    for (number, path) in (1..).zip(&shards) {
        let study = Study::new(&scenario).shard(Shard::new(number, 2).unwrap());
        let results = ResultsFolder::new(path).run(&study).unwrap().results;
        assert_eq!(results.table(Level::Run).rows().len(), 3);
    }
    let half = Results::read(&shards[..1], &[], &Registry::new()).unwrap();
    assert!(half.failure().unwrap().contains("lacks 3 runs"));
    let folder = ResultsFolder::new(sandbox.path("library"));
    let results = folder.merge(&shards, &[], &Registry::new()).unwrap().results;
    assert_eq!((results.render(false), results.failure()), (printed, None));
    assert!(tables_and_figures(&sandbox, "library") == tables_and_figures(&sandbox, "command"));
}

#[test]
fn a_stopped_study_resumes() {
    let sandbox = sandbox("");
    let (scenario, stop) = (load(&sandbox), AtomicBool::new(false));
    let folder = ResultsFolder::new(sandbox.path("out")).figures(false);
    let after_two = |progress: Progress| stop.store(progress.done >= 2, Ordering::SeqCst);
    let study = Study::new(&scenario).jobs(1);
    let stopped = folder.run(&study.clone().stop_when(&stop).on_progress(&after_two));
    assert!(matches!(stopped, Err(StudyError::Interrupted { done: 2, total: 6, .. })));
    let reuses_two = |progress: Progress| assert_eq!(progress.reused, 2);
    let resumed = folder.run(&study.on_progress(&reuses_two)).unwrap().results;
    assert_eq!(json(&resumed), sandbox.ok(&["run", "s.toml", "--json", "--no-figures"]).stdout);
}

#[test]
fn one_figure_is_the_folders_figure() {
    let sandbox = sandbox(FEW_FIGURES);
    sandbox.ok(&["run", "s.toml", "--out", "out"]);
    let results = Results::read(&[sandbox.path("out")], &[], &Registry::new()).unwrap();
    let names = Vec::from_iter(results.figures().iter().map(|figure| figure.name().to_string()));
    assert_eq!(names, ["latency-cdf", "placement-cloud", "placement-near"]);
    let folder = tables_and_figures(&sandbox, "out/figures");
    for (file, bytes) in &folder {
        results.figure(file.split('.').next().unwrap()).unwrap().save(sandbox.path(file)).unwrap();
        assert!(std::fs::read(sandbox.path(file)).unwrap() == *bytes, "{file}");
    }
    let other = results.figure("wan-traffic").unwrap();
    assert!(other.pdf().unwrap().starts_with(b"%PDF") && other.png().unwrap()[1..4] == *b"PNG");
    assert!(other.save(sandbox.path("a.jpg")).unwrap_err().to_string().contains(".png"));
    for (name, words) in [
        ("latency-cfd", "did you mean `latency-cdf`"),
        ("placement", "`placement-cloud`"),
        ("pareto", "needs a sweep"),
    ] {
        let error = results.figure(name).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn placing_checking_listing_and_copying_print_as_the_commands_do() {
    let sandbox = sandbox("");
    let (scenario, registry) = (load(&sandbox), Registry::new());
    let study = Study::new(&scenario);
    let printed = |args: &[&str]| sandbox.ok(args).stdout;
    assert_eq!(study.check().unwrap().render(false), printed(&["check", "s.toml"]));
    let placements = study.place(true).unwrap();
    assert_eq!(placements.render(false), printed(&["place", "s.toml", "--explain"]));
    let (instance, placement) = placements.first("cloud").unwrap();
    let detect = instance.application.operators()[0];
    assert_eq!(instance.topology.node(placement.node(detect)).name, "server");
    assert_eq!(Listing::Placers.render(&registry, false), printed(&["list", "placers"]));
    for name in Listing::Scenarios.names(&registry) {
        let copy = Scenario::init(&name, sandbox.path("copies")).unwrap();
        let bundled = crate::support::project(&format!("scenarios/{name}.toml"));
        assert_eq!(std::fs::read(copy).unwrap(), std::fs::read(bundled).unwrap());
    }
    assert!(Scenario::init("traffic-lights", sandbox.path("copies")).is_err());
}

#[test]
fn a_training_has_the_commands_defaults_and_limits() {
    let sandbox = Sandbox::new();
    let small = ["--max-chains=1", "--experiments=40", "--validation=5"];
    sandbox.ok(&[&["train", "--out", "command.json"], &small[..]].concat());
    let design = ExperimentDesign::new().max_chains(1).experiments(40).validation(5);
    let trained = Training::simulated(design.clone()).run().unwrap();
    TrainingOutput::new(sandbox.path("library.json")).unwrap().write(&trained).unwrap();
    assert!(sandbox.read("library.json") == sandbox.read("command.json"));
    for (wrong, name) in [
        (design.clone().cores(0), "cores"),
        (design.clone().validation(0), "validation"),
        (design.clone().periodic_arrivals(f64::NAN), "jitter"),
        (design.lognormal_service(-1.0), "cv"),
    ] {
        assert!(Training::simulated(wrong).run().unwrap_err().to_string().contains(name));
    }
}
