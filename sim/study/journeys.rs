//! Follows devices among cells that all work, for the map: their handovers, and a few tracks.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::iter::Peekable;

use serde::{Deserialize, Serialize};

use crate::model::{Coverage, Device, Position, Rover, Seconds, Stretches, Time};

/// In comparisons of a stretch with a cell: a few seconds' work.
const MOST_WORK: usize = 500_000_000;
/// What it takes to find a stretch or the next device, in the same unit.
const STEP_WORK: usize = 20;
const MOST_HANDOVERS: usize = 100_000;
/// So many devices all get a track, and of more, a selection does.
const ALL_TRACKS: usize = 8;
const SOME_TRACKS: usize = 5;
/// What a reader can follow: the tracks' length in diagonals of the map, and their handovers.
const MOST_DIAGONALS: f64 = 20.0;
const MOST_MARKS: usize = 300;
/// Corners of a track that are looked at, and how much of the diagonal lies between those kept.
const MOST_CORNERS: usize = 100_000;
const DETAIL: f64 = 1.0 / 500.0;

/// Metres east and north, and whether the device is in range from there on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrackPoint(pub [f64; 2], pub bool);

pub struct CellChange {
    pub at: Time,
    pub device: usize,
    /// The old and the new one.
    pub cells: [usize; 2],
    pub position: Position,
}

pub struct Journeys {
    /// By time, up to `followed`.
    pub handovers: Vec<CellChange>,
    pub followed: Time,
    /// Up to `drawn`.
    pub tracks: Vec<(usize, Vec<TrackPoint>)>,
    pub drawn: Time,
}

/// To the centimetre.
pub fn rounded(Position { x, y }: Position) -> [f64; 2] {
    [x, y].map(|metres| (metres * 100.0).round() / 100.0 + 0.0)
}

struct Traveller {
    rover: Rover,
    /// The stretches that no search has gone through yet, by which work is counted.
    ahead: Peekable<Stretches>,
    serving: Option<usize>,
    /// The last that served it. To join its first is no handover.
    last: Option<usize>,
    /// For a device that gets a track: when it came into range or left it.
    reception: Option<Vec<(Time, bool)>>,
}

impl Journeys {
    pub fn of(coverage: &Coverage, duration: Time) -> Self {
        Self::within(coverage, duration, MOST_WORK)
    }

    /// All devices go on together, so that all have got equally far when the `work` is spent.
    fn within(coverage: &Coverage, duration: Time, mut work: usize) -> Self {
        let count = coverage.devices.len();
        let shown = if count <= ALL_TRACKS { count } else { SOME_TRACKS };
        let shown = Vec::from_iter((0..shown).map(|number| number * count / shown));
        let traveller = |(index, device): (usize, &Device)| {
            let (rover, ahead) = (Rover::new(device)?, device.track.stretches().peekable());
            let reception = shown.contains(&index).then(Vec::new);
            Some(Traveller { rover, ahead, serving: None, last: None, reception })
        };
        let mut travellers = Vec::from_iter(coverage.devices.iter().enumerate().map(traveller));
        let mut due = BinaryHeap::from_iter((0..count).map(|device| Reverse((Time::ZERO, device))));
        let (mut handovers, mut followed) = (Vec::new(), duration);
        while let Some(Reverse((now, device))) = due.pop().filter(|next| next.0.0 < duration) {
            if work == 0 || handovers.len() == MOST_HANDOVERS {
                followed = now;
                break;
            }
            let Some(own) = &mut travellers[device] else { continue };
            own.rover.advance(now);
            own.serving = own.rover.serving(coverage, &|_| true, own.serving);
            if let Some((old, new)) = own.last.zip(own.serving).filter(|(old, new)| old != new) {
                let position = own.rover.position();
                handovers.push(CellChange { at: now, device, cells: [old, new], position });
            }
            own.last = own.serving.or(own.last);
            let in_range = own.serving.is_some();
            if let Some(changes) = own.reception.as_mut().filter(|all| all.len() < MOST_CORNERS)
                && changes.last().is_none_or(|last| last.1 != in_range)
            {
                changes.push((now, in_range));
            }
            let next = own.rover.next_change(coverage, &|_| true, own.serving);
            let passed = std::iter::from_fn(|| own.ahead.next_if(|own| own.span.start < next));
            work = work.saturating_sub((2 + passed.count()) * (coverage.cells.len() + STEP_WORK));
            due.push(Reverse((next, device)));
        }
        handovers.retain(|own| own.at < followed);

        let mut marks = handovers.iter().filter(|own| shown.contains(&own.device));
        let until = marks.nth(MOST_MARKS).map_or(followed, |first_left_out| first_left_out.at);
        let reception = |device: usize| travellers[device].as_ref()?.reception.as_deref();
        let path = |&device: &usize| {
            TravelledPath::of(&coverage.devices[device], reception(device).unwrap_or(&[]), until)
        };
        let paths = Vec::from_iter(shown.iter().map(path));
        let diagonal = diagonal(coverage, &paths);
        let drawn = legible_until(&paths, diagonal).unwrap_or(until);
        let tracks = paths.iter().map(|path| path.thinned(drawn, DETAIL * diagonal));
        Self { handovers, followed, tracks: shown.into_iter().zip(tracks).collect(), drawn }
    }
}

/// Where a device turns, or comes into range or leaves it: when, where, and whether it is in range.
struct TravelledPath(Vec<(Time, Position, bool)>);

impl TravelledPath {
    fn of(device: &Device, reception: &[(Time, bool)], until: Time) -> Self {
        let (mut changes, mut in_range, mut corners) = (reception.iter().peekable(), true, vec![]);
        for stretch in device.track.stretches() {
            let (start, end) = (stretch.span.start, stretch.span.end.min(until));
            corners.push((start, stretch.from, in_range));
            while let Some(&(at, now)) = changes.next_if(|change| change.0 < end) {
                in_range = now;
                corners.pop_if(|last| last.0 == at);
                corners.push((at, stretch.position(at), in_range));
            }
            if end == until || corners.len() >= MOST_CORNERS {
                corners.push((end, stretch.position(end), in_range));
                break;
            }
        }
        Self(corners)
    }

    /// Its corners before `until`, and where it is then.
    fn until(&self, until: Time) -> impl Iterator<Item = (Position, bool)> {
        let (before, after) = self.0.split_at(self.0.partition_point(|corner| corner.0 <= until));
        let end = before.last().zip(after.first()).map(|(from, to)| {
            let share = (until - from.0).seconds().0 / (to.0 - from.0).seconds().0;
            (from.1 + (to.1 - from.1) * share, from.2)
        });
        before.iter().map(|corner| (corner.1, corner.2)).chain(end)
    }

    fn length(&self, until: Time) -> f64 {
        let legs = self.until(until).zip(self.until(until).skip(1));
        legs.map(|(from, to)| (to.0 - from.0).length()).sum()
    }

    fn thinned(&self, until: Time, detail: f64) -> Vec<TrackPoint> {
        let mut kept: Vec<(Position, bool)> = Vec::new();
        for corner in self.until(until) {
            let differs = |last: &(Position, bool)| {
                last.1 != corner.1 || (last.0 - corner.0).length() > detail
            };
            kept.extend(kept.last().is_none_or(differs).then_some(corner));
        }
        kept.extend(self.until(until).last().filter(|end| Some(end) != kept.last()));
        kept.into_iter().map(|(at, in_range)| TrackPoint(rounded(at), in_range)).collect()
    }
}

/// Of the box around the cells and the paths.
fn diagonal(coverage: &Coverage, paths: &[TravelledPath]) -> f64 {
    let corners = paths.iter().flat_map(|path| &path.0).map(|corner| corner.1);
    let all = coverage.cells.iter().map(|cell| cell.position).chain(corners);
    Position::bounds(all).map_or(0.0, |[low, high]| (high - low).length())
}

/// When the shortest path ends or, if that is sooner, all together grow too long to tell apart.
fn legible_until(paths: &[TravelledPath], diagonal: f64) -> Option<Time> {
    let end = paths.iter().filter_map(|path| Some(path.0.last()?.0)).min()?;
    let fits = |until: Time| {
        paths.iter().map(|path| path.length(until)).sum::<f64>() <= MOST_DIAGONALS * diagonal
    };
    if fits(end) {
        return Some(end);
    }
    // A round time, which the figure names.
    let round =
        (-6..7).rev().flat_map(|power| [5.0, 3.0, 2.0, 1.0].map(|n| n * libm::exp10(power.into())));
    let mut earlier = round.map(|seconds| Time::from(Seconds(seconds))).filter(|&time| time < end);
    earlier.find(|&time| fits(time)).or(Some(Time::ZERO))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Cell, LinkId, Metres, NodeId, RandomWaypoint, Seed, Track, Velocity};

    fn crowd(devices: u64, speed: f64) -> Coverage {
        let corners = [(0.0, 0.0), (900.0, 0.0), (0.0, 600.0), (900.0, 600.0)];
        let corners = corners.map(|(x, y)| Position { x, y });
        let cell = |(at, position)| Cell {
            node: NodeId::new(at),
            radio: LinkId::new(at),
            position,
            range: Metres(500.0),
            handover: Seconds(0.0),
        };
        let device = |number: u64| Device {
            node: NodeId::new(4 + number as usize),
            track: Track::Waypoint(RandomWaypoint {
                area: [corners[0], corners[3]],
                start: None,
                speed: Velocity(speed),
                pause: Seconds(0.0),
                seed: Seed::new(number),
            }),
        };
        let (cells, devices) =
            (corners.into_iter().enumerate().map(cell), (0..devices).map(device));
        Coverage { cells: cells.collect(), devices: devices.collect(), ..Coverage::default() }
    }

    #[test]
    fn when_the_work_is_spent_the_handovers_so_far_are_complete() {
        let (coverage, hour) = (crowd(20, 10.0), Time::from(Seconds(3600.0)));
        let (all, some) =
            (Journeys::of(&coverage, hour), Journeys::within(&coverage, hour, 20_000));
        assert!(all.followed == hour && some.followed < hour && some.handovers.len() > 20);
        let key = |own: &CellChange| (own.at, own.device, own.cells);
        let before = all.handovers.iter().filter(|own| own.at < some.followed);
        assert!(before.map(key).eq(some.handovers.iter().map(key)));
    }

    #[test]
    fn a_run_of_any_length_gives_tracks_that_can_be_told_apart() {
        let journeys = Journeys::of(&crowd(30, 1e5), Time::LIMIT.into());
        assert!(journeys.handovers.len() <= MOST_HANDOVERS && journeys.drawn < journeys.followed);
        let legs = journeys.tracks.iter().flat_map(|track| track.1.windows(2));
        let length =
            |leg: &[TrackPoint]| (leg[0].0[0] - leg[1].0[0]).hypot(leg[0].0[1] - leg[1].0[1]);
        let diagonals = legs.map(length).sum::<f64>() / 900f64.hypot(600.0);
        assert!(journeys.tracks.len() == 5 && (9.0..=20.0).contains(&diagonals), "{diagonals}");
    }
}
