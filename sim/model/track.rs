//! Where a device goes. Times count from the end of the warm-up, during which it stands still.

use std::ops::Range;
use std::sync::Arc;

use rand::RngExt;

use super::{Position, Random, Seconds, Seed, Time, Velocity};

#[derive(Clone, Debug)]
pub enum Track {
    /// One at least, at rising times. It stands at the first until its time, and at the last after.
    Points(Arc<[(Seconds, Position)]>),
    Waypoint(RandomWaypoint),
}

/// Goes straight to a random point of an area, pauses there, and picks the next.
#[derive(Clone, Debug)]
pub struct RandomWaypoint {
    /// The south-west and the north-east corner.
    pub area: [Position; 2],
    /// `None` draws it.
    pub start: Option<Position>,
    pub speed: Velocity,
    pub pause: Seconds,
    pub seed: Seed,
}

/// A part of a track with one speed and direction.
#[derive(Clone, Debug)]
pub struct Stretch {
    pub span: Range<Time>,
    pub from: Position,
    /// Metres per second.
    pub velocity: Position,
}

impl Stretch {
    fn between((start, from): (Time, Position), (end, to): (Time, Position)) -> Self {
        let end = end.max(start + Time::TICK);
        Self { span: start..end, from, velocity: (to - from) * (1.0 / (end - start).seconds().0) }
    }

    pub fn position(&self, at: Time) -> Position {
        self.from + self.velocity * (at - self.span.start).seconds().0
    }
}

/// A track's stretches, each from the end of the last. The final one never ends.
#[derive(Clone, Debug)]
pub struct Stretches {
    track: Track,
    random: Random,
    /// How many there have been, and where the last one ended.
    count: usize,
    reached: (Time, Position),
}

impl Track {
    pub fn stretches(&self) -> Stretches {
        let (random, start) = match self {
            Self::Points(points) => (Seed::default().random(), points.first().map(|own| own.1)),
            Self::Waypoint(model) => {
                let mut random = model.seed.random();
                let drawn = model.draw(&mut random);
                (random, model.start.or(Some(drawn)))
            }
        };
        let reached = (Time::ZERO, start.unwrap_or_default());
        Stretches { track: self.clone(), random, count: 0, reached }
    }

    pub fn start(&self) -> Position {
        self.stretches().reached.1
    }
}

impl RandomWaypoint {
    fn draw(&self, random: &mut Random) -> Position {
        let [low, high] = self.area;
        let x = low.x + (high.x - low.x) * random.random::<f64>();
        Position { x, y: low.y + (high.y - low.y) * random.random::<f64>() }
    }
}

impl Stretches {
    /// When and where the next stretch ends; `None` if the device stays where it is.
    fn goal(&mut self) -> Option<(Time, Position)> {
        let (now, here) = self.reached;
        self.count += 1;
        match &self.track {
            Track::Points(points) => points.get(self.count - 1).map(|&(at, to)| (at.into(), to)),
            Track::Waypoint(model) if self.count.is_multiple_of(2) => {
                Some((now + model.pause.into(), here))
            }
            Track::Waypoint(model) => {
                let to = model.draw(&mut self.random);
                let takes = Seconds((to - here).length() / model.speed.0);
                (to != here && model.speed.0 > 0.0).then(|| (now + takes.into(), to))
            }
        }
    }
}

impl Iterator for Stretches {
    type Item = Stretch;

    fn next(&mut self) -> Option<Stretch> {
        let (now, here) = Some(self.reached).filter(|&(now, _)| now < Time::NEVER)?;
        let goal = loop {
            match self.goal().unwrap_or((Time::NEVER, here)) {
                standing if standing == (now, here) => {}
                goal => break goal,
            }
        };
        let stretch = Stretch::between(self.reached, goal);
        self.reached = (stretch.span.end, goal.1);
        Some(stretch)
    }
}
