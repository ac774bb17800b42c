//! What users stored with each released format still opens, whole.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use crate::support::{Sandbox, project};

fn copy(sandbox: &Sandbox, root: &Path, folder: &Path) {
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            copy(sandbox, root, &path);
        } else {
            let relative = path.strip_prefix(root).unwrap().to_str().unwrap();
            sandbox.write(relative, std::fs::read(&path).unwrap());
        }
    }
}

/// Later versions may add fields, and reword warnings. Nothing else may change.
fn assert_kept(old: &Value, new: &Value, at: &str) {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            for (key, old) in old.iter().filter(|(key, _)| *key != "warnings") {
                assert_kept(old, new.get(key).expect(key), &format!("{at}.{key}"));
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).for_each(|(old, new)| assert_kept(old, new, at));
        }
        (Value::Number(old), Value::Number(new)) => {
            let [old, new] = [old, new].map(|number| number.as_f64().unwrap());
            assert!((old - new).abs() <= 1e-9 * old.abs(), "{at}: {old} became {new}");
        }
        _ => assert_eq!(old, new, "{at}"),
    }
}

#[test]
fn every_released_format_opens() {
    let sets: Vec<_> = std::fs::read_dir(project("tests/stored")).unwrap().collect();
    assert!(!sets.is_empty());
    for set in sets {
        let (sandbox, root) = (Sandbox::new(), set.unwrap().path());
        copy(&sandbox, &root, &root);
        let stored: Value = serde_json::from_str(&sandbox.read("results.json")).unwrap();
        assert_kept(&stored, &sandbox.json(&["report", "results"]), "results");
        assert!(sandbox.read("results/figures/latency-cdf.csv").contains("Own LPP"));
        let again = sandbox.json(&["run", "scenario.toml", "--no-figures"]);
        let statuses = |results: &Value| {
            Vec::from_iter(
                results["runs"].as_array().unwrap().iter().map(|run| run["status"].clone()),
            )
        };
        assert_eq!(statuses(&again), statuses(&stored));
    }
}

/// Adds a line for each file below the folder: its XXH3, and its path after the prefix.
fn checksums(folder: &Path, prefix: &str, lines: &mut BTreeSet<String>) {
    for entry in std::fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (path, name) = (entry.path(), format!("{prefix}{}", entry.file_name().display()));
        if path.is_dir() {
            checksums(&path, &format!("{name}/"), lines);
        } else {
            lines.insert(format!("{:016x} {name}", xxh3_64(&std::fs::read(path).unwrap())));
        }
    }
}

/// A set that was edited to suit a change would no longer show that users' files open.
#[test]
fn no_stored_file_ever_changes() {
    let mut found = BTreeSet::new();
    checksums(Path::new(&project("tests/stored")), "", &mut found);
    let listed = BTreeSet::from_iter(include_str!("stored.xxh3").lines().map(String::from));
    let (gone, new) = (listed.difference(&found), found.difference(&listed));
    assert!(
        found == listed,
        "listed only: {:#?}\nfound only: {:#?}",
        Vec::from_iter(gone),
        Vec::from_iter(new)
    );
}

#[test]
fn results_with_the_first_releases_replica_paths_say_so_and_stay_apart() {
    let sandbox = Sandbox::new();
    let scenario = project("tests/released/0.1.0/replicas.toml");
    let text = std::fs::read_to_string(scenario)
        .unwrap()
        .replace("topologies/smart-city.toml", "smart-city");
    sandbox.write("s.toml", text);
    for folder in ["old", "new"] {
        sandbox.ok(&["run", "s.toml", "--no-figures", "--out", folder]);
    }
    let mut index: Value = serde_json::from_str(&sandbox.read("old/journal/study.json")).unwrap();
    index["version"] = "0.1.0".into();
    sandbox.write("old/journal/study.json", index.to_string());

    let warns = |folder| {
        let results = sandbox.json(&["report", folder, "--no-figures"]);
        results["warnings"].to_string().contains("gave each replica paths of its own")
    };
    assert_eq!([warns("old"), warns("new")], [true, false]);
    sandbox.refuses(&["report", "new", "old", "--out", "both"], &["0.1.0", "replicas' paths"]);
}

#[test]
fn results_with_the_first_releases_migrations_stay_apart() {
    let sandbox = Sandbox::new();
    for folder in ["old", "new"] {
        let once = "--set=run.replications=1";
        sandbox.ok(&["run", "edge-outage", once, "--no-figures", "--out", folder]);
    }
    sandbox.ok(&["report", "new", "old", "--no-figures", "--out", "alike"]);
    let mut index: Value = serde_json::from_str(&sandbox.read("old/journal/study.json")).unwrap();
    index["version"] = "0.1.0".into();
    sandbox.write("old/journal/study.json", index.to_string());
    sandbox.refuses(&["report", "new", "old", "--out", "both"], &["0.1.0", "migrations"]);
}

#[test]
fn a_stored_folder_merges_with_new_runs_of_its_scenario() {
    let (sandbox, root) = (Sandbox::new(), project("tests/stored/format-2"));
    copy(&sandbox, Path::new(&root), Path::new(&root));
    let count = |results: Value| results["runs"].as_array().unwrap().len();
    let stored = count(sandbox.json(&["report", "results", "--no-figures"]));
    let other = ["run", "scenario.toml", "--compare", "random", "--no-figures", "--out", "new"];
    let new = count(sandbox.json(&other));
    for [first, second, out] in [["results", "new", "a"], ["new", "results", "b"]] {
        sandbox.ok(&["report", first, second, "--no-figures", "--out", out]);
        assert_eq!(count(sandbox.json(&["report", out, "--no-figures"])), stored + new);
    }
}
