//! Settles which edges a graph has, as the program that the file is for would.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::conversion::Conversion;
use crate::import::graph::{Edge, EndReadings, RepeatedEdge};
use crate::import::notes::note;
use crate::import::options::LinkEnds;
use crate::input::Diagnostic;
use crate::model::wording::count;

impl<'g> Conversion<'g> {
    /// Each between two nodes, and none that a later one replaces.
    pub(super) fn edges(&mut self) -> Result<Vec<Cow<'g, Edge>>, Diagnostic> {
        let mut edges = Vec::from_iter(self.graph.edges.iter().map(Cow::Borrowed));
        for (edge, &ends) in edges.iter_mut().zip(self.chosen_ends()?) {
            if edge.ends != ends {
                edge.to_mut().ends = ends;
            }
        }
        let (loops, edges): (Vec<_>, Vec<_>) =
            edges.into_iter().partition(|edge| edge.ends[0] == edge.ends[1]);
        if !loops.is_empty() {
            let at = self.naming.list(loops.iter().map(|edge| edge.ends[0]));
            self.notes.push(format!(
                "left out {}, which no route can use: at {at}",
                count(loops.len(), "self-loop")
            ));
        }
        Ok(self.replace_repeats(edges))
    }

    /// Empty for a format that has only one reading.
    fn chosen_ends(&mut self) -> Result<&'g [[usize; 2]], Diagnostic> {
        let (graph, given) = (self.graph, self.options.link_ends);
        let Some(EndReadings { ids, positions, usual: (usual, doubt) }) = &graph.end_readings
        else {
            let (file, format) = (graph.file.name, graph.format.name());
            let message = format!("`link_ends` is for node-link JSON, but `{file}` is {format}");
            return if given.is_some() { Err(Diagnostic::new(message)) } else { Ok(&[]) };
        };
        self.notes.extend(doubt.clone().filter(|_| given.is_none()));
        let ends = match given.unwrap_or(*usual) {
            LinkEnds::Ids => ids,
            LinkEnds::Positions => positions,
        };
        ends.as_deref().map_err(Diagnostic::clone)
    }

    fn replace_repeats(&mut self, edges: Vec<Cow<'g, Edge>>) -> Vec<Cow<'g, Edge>> {
        let graph = self.graph;
        let (program, is_keyed) = match graph.repeated_edge {
            _ if self.options.parallel.is_some() => return edges,
            RepeatedEdge::Replaces(program) => (program, false),
            RepeatedEdge::Keyed => ("NetworkX", true),
            RepeatedEdge::Unstated if self.measured.is_yafs => ("YAFS", false),
            RepeatedEdge::Unstated => return edges,
        };
        let (before, mut kept, mut first) = (edges.len(), Vec::<Cow<Edge>>::new(), BTreeMap::new());
        for edge in edges {
            let ([from, to], directed) = (edge.ends, edge.directed.unwrap_or(graph.directed));
            let ends = if directed { [from, to] } else { [from.min(to), from.max(to)] };
            let key = if is_keyed { edge.attributes.get(&["key"]) } else { Some("") };
            let at = key
                .map(|key| *first.entry((ends, directed, key.to_string())).or_insert(kept.len()));
            match at.and_then(|at| kept.get_mut(at)) {
                Some(earlier) => earlier.to_mut().attributes.extend(&edge.attributes),
                None => kept.push(edge),
            }
        }
        if kept.len() < before {
            let repeats = count(before - kept.len(), "repeated link");
            let text = format!("let {repeats} replace the values of the first, as {program} does");
            self.notes.push(note(text, &["parallel"]));
        }
        kept
    }
}
