//! Who is compared: each placer with each planner, under one label and style in every figure.

use super::keys;
use crate::model::wording::per_cent;
use crate::report::chart::Style;
use crate::report::replicas;
use crate::scenario::NO_PLANNER;
use crate::study::{DELIVERY_TOLERANCE, Measured, Metric, Name, Results, Summary};

/// These keep their style from one scenario to the next, so that a paper's figures agree.
const STYLE_ORDER: [&str; Style::DISTINCT] = [
    "rtr+rp",
    "lpp",
    "best",
    "cloud",
    "lb",
    "rtr",
    "mcts-uct",
    "tdts-sarsa",
    "lpp-sum",
    "lpp-const",
    "random",
    "lpp-chain",
];

pub struct ContenderSeries<'a> {
    pub placer: &'a Name,
    pub planner: &'a Name,
    pub label: String,
    pub style: Style,
    /// By sweep point. Merged folders may lack some.
    summaries: Vec<Option<&'a Summary>>,
    results: &'a Results,
}

impl<'a> ContenderSeries<'a> {
    pub fn at(&self, point: usize) -> Option<&'a Summary> {
        self.summaries.get(point).copied().flatten()
    }

    pub fn summaries(&self) -> impl Iterator<Item = &'a Summary> {
        self.summaries.iter().flatten().copied()
    }

    pub fn plans(&self) -> bool {
        &**self.planner != NO_PLANNER
    }

    /// Why its numbers at these points leave out runs or messages, or are no steady values.
    pub fn shortfall(&self, points: &[usize]) -> Option<String> {
        let sum = |count: fn(&Summary) -> usize| -> usize {
            points.iter().filter_map(|&point| self.at(point)).map(count).sum()
        };
        let (runs, infeasible, failed) =
            (sum(|s| s.runs), sum(|s| s.infeasible), sum(|s| s.failed));
        if runs == 0 {
            return Some("not run".into());
        }
        let word = match (infeasible, failed) {
            (_, 0) => "infeasible",
            (0, _) => "failed",
            _ => "infeasible or failed",
        };
        let mut reasons = match infeasible + failed {
            0 => Vec::new(),
            lacking if lacking == runs => return Some(word.into()),
            lacking => vec![format!("{lacking}/{runs} {word}")],
        };
        let ratios = points.iter().filter_map(|&point| self.at(point)?.delivery_ratio());
        let summaries = || points.iter().filter_map(|&point| self.at(point));
        let is_behind = summaries().any(|own| self.results.falling_behind(own).is_some());
        let loses = |own: &Summary| {
            [Metric::Lost, Metric::Dropped].iter().any(|&metric| own.mean(metric) > Some(0.0))
        };
        reasons.extend(is_behind.then(|| "falls behind".into()));
        if sum(|s| s.metrics.get(Metric::MeanLatency).map_or(0, |m| m.n)) == 0 {
            reasons.push("nothing delivered".into());
        } else if let Some(least) =
            ratios.reduce(f64::min).filter(|&least| least < 1.0 - DELIVERY_TOLERANCE)
        {
            reasons.extend(match points {
                [_] => Some(format!("delivers {}", per_cent(least))),
                // What is held back is not lost.
                _ if is_behind && !summaries().any(loses) => None,
                _ => Some("loses messages".into()),
            });
        }
        (!reasons.is_empty()).then(|| reasons.join(", "))
    }

    /// Its label in a legend, which says so when runs at these points are left out.
    pub fn legend(&self, points: &[usize]) -> String {
        match self.shortfall(points) {
            Some(shortfall) => format!("{} ({shortfall})", self.label),
            None => self.label.clone(),
        }
    }
}

/// A contender as one panel shows it.
pub struct LegendEntry<'a> {
    pub contender: &'a ContenderSeries<'a>,
    pub legend: String,
    pub style: Style,
}

pub struct SeriesSet<'a> {
    pub results: &'a Results,
    pub contenders: Vec<ContenderSeries<'a>>,
    /// The first sweep point that has runs. Figures of a single point show it.
    pub first: usize,
}

impl<'a> SeriesSet<'a> {
    pub fn new(results: &'a Results) -> Self {
        let pairs =
            results.placers.iter().flat_map(|a| results.planners.iter().map(move |b| (a, b)));
        let pairs: Vec<_> = pairs.collect();
        let shown = |name: &'a Name| results.shown(name);
        let by_planner = planner_styles(results);
        let mut contenders: Vec<ContenderSeries<'_>> = Vec::new();
        let colours = by_planner.iter().map(|style| style.colour).cycle();
        for ((&(placer, planner), mut style), colour) in
            pairs.iter().zip(styles(&pairs)).zip(colours)
        {
            if is_crossed(results) {
                style.colour = colour;
            }
            let mut label = match &**planner {
                NO_PLANNER => shown(placer).to_string(),
                _ => format!("{} → {}", shown(placer), shown(planner)),
            };
            if contenders.iter().any(|other| other.label == label) {
                label += &format!(" ({placer})");
            }
            let mut summaries = vec![None; results.points.len()];
            for summary in
                results.summary.iter().filter(|s| (&s.placer, &s.planner) == (placer, planner))
            {
                summaries[summary.point] = Some(summary);
            }
            contenders.push(ContenderSeries { placer, planner, label, style, summaries, results });
        }
        Self {
            results,
            contenders,
            first: results.summary.first().map_or(0, |summary| summary.point),
        }
    }

    pub fn is_sweep(&self) -> bool {
        self.results.points.len() > 1
    }

    pub fn points(&self) -> Vec<usize> {
        (0..self.results.points.len()).collect()
    }

    pub fn has_planners(&self) -> bool {
        self.contenders.iter().any(ContenderSeries::plans)
    }

    /// The contenders of each placer under its label, if placers and planners are both several.
    /// The panel then names the placer, so a line has the label and style of its planner.
    pub fn by_placer(&self, points: &[usize]) -> Option<Vec<(&'a str, Vec<LegendEntry<'_>>)>> {
        let results = Some(self.results).filter(|results| is_crossed(results))?;
        let legend = |planner: &'a Name| {
            let own = self.contenders.iter().filter(|contender| contender.planner == planner);
            let shortfalls = own.filter_map(|contender| {
                Some(format!(
                    "{}: {}",
                    results.shown(contender.placer),
                    contender.shortfall(points)?
                ))
            });
            let label = match results.shown(planner) {
                NO_PLANNER => "no planner",
                label => label,
            };
            match shortfalls.collect::<Vec<_>>().join("; ") {
                shortfalls if shortfalls.is_empty() => label.to_string(),
                shortfalls => format!("{label} ({shortfalls})"),
            }
        };
        let keys: Vec<_> =
            results.planners.iter().map(legend).zip(planner_styles(results)).collect();
        let groups = self.contenders.chunks(keys.len()).map(|group| {
            let entries = group.iter().zip(keys.clone());
            let entries = entries.map(|(contender, (legend, style))| LegendEntry {
                contender,
                legend,
                style,
            });
            (results.shown(group[0].placer), entries.collect())
        });
        Some(groups.collect())
    }

    /// All contenders under their own labels and styles.
    pub fn together(&self, points: &[usize]) -> Vec<LegendEntry<'_>> {
        let entries = self.contenders.iter().map(|contender| LegendEntry {
            contender,
            legend: contender.legend(points),
            style: contender.style,
        });
        entries.collect()
    }

    /// Whether load, hardware or placement can change during a run.
    pub fn changes(&self) -> bool {
        self.all_measured().any(Measured::can_change)
    }

    /// Whether backpressure blocked an operator or gave a source a notable lag, in any run.
    pub fn is_held_back(&self) -> bool {
        self.any_above_zero(Metric::BlockedShare)
            || self.all_measured().any(|run| run.peak_lag().is_some())
    }

    /// Whether any run has `max_replicas`, a standby or `[recovery]`.
    pub fn scales_or_recovers(&self) -> bool {
        self.has(Metric::Replicas)
    }

    pub fn replicas_vary(&self) -> bool {
        replicas::vary(self.results, self.results.summary.iter())
    }

    pub fn falls_behind(&self) -> bool {
        self.results.summary.iter().any(|own| self.results.falling_behind(own).is_some())
    }

    fn all_measured(&self) -> impl Iterator<Item = &'a Measured> {
        self.results.runs.iter().filter_map(|run| run.measured.as_deref())
    }

    pub fn has(&self, metric: Metric) -> bool {
        self.results.summary.iter().any(|summary| summary.mean(metric).is_some())
    }

    pub fn any_above_zero(&self, metric: Metric) -> bool {
        self.results
            .summary
            .iter()
            .any(|summary| summary.metrics.get(metric).is_some_and(|s| s.mean > 0.0))
    }

    pub fn has_deadlines(&self) -> bool {
        self.has(Metric::OnTimeRatio)
    }

    /// Whether anyone delivers less than they should.
    pub fn falls_short(&self) -> bool {
        let mut ratios =
            self.results.summary.iter().filter_map(|own| own.mean(Metric::DeliveryRatio));
        ratios.any(|ratio| ratio < 1.0)
    }

    pub fn measured(
        &self,
        summary: &Summary,
    ) -> impl Iterator<Item = &'a Measured> + Clone + use<'a> {
        self.results.measured(summary)
    }

    /// For a figure of the first point alone.
    pub fn first_point_note(&self) -> Option<String> {
        let point = self.results.points.get(self.first).filter(|_| self.is_sweep())?;
        let all = &self.results.params;
        Some(format!("At {}.", keys::setting(all, all, &point.params)))
    }
}

/// Whether several placers each meet several planners.
fn is_crossed(results: &Results) -> bool {
    results.placers.len() > 1 && results.planners.len() > 1
}

/// The style of each planner, whichever placer it follows. `none` gets the grey of `cloud`.
fn planner_styles(results: &Results) -> Vec<Style> {
    let grey = Name::from("cloud");
    styles(&Vec::from_iter(results.planners.iter().map(|planner| (&grey, planner))))
}

/// A known name has its own style, which a planner's takes over from its placer's. The others
/// get the styles that are left.
pub fn styles(pairs: &[(&Name, &Name)]) -> Vec<Style> {
    let mut slots = vec![None; pairs.len()];
    for planning in [false, true] {
        for (index, &(placer, planner)) in pairs.iter().enumerate() {
            let own = STYLE_ORDER
                .iter()
                .position(|&name| name == &**if planning { planner } else { placer });
            if planning == (&**planner != NO_PLANNER) && !slots.contains(&own) {
                slots[index] = own;
            }
        }
    }
    let mut free = (0..).filter(|&slot| !slots.contains(&Some(slot)));
    slots.iter().map(|slot| Style::nth(slot.or_else(|| free.next()).unwrap_or(0))).collect()
}

/// Says that only some were drawn.
pub fn thinned(shown: usize, all: usize, things: &str) -> Option<String> {
    (shown < all).then(|| format!("Shown are {shown} of {all} {things}."))
}
