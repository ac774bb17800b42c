//! Results from folders alone: those of shards, or of studies that differ only in extent.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use super::assemble::{assemble, outcomes};
use super::description::Description;
use super::digest::Digest;
use super::error::cannot;
use super::folder::{INDEX, JOURNAL};
use super::index::{Contender, Index, PointPlan, RESOLVED};
use super::journal::{self, Store};
use super::line_ends::as_written;
use super::sharding::{OwnRuns, Sharding};
use super::timings::TIMINGS;
use super::{Folder, Results, Shard, StudyError};
use crate::placers::{Cloud, Registry};
use crate::scenario::{Diagnostic, FigureSettings, NO_PLANNER, Scenario};

const WIDENED: &str = "these results join several studies, of which scenario.resolved.toml \
    describes the first; report.html has the command of each";

impl Results {
    /// The results that folders of one study hold between them, such as its shards from several
    /// machines. Writes nothing. Each override is a `KEY=VALUE` below `figures`.
    ///
    /// # Errors
    /// When a folder holds no results, or another study than the first, or an override is wrong.
    pub fn read(
        folders: &[impl AsRef<Path>],
        overrides: &[&str],
        registry: &Registry,
    ) -> Result<Self, StudyError> {
        merge(folders, None, overrides, registry, None)
    }
}

/// As [`Results::read`]. `out` then holds the runs too. Records older than `since` are ignored.
pub fn merge(
    folders: &[impl AsRef<Path>],
    out: Option<&mut Folder>,
    figures: &[&str],
    registry: &Registry,
    since: Option<SystemTime>,
) -> Result<Results, StudyError> {
    journal::refuse_future(since)?;
    let folders: Vec<_> = folders.iter().map(AsRef::as_ref).collect();
    let first = *folders.first().ok_or_else(|| Diagnostic::new("no results folder is named"))?;
    let mut index = Index::read(first)?;
    // Shards of one study have the same index, which is then looked at once.
    let mut studies = vec![index.clone()];
    for folder in &folders[1..] {
        let other = Index::read(folder)?;
        if !studies.contains(&other) {
            index.absorb(&other).map_err(|why| {
                let (first, folder) = (first.display(), folder.display());
                Diagnostic::new(format!("{first} and {folder} hold different studies: {why}"))
                    .help("report on each alone, or run both from one scenario with one version")
            })?;
            studies.push(other);
        }
    }
    let resolved = fs::read(first.join(RESOLVED)).ok().map(|text| as_written(&text));
    let edited = resolved
        .as_ref()
        .is_some_and(|text| Digest::of(&String::from_utf8_lossy(text)) != index.resolved);
    let settings = (edited || !figures.is_empty())
        .then(|| figure_settings(first, figures, &with_stand_ins(registry, &index)))
        .transpose()?;
    let root = out.as_ref().map_or(first, |out| out.root()).to_owned();
    let elsewhere: Vec<_> = folders.iter().filter(|folder| !same_folder(folder, &root)).collect();
    // Shards may be brought to `out` one at a time, so the runs that it has count too.
    let apart = elsewhere.len() == folders.len();
    let sources = folders.iter().copied().chain(apart.then_some(&*root));
    let files: Vec<_> = sources.flat_map(journal::files).collect();
    let replaced = apart && Index::read(&root).is_ok_and(|old| index.clone().absorb(&old).is_err());
    let store = Store::read(&files, &index.scopes().collect(), since)?;
    let shards: BTreeSet<_> =
        studies.iter().flat_map(|study| unfinished_shards(study, &store)).collect();
    drop(studies);

    if let Some(out) = out {
        if apart {
            journal::spare_saved(&root)?;
        }
        if !elsewhere.is_empty() {
            out.claim(&[INDEX, RESOLVED])?;
            elsewhere.iter().try_for_each(|folder| copy_journal(folder, out))?;
            out.write(INDEX, &index.json())?;
            if let Some(text) = resolved.as_ref().filter(|_| !same_folder(first, &root)) {
                out.add(RESOLVED, text);
            }
        }
        out.keep(RESOLVED);
        out.keep(TIMINGS);
    }
    if replaced {
        index.notes.push(format!(
            "{} held another study, whose tables are replaced; its runs stay in the journal",
            root.display()
        ));
    }
    index.figures = settings.unwrap_or(index.figures);
    if index.builds.iter().map(|build| build.executable).collect::<BTreeSet<_>>().len() > 1 {
        let note = "these runs come from different builds of edgeplace, so a metric that one of \
                    them did not measure is averaged over the other runs alone";
        index.notes.push(note.into());
    }
    let shards = shards.iter().map(Shard::to_string).collect();
    let description = Description { index: index.json(), resolved, shard: false };
    Ok(assemble(&index, description, store, &OwnRuns::new(&index, None), shards))
}

fn same_folder(a: &Path, b: &Path) -> bool {
    fs::canonicalize(a).is_ok_and(|a| fs::canonicalize(b).is_ok_and(|b| a == b))
}

/// The results may be of placers that only the program which ran them knows.
fn with_stand_ins(registry: &Registry, index: &Index) -> Registry {
    let all = index.points.iter().flat_map(|plan| plan.placers.iter().chain(&*plan.planners));
    let mut names = BTreeSet::from_iter(all.map(|contender| &*contender.name));
    registry.list().iter().for_each(|(known, ..)| _ = names.remove(known));
    names.remove(NO_PLANNER);
    names.into_iter().fold(registry.clone(), |registry, name| registry.with(name, Cloud))
}

fn figure_settings(
    folder: &Path,
    overrides: &[&str],
    registry: &Registry,
) -> Result<FigureSettings, Diagnostic> {
    if let Some(other) = overrides.iter().find(|text| !text.trim_start().starts_with("figures")) {
        return Err(Diagnostic::new(format!("`{other}` would change the runs, not the figures"))
            .help("`report` sets only keys below `figures`; pass others to `edgeplace run`"));
    }
    // The runs exist already, so the limit on their size has nothing to guard.
    let path = folder.join(RESOLVED);
    Ok(Scenario::load_with(&path, overrides, registry, f64::INFINITY)?.figures)
}

/// Copies are named by their content, so merging twice adds nothing and replaces nothing.
fn copy_journal(from: &Path, out: &mut Folder) -> Result<(), StudyError> {
    journal::files(from).iter().try_for_each(|path| {
        let bytes = as_written(&fs::read(path).map_err(cannot("read", path))?);
        let hash = xxhash_rust::xxh3::xxh3_64(&bytes);
        out.write(&format!("{JOURNAL}/merged-{hash:016x}.jsonl"), &bytes)
    })
}

fn unfinished_shards(index: &Index, store: &Store) -> BTreeSet<Shard> {
    let Some(sharding) = index.shards.map(|count| Sharding::new(index, count)) else {
        return BTreeSet::new();
    };
    let cells = index.problems().flat_map(|(point, instance)| index.cells(point, instance));
    let lacking = cells.flat_map(|cell| {
        let found = (0..).zip(outcomes(index, store, cell));
        found.filter(|(_, outcome)| outcome.is_none()).map(move |(number, _)| (cell, number))
    });
    lacking.map(|(cell, replication)| sharding.shard(cell, replication)).collect()
}

impl Index {
    /// Widens this study to cover `other`, or says why the two cannot be compared.
    fn absorb(&mut self, other: &Self) -> Result<(), String> {
        if !self.params.iter().map(|p| &p.key).eq(other.params.iter().map(|p| &p.key)) {
            return Err("they sweep different keys".into());
        }
        if self.is_of_first_version() != other.is_of_first_version() {
            let versions = format!("versions {} and {}", self.version, other.version);
            if self.has_replicas() || other.has_replicas() {
                return Err(format!("{versions} count replicas' paths differently"));
            }
            if self.has_planners() && other.has_planners() {
                return Err(format!("{versions} time migrations differently"));
            }
        }
        let instances = |index: &Self| index.points.iter().map(|p| p.instances).max().unwrap_or(0);
        let (own, others) = (instances(self), instances(other));
        if (0..own.min(others)).any(|instance| self.attempt(instance) != other.attempt(instance))
            || self.redrawn.is_some() != other.redrawn.is_some()
        {
            return Err("they redraw their instances differently".into());
        }
        if others > own {
            self.redrawn.clone_from(&other.redrawn);
        }
        let positions: HashMap<_, _> =
            self.points.iter().map(|p| Digest::of(&p.params)).zip(0..).collect();
        for point in &other.points {
            if let Some(&position) = positions.get(&Digest::of(&point.params)) {
                self.points[position].add_aliases(point);
            }
        }
        let before = self.points.clone();
        for point in &other.points {
            match positions.get(&Digest::of(&point.params)) {
                Some(&position) => PointPlan::absorb(&mut self.points[position], point)?,
                None => self.points.push(point.clone()),
            }
        }
        if self.points != before {
            // A wider study would be dealt out differently.
            self.shards = None;
            if !self.notes.iter().any(|note| note == WIDENED) {
                self.notes.push(WIDENED.into());
            }
            if !self.command.lines().any(|line| line == other.command) {
                self.command = format!("{}\n{}", self.command, other.command);
            }
        }
        self.builds.extend(other.builds.iter().cloned());
        std::sync::Arc::make_mut(&mut self.templates).extend(&other.templates);
        self.graphs.extend(other.graphs.clone());
        self.nodes.extend(other.nodes.clone());
        Ok(())
    }
}

impl PointPlan {
    /// Learns what `other` calls this point, and its placers and planners.
    fn add_aliases(&mut self, other: &Self) {
        learn(self.fingerprint, &mut self.aliases, other.fingerprints());
        for (own, others) in
            [(&mut self.placers, &other.placers), (&mut self.planners, &other.planners)]
        {
            for own in Arc::make_mut(own) {
                let namesake = others.iter().filter(|other| other.name == own.name);
                learn(own.key, &mut own.aliases, namesake.flat_map(Contender::keys));
            }
        }
    }

    fn absorb(&mut self, other: &Self) -> Result<(), String> {
        if self.fingerprints().all(|own| own != other.fingerprint) {
            return Err("their application, topology, events, seed or run settings differ".into());
        }
        let (own, others) = (&mut self.replications, other.replications);
        if own.precision.or(others.precision).is_some() && *own != others {
            return Err("their run.precision or its replications differ".into());
        }
        (own.first, own.most) = (own.first.max(others.first), own.most.max(others.most));
        self.instances = self.instances.max(other.instances);
        unite(&mut self.placers, &other.placers)?;
        unite(&mut self.planners, &other.planners)
    }
}

/// Makes aliases of `others`, if one of them is `own` or an alias already.
fn learn(own: Digest, aliases: &mut Vec<Digest>, others: impl Iterator<Item = Digest>) {
    let (shared, new): (Vec<_>, Vec<_>) =
        others.partition(|other| *other == own || aliases.contains(other));
    if !shared.is_empty() {
        aliases.extend(new);
    }
}

fn unite(own: &mut Arc<[Contender]>, others: &[Contender]) -> Result<(), String> {
    for other in others {
        match own.iter().find(|known| known.name == other.name) {
            Some(known) if known.keys().all(|key| key != other.key) => {
                return Err(format!("`{}` has other options", other.name));
            }
            Some(_) => {}
            None => *own = own.iter().cloned().chain([other.clone()]).collect(),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::super::prepare::Prepared;
    use super::*;

    const SPELLED_OUT: &str = r#"
compare = "rtr"
placers.rtr.retries = 8
placers.even.nodes = "listed"
run.redraw_until_feasible = "rtr"
reconfigure = { planners = "even", every = "10 s" }
[application]
streams = ["in -> work -> out"]
sources.in = { on = "a", rate = "1/s", size = "1 kB" }
operators.work = { cpu = 100, selectivity = 1 }
sinks.out = { on = "a" }
[topology]
nodes.a = { tier = "edge", cpu = "1 MIPS" }
"#;

    fn index(overrides: &[&str]) -> Index {
        let scenario = Scenario::parse_with(SPELLED_OUT, overrides, &Registry::new()).unwrap();
        Prepared::new(&scenario, false, true).unwrap().index
    }

    #[test]
    fn runs_whose_keys_have_spelled_out_defaults_are_merged() {
        let (new, mut old) = (index(&[]), index(&[]));
        // As a build wrote them that hashes the scenario as it stands.
        let digest = |hex: &str| serde_json::from_value::<Digest>(hex.into()).unwrap();
        let plan = &mut old.points[0];
        (plan.fingerprint, plan.aliases) = (digest("8b50215eb8d501a770d5f29cdb1e4386"), Vec::new());
        Arc::make_mut(&mut plan.placers)[0] =
            Contender::new("rtr".into(), digest("71c5b85b6f09796360695dceceda615f"));
        Arc::make_mut(&mut plan.planners)[0] =
            Contender::new("even".into(), digest("9030077a949c88c82658ae9efae6a9fa"));

        let cell = new.cells(0, 0).next().unwrap();
        assert_ne!(old.run_key(cell, 0), new.run_key(cell, 0));
        for (first, second) in [(&old, &new), (&new, &old)] {
            let mut both = first.clone();
            both.absorb(second).unwrap();
            let keys = Vec::from_iter(both.run_keys(cell, 0));
            assert!([first, second].iter().all(|part| keys.contains(&part.run_key(cell, 0))));
            assert!(both.notes.is_empty(), "{:?}", both.notes);
        }
        let refusal = old.absorb(&index(&["placers.even.nodes=shuffled"])).unwrap_err();
        assert_eq!(refusal, "`even` has other options");
    }
}
