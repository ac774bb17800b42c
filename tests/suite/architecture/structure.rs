//! Which file uses which, and which types share a name.
//!
//! A name counts as taken from the file that defines it, whatever re-exports lie between. Method
//! calls are not followed, since that would take the compiler's types.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;

use super::modules::{self, Module, Segments, Sources};

pub struct Structure {
    /// The names that the first file takes from the second.
    pub imports: BTreeMap<(String, String), BTreeSet<String>>,
    /// Where each type name is defined.
    types: BTreeMap<String, Vec<String>>,
}

impl Structure {
    pub fn of(sources: Sources<'_>) -> Self {
        let modules = modules::read(sources);
        let mut structure = Self { imports: BTreeMap::new(), types: BTreeMap::new() };
        for (at, module) in &modules {
            let mut resolver = Resolver { modules: &modules, open: Vec::new() };
            for target in module.mentions.iter().flat_map(|path| resolver.path(at, path)) {
                if let Target::Item(home, name) = target
                    && modules[&home].file != module.file
                {
                    let files = (module.file.clone(), modules[&home].file.clone());
                    structure.imports.entry(files).or_default().insert(name);
                }
            }
            for (name, _) in &module.types {
                // Each subcommand has its `Args`, as is clap's custom.
                if !(name == "Args" && module.file.starts_with("cli/")) {
                    structure.types.entry(name.clone()).or_default().push(module.file.clone());
                }
            }
        }
        structure
    }

    /// Each set of files that all lead to each other, with a line for every import among them.
    pub fn cycles(&self) -> Vec<String> {
        let files = BTreeSet::from_iter(self.imports.keys().flat_map(|(user, used)| [user, used]));
        let mut graph = DiGraph::<(), ()>::new();
        let nodes = BTreeMap::from_iter(files.into_iter().map(|file| (file, graph.add_node(()))));
        graph.extend_with_edges(self.imports.keys().map(|(user, used)| (nodes[user], nodes[used])));
        let describe = |cycle: Vec<_>| {
            let inside = |file| cycle.contains(&nodes[file]);
            let edges =
                self.imports.iter().filter(|((user, used), _)| inside(user) && inside(used));
            let lines = edges.map(|((user, used), names)| {
                format!("{user} -> {used}: {}", Vec::from_iter(names.iter().cloned()).join(", "))
            });
            Vec::from_iter(lines).join("\n")
        };
        tarjan_scc(&graph).into_iter().filter(|files| files.len() > 1).map(describe).collect()
    }

    /// Each name that several types bear, with their files.
    pub fn shared_names(&self) -> Vec<String> {
        let shared = self.types.iter().filter(|(_, files)| files.len() > 1);
        shared.map(|(name, files)| format!("{name}: {}", files.join(", "))).collect()
    }
}

#[derive(Clone)]
enum Target {
    Module(Segments),
    /// An item, with the module that defines it.
    Item(Segments, String),
}

impl Target {
    fn module(&self) -> Option<&Segments> {
        match self {
            Self::Module(module) => Some(module),
            Self::Item(..) => None,
        }
    }
}

struct Resolver<'a> {
    modules: &'a BTreeMap<Segments, Module>,
    /// The look-ups under way, since globs may lead in a circle.
    open: Vec<(Segments, String)>,
}

impl Resolver<'_> {
    /// What a path means in a module: nothing, if it is of another crate. A module
    /// and a function can have the same name.
    fn path(&mut self, at: &[String], path: &[String]) -> Vec<Target> {
        let Some((first, rest)) = path.split_first() else {
            return vec![Target::Module(at.into())];
        };
        let child = [at, &path[..1]].concat();
        match first.as_str() {
            "crate" => self.path(&[], rest),
            "self" => self.path(at, rest),
            "super" => self.path(&at[..at.len().saturating_sub(1)], rest),
            name if rest.is_empty() => self.name(at, name),
            _ if self.modules.contains_key(&child) => self.path(&child, rest),
            name => {
                let targets = self.name(at, name);
                // Whatever follows a type, such as a variant, belongs to that type.
                targets
                    .iter()
                    .find_map(Target::module)
                    .map_or(targets.clone(), |module| self.path(module, rest))
            }
        }
    }

    fn name(&mut self, at: &[String], name: &str) -> Vec<Target> {
        let lookup = (at.to_vec(), name.to_string());
        if self.open.contains(&lookup) {
            return Vec::new();
        }
        self.open.push(lookup);
        let (module, child) = (&self.modules[at], [at, &[name.into()]].concat());
        let mut targets = Vec::new();
        if module.items.contains(name) {
            targets.push(Target::Item(at.into(), name.into()));
        }
        for (_, path) in module.aliases.iter().filter(|(alias, _)| alias == name) {
            targets.extend(self.path(at, path));
        }
        // A name that is defined or imported here hides those of the globs.
        if targets.is_empty() && !module.aliases.iter().any(|(alias, _)| alias == name) {
            for glob in &module.globs {
                targets.extend(self.path(at, &[&glob[..], &[name.into()]].concat()));
            }
        }
        if self.modules.contains_key(&child) {
            targets.push(Target::Module(child));
        }
        self.open.pop();
        targets
    }
}
