//! Cells, the devices that move among them, and which cell serves a device when.
//!
//! Along a straight stretch, a cell is in range between the roots of a quadratic, and is nearer than
//! another on one side of a single time. So changes are computed, and never sampled.

use std::ops::Range;

use super::{LatLon, LinkId, Metres, NodeId, Position, Seconds, Stretch, Stretches, Time, Track};

/// Changes fall on whole microseconds, so that a corner where three cells meet makes one.
const GRAIN: u64 = 1_000_000;
/// Squared distances that differ by less, in m², tie. A tie keeps a device where it is.
const TIE: f64 = 1e-6;
/// One search goes through so many stretches at most, since the run may end long before the next.
const LOOKAHEAD: usize = 64;

/// A node or gateway with a radio.
#[derive(Clone, Debug)]
pub struct Cell {
    pub node: NodeId,
    /// The link that its devices share. Its first hop leads from them to the cell.
    pub radio: LinkId,
    pub position: Position,
    /// Infinite when the scenario sets none.
    pub range: Metres,
    /// How long a device that hands over to it can neither send nor receive.
    pub handover: Seconds,
}

/// A node that moves, and has no link of its own.
#[derive(Clone, Debug)]
pub struct Device {
    pub node: NodeId,
    pub track: Track,
}

#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// One at least, if there is a device.
    pub cells: Vec<Cell>,
    /// By rising node.
    pub devices: Vec<Device>,
    /// The other nodes that have a position.
    pub landmarks: Vec<(NodeId, Position)>,
    /// Where the plane touches the globe, if positions were given in degrees.
    pub origin: Option<LatLon>,
}

/// The cell that a device's routes go through, by its position among the cells. While a device hands
/// over that is the new one, and while it is out of range the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attachment {
    pub cell: usize,
    pub is_online: bool,
}

impl Coverage {
    /// A node's position among the devices.
    pub fn device(&self, node: NodeId) -> Option<usize> {
        self.devices.binary_search_by_key(&node, |device| device.node).ok()
    }

    /// One that starts out of range is placed for the nearest cell.
    pub fn first_attachment(&self, device: &Device) -> Attachment {
        let serving = Rover::new(device).and_then(|rover| rover.serving(self, &|_| true, None));
        let start = device.track.start();
        let distance = |&cell: &usize| (self.cells[cell].position - start).length();
        let nearest = || (0..self.cells.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        Attachment { cell: serving.or_else(nearest).unwrap_or(0), is_online: serving.is_some() }
    }
}

/// Whether the cell at a position works.
pub type Works<'a> = dyn Fn(usize) -> bool + 'a;

/// Follows one device along its track.
#[derive(Clone, Debug)]
pub struct Rover {
    now: Time,
    stretch: Stretch,
    rest: Stretches,
}

impl Rover {
    pub fn new(device: &Device) -> Option<Self> {
        let mut rest = device.track.stretches();
        Some(Self { now: Time::ZERO, stretch: rest.next()?, rest })
    }

    pub fn advance(&mut self, now: Time) {
        self.now = now;
        while self.stretch.span.end <= now
            && let Some(next) = self.rest.next()
        {
            self.stretch = next;
        }
    }

    pub fn position(&self) -> Position {
        self.stretch.position(self.now)
    }

    /// The nearest working cell in range now, for a device that `current` has served so far.
    pub fn serving(
        &self,
        Coverage { cells, .. }: &Coverage,
        works: &Works<'_>,
        current: Option<usize>,
    ) -> Option<usize> {
        let Self { now, stretch, .. } = self;
        let usable = |&at: &usize| works(at) && stretch.within(&cells[at]).contains(now);
        let choose = |best: Option<usize>, at: usize| match best {
            Some(best) if !stretch.nearer(&cells[at], &cells[best]).contains(now) => Some(best),
            _ => Some(at),
        };
        (0..cells.len()).filter(usable).fold(current.filter(usable), choose)
    }

    /// A later time, before which `serving` stays right. It mostly changes then.
    pub fn next_change(
        &self,
        Coverage { cells, .. }: &Coverage,
        works: &Works<'_>,
        serving: Option<usize>,
    ) -> Time {
        let ahead = [self.stretch.clone()].into_iter().chain(self.rest.clone());
        let mut from = self.now + Time::TICK;
        for stretch in ahead.take(LOOKAHEAD) {
            let (own, end) = (serving.map(|at| &cells[at]), stretch.span.end);
            let in_range = own.map_or(from..end, |own| stretch.within(own));
            let mut change = if in_range.contains(&from) { in_range.end } else { from };
            for at in (0..cells.len()).filter(|&at| Some(at) != serving && works(at)) {
                let nearer = own.map_or(from..end, |own| stretch.nearer(&cells[at], own));
                if nearer.start < change {
                    let within = stretch.within(&cells[at]);
                    let start = from.max(nearer.start).max(within.start);
                    change =
                        if start < nearer.end.min(within.end) { change.min(start) } else { change };
                }
            }
            if change < end {
                return change;
            }
            from = end;
        }
        from
    }
}

impl Stretch {
    /// The time so many seconds after its start, as far as it lasts.
    fn after(&self, seconds: f64) -> Time {
        let exact = self.span.start + Seconds(seconds).into();
        match exact {
            _ if exact == self.span.start || exact >= self.span.end => exact.min(self.span.end),
            _ => Time(exact.0.saturating_add(GRAIN / 2) / GRAIN * GRAIN)
                .clamp(self.span.start, self.span.end),
        }
    }

    fn all_or_nothing(&self, all: bool) -> Range<Time> {
        if all { self.span.clone() } else { self.span.end..self.span.end }
    }

    /// When the device is in a cell's range.
    fn within(&self, cell: &Cell) -> Range<Time> {
        let (offset, pace) = (self.from - cell.position, self.velocity.dot(self.velocity));
        let room = |offset: Position| cell.range.0 * cell.range.0 + TIE - offset.dot(offset);
        if pace == 0.0 || cell.range.0.is_infinite() {
            return self.all_or_nothing(room(offset) >= 0.0);
        }
        let closest = -offset.dot(self.velocity) / pace;
        // What only grazes the range is never in it.
        match room(offset + self.velocity * closest) - TIE {
            room if room <= TIE => self.all_or_nothing(false),
            room => {
                let half = (room / pace).sqrt();
                self.after(closest - half)..self.after(closest + half)
            }
        }
    }

    /// When the device is nearer to `one` than to `other`.
    fn nearer(&self, one: &Cell, other: &Cell) -> Range<Time> {
        let [a, b] = [one, other].map(|cell| self.from - cell.position);
        let (lead, gain) = ((b - a).dot(b + a) - TIE, 2.0 * (b - a).dot(self.velocity));
        match gain {
            0.0 => self.all_or_nothing(lead > 0.0),
            _ if gain > 0.0 => self.after(-lead / gain)..self.span.end,
            _ => self.span.start..self.after(-lead / gain),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::model::{RandomWaypoint, Seed, Velocity};

    fn coverage(cells: &[(f64, f64, f64)]) -> Coverage {
        let cell = |(at, &(x, y, range))| Cell {
            node: NodeId::new(at),
            radio: LinkId::new(at),
            position: Position { x, y },
            range: Metres(range),
            handover: Seconds(0.0),
        };
        Coverage { cells: cells.iter().enumerate().map(cell).collect(), ..Coverage::default() }
    }

    fn drive(points: &[(f64, f64, f64)]) -> Track {
        Track::Points(points.iter().map(|&(at, x, y)| (Seconds(at), Position { x, y })).collect())
    }

    /// Each time at which the serving cell changes, and the start.
    fn changes(coverage: &Coverage, track: Track, until: f64) -> Vec<(f64, Option<usize>)> {
        let mut rover = Rover::new(&Device { node: NodeId::new(0), track }).unwrap();
        let (mut now, mut found) = (Time::ZERO, Vec::<(f64, Option<usize>)>::new());
        while now < Seconds(until).into() {
            rover.advance(now);
            let before = found.last().map(|last| last.1);
            let serving = rover.serving(coverage, &|_| true, before.flatten());
            found.extend((before != Some(serving)).then_some((now.seconds().0, serving)));
            now = rover.next_change(coverage, &|_| true, serving);
        }
        found
    }

    #[test]
    fn a_device_changes_cell_half_way_and_where_a_range_ends() {
        let road = || drive(&[(0.0, 0.0, 0.0), (100.0, 1000.0, 0.0)]);
        let wide = coverage(&[(0.0, 0.0, 800.0), (300.0, 0.0, 800.0), (1000.0, 0.0, 800.0)]);
        assert_eq!(changes(&wide, road(), 1e3), [(0.0, Some(0)), (15.0, Some(1)), (65.0, Some(2))]);
        // 300 m beside the road, a range of 500 m covers 400 m of it each way.
        let gaps = coverage(&[(0.0, 0.0, 100.0), (550.0, 300.0, 500.0)]);
        let expected = [(0.0, Some(0)), (10.0, None), (15.0, Some(1)), (95.0, None)];
        assert_eq!(changes(&gaps, road(), 1e3), expected);
    }

    #[test]
    fn ties_and_corners_make_no_extra_handover() {
        let corners = [(0.0, 0.0), (70.0, 0.0), (0.0, 70.0), (70.0, 70.0)];
        let grid = coverage(&corners.map(|(x, y)| (x, y, f64::INFINITY)));
        let diagonal = drive(&[(0.0, 0.0, 0.0), (3.0, 10.0, 10.0), (21.0, 70.0, 70.0)]);
        assert_eq!(changes(&grid, diagonal, 1e3), [(0.0, Some(0)), (10.5, Some(3))]);
        let border = drive(&[(0.0, 35.0, -100.0), (7.0, 35.0, 0.0), (9.0, 35.0, 30.0)]);
        assert_eq!(changes(&grid, border, 1e3), [(0.0, Some(0))]);
        let touching = coverage(&[(0.0, 0.0, 50.0), (100.0, 0.0, 50.0)]);
        let through = drive(&[(0.0, 0.0, 0.0), (3.0, 100.0, 0.0)]);
        assert_eq!(changes(&touching, through, 1e3), [(0.0, Some(0)), (1.5, Some(1))]);
    }

    #[test]
    fn the_serving_cell_is_the_one_that_a_scan_finds() {
        for seed in 0..40 {
            let random = &mut Seed::new(seed).random();
            let mut draw = |most: f64| most * random.random::<f64>();
            let cells =
                Vec::from_iter((0..12).map(|_| (draw(1e3), draw(1e3), 100.0 + draw(200.0))));
            let track = Track::Waypoint(RandomWaypoint {
                area: [Position::default(), Position { x: 1e3, y: 1e3 }],
                start: None,
                speed: Velocity(20.0),
                pause: Seconds(seed as f64 % 3.0),
                seed: Seed::new(seed),
            });
            let (coverage, node) = (coverage(&cells), NodeId::new(0));
            let found = changes(&coverage, track.clone(), 600.0);
            assert!(found.len() > 20);
            let mut rover = Rover::new(&Device { node, track }).unwrap();
            for now in (0..3000).map(|step| 0.2 * f64::from(step)) {
                let before = rover.position();
                rover.advance(Seconds(now).into());
                assert!((rover.position() - before).length() < 4.0 + 1e-6);
                let distance =
                    |&at: &usize| (coverage.cells[at].position - rover.position()).length();
                let in_range = (0..cells.len()).filter(|at| distance(at) <= cells[*at].2);
                let nearest = in_range.min_by(|a, b| distance(a).total_cmp(&distance(b)));
                assert_eq!(found.iter().rfind(|change| change.0 <= now).unwrap().1, nearest);
            }
        }
    }
}
