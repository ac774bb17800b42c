//! The placers that a scenario can name.

use std::sync::Arc;

use super::options::NoHost;
use super::{Entry, Host, OptionError, OptionSpec, Options, Placer};
use super::{best, cloud, command, fixed, lb, lpp, mcts, random, rtr};

const BUILT_IN: &[&[Entry]] = &[
    cloud::ENTRIES,
    lb::ENTRIES,
    random::ENTRIES,
    rtr::ENTRIES,
    lpp::ENTRIES,
    mcts::ENTRIES,
    best::ENTRIES,
    fixed::ENTRIES,
    command::ENTRIES,
];

/// The built-in placers, and any of your own.
#[derive(Clone, Default)]
pub struct Registry {
    own: Vec<(String, Arc<dyn Placer>)>,
}

impl Registry {
    /// The built-in placers.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a placer that scenarios can name in `compare` and `planners`. It replaces any other
    /// of that name, so a later built-in one never gets in its way.
    #[must_use]
    pub fn with(mut self, name: &str, placer: impl Placer + 'static) -> Self {
        self.own.retain(|(known, _)| known != name);
        self.own.push((name.into(), Arc::new(placer)));
        self
    }

    /// The placer of that name, with the defaults of its options. `None` when there is none, or
    /// when it has a required option, as `fixed` and `command` do.
    pub fn get(&self, name: &str) -> Option<Arc<dyn Placer>> {
        let (.., options) = self.list().into_iter().find(|(known, ..)| *known == name)?;
        let complete = options.iter().all(|option| option.default.is_some());
        let host: Arc<dyn Host> = Arc::new(NoHost);
        self.build(name, &Options::default(), &host).ok().filter(|_| complete)
    }

    fn built_in() -> impl Iterator<Item = &'static Entry> {
        BUILT_IN.iter().copied().flatten()
    }

    /// The name, summary and options of every placer.
    pub(crate) fn list(&self) -> Vec<(&str, &'static str, &'static [OptionSpec])> {
        let replaced = |name: &str| self.own.iter().any(|(own, _)| own == name);
        let built_in = Self::built_in().filter(|entry| !replaced(entry.name));
        let own =
            self.own.iter().map(|(name, _)| (name.as_str(), "Added by this program", &[][..]));
        built_in.map(|entry| (entry.name, entry.summary, entry.options)).chain(own).collect()
    }

    /// The placer that `use = kind` means.
    pub(crate) fn build(
        &self,
        kind: &str,
        options: &Options,
        host: &Arc<dyn Host>,
    ) -> Result<Arc<dyn Placer>, OptionError> {
        if let Some((_, placer)) = self.own.iter().find(|(name, _)| name == kind) {
            return Ok(Arc::clone(placer));
        }
        let unknown =
            || OptionError { option: "use", message: format!("no placer is called `{kind}`") };
        let entry = Self::built_in().find(|entry| entry.name == kind).ok_or_else(unknown)?;
        (entry.build)(options, host)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn get_gives_every_placer_that_needs_no_option() {
        let registry = Registry::new();
        let mut missing: Vec<_> = registry.list().into_iter().map(|(name, ..)| name).collect();
        missing.retain(|name| registry.get(name).is_none());
        assert_eq!(missing, ["fixed", "command"]);
        assert!(registry.get("rtr+").is_none());
    }
}
