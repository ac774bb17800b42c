//! The lists of `edgeplace list`.

use super::tables::terminal::{headline, paragraph, styled};
use crate::placers::{OptionKind, OptionSpec, Registry};
use crate::scenario::bundled::{Bundled, SCENARIOS, TOPOLOGIES};

/// A list of what a scenario can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Listing {
    /// A registry's placers, with their options.
    Placers,
    /// The bundled scenarios.
    Scenarios,
    /// The bundled topologies.
    Topologies,
}

impl Listing {
    /// The names in it.
    pub fn names(self, registry: &Registry) -> Vec<String> {
        let files = |files: &[Bundled]| files.iter().map(|file| file.name.into()).collect();
        match self {
            Self::Placers => registry.list().into_iter().map(|(name, ..)| name.into()).collect(),
            Self::Scenarios => files(SCENARIOS),
            Self::Topologies => files(TOPOLOGIES),
        }
    }

    /// What `edgeplace list` prints, with ANSI styles or without.
    pub fn render(self, registry: &Registry, colour: bool) -> String {
        let text = match self {
            Self::Placers => placers(registry),
            Self::Scenarios => files("Scenarios, for `run NAME` and `init NAME`", SCENARIOS),
            Self::Topologies => files("Topologies, for `topology = \"NAME\"`", TOPOLOGIES),
        };
        styled(text, colour)
    }
}

fn placers(registry: &Registry) -> String {
    let placers = registry.list();
    let width = placers.iter().map(|(name, ..)| name.len()).max().unwrap_or(0);
    let mut text =
        headline("Placers, for `compare`; `placers.NAME = { use = …, OPTION = … }` sets options");
    for (name, summary, options) in placers {
        text += &entry(name, width, summary);
        for option in options {
            let lead = format!("{:width$}      {}: ", "", option.name);
            text += &paragraph(&describe(option), &lead, &" ".repeat(width + 8));
        }
    }
    text
}

fn describe(option: &OptionSpec) -> String {
    let values = match option.kind {
        OptionKind::Whole(least, most) if most >= u32::MAX.into() => format!("{least} or more"),
        OptionKind::Whole(least, most) => format!("{least} to {most}"),
        OptionKind::Number(least, most) if most > 1e9 => format!("{least} or more"),
        OptionKind::Number(least, most) => format!("{least} to {most}"),
        OptionKind::Choice(words) => words.join(" | "),
        OptionKind::Duration | OptionKind::Delay => "a time".into(),
        OptionKind::File => "a file".into(),
        OptionKind::Command => "a list of words".into(),
        OptionKind::Assignment => "{ OPERATOR = \"NODE\" }".into(),
    };
    let default = option.default.map_or("required".into(), |value| format!("default {value}"));
    format!("{} ({values}; {default})", option.help.trim_end_matches('.'))
}

fn files(title: &str, files: &[Bundled]) -> String {
    let width = files.iter().map(|file| file.name.len()).max().unwrap_or(0);
    let entries: String =
        files.iter().map(|file| entry(file.name, width, &file.summary())).collect();
    headline(title) + &entries
}

fn entry(name: &str, width: usize, summary: &str) -> String {
    paragraph(summary, &format!("  {name:width$}  "), &" ".repeat(width + 4))
}
