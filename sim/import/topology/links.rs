//! Gives every link a bandwidth and a latency, and repairs loops, parallels and gaps.

use super::conversion::Conversion;
use super::geography::Geography;
use super::link::{ImportedLink, StatedLink};
use super::units::option;
use super::{parallel, parts};
use crate::import::decimal::median;
use crate::import::graph::GraphFormat;
use crate::import::notes::{Note, Override, note};
use crate::import::options::Components;
use crate::input::Diagnostic;
use crate::input::quantity::Dimension::{Bandwidth, Time};
use crate::model;
use crate::model::wording::count;

/// Light in fibre.
const KM_PER_MS: f64 = 200.0;
const MIN_LATENCY: f64 = 10e-6;
const USUAL_LATENCY: f64 = 5e-3;
const USUAL_BANDWIDTH: f64 = 1e9;
/// Below this, a link is full with a few messages a second.
const SLOW: f64 = 50e3;

impl Conversion<'_> {
    pub(super) fn links(&mut self) -> Result<Vec<ImportedLink>, Diagnostic> {
        let graph = self.graph;
        let mut stated = self.stated_links()?;
        parallel::share_between_directions(&mut stated);
        let mut neighbours = vec![Vec::new(); graph.nodes.len()];
        for &StatedLink { ends: [from, to], .. } in &stated {
            neighbours[from].push(to);
            neighbours[to].push(from);
        }
        for list in &mut neighbours {
            list.sort_unstable();
            list.dedup();
        }
        let geography = Geography::new(self, &neighbours);
        self.join_parts(&mut stated, &neighbours, &geography);
        self.derive_latencies(&mut stated, &geography)?;
        let links = self.complete(&stated)?;
        let mut links = self.merge_parallel(links);
        self.raise_slow(&mut links)?;
        self.notes.extend(self.detour_note(&links));
        Ok(links)
    }

    fn join_parts(
        &mut self,
        links: &mut Vec<StatedLink>,
        neighbours: &[Vec<usize>],
        geography: &Geography,
    ) {
        let parts = parts::parts(neighbours.len(), links.iter().map(|link| link.ends));
        let [largest, others @ ..] = &parts[..] else { return };
        if others.is_empty() {
            return;
        }
        let apart = self.naming.list(others.iter().flatten().copied());
        let found = format!(
            "the graph has {} separate components; disconnected from the largest: {apart}",
            parts.len()
        );
        if self.options.components != Some(Components::Join) {
            return self.notes.push(Note(found, vec![Override::Set("components", "join")]));
        }
        self.notes.push(format!("{found}; added {} to join them", count(others.len(), "link")));
        let hub = |part: &[usize]| {
            part.iter().copied().rev().max_by_key(|&node| neighbours[node].len()).unwrap_or(0)
        };
        let main_hub = hub(largest);
        for part in others {
            let from = hub(part);
            let located =
                largest.iter().map_while(|&to| Some((geography.kilometres([from, to])?, to)));
            let to = located.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(main_hub, |(_, to)| to);
            links.push(StatedLink {
                ends: [from, to],
                wan: Some(true),
                added: true,
                ..StatedLink::default()
            });
        }
    }

    fn derive_latencies(
        &mut self,
        links: &mut [StatedLink],
        geography: &Geography,
    ) -> Result<(), Diagnostic> {
        let options = self.options;
        let floor = option(&options.min_latency, Time, "min_latency")?.unwrap_or(MIN_LATENCY);
        let km_per_ms = options.km_per_ms.unwrap_or(KM_PER_MS);
        if !(1e-3..1e9).contains(&km_per_ms) {
            return Err(Diagnostic::new(format!("`km_per_ms` cannot be {km_per_ms}"))
                .help("light in fibre covers 200 km in a millisecond"));
        }
        let is_open = |link: &StatedLink| link.latency.is_none() && link.kilometres.is_none();
        if self.graph.format != GraphFormat::Sites && links.iter().any(is_open) {
            self.notes.extend(geography.notes(self));
        }
        let (mut derived, mut raised) = (0, 0);
        for link in links.iter_mut().filter(|link| link.latency.is_none()) {
            let located = link.ends.iter().all(|&end| geography.stated[end]);
            // A node that only hangs off another is put on top of it, which says nothing.
            let credible = |&km: &f64| located || (km >= 1.0 && options.latency.is_none());
            let Some(km) = link.kilometres.or(geography.kilometres(link.ends).filter(credible))
            else {
                continue;
            };
            let latency = (km / km_per_ms * 1e3).round() / 1e6;
            link.latency = Some(latency.max(floor));
            derived += 1;
            raised += usize::from(latency < floor);
        }
        if derived > 0 {
            self.notes.push(note(
                format!(
                    "derived the latency of {} from distance, at {km_per_ms} km per ms",
                    count(derived, "link")
                ),
                &["km_per_ms"],
            ));
        }
        if raised > 0 {
            self.notes.push(note(
                format!(
                    "gave {} between nodes at about the same position the least latency, {}",
                    count(raised, "link"),
                    Time.show(floor)
                ),
                &["min_latency"],
            ));
        }
        Ok(())
    }

    /// Fills in what is still unknown.
    fn complete(&mut self, links: &[StatedLink]) -> Result<Vec<ImportedLink>, Diagnostic> {
        let options = self.options;
        let is_unlimited = |link: &StatedLink| link.is_unlimited && options.bandwidth.is_none();
        let (unlimited, limited): (Vec<_>, Vec<_>) =
            links.iter().partition(|link| is_unlimited(link));
        if !unlimited.is_empty() {
            let links = count(unlimited.len(), "link");
            let why = match self.graph.format {
                GraphFormat::IFogSim => " of sensors and actuators, as iFogSim sets none",
                _ => ", where the file's is infinite",
            };
            let text = format!("set no limit on the bandwidth of {links}{why}");
            self.notes.push(note(text, &["bandwidth"]));
        }
        let mut fallback = |links: &[&StatedLink],
                            value: fn(&StatedLink) -> Option<f64>,
                            given,
                            dimension,
                            name: &'static str,
                            usual,
                            lack: &str| {
            let (value_for_all, why) = match (
                option(given, dimension, name)?,
                median(links.iter().copied().filter_map(value)),
            ) {
                (Some(given), _) => (given, ""),
                (None, Some(median)) => (median, ", the median of the others"),
                (None, None) => (usual, ", the default"),
            };
            let lacking = links.iter().filter(|link| value(link).is_none()).count();
            if lacking > 0 {
                let (shown, links) = (dimension.show(value_for_all), count(lacking, "link"));
                self.notes.push(note(
                    format!("assumed a {name} of {shown}{why}, for {links} {lack}"),
                    &[name],
                ));
            }
            Ok::<_, Diagnostic>(value_for_all)
        };
        let latency = fallback(
            &Vec::from_iter(links),
            |link| link.latency,
            &options.latency,
            Time,
            "latency",
            USUAL_LATENCY,
            "of unknown length",
        )?;
        let bandwidth = fallback(
            &limited,
            |link| link.bandwidth,
            &options.bandwidth,
            Bandwidth,
            "bandwidth",
            USUAL_BANDWIDTH,
            "without a speed",
        )?;
        let link = |stated: &StatedLink| ImportedLink {
            ends: stated.ends,
            directed: stated.directed,
            bandwidth: match is_unlimited(stated) {
                true => model::Bandwidth::LIMIT.0,
                false => stated.bandwidth.unwrap_or(bandwidth),
            },
            latency: stated.latency.unwrap_or(latency),
            wan: stated.wan,
            own: stated.own.clone(),
            name: stated.name.clone(),
            assumed_bandwidth: stated.bandwidth.is_none() && !is_unlimited(stated),
            assumed_latency: stated.latency.is_none(),
            is_measured: stated.is_measured,
            merged: usize::from(!stated.added),
        };
        Ok(links.iter().map(link).collect())
    }

    fn raise_slow(&mut self, links: &mut [ImportedLink]) -> Result<(), Diagnostic> {
        let floor = option(&self.options.min_bandwidth, Bandwidth, "min_bandwidth")?;
        let limit = floor.unwrap_or(SLOW);
        let slow: Vec<&mut ImportedLink> =
            links.iter_mut().filter(|link| link.bandwidth < limit).collect();
        let Some(slowest) = slow.iter().map(|link| link.bandwidth).reduce(f64::min) else {
            return Ok(());
        };
        let (number, shown) = (count(slow.len(), "link"), Bandwidth.show(limit));
        self.notes.push(match floor {
            Some(_) => format!("raised {number} to {shown}").into(),
            None => note(
                format!(
                    "kept {number} slower than {shown}, down to {}, which little traffic will fill",
                    Bandwidth.show(slowest)
                ),
                &["min_bandwidth"],
            ),
        });
        for link in slow.into_iter().filter(|_| floor.is_some()) {
            (link.bandwidth, link.assumed_bandwidth) = (limit, true);
        }
        Ok(())
    }
}
