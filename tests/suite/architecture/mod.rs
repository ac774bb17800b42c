//! Imports run one way only, one type name has one meaning, and the core does no I/O.

mod modules;
mod structure;
mod tests;

use std::path::Path;

use crate::support::{files_under, project};
use structure::Structure;

/// In order: each uses only those before it.
const MODULES: &[&str] = &[
    "model", "estimate", "engine", "placers", "metrics", "input", "import", "scenario", "export",
    "study", "learning", "report", "cli",
];

/// The modules that do no I/O.
const CORE: &[&str] = &["model", "estimate", "engine", "placers", "metrics"];

fn structure() -> Structure {
    Structure::of(&|file| std::fs::read_to_string(project(&format!("sim/{file}"))).ok())
}

/// Each of a module's files with its code, tests included and comments left out.
fn code(module: &str) -> Vec<(String, String)> {
    let strip = |file: &Path| {
        let text = std::fs::read_to_string(file).unwrap();
        text.lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let files = files_under(&project(&format!("sim/{module}")), "rs");
    assert!(!files.is_empty(), "{module}");
    files.iter().map(|file| (file.display().to_string(), strip(file))).collect()
}

#[test]
fn a_module_uses_only_the_modules_before_it() {
    for (level, module) in MODULES.iter().enumerate() {
        for (file, code) in code(module) {
            for rest in code.split("crate::").skip(1) {
                // Anything but a module's name, such as `crate::{…}`, would hide where it leads.
                let used = rest.split(|c: char| !c.is_alphanumeric()).next().unwrap();
                // `manual` exists only for tests.
                let allowed = MODULES[..=level].contains(&used) || used == "manual";
                assert!(allowed, "{file} uses crate::{used}");
            }
        }
    }
    // A path can also leave its module through `super`.
    let level = |file: &str| {
        let level = MODULES.iter().position(|&module| file.split('/').next() == Some(module));
        level.unwrap_or_else(|| panic!("{file} is in none of {MODULES:?}"))
    };
    for ((user, used), names) in structure().imports {
        assert!(level(&used) <= level(&user), "{user} uses {names:?} of {used}");
    }
}

/// No other check builds them.
#[test]
fn the_fuzz_targets_have_every_module_that_a_scenario_may_use() {
    let library = std::fs::read_to_string(project("fuzz/lib.rs")).unwrap();
    for module in MODULES.iter().take_while(|&&module| module != "export") {
        assert!(library.contains(&format!("mod {module};")), "fuzz/lib.rs lacks {module}");
    }
}

#[test]
fn the_core_does_no_io_and_only_the_command_line_prints() {
    for module in MODULES.iter().filter(|&&module| module != "cli") {
        let io: &[&str] =
            if CORE.contains(module) { &["std::fs", "std::process", "std::env"] } else { &[] };
        for (file, code) in code(module) {
            for word in io.iter().chain(&["println!", "print!"]) {
                assert!(!code.contains(word), "{file} has {word}");
            }
        }
    }
}

#[test]
fn no_files_import_each_other() {
    let cycles = structure().cycles();
    assert!(cycles.is_empty(), "import cycles:\n\n{}", cycles.join("\n\n"));
}

#[test]
fn no_two_types_share_a_name() {
    let shared = structure().shared_names();
    assert!(shared.is_empty(), "shared names:\n{}", shared.join("\n"));
}
