//! Which figures suit a study, and what each of them shows.

pub(super) mod capacity;
mod distribution;
pub(super) mod emulation;
pub(super) mod keys;
pub(super) mod leaderboard;
mod map;
mod metric;
mod metric_axis;
mod panels;
pub(super) mod pareto;
pub(super) mod placement;
mod scatter;
mod series;
mod settings;
mod sweep;
mod time_series;
mod trade_offs;
mod verdict;

pub(super) use metric_axis::axis;
pub(super) use series::{ContenderSeries, SeriesSet};

use super::chart::{Figure, Scale};
use crate::study::Metric;

/// One name of `[figures]`.
pub struct FigureKind {
    pub name: &'static str,
    /// For the HTML page.
    pub heading: &'static str,
    pub caption: &'static str,
    /// Whether it is drawn without being asked for.
    suits: fn(&SeriesSet<'_>) -> bool,
    /// Its figures, or the reason that this study has nothing to show in it.
    build: fn(&SeriesSet<'_>) -> Result<Vec<Figure>, &'static str>,
}

fn one(figure: Option<Figure>, otherwise: &'static str) -> Result<Vec<Figure>, &'static str> {
    figure.map(|figure| vec![figure]).ok_or(otherwise)
}

fn compared(set: &SeriesSet<'_>, metric: Metric) -> Result<Vec<Figure>, &'static str> {
    Ok(vec![metric::compared(set, metric)])
}

fn heat_map(set: &SeriesSet<'_>, metric: Metric) -> Result<Vec<Figure>, &'static str> {
    one(sweep::heat(set, metric, axis(metric)), "it needs a sweep of two numbers")
}

fn over_time(
    set: &SeriesSet<'_>,
    metric: Metric,
    scale: Scale,
) -> Result<Vec<Figure>, &'static str> {
    let figure = time_series::over_time(set, metric, scale);
    one(
        figure,
        "it needs a run with events, a trace, failures or a planner, or one that is held back",
    )
}

fn needs_backpressure(set: &SeriesSet<'_>) -> Result<(), &'static str> {
    set.has(Metric::Lag)
        .then_some(())
        .ok_or("it needs runtime = \"flink\" or a `queue` that blocks")
}

fn needs_scaling_or_recovery(set: &SeriesSet<'_>) -> Result<(), &'static str> {
    set.scales_or_recovers().then_some(()).ok_or("it needs `max_replicas`, a standby or [recovery]")
}

/// In the order of the HTML page.
const KINDS: &[FigureKind] = &[
    FigureKind {
        name: "verdict",
        heading: "The objective",
        caption: "What decides among those that are not passed over. Less is better.",
        suits: |_| true,
        build: |set| one(verdict::objective(set), "no run was feasible"),
    },
    FigureKind {
        name: "on-time",
        heading: Metric::OnTimeRatio.definition().label,
        caption: "The share delivered within its deadline. A message that never arrives is late.",
        suits: |_| true,
        build: |set| one(verdict::on_time(set), "no sink has a deadline"),
    },
    FigureKind {
        name: "cost-on-time",
        heading: "Cost against deadlines met",
        caption: "Higher and further left is better. Where nothing has a price, the replicas stand for the cost.",
        suits: |set| set.replicas_vary(),
        build: |set| one(trade_offs::cost_of_deadlines(set), "no sink has a deadline"),
    },
    FigureKind {
        name: "checkpoint-trade-off",
        heading: "Checkpoint traffic against catching up",
        caption: "Frequent checkpoints take more traffic, and leave less to replay after a failure.",
        suits: |_| true,
        build: |set| {
            let needs = "it needs a sweep of recovery.checkpoint_every, state, and a failure that is caught up on";
            one(trade_offs::checkpoints(set), needs)
        },
    },
    FigureKind {
        name: "map",
        heading: "Map",
        caption: "The first instance, with all cells working. A track runs from its dot to its arrowhead.",
        suits: |_| true,
        build: |set| one(map::figure(set), "no node has a `position`"),
    },
    FigureKind {
        name: "latency-cdf",
        heading: "Latency distribution",
        caption: "The fraction with at most this latency. Further left is better, and a curve ends at the delivery ratio.",
        suits: |_| true,
        build: |set| Ok(vec![distribution::cdf(set)]),
    },
    FigureKind {
        name: "deadline-cdf",
        heading: "Latency at each deadline",
        caption: "The dashed line stands at the deadline, as high as the share that is needed. A curve that passes over it meets it.",
        suits: |_| true,
        build: |set| one(distribution::by_sink(set), "it needs several sinks, one with a deadline"),
    },
    FigureKind {
        name: "latency-tail",
        heading: "Latency tail",
        caption: "The fraction of messages that took longer, on a log scale.",
        suits: |set| !set.is_sweep(),
        build: |set| Ok(vec![distribution::tail(set)]),
    },
    FigureKind {
        name: "latency-over-time",
        heading: "Latency over time",
        caption: "The mean latency of the messages born at each time after the warm-up.",
        suits: |_| true,
        build: |set| over_time(set, Metric::MeanLatency, Scale::Auto),
    },
    FigureKind {
        name: "replicas-over-time",
        heading: "Replicas over time",
        caption: "The mean number of replicas in each interval, over all operators and their standbys.",
        suits: |set| set.replicas_vary(),
        build: |set| {
            needs_scaling_or_recovery(set).and(over_time(set, Metric::Replicas, Scale::Linear))
        },
    },
    FigureKind {
        name: "wan-over-time",
        heading: "WAN traffic over time",
        caption: "Bytes that entered WAN links at each time after the warm-up.",
        suits: |set| set.changes() && set.any_above_zero(Metric::Wan),
        build: |set| over_time(set, Metric::Wan, Scale::Auto),
    },
    FigureKind {
        name: "loss-over-time",
        heading: "Losses over time",
        caption: "Messages that a failure destroyed or a full queue turned away. No latency counts them.",
        suits: |set| set.any_above_zero(Metric::Lost) || set.any_above_zero(Metric::Dropped),
        build: |set| over_time(set, Metric::MissingRate, Scale::Linear),
    },
    FigureKind {
        name: "on-time-over-time",
        heading: "On-time ratio over time",
        caption: "The share of the messages born at each time that was delivered within its deadline.",
        suits: |set| set.has_deadlines(),
        build: |set| match set.has_deadlines() {
            true => over_time(set, Metric::OnTimeRatio, Scale::Linear),
            false => Err("no sink has a deadline"),
        },
    },
    FigureKind {
        name: "throughput-over-time",
        heading: "Throughput over time",
        caption: "The deliveries that arrive at each time after the warm-up.",
        suits: |set| set.any_above_zero(Metric::Throughput),
        build: |set| over_time(set, Metric::Throughput, Scale::Linear),
    },
    FigureKind {
        name: "lag-over-time",
        heading: "Lag over time",
        caption: "The age of the oldest unsent message, at the source that is furthest behind. It rises while messages leave more slowly than they were born.",
        suits: |set| {
            (set.is_held_back() || set.scales_or_recovers()) && set.any_above_zero(Metric::Lag)
        },
        build: |set| needs_backpressure(set).and(over_time(set, Metric::Lag, Scale::Linear)),
    },
    FigureKind {
        name: "blocked-over-time",
        heading: "Backpressure over time",
        caption: "The largest share of each interval in which any one operator could not send. A source that cannot send shows as lag instead.",
        suits: |set| set.any_above_zero(Metric::BlockedShare),
        build: |set| {
            needs_backpressure(set).and(over_time(set, Metric::BlockedShare, Scale::Linear))
        },
    },
    FigureKind {
        name: "pareto",
        heading: "Pareto front",
        caption: "What latency is traded for. On each line, no point beats another in both metrics.",
        suits: |_| true,
        build: |set| {
            let needs =
                "it needs a sweep of [objective] weights, or nsga2 in a study without planners";
            Some(pareto::figures(set)).filter(|all| !all.is_empty()).ok_or(needs)
        },
    },
    FigureKind {
        name: "aggregate-latency",
        heading: Metric::AggregateLatency.definition().label,
        caption: "The sum over all paths of their mean latency.",
        suits: |_| true,
        build: |set| compared(set, Metric::AggregateLatency),
    },
    FigureKind {
        name: "wan-traffic",
        heading: Metric::Wan.definition().label,
        caption: "Bytes that entered WAN links, counted once for each link crossed.",
        suits: |_| true,
        build: |set| compared(set, Metric::Wan),
    },
    FigureKind {
        name: "latency-map",
        heading: "Map of aggregate latency",
        caption: "The mean at each pair of swept values. Darker is more.",
        suits: sweep::is_grid,
        build: |set| heat_map(set, Metric::AggregateLatency),
    },
    FigureKind {
        name: "wan-map",
        heading: "Map of WAN traffic",
        caption: "The mean at each pair of swept values. Darker is more.",
        suits: |set| sweep::is_grid(set) && set.any_above_zero(Metric::Wan),
        build: |set| heat_map(set, Metric::Wan),
    },
    FigureKind {
        name: "latency-mean",
        heading: Metric::MeanLatency.definition().label,
        caption: "Over all delivered messages.",
        suits: |set| set.is_sweep() || set.changes(),
        build: |set| compared(set, Metric::MeanLatency),
    },
    FigureKind {
        name: "latency-p99",
        heading: Metric::P99Latency.definition().label,
        caption: "One message in a hundred took longer.",
        suits: |set| set.is_sweep(),
        build: |set| Ok(vec![distribution::p99(set)]),
    },
    FigureKind {
        name: "throughput",
        heading: Metric::Throughput.definition().label,
        caption: "The deliveries that arrive within the measured span, at all sinks.",
        suits: |set| {
            set.any_above_zero(Metric::Throughput)
                && (set.is_sweep() || set.falls_short() || set.falls_behind())
        },
        build: |set| compared(set, Metric::Throughput),
    },
    FigureKind {
        name: "delivery",
        heading: Metric::DeliveryRatio.definition().label,
        caption: "What was delivered, over what should have been.",
        suits: |set| set.falls_short(),
        build: |set| compared(set, Metric::DeliveryRatio),
    },
    FigureKind {
        name: "lag",
        heading: Metric::Lag.definition().label,
        caption: "The mean age of the oldest unsent message, at the source that is furthest behind.",
        suits: |set| set.is_sweep() && set.is_held_back() && set.any_above_zero(Metric::Lag),
        build: |set| needs_backpressure(set).and(compared(set, Metric::Lag)),
    },
    FigureKind {
        name: "blocked",
        heading: Metric::BlockedShare.definition().label,
        caption: "The largest share of the run in which any one operator could not send.",
        suits: |set| set.is_sweep() && set.any_above_zero(Metric::BlockedShare),
        build: |set| needs_backpressure(set).and(compared(set, Metric::BlockedShare)),
    },
    FigureKind {
        name: "unmatched",
        heading: Metric::Unmatched.definition().label,
        caption: "Parts for which a join found no partners in time. Latency leaves them out, and the delivery ratio counts only those that had partners from the same fork.",
        suits: |set| set.any_above_zero(Metric::Unmatched),
        build: |set| match set.has(Metric::Unmatched) {
            true => compared(set, Metric::Unmatched),
            false => Err("no join has `within`"),
        },
    },
    FigureKind {
        name: "catch-up",
        heading: Metric::CatchUp.definition().label,
        caption: "From the end of an outage until its backlog is gone.",
        suits: |set| set.any_above_zero(Metric::CatchUp),
        build: |set| match set.has(Metric::CatchUp) {
            true => compared(set, Metric::CatchUp),
            false => Err("no failure was caught up on, under checkpoints or a standby"),
        },
    },
    FigureKind {
        name: "checkpoint-traffic",
        heading: Metric::CheckpointTraffic.definition().label,
        caption: "The snapshots that operators sent to the store.",
        suits: |set| set.is_sweep() && set.any_above_zero(Metric::CheckpointTraffic),
        build: |set| needs_scaling_or_recovery(set).and(compared(set, Metric::CheckpointTraffic)),
    },
    FigureKind {
        name: "makespan",
        heading: Metric::Makespan.definition().label,
        caption: "The largest 90th-percentile latency of any path.",
        suits: |_| true,
        build: |set| compared(set, Metric::Makespan),
    },
    FigureKind {
        name: "cost",
        heading: Metric::Cost.definition().label,
        caption: "The price of 30 days of cloud messages, nodes and bytes on links.",
        suits: |set| set.any_above_zero(Metric::Cost),
        build: |set| compared(set, Metric::Cost),
    },
    FigureKind {
        name: "power",
        heading: Metric::Power.definition().label,
        caption: "Drawn by the nodes that are on, and by the links.",
        suits: |set| set.any_above_zero(Metric::Power),
        build: |set| compared(set, Metric::Power),
    },
    FigureKind {
        name: "utilisation",
        heading: "Utilisation",
        caption: "The busy share of the busiest nodes and links.",
        suits: |set| !set.is_sweep() && set.any_above_zero(Metric::Utilisation),
        build: |set| Ok(vec![metric::utilisation(set)]),
    },
    FigureKind {
        name: "nodes-used",
        heading: Metric::NodesUsed.definition().label,
        caption: "Nodes that run an operator at the start.",
        suits: |set| set.any_above_zero(Metric::PredictedMakespan),
        build: |set| compared(set, Metric::NodesUsed),
    },
    FigureKind {
        name: "gap",
        heading: Metric::AvoidableGap.definition().label,
        caption: "How far the estimated latency lies above a proven floor, without the waits in windows.",
        suits: |set| set.any_above_zero(Metric::AvoidableGap) && !set.changes(),
        build: |set| compared(set, Metric::AvoidableGap),
    },
    FigureKind {
        name: "latency-split",
        heading: "Where the time goes",
        caption: "The parts of a message's mean latency. Queueing includes the waits in windows, joins and buffers, and for outside services.",
        suits: |set| !set.is_sweep(),
        build: |set| one(metric::split(set), "it needs a feasible run in which nothing changes"),
    },
    FigureKind {
        name: "radar",
        heading: "Four metrics at once",
        caption: "Each spoke runs from zero to the value at its tip; smaller is better.",
        suits: |set| set.has_planners() && set.changes() && !set.is_sweep(),
        build: |set| Ok(vec![metric::radar(set)]),
    },
    FigureKind {
        name: "search-progress",
        heading: "Search progress",
        caption: "The best cost found so far, as a share of the cost that the search started from.",
        suits: |set| !set.is_sweep(),
        build: |set| one(time_series::search(set), "it needs a placer or planner that searches"),
    },
    FigureKind {
        name: "estimate",
        heading: "Estimate against simulation",
        caption: "On the dashed line, the estimate that placers optimise is exact.",
        suits: |set| !set.changes(),
        build: |set| {
            let (x, y) = (Metric::EstimatedLatency, Metric::AggregateLatency);
            one(
                scatter::against_simulation(set, x, y, "Simulated aggregate latency"),
                "no run was feasible",
            )
        },
    },
    FigureKind {
        name: "prediction",
        heading: "Predicted against simulated makespan",
        caption: "On the dashed line, a placer's own prediction is exact.",
        suits: |set| !set.changes(),
        build: |set| {
            let (x, y) = (Metric::PredictedMakespan, Metric::Makespan);
            let figure = scatter::against_simulation(set, x, y, "Simulated makespan");
            one(figure, "it needs a placer that predicts its makespan, such as lpp")
        },
    },
    FigureKind {
        name: "placement",
        heading: "Placements",
        caption: "Each box names a vertex and its node. Sources and sinks are rounded.",
        suits: |_| true,
        build: |set| {
            Some(placement::figures(set)).filter(|all| !all.is_empty()).ok_or("nothing was placed")
        },
    },
];

/// The study's figures, and warnings about those that it asks for in vain.
pub fn choose(set: &SeriesSet<'_>) -> (Vec<(&'static FigureKind, Figure)>, Vec<String>) {
    let settings = &set.results.figures;
    let (mut chosen, mut warnings) = (Vec::new(), Vec::new());
    for kind in KINDS {
        let asked = match &settings.only {
            Some(only) if !only.iter().any(|name| name == kind.name) => continue,
            Some(_) => true,
            None => settings.each.contains_key(kind.name),
        };
        match (asked || (kind.suits)(set)).then(|| (kind.build)(set)) {
            Some(Ok(figures)) => {
                for mut figure in figures {
                    if figure.name.is_empty() {
                        figure.name = kind.name.into();
                    }
                    warnings.extend(settings::apply(&mut figure, settings, kind.name));
                    chosen.push((kind, figure));
                }
            }
            Some(Err(reason)) if asked => {
                warnings.push(format!("The figure {} is not drawn: {reason}.", kind.name))
            }
            _ => {}
        }
    }
    warnings.dedup();
    (chosen, warnings)
}

#[cfg(test)]
mod tests {
    #[test]
    fn scenarios_can_name_exactly_these_figures() {
        let names: Vec<_> = super::KINDS.iter().map(|kind| kind.name).collect();
        assert_eq!(names, crate::scenario::FIGURES);
    }

    #[test]
    fn the_manual_lists_exactly_these_figures() {
        let page = include_str!("../../../docs/figures.md");
        let (_, table) = page.split_once("| Name | Shows |").unwrap();
        let rows = table.lines().skip(2).take_while(|line| line.starts_with('|'));
        let cells = rows.map(|row| row.split('|').nth(1).unwrap());
        let mut listed = Vec::from_iter(cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)));
        let mut names = crate::scenario::FIGURES.to_vec();
        listed.sort_unstable();
        names.sort_unstable();
        assert_eq!(listed, names);
    }
}
