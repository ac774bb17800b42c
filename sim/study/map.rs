//! Where an instance's nodes stand and its devices go, as far as a drawing needs it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Name;
use super::journeys::{self, Journeys, TrackPoint};
use crate::model::wording::listed;
use crate::model::{Device, Element, Instance, NodeId, Position, Seconds, Time};

/// With all cells working. Places are in metres east and north.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StoredMap {
    /// The latitude and longitude of (0, 0), if positions were given in degrees.
    pub origin: Option<[f64; 2]>,
    pub cells: Vec<MappedNode>,
    /// The other nodes that have a position.
    pub landmarks: Vec<MappedNode>,
    /// Where each starts.
    pub devices: Vec<MappedNode>,
    /// The names of the nodes and sites without a position, in words.
    pub elsewhere: Option<String>,
    pub cells_can_fail: bool,
    pub duration: f64,
    /// How long devices were followed: less than `duration` where that took too much work.
    pub followed: f64,
    /// By time.
    pub handovers: Vec<StoredHandover>,
    /// Of a few devices, each by its position among them.
    pub tracks: Vec<(usize, Vec<TrackPoint>)>,
    /// When the tracks end: before `followed` where they would make a tangle.
    pub drawn: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MappedNode {
    pub name: Name,
    /// `edge`, `fog` or `cloud`.
    pub tier: Name,
    pub at: [f64; 2],
    /// Of a cell that has a limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub range: Option<f64>,
}

/// Its time, the device, the old and the new cell, and the place.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredHandover(pub f64, pub usize, pub [usize; 2], pub [f64; 2]);

impl StoredMap {
    /// `None` if nothing has a position.
    pub(super) fn of(instance: &Instance, duration: Seconds) -> Option<Self> {
        let (topology, coverage) = (&instance.topology, instance.topology.coverage());
        if coverage.cells.is_empty() && coverage.landmarks.is_empty() {
            return None;
        }
        let mut is_mapped = vec![false; topology.nodes().len()];
        let mut mapped = |id: NodeId, position: Position, range: f64| {
            is_mapped[id.index()] = true;
            let (node, at) = (topology.node(id), journeys::rounded(position));
            let range = range.is_finite().then_some(range);
            MappedNode { name: node.name.as_str().into(), tier: node.tier.name().into(), at, range }
        };
        let cells =
            coverage.cells.iter().map(|cell| mapped(cell.node, cell.position, cell.range.0));
        let cells = cells.collect();
        let landmarks = coverage.landmarks.iter().map(|own| mapped(own.0, own.1, f64::INFINITY));
        let landmarks = landmarks.collect();
        let start = |own: &Device| mapped(own.node, own.track.start(), f64::INFINITY);
        let devices = coverage.devices.iter().map(start).collect();
        // A site's gateway stands for its nodes.
        let others =
            topology.nodes().filter(|id| !is_mapped[id.index()]).map(|id| topology.node(id));
        let others = others.filter(|node| node.gateway || node.site.is_none());
        let others = Vec::from_iter(others.map(|node| &node.name));
        let Journeys { handovers, followed, tracks, drawn } =
            Journeys::of(coverage, duration.into());
        let handovers = handovers.into_iter().map(|own| {
            StoredHandover(
                own.at.seconds().0,
                own.device,
                own.cells,
                journeys::rounded(own.position),
            )
        });
        Some(Self {
            origin: coverage.origin.map(|origin| [origin.lat, origin.lon]),
            cells,
            landmarks,
            devices,
            elsewhere: (!others.is_empty()).then(|| listed(&others, 3)),
            cells_can_fail: cells_can_fail(instance),
            duration: Time::from(duration).seconds().0,
            followed: followed.seconds().0,
            handovers: handovers.collect(),
            tracks,
            drawn: drawn.seconds().0,
        })
    }

    /// Whether all that it refers to is in it.
    pub(super) fn is_sound(&self) -> bool {
        let is_device = |device: usize| device < self.devices.len();
        let is_known = |&StoredHandover(_, device, cells, _): &_| {
            is_device(device) && cells.iter().all(|&cell| cell < self.cells.len())
        };
        self.handovers.iter().all(is_known) && self.tracks.iter().all(|track| is_device(track.0))
    }
}

fn cells_can_fail(Instance { topology, timeline, .. }: &Instance) -> bool {
    let failing = BTreeSet::from_iter(timeline.failing());
    let mut cells = topology.coverage().cells.iter();
    cells.any(|cell| {
        failing.contains(&Element::Node(cell.node)) || failing.contains(&Element::Link(cell.radio))
    })
}
