//! Finds the nodes that a link names, or says which link or node is at fault and what is wanted.

use crate::import::graph::{Attributes, Graph, attribute_names};
use crate::import::wording::{brief, some_of};
use crate::input::Diagnostic;

/// A link as its file gives it.
pub struct WrittenLink<'a> {
    /// Among the file's links.
    pub index: usize,
    /// What the format calls each end, and the id that is there.
    pub sides: [(&'static str, Option<&'a str>); 2],
    /// Those among which the ends were looked for.
    pub attributes: Option<&'a Attributes>,
    pub offset: Option<usize>,
}

impl<'a> WrittenLink<'a> {
    /// One whose ends are among its attributes.
    pub fn of(index: usize, attributes: &'a Attributes, sides: [&'static str; 2]) -> Self {
        let sides = sides.map(|side| (side, attributes.get(&[side])));
        Self { index, sides, attributes: Some(attributes), offset: None }
    }

    /// `link 3 (from a to b)`, with as much as is known.
    pub fn called(&self) -> String {
        let ends = ["from", "to"].into_iter().zip(self.sides);
        let ends = ends.filter_map(|(word, (_, id))| Some(format!("{word} `{}`", brief(id?))));
        match Vec::from_iter(ends).join(" ") {
            ends if ends.is_empty() => format!("link {}", self.index + 1),
            ends => format!("link {} ({ends})", self.index + 1),
        }
    }

    pub fn ids(&self, graph: &Graph) -> Result<[&'a str; 2], Diagnostic> {
        let missing = match self.sides {
            [(_, Some(from)), (_, Some(to))] => return Ok([from, to]),
            [(side, None), _] | [_, (side, None)] => side,
        };
        let [(from, _), (to, _)] = self.sides;
        let error = graph.error(self.offset, format!("{} has no `{missing}`", self.called()));
        Err(with_attributes(error, self.attributes)
            .help(format!("a link names its two ends with `{from}` and `{to}`")))
    }

    pub fn ends(&self, graph: &Graph) -> Result<[usize; 2], Diagnostic> {
        let end =
            |id| graph.find(id).ok_or_else(|| unknown(graph, &self.called(), id, self.offset));
        let [from, to] = self.ids(graph)?;
        Ok([end(from)?, end(to)?])
    }
}

/// For a `link` that ends at no node.
pub fn unknown(graph: &Graph, link: &str, id: &str, offset: Option<usize>) -> Diagnostic {
    let ids = Vec::from_iter(graph.nodes.iter().map(|node| &node.id));
    let known = match ids.is_empty() {
        true => "the graph has no nodes".into(),
        false => format!("the ids are {}", some_of(&ids, 6)),
    };
    graph
        .error(offset, format!("{link} ends at `{}`, but no node has that id", brief(id)))
        .note(known)
        .help("add the node, or remove the link")
}

/// For the graph's next node, which lacks the attribute that links would know it by.
pub fn nameless(
    graph: &Graph,
    wanted: &str,
    attributes: Option<&Attributes>,
    offset: Option<usize>,
) -> Diagnostic {
    let error = graph.error(offset, format!("node {} has no `{wanted}`", graph.nodes.len() + 1));
    with_attributes(error, attributes)
        .help(format!("give each node its own `{wanted}`, by which links name it"))
}

fn with_attributes(error: Diagnostic, attributes: Option<&Attributes>) -> Diagnostic {
    match Vec::from_iter(attribute_names(attributes.into_iter()).into_values()) {
        names if names.is_empty() => error,
        names => error.note(format!("it has {}", some_of(&names, 8))),
    }
}
