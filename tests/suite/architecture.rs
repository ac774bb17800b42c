//! Imports between rooms run one way only, and the lower rooms do no I/O.

use std::path::Path;

use crate::support::{files_under, project};

const ROOMS: [&str; 12] = [
    "model", "estimate", "engine", "placers", "metrics", "input", "import", "scenario", "study",
    "export", "report", "cli",
];

/// Each of a room's files with its code, comments left out.
fn code(room: &str) -> Vec<(String, String)> {
    let strip = |file: &Path| {
        let text = std::fs::read_to_string(file).unwrap();
        text.lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let files = files_under(&project(&format!("sim/{room}")), "rs");
    assert!(!files.is_empty(), "{room}");
    files.iter().map(|file| (file.display().to_string(), strip(file))).collect()
}

#[test]
fn a_room_uses_only_the_rooms_before_it() {
    for (level, room) in ROOMS.iter().enumerate() {
        for (file, code) in code(room) {
            for rest in code.split("crate::").skip(1) {
                // Anything but a room's name, such as `crate::{…}`, would hide where it leads.
                let used = rest.split(|c: char| !c.is_alphanumeric()).next().unwrap();
                assert!(ROOMS[..=level].contains(&used), "{file} uses crate::{used}");
            }
        }
    }
}

#[test]
fn the_core_does_no_io_and_only_the_command_line_prints() {
    for (level, room) in ROOMS[..11].iter().enumerate() {
        let io: &[&str] = if level < 5 { &["std::fs", "std::process", "std::env"] } else { &[] };
        for (file, code) in code(room) {
            for word in io.iter().chain(&["println!", "print!"]) {
                assert!(!code.contains(word), "{file} has {word}");
            }
        }
    }
}
