//! Latency against the load or a varied key, with the deadline and each capacity.

use super::series::{styles, thinned};
use super::{keys, settings};
use crate::model::Seconds;
use crate::model::wording::per_cent;
use crate::report::chart::{
    Axis, DataPoint, Figure, Guide, Panel, Plot, Scale, Series, SeriesShape, Unit,
};
use crate::report::draw::{Drawing, quantity};
use crate::scenario::NO_PLANNER;
use crate::study::capacity::CapacityStatus;
use crate::study::{Capacities, Capacity, Name};

pub const NAME: &str = "capacity";
const MOST_PANELS: usize = 12;
/// The y axis ends at so many deadlines, or the crossing would be lost below the overload.
const HEADROOM: f64 = 2.0;

/// What the y axis shows.
#[derive(Clone, Copy)]
enum Yardstick {
    MeanLatency,
    /// All sinks have this one.
    Deadline(Seconds),
    ShareOfDeadline,
}

impl Capacities {
    /// The figure of latency against the load or the varied key, for the first instance.
    pub fn figure(&self) -> Drawing {
        let points: Vec<_> = self.entries.chunk_by(|a, b| a.point == b.point).collect();
        let shown = &points[..points.len().min(MOST_PANELS)];
        let (yardstick, y) = self.y_axis();
        let panels: Vec<_> = shown.iter().map(|entries| self.panel(entries, yardstick)).collect();
        let (level, label) = match yardstick {
            Yardstick::MeanLatency => (None, String::new()),
            Yardstick::Deadline(deadline) => (Some(deadline.0), format!("deadline {deadline}")),
            Yardstick::ShareOfDeadline => (Some(1.0), "deadline".into()),
        };
        // Small panels have no room for a name beside their lines.
        let (label, note) = match self.params.is_empty() {
            true => (label, None),
            false => (String::new(), level.map(|_| format!("Horizontal line: {label}."))),
        };
        let mut guides = Vec::from_iter(level.map(|y| Guide::Level { y, label }));
        if self.params.is_empty() {
            guides.extend(self.marks(&self.entries));
        }
        let mut drawn = panels.iter().flat_map(|panel| &panel.items).flat_map(|line| &line.points);
        let top = level.map(|level| level * HEADROOM).filter(|&top| top > 0.0);
        let top = top.filter(|&top| drawn.any(|point| point.y.is_some_and(|y| y < top)));
        let y = top.map_or(y.clone(), |top| y.scaled(Scale::Linear).between(0.0, top));
        let mut figure = Figure::new(NAME, self.x_axis(), y, Plot::Lines { panels, guides });
        figure.notes.extend(note);
        figure.notes.extend(thinned(shown.len(), points.len(), "sweep points"));
        if self.entries.iter().any(|entry| entry.answers.len() > 1) {
            figure.notes.push("Shown is the first instance.".into());
        }
        settings::apply(&mut figure, &self.figures, NAME);
        figure.drawing()
    }

    fn x_axis(&self) -> Axis {
        let Some(varied) = &self.varied else {
            let axis = Axis::new("Load (× the scenario's rates)", Unit::Plain);
            return Axis { column: "load_factor".into(), ..axis };
        };
        let label = keys::axis_label(&varied.key, std::slice::from_ref(&varied.key));
        let scale = if varied.key.log { Scale::Log } else { Scale::Fitted };
        Axis { label, column: varied.key.key.clone(), unit: self.unit(), scale, range: None }
    }

    fn y_axis(&self) -> (Yardstick, Axis) {
        let firsts = || self.entries.iter().map(|entry| &entry.answers[0]);
        let tails = firsts().flat_map(|answer| &answer.curve).filter_map(|(_, tail)| *tail);
        let mut deadlines = tails.filter_map(|tail| tail.deadline);
        let mut shares = firsts().flat_map(|answer| &answer.deadlines).map(|&(_, share)| share);
        let share = shares.next().filter(|&first| shares.all(|other| other == first));
        let varies =
            self.varied.as_ref().is_some_and(|varied| varied.key.key.ends_with(".on_time"));
        let label = share.filter(|_| !varies).map_or("Tail latency".into(), |share| {
            format!("p{} latency", (share * 1e8).round() / 1e6)
        });
        match deadlines.next() {
            None => (Yardstick::MeanLatency, Axis::new("Mean latency", Unit::Seconds)),
            Some(first) if deadlines.all(|other| other == first) => {
                (Yardstick::Deadline(first), Axis::new(&label, Unit::Seconds))
            }
            Some(_) => {
                (Yardstick::ShareOfDeadline, Axis::new(&format!("{label} / deadline"), Unit::Plain))
            }
        }
    }

    fn label(&self, entry: &Capacity) -> String {
        let shown = |name: &String| self.figures.shown(name).to_string();
        match &*entry.planner {
            NO_PLANNER => shown(&entry.placer),
            _ => format!("{} with {}", shown(&entry.placer), shown(&entry.planner)),
        }
    }

    fn panel(&self, entries: &[Capacity], yardstick: Yardstick) -> Panel<Series> {
        let names = entries.iter().map(|e| (Name::from(&*e.placer), Name::from(&*e.planner)));
        let names: Vec<_> = names.collect();
        let styles =
            styles(&Vec::from_iter(names.iter().map(|(placer, planner)| (placer, planner))));
        let mut lines = Vec::new();
        for (entry, style) in entries.iter().zip(styles) {
            let answer = &entry.answers[0];
            let points = answer.curve.iter().map(|&(x, tail)| {
                let y = tail.and_then(|tail| match yardstick {
                    Yardstick::ShareOfDeadline => Some(tail.latency.0 / tail.deadline?.0),
                    _ => Some(tail.latency.0),
                });
                DataPoint { x, y: y.filter(|y| y.is_finite()), interval: None }
            });
            // Latency covers only what arrives.
            let loss = answer.delivery_ratio.filter(|_| self.params.is_empty());
            let loss = loss.map(|ratio| format!(" (delivers {})", per_cent(ratio)));
            let label = self.label(entry) + &loss.unwrap_or_default();
            lines.push(Series::new(label, style, SeriesShape::Line, points.collect()));
        }
        // Guides are the same in every panel, so each of several has lines of its own.
        if !self.params.is_empty() {
            let drawn = lines.iter().flat_map(|line| &line.points).filter_map(|point| point.y);
            let [low, high] = [drawn.clone().reduce(f64::min), drawn.reduce(f64::max)];
            let low = if matches!(yardstick, Yardstick::MeanLatency) { low } else { Some(0.0) };
            for x in entries.iter().filter_map(found) {
                let ends = [low, high].map(|y| DataPoint { x, y, interval: None });
                lines.push(Series::new(
                    "capacity",
                    lines[0].style,
                    SeriesShape::Reference,
                    ends.into(),
                ));
            }
        }
        Panel::new(keys::setting(&self.params, &self.params, &entries[0].params), lines)
    }

    /// One for each capacity. Equal ones share it.
    fn marks(&self, entries: &[Capacity]) -> Vec<Guide> {
        let mut marks = indexmap::IndexMap::<String, (f64, Vec<String>)>::new();
        for (entry, x) in entries.iter().filter_map(|entry| Some((entry, found(entry)?))) {
            marks.entry(self.shown(x)).or_insert((x, Vec::new())).1.push(self.label(entry));
        }
        let times = if self.varied.is_none() { "×" } else { "" };
        let mark = |(value, (x, who)): (String, (f64, Vec<String>))| Guide::Event {
            x,
            label: match who.len() > 1 && who.len() == entries.len() {
                true => format!("all {value}{times}"),
                false => format!("{} {value}{times}", who.join(", ")),
            },
        };
        marks.into_iter().map(mark).collect()
    }

    fn unit(&self) -> Unit {
        let Some(varied) = &self.varied else { return Unit::Plain };
        let unit = varied.key.unit.as_deref().and_then(Unit::of_symbol);
        unit.unwrap_or(if varied.whole { Unit::Count } else { Unit::Plain })
    }

    /// A value with its unit.
    pub(crate) fn shown(&self, value: f64) -> String {
        match self.unit() {
            Unit::Count if value.fract() != 0.0 => quantity(value, Unit::Plain),
            unit => quantity(value, unit),
        }
    }
}

/// The capacity of the first instance.
fn found(entry: &Capacity) -> Option<f64> {
    entry.answers[0].value.filter(|_| entry.answers[0].status == CapacityStatus::Found)
}
