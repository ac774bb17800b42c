//! Reads a CSV file of sites as a graph: cells, each with a link to its parent or to the cloud.

use std::collections::BTreeSet;

use super::coordinates::{ColumnsExample, PositionColumns, heading_unit, is_header, metres};
use super::csv_layout::CsvRow;
use super::csv_table::{CsvTable, is_missing, plain_id};
use super::graph::{Attributes, Graph, GraphFile, GraphFormat, SitePlace};
use super::notes::note;
use super::options::ImportOptions;
use super::wording::{brief, fold, is_in, words};
use crate::input::Diagnostic;
use crate::model::Coordinates;
use crate::model::wording::count;

const IDS: [&str; 6] = ["id", "site_id", "cell_id", "node_id", "station_id", "server_id"];
const NAMES: [&str; 7] = ["name", "label", "site_name", "site", "cell", "node", "station"];
const PARENTS: [&str; 2] = ["parent", "parent_id"];
/// The first words of headings whose values are read as a graph's attributes are.
const EQUIPMENT: &str = "tier cpu mips cores memory ram";
/// A title and remarks may stand above the header.
const HEADER_LINES: usize = 30;
const CLOUD: &str = "cloud";

/// Whether the text has the header of a file of sites. A text in TOML may have the same words.
pub fn opens(text: &str) -> bool {
    let is_plain = |line: &&str| !line.contains(['=', '{']);
    text.lines().take(HEADER_LINES).filter(is_plain).any(is_header) && !is_toml(text)
}

/// By its first line that is no comment.
pub fn is_toml(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with('#'));
    first.is_none_or(|line| {
        line.starts_with('[') || line.contains('=') && !line.to_lowercase().starts_with("sep=")
    })
}

struct SiteTable<'a> {
    table: CsvTable<'a>,
    /// The columns that have been read.
    used: Vec<usize>,
}

/// The graph, and whether the file gives ids.
pub fn read<'a>(
    file: GraphFile<'a>,
    options: &ImportOptions,
    example: ColumnsExample,
) -> Result<(Graph<'a>, bool), Diagnostic> {
    if options.positions.is_some() {
        return Err(Diagnostic::new("`positions` is for graphs, and this is a CSV file of sites")
            .help(format!("name the columns in order, as in {}", example(&["id", "lon", "lat"]))));
    }
    let mut table = CsvTable::parse(file.name, file.text)?;
    table.rename(&options.columns.0)?;
    let columns = PositionColumns::find(&table, example)?;
    keep_last_sites(&mut table, columns, options);
    let positions = columns.read(&table)?;
    let mut graph = Graph::new(file, GraphFormat::Sites);
    graph.notes.extend(table.notes());
    let mut sites = SiteTable { table, used: columns.columns.into() };
    let has_ids = sites.add_nodes(&mut graph, options)?;
    let cells = match sites.parents(&graph)? {
        Some(parents) => sites.link_tree(&mut graph, &parents, &positions, options)?,
        None => link_to_cloud(&mut graph, &positions, options)?,
    };
    for column in sites.chosen(&[&options.latency_from, &options.bandwidth_from])? {
        // A link starts at the row that it belongs to.
        for edge in &mut graph.edges {
            sites.copy(edge.ends[0], column, &mut edge.attributes);
        }
    }
    let ranges = sites.ranges()?;
    for (row, (position, is_cell)) in positions.into_iter().zip(cells).enumerate() {
        if is_cell && position.is_none() {
            let error = sites.table.error(row, "this site has no position");
            return Err(error.help("add one, or remove the row"));
        }
        let range = ranges.get(row).copied().flatten();
        graph.places.push(SitePlace { position, is_cell, range });
    }
    for node in graph.nodes.iter_mut().filter(|node| node.attributes.get(&["tier"]).is_none()) {
        node.attributes.set("tier", "fog");
    }
    let options = ["cpu_from", "latency_from", "bandwidth_from"];
    graph.notes.extend(sites.table.ignored(&sites.used).map(|text| note(text, &options)));
    Ok((graph, has_ids))
}

/// A site without a position has no number, so at the end of the file it looks like a remark. It is
/// none if it has a tier or a parent, or is another's parent or the cloud.
fn keep_last_sites(table: &mut CsvTable, position: PositionColumns, options: &ImportOptions) {
    let [id, name, parent, tier] =
        [&IDS[..], &NAMES, &PARENTS, &["tier"]].map(|names| table.column(names));
    let stated = |row: &CsvRow, column: Option<usize>| {
        column.map(|at| row.cell(at)).filter(|cell| !is_missing(cell)).map(str::to_lowercase)
    };
    let parents = table.rows.iter().chain(&table.footer).filter_map(|row| stated(row, parent));
    let named = BTreeSet::from_iter(parents.chain(cloud_names(options)));
    let is_site = |row: &&CsvRow| {
        let is_named = |column| stated(row, column).is_some_and(|own| named.contains(&own));
        !row.has_value()
            && position.columns.iter().all(|&column| is_missing(row.cell(column)))
            && (stated(row, tier).or(stated(row, parent)).is_some()
                || is_named(id)
                || is_named(name))
    };
    let sites = table.footer.iter().take_while(is_site).count();
    table.rows.extend(table.footer.drain(..sites));
}

/// Those that the user gave, in lower case.
fn cloud_names(options: &ImportOptions) -> Vec<String> {
    let names = options.cloud.0.iter().flat_map(|names| names.split(',').chain([names.as_str()]));
    names.map(|name| name.trim().to_lowercase()).collect()
}

impl SiteTable<'_> {
    fn column(&mut self, names: &[&str]) -> Option<usize> {
        self.table.column(names).inspect(|&column| self.used.push(column))
    }

    /// The columns that these options name.
    fn chosen(&mut self, options: &[&Option<String>]) -> Result<Vec<usize>, Diagnostic> {
        let names = options.iter().filter_map(|name| name.as_deref());
        let columns: Vec<_> =
            names.map(|name| self.table.require(&[name])).collect::<Result<_, _>>()?;
        self.used.extend(&columns);
        Ok(columns)
    }

    /// Makes an attribute of a cell.
    fn copy(&self, row: usize, column: usize, attributes: &mut Attributes) {
        let cell = self.table.cell(row, column);
        attributes.set(&self.table.headings()[column], if is_missing(cell) { "" } else { cell });
    }

    /// One for each row. Says whether the file gives their ids.
    fn add_nodes(
        &mut self,
        graph: &mut Graph,
        options: &ImportOptions,
    ) -> Result<bool, Diagnostic> {
        let speed = self.chosen(&[&options.cpu_from])?;
        let (id, name) = (self.column(&IDS), self.column(&NAMES));
        let (table, headings) = (&self.table, self.table.headings());
        let is_equipment = |&column: &usize| matches!(&words(&headings[column])[..], [first] | [first, _] if is_in(EQUIPMENT, first));
        let equipment = Vec::from_iter((0..headings.len()).filter(is_equipment));
        // A parent is known by its name where there are no ids.
        let key = id.or(name.filter(|_| table.column(&PARENTS).is_some()));
        for row in 0..table.len() {
            let mut attributes = Attributes::default();
            for &column in equipment.iter().chain(&speed) {
                self.copy(row, column, &mut attributes);
            }
            let called = name.map(|column| table.cell(row, column));
            attributes.set("name", called.filter(|cell| !is_missing(cell)).unwrap_or_default());
            let number = (row + 1).to_string();
            let id = key.map_or(&*number, |column| plain_id(table.cell(row, column)));
            if is_missing(id) {
                return Err(table.error(row, "this site has no id").help("give each row its own"));
            }
            graph.add_node(id, attributes, Some(table.offset(row)))?;
        }
        self.used.extend(equipment);
        Ok(id.is_some())
    }

    /// The parent of each row, unless no row has one.
    fn parents(&mut self, graph: &Graph) -> Result<Option<Vec<Option<usize>>>, Diagnostic> {
        let Some(column) = self.column(&PARENTS) else { return Ok(None) };
        let parent = |row| match plain_id(self.table.cell(row, column)) {
            root if is_missing(root) || matches!(root, "-1" | "−1") => Ok(None),
            id => graph.find(id).map(Some).ok_or_else(|| {
                let error = self.table.error(row, format!("no site has the id `{}`", brief(id)));
                error.help("a parent is another row's id, or -1 for the root")
            }),
        };
        let parents: Vec<_> = (0..self.table.len()).map(parent).collect::<Result<_, _>>()?;
        Ok(parents.iter().any(Option::is_some).then_some(parents))
    }

    /// How many links lie between each row and its root.
    fn depths(&self, parents: &[Option<usize>]) -> Result<Vec<Option<f64>>, Diagnostic> {
        let mut depths = vec![None; parents.len()];
        for row in 0..parents.len() {
            let (mut chain, mut next) = (Vec::new(), Some(row));
            while let Some(site) = next.filter(|&site| depths[site].is_none()) {
                if chain.len() == parents.len() {
                    let error = self.table.error(site, "this site's parents lead back to it");
                    return Err(error.help("give the root the parent -1"));
                }
                chain.push(site);
                next = parents[site];
            }
            let mut depth = next.and_then(|known| depths[known]).unwrap_or(-1.0);
            for site in chain.into_iter().rev() {
                depth += 1.0;
                depths[site] = Some(depth);
            }
        }
        Ok(depths)
    }

    /// Says which rows are cells.
    fn link_tree(
        &mut self,
        graph: &mut Graph,
        parents: &[Option<usize>],
        positions: &[Option<Coordinates>],
        options: &ImportOptions,
    ) -> Result<Vec<bool>, Diagnostic> {
        let mut levels = self.depths(parents)?;
        if let Some(column) = self.column(&["level"]) {
            let stated = self.table.numbers(column)?;
            levels =
                stated.into_iter().zip(levels).map(|(stated, depth)| stated.or(depth)).collect();
        }
        for (row, &parent) in parents.iter().enumerate() {
            match (parent, &mut graph.nodes[row].attributes) {
                (Some(parent), _) => link(graph, [row, parent], positions, options)?,
                (None, root) if root.get(&["tier"]).is_none() => root.set("tier", CLOUD),
                (None, _) => {}
            }
        }
        let deepest = levels.iter().flatten().copied().reduce(f64::max);
        let cells = Vec::from_iter(levels.iter().map(|&level| level == deepest));
        let number = count(cells.iter().filter(|&&is_cell| is_cell).count(), "site");
        graph.notes.push(note(
            format!("turned the {number} of the deepest level into cells; unless given a tier, a root is cloud and the rest are fog"),
            &["cloud", "fog", "edge"],
        ));
        Ok(cells)
    }

    /// Empty if the file gives none.
    fn ranges(&mut self) -> Result<Vec<Option<f64>>, Diagnostic> {
        let is_range = |heading: &String| {
            let mut words = words(heading);
            words.retain(|word| heading_unit(word).is_none());
            !words.is_empty() && words.iter().all(|word| is_in("range radius coverage", word))
        };
        let Some(column) = self.table.headings().iter().position(is_range) else {
            return Ok(Vec::new());
        };
        self.used.push(column);
        let ranges = metres(&self.table, column)?;
        match ranges.iter().position(|range| range.is_some_and(|own| !(0.0..=1e8).contains(&own))) {
            None => Ok(ranges),
            Some(row) => {
                let cell = brief(self.table.cell(row, column));
                Err(self.table.error(row, format!("`{cell}` is not a possible range")))
            }
        }
    }
}

/// Links each site to those in the cloud, or to a new node if none is. Says which rows are cells.
fn link_to_cloud(
    graph: &mut Graph,
    positions: &[Option<Coordinates>],
    options: &ImportOptions,
) -> Result<Vec<bool>, Diagnostic> {
    let wanted = cloud_names(options);
    let is_cloud = |row: usize| {
        let (id, attributes) = (&graph.nodes[row].id, &graph.nodes[row].attributes);
        let names = [id, &format!("n{id}"), attributes.get(&["name"]).unwrap_or(id)];
        match wanted.is_empty() {
            true => fold(attributes.get(&["tier"]).unwrap_or(names[2])) == CLOUD,
            false => names.iter().any(|name| wanted.contains(&name.to_lowercase())),
        }
    };
    let cells = Vec::from_iter((0..positions.len()).map(|row| !is_cloud(row)));
    let mut clouds = Vec::from_iter((0..cells.len()).filter(|&row| !cells[row]));
    let sites = count(cells.len() - clouds.len(), "site");
    let goal = if clouds.is_empty() { "an added node `cloud`" } else { "the cloud" };
    graph.notes.push(note(
        format!("turned {sites} into cells, fog unless given a tier, each linked to {goal}"),
        &["cloud", "edge"],
    ));
    if clouds.is_empty() {
        clouds.push(graph.add_node(CLOUD, Attributes::default(), None)?);
    }
    for cloud in clouds {
        graph.nodes[cloud].attributes.set("tier", CLOUD);
        for row in (0..cells.len()).filter(|&row| cells[row]) {
            link(graph, [row, cloud], positions, options)?;
        }
    }
    Ok(cells)
}

/// Within a city, light's way is no measure of a backhaul's latency, so a link has a length only
/// if the user asks for that.
fn link(
    graph: &mut Graph,
    ends: [usize; 2],
    positions: &[Option<Coordinates>],
    options: &ImportOptions,
) -> Result<(), Diagnostic> {
    let offset = match ends.map(|end| positions.get(end).copied().flatten()) {
        [Some(Coordinates::Plane(a)), Some(Coordinates::Plane(b))] => Some(a - b),
        [Some(Coordinates::Globe(a)), Some(Coordinates::Globe(b))] => Some(a.seen_from(b)),
        _ => None,
    };
    let mut attributes = Attributes::default();
    if let Some(offset) = offset.filter(|_| options.km_per_ms.is_some()) {
        attributes.set("km", &format!("{:.6}", offset.length() / 1e3));
    }
    graph.add_edge(ends, attributes, graph.nodes[ends[0]].offset)
}
