//! What a user can say about a foreign file. Each field is a flag of `edgeplace import` and a key
//! beside `file` in a scenario.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

/// Overrides for what an importer would otherwise assume.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[command(about = None, long_about = None)]
pub(crate) struct ImportOptions {
    /// The cloud nodes, by name, label or id [default: the file's, or the most central node]
    #[arg(long, value_name = "NODES", help_heading = "Tiers")]
    #[serde(deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore")]
    pub cloud: Vec<String>,
    /// The fog nodes
    #[arg(long, value_name = "NODES", help_heading = "Tiers")]
    #[serde(deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore")]
    pub fog: Vec<String>,
    /// The edge nodes; the rest are then fog [default: all that reach the cloud]
    #[arg(long, value_name = "NODES", help_heading = "Tiers")]
    #[serde(deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore")]
    pub edge: Vec<String>,
    /// Hang an edge site of this many nodes off each node outside the cloud
    #[arg(long, value_name = "N", help_heading = "Tiers")]
    pub edge_sites: Option<u64>,
    /// Hang edge sites off these nodes only
    #[arg(long, value_name = "NODES", help_heading = "Tiers")]
    #[serde(deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore")]
    pub edge_sites_at: Vec<String>,
    /// Speed of cloud nodes for which the file gives none [default: 10000 MIPS]
    #[arg(long, value_name = "SPEED", help_heading = "Nodes")]
    pub cloud_cpu: Option<String>,
    /// Speed of fog nodes for which the file gives none [default: 3000 MIPS]
    #[arg(long, value_name = "SPEED", help_heading = "Nodes")]
    pub fog_cpu: Option<String>,
    /// Speed of edge nodes for which the file gives none [default: 1000 MIPS]
    #[arg(long, value_name = "SPEED", help_heading = "Nodes")]
    pub edge_cpu: Option<String>,
    /// What nodes and vertices are named after [default: labels for a topology, ids for an application]
    #[arg(long, help_heading = "Nodes")]
    pub names: Option<Names>,
    /// Name one node or vertex yourself, as OLD=NEW; OLD is its name, label or id
    #[arg(long, value_name = "OLD=NEW", help_heading = "Nodes")]
    #[serde(deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore")]
    pub rename: Vec<String>,
    /// What a node's `pos` or `x` and `y` mean [default: degrees if a `pos` could be]
    #[arg(long, help_heading = "Nodes")]
    pub positions: Option<Positions>,
    /// Bandwidth of links for which the file gives none [default: the others' median, or 1 Gbps]
    #[arg(long, value_name = "SPEED", help_heading = "Links")]
    pub bandwidth: Option<String>,
    /// Raise slower links to this bandwidth
    #[arg(long, value_name = "SPEED", help_heading = "Links")]
    pub min_bandwidth: Option<String>,
    /// Latency of links of unknown length [default: the others' median, or 5 ms]
    #[arg(long, value_name = "TIME", help_heading = "Links")]
    pub latency: Option<String>,
    /// Least latency derived from a distance [default: 0.01 ms]
    #[arg(long, value_name = "TIME", help_heading = "Links")]
    pub min_latency: Option<String>,
    /// How far a signal travels in a millisecond [default: 200]
    #[arg(long, value_name = "KM", help_heading = "Links")]
    pub km_per_ms: Option<f64>,
    /// What becomes of parallel links [default: sum]
    #[arg(long, help_heading = "Links")]
    pub parallel: Option<Parallel>,
    /// What becomes of parts that no link joins [default: separate]
    #[arg(long, help_heading = "Links")]
    pub components: Option<Components>,
    /// Bandwidth within an edge site and up to its node [default: 100 Mbps]
    #[arg(long, value_name = "SPEED", help_heading = "Links")]
    pub site_bandwidth: Option<String>,
    /// Latency from an edge site up to its node [default: 2 ms]
    #[arg(long, value_name = "TIME", help_heading = "Links")]
    pub site_latency: Option<String>,
    /// Unit of the file's bare times [default: ms]
    #[arg(long, value_name = "UNIT", help_heading = "Units")]
    pub time_unit: Option<String>,
    /// Unit of the file's bare bandwidths [default: the format's own]
    #[arg(long, value_name = "UNIT", help_heading = "Units")]
    pub bandwidth_unit: Option<String>,
    /// Unit of the file's bare memory sizes [default: MB]
    #[arg(long, value_name = "UNIT", help_heading = "Units")]
    pub memory_unit: Option<String>,
    /// A key for vertices that lack it, such as operator.cpu=5000 or source.rate=50/s
    #[arg(long = "default", value_name = "ROLE.KEY=VALUE", help_heading = "Applications")]
    #[serde(rename = "default", deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore")]
    pub defaults: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Names {
    Labels,
    Ids,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Positions {
    /// Longitude, then latitude
    LonLat,
    /// Latitude, then longitude
    LatLon,
    /// Kilometres on a plane
    Km,
    /// Only a drawing's layout
    Ignore,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Parallel {
    /// One link with their total bandwidth and least latency
    Sum,
    /// Only the link with the most bandwidth
    Fastest,
    /// All stay; routes use one, and the others when it fails
    Keep,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Components {
    /// They stay apart, as in the file
    Separate,
    /// Each gets a link to the nearest node of the largest
    Join,
}

/// Rewrites the flags that close a note, as in `… (--km-per-ms)`, as the keys of a scenario.
pub(super) fn name_keys(note: &mut String) {
    let Some((said, flags)) = note.strip_suffix(')').and_then(|note| note.rsplit_once(" (--"))
    else {
        return;
    };
    let key = |flag: &str| match flag.split_once(' ') {
        Some(("default", setting)) => {
            format!("`defaults.{}`", setting.trim_end_matches(['=', '…']))
        }
        Some((name, value)) => format!("`{} = \"{value}\"`", name.replace('-', "_")),
        None => format!("`{}`", flag.replace('-', "_")),
    };
    let keys: Vec<_> = flags.split(", --").map(key).collect();
    *note = format!("{said} ({} beside `file`)", keys.join(", "));
}

/// One name, or a list of them.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a name or a list of names")]
enum OneOrMore {
    One(NameOrId),
    More(Vec<NameOrId>),
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum NameOrId {
    Name(String),
    Id(i64),
}

fn one_or_more<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let items = match OneOrMore::deserialize(input)? {
        OneOrMore::One(item) => vec![item],
        OneOrMore::More(items) => items,
    };
    let text = |item| match item {
        NameOrId::Name(name) => name,
        NameOrId::Id(id) => id.to_string(),
    };
    Ok(items.into_iter().map(text).collect())
}
