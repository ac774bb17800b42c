//! Active standbys: second copies of operators, which get every input and send nothing.

use std::collections::BTreeSet;

use super::{Operator, Role, Stream, Vertex, VertexId};

/// Adds the standbys to the graph as written. Gives by position each vertex's twin, or nothing
/// where there is no standby at all.
pub(super) fn add_standbys(
    vertices: &mut Vec<Vertex>,
    streams: &mut Vec<Stream>,
) -> Vec<Option<usize>> {
    let (mut twins, written) = (vec![None; vertices.len()], vertices.len());
    for position in 0..written {
        let Vertex { name, role: Role::Operator(own @ Operator { standby: true, .. }) } =
            &vertices[position]
        else {
            continue;
        };
        let role = Role::Operator(Operator { standby: false, ..own.clone() });
        vertices.push(Vertex { name: format!("{name}#standby"), role });
        twins[position] = Some(twins.len());
        twins.push(Some(position));
    }
    let used = BTreeSet::from_iter(streams.iter().map(|stream| stream.choice));
    let unused = (0..u32::MAX).filter(|choice| !used.contains(choice));
    let protected = streams.iter().filter_map(|own| Some((own, twins[own.to.index()]?)));
    let copies = unused.zip(protected).map(|(choice, (stream, standby))| Stream {
        to: VertexId::new(standby),
        choice,
        ..stream.clone()
    });
    streams.extend(Vec::from_iter(copies));
    if twins.len() > written { twins } else { Vec::new() }
}
