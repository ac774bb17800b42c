//! Moves the devices: says when each changes its cell, loses it, or comes out of a handover's gap.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::model::{Attachment, Coverage, Element, Rover, Time, Topology};

#[derive(Debug)]
struct RoamingDevice {
    rover: Rover,
    /// The cell in whose range it is, and whether there has ever been one.
    serving: Option<usize>,
    has_joined: bool,
    gap_end: Time,
}

#[derive(Debug)]
pub struct Roaming {
    coverage: Arc<Coverage>,
    /// The end of the warm-up.
    start: Time,
    devices: Vec<RoamingDevice>,
    due: BTreeSet<(Time, usize)>,
    /// How many devices have no cell, and the integral of that over time up to `counted`.
    unserved: u128,
    unserved_time: u128,
    counted: Time,
}

/// What has happened at one instant.
#[derive(Debug, Default)]
pub struct Roamed {
    /// How many devices were looked at, and those among them whose attachment has changed.
    pub looks: usize,
    pub devices: Vec<usize>,
    /// Whether any has another cell now. To join one's first is no handover.
    pub has_new_cell: bool,
    pub handovers: u64,
}

impl Roaming {
    pub fn new(topology: &Topology, start: Time) -> Self {
        let coverage = Arc::clone(topology.coverage());
        let mut roaming = Self {
            coverage,
            start,
            devices: Vec::new(),
            due: BTreeSet::new(),
            unserved: 0,
            unserved_time: 0,
            counted: start,
        };
        let devices = topology.coverage().devices.iter().filter(|_| topology.is_mobile());
        for (index, rover) in devices.filter_map(Rover::new).enumerate() {
            let Attachment { cell, is_online } = topology.attachment(index);
            roaming.devices.push(RoamingDevice {
                rover,
                serving: is_online.then_some(cell),
                has_joined: is_online,
                gap_end: Time::ZERO,
            });
            roaming.unserved += u128::from(!is_online);
            roaming.schedule(index, topology, start);
        }
        roaming
    }

    pub fn next_time(&self) -> Time {
        self.due.first().map_or(Time::NEVER, |&(time, _)| time)
    }

    /// The share of their time since the warm-up that devices have had no cell in range.
    pub fn out_of_range(&self, now: Time) -> f64 {
        let all = u128::from((now - self.start).0) * self.devices.len() as u128;
        self.unserved_time_by(now) as f64 / all.max(1) as f64
    }

    fn unserved_time_by(&self, now: Time) -> u128 {
        self.unserved_time + self.unserved * u128::from((now - self.counted).0)
    }

    /// Has every device choose anew now, if a cell is among what has changed.
    pub fn notice(&mut self, changed: &[Element], topology: &Topology, now: Time) {
        let is_cell = |&element: &Element| match element {
            Element::Node(node) => self.coverage.cells.iter().any(|cell| cell.node == node),
            Element::Link(link) => topology.link(link).is_radio(),
        };
        if !self.devices.is_empty() && changed.iter().any(is_cell) {
            self.due = (0..self.devices.len()).map(|device| (now, device)).collect();
        }
    }

    /// Gives the devices that are due their attachments.
    pub fn take_due(&mut self, topology: &mut Arc<Topology>, now: Time) -> Roamed {
        let mut roamed = Roamed::default();
        (self.unserved_time, self.counted) = (self.unserved_time_by(now), now);
        while self.next_time() <= now
            && let Some((_, index)) = self.due.pop_first()
        {
            let (device, before) = (&mut self.devices[index], topology.attachment(index));
            device.rover.advance(now - self.start);
            let works = |cell| topology.cell_works(cell);
            self.unserved -= u128::from(device.serving.is_none());
            device.serving = device.rover.serving(&self.coverage, &works, device.serving);
            self.unserved += u128::from(device.serving.is_none());
            let cell = device.serving.unwrap_or(before.cell);
            if cell != before.cell && device.has_joined {
                device.gap_end = now + self.coverage.cells[cell].handover.into();
                roamed.handovers += u64::from(topology.node(self.coverage.devices[index].node).up);
            }
            device.has_joined |= device.serving.is_some();
            let is_online = device.serving.is_some() && now >= device.gap_end;
            if before != (Attachment { cell, is_online }) {
                Arc::make_mut(topology).attach(index, Attachment { cell, is_online });
                roamed.devices.push(index);
            }
            roamed.looks += 1;
            roamed.has_new_cell |= cell != before.cell;
            self.schedule(index, topology, now);
        }
        roamed
    }

    fn schedule(&mut self, index: usize, topology: &Topology, now: Time) {
        let (device, works) = (&self.devices[index], |cell| topology.cell_works(cell));
        let due = match device.gap_end > now && device.serving.is_some() {
            true => device.gap_end,
            false => Time::NEVER,
        };
        let change = self.start + device.rover.next_change(&self.coverage, &works, device.serving);
        self.due.extend(Some((due.min(change), index)).filter(|&(time, _)| time < Time::NEVER));
    }
}
