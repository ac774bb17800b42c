//! Finds the parts whose graphs are equal but for names, whatever network they are on.

use std::collections::BTreeMap;

use super::key::{PartKey, Renaming};
use super::parts::{FleetPart, HubParts, PartShape};
use crate::estimate::weights::Weights;
use crate::model::{Application, Instance, StreamId, VertexId};

/// Gives a shape to each part that has the same as another.
pub fn compare(instance: &Instance, by_hub: &mut [HubParts]) {
    let app = &instance.application;
    let mut writer = ShapeWriter {
        app,
        weights: Weights::of(instance).unwrap_or_else(|| Weights::of_paths(app)),
        vertices: Renaming::new(app.vertices().len()),
        streams: Renaming::new(app.streams().len()),
    };
    let mut equal = BTreeMap::<_, Vec<_>>::new();
    for part in by_hub.iter_mut().flat_map(|own| &mut own.parts) {
        let key = writer.part(part);
        let others = writer.vertices.met().iter().skip(part.operators.len());
        let others = others.map(|&index| VertexId::new(index)).collect();
        equal.entry(key).or_default().push((part, others));
    }
    for (number, parts) in equal.into_values().filter(|parts| parts.len() > 1).enumerate() {
        for (part, others) in parts {
            part.shape = Some(PartShape { number, others });
        }
    }
}

struct ShapeWriter<'a> {
    app: &'a Application,
    weights: Weights,
    vertices: Renaming,
    streams: Renaming,
}

impl ShapeWriter<'_> {
    /// All that a search reads of the application.
    fn part(&mut self, part: &FleetPart) -> PartKey {
        let FleetPart { operators, far_types, timed, own, near: _, shape: _ } = part;
        let (app, mut key) = (self.app, PartKey::default());
        self.vertices.clear();
        self.streams.clear();
        key.whole(operators.len());
        for (&operator, &types) in operators.iter().zip(far_types) {
            self.vertices.write(&mut key, operator.index());
            self.describe(&mut key, operator);
            key.whole(types as usize);
            // A shared node sums over its operators by index, and rounding follows the order.
            key.whole(operators.iter().filter(|&&other| other < operator).count());
        }
        for &operator in operators {
            self.streams(&mut key, app.outputs(operator));
            self.inputs(&mut key, operator);
            let twin = app.logical().twin(operator);
            key.flags([twin.is_some()]);
            twin.into_iter().for_each(|twin| self.vertex(&mut key, twin));
        }
        key.whole(own.len());
        for &vertex in own {
            self.vertex(&mut key, vertex);
            self.inputs(&mut key, vertex);
            key.flags([timed.contains(&vertex)]);
        }
        key
    }

    fn inputs(&mut self, key: &mut PartKey, vertex: VertexId) {
        let written = self.app.written_inputs(vertex);
        key.whole(written.clone().count());
        written.for_each(|streams| self.streams(key, streams));
    }

    fn streams(&mut self, key: &mut PartKey, streams: &[StreamId]) {
        key.whole(streams.len());
        for &id in streams {
            if self.streams.write(key, id.index()) {
                let stream = self.app.stream(id);
                key.stream(stream);
                key.flow(self.app.stream_flow(id));
                key.reals(self.app.stream_unevenness(id).numbers());
                key.reals([self.weights.stream(id)]);
                self.vertex(key, stream.from);
                self.vertex(key, stream.to);
            }
        }
    }

    fn vertex(&mut self, key: &mut PartKey, vertex: VertexId) {
        if self.vertices.write(key, vertex.index()) {
            // Of an operator outside the part, only its node counts.
            let is_pinned = self.app.pin(vertex).is_some();
            key.flags([is_pinned]);
            if is_pinned {
                self.describe(key, vertex);
            }
        }
    }

    fn describe(&self, key: &mut PartKey, vertex: VertexId) {
        let app = self.app;
        key.role(app.role(vertex));
        key.flow(app.flow(vertex));
        key.reals(app.unevenness(vertex).numbers());
        key.reals([self.weights.vertex(vertex), app.footprint(vertex).0]);
        key.reals([app.combining_wait(vertex).0, app.results_each(vertex)]);
    }
}
