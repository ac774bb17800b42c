//! What a user can say about a foreign file. Each field is the one row of an option: from it come
//! the flag of `edgeplace import`, with its group and its value's name in the help, the name that
//! `Import::option` takes, and the key beside `file` in a scenario.

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value as Json};

use crate::input::Diagnostic;

/// Overrides for what an importer would otherwise assume.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ImportOptions {
    /// The cloud nodes, by name, label or id [default: the file's, or the most central node]
    #[schemars(extend("x-group" = "Tiers", "x-value" = "NODES"))]
    pub cloud: NameList,
    /// The fog nodes
    #[schemars(extend("x-group" = "Tiers", "x-value" = "NODES"))]
    pub fog: NameList,
    /// The edge nodes; the rest are then fog [default: all that reach the cloud]
    #[schemars(extend("x-group" = "Tiers", "x-value" = "NODES"))]
    pub edge: NameList,
    /// Hang an edge site of this many nodes off each node outside the cloud
    #[schemars(extend("x-group" = "Tiers", "x-value" = "N"))]
    pub edge_sites: Option<u64>,
    /// Hang edge sites off these nodes only
    #[schemars(extend("x-group" = "Tiers", "x-value" = "NODES"))]
    pub edge_sites_at: NameList,
    /// Speed of cloud nodes for which the file gives none [default: 10000 MIPS]
    #[schemars(extend("x-group" = "Nodes", "x-value" = "SPEED"))]
    pub cloud_cpu: Option<String>,
    /// Speed of fog nodes for which the file gives none [default: 3000 MIPS]
    #[schemars(extend("x-group" = "Nodes", "x-value" = "SPEED"))]
    pub fog_cpu: Option<String>,
    /// Speed of edge nodes for which the file gives none [default: 1000 MIPS]
    #[schemars(extend("x-group" = "Nodes", "x-value" = "SPEED"))]
    pub edge_cpu: Option<String>,
    /// The attribute that gives a node's speed [default: cpu, mips or IPT]
    #[schemars(extend("x-group" = "Nodes", "x-value" = "ATTRIBUTE"))]
    pub cpu_from: Option<String>,
    /// What nodes and vertices are named after [default: labels for a topology, ids for an application or sites]
    #[schemars(extend("x-group" = "Nodes", "x-value" = "NAMES"))]
    pub names: Option<NameSource>,
    /// Name one node or vertex yourself, as OLD=NEW; OLD is its name, label or id
    #[schemars(extend("x-group" = "Nodes", "x-value" = "OLD=NEW"))]
    pub rename: NameList,
    /// What a node's `pos` or `x` and `y` mean [default: degrees if a `pos` could be]
    #[schemars(extend("x-group" = "Nodes", "x-value" = "POSITIONS"))]
    pub positions: Option<Positions>,
    /// Headings for the columns of a CSV file of sites, in order; `-` skips one
    #[schemars(extend("x-group" = "Nodes", "x-value" = "HEADINGS"))]
    pub columns: NameList,
    /// The attribute that gives a link's bandwidth [default: bandwidth, bw, capacity or speed]
    #[schemars(extend("x-group" = "Links", "x-value" = "ATTRIBUTE"))]
    pub bandwidth_from: Option<String>,
    /// The attribute that gives a link's latency [default: latency, delay or PR]
    #[schemars(extend("x-group" = "Links", "x-value" = "ATTRIBUTE"))]
    pub latency_from: Option<String>,
    /// Bandwidth of links for which the file gives none [default: the others' median, or 1 Gbps]
    #[schemars(extend("x-group" = "Links", "x-value" = "SPEED"))]
    pub bandwidth: Option<String>,
    /// Raise slower links to this bandwidth
    #[schemars(extend("x-group" = "Links", "x-value" = "SPEED"))]
    pub min_bandwidth: Option<String>,
    /// Latency of links of unknown length [default: the others' median, or 5 ms]
    #[schemars(extend("x-group" = "Links", "x-value" = "TIME"))]
    pub latency: Option<String>,
    /// Least latency derived from a distance [default: 0.01 ms]
    #[schemars(extend("x-group" = "Links", "x-value" = "TIME"))]
    pub min_latency: Option<String>,
    /// How far a signal travels in a millisecond [default: 200]
    #[schemars(extend("x-group" = "Links", "x-value" = "KM"))]
    pub km_per_ms: Option<f64>,
    /// What becomes of parallel links [default: sum, unless the format lets a repeat replace]
    #[schemars(extend("x-group" = "Links", "x-value" = "PARALLEL"))]
    pub parallel: Option<Parallel>,
    /// Whether routes pass a link by where a detour has less latency [default: take]
    #[schemars(extend("x-group" = "Links", "x-value" = "DETOURS"))]
    pub detours: Option<Detours>,
    /// What `source` and `target` are in node-link JSON [default: ids, if they can be]
    #[schemars(extend("x-group" = "Links", "x-value" = "ENDS"))]
    pub link_ends: Option<LinkEnds>,
    /// What becomes of parts that no link joins [default: separate]
    #[schemars(extend("x-group" = "Links", "x-value" = "COMPONENTS"))]
    pub components: Option<Components>,
    /// Bandwidth within an edge site and up to its node [default: 100 Mbps]
    #[schemars(extend("x-group" = "Links", "x-value" = "SPEED"))]
    pub site_bandwidth: Option<String>,
    /// Latency from an edge site up to its node [default: 2 ms]
    #[schemars(extend("x-group" = "Links", "x-value" = "TIME"))]
    pub site_latency: Option<String>,
    /// Unit of the file's bare times [default: ms]
    #[schemars(extend("x-group" = "Units", "x-value" = "UNIT"))]
    pub time_unit: Option<String>,
    /// Unit of the file's bare bandwidths [default: the format's own]
    #[schemars(extend("x-group" = "Units", "x-value" = "UNIT"))]
    pub bandwidth_unit: Option<String>,
    /// Unit of the file's bare CPU speeds [default: the format's own]
    #[schemars(extend("x-group" = "Units", "x-value" = "UNIT"))]
    pub cpu_unit: Option<String>,
    /// Unit of the file's bare memory sizes [default: MB]
    #[schemars(extend("x-group" = "Units", "x-value" = "UNIT"))]
    pub memory_unit: Option<String>,
    /// A key for vertices that lack it, such as operator.cpu=5000, or for cells, such as radio.range=300m
    #[schemars(extend("x-group" = "Applications", "x-value" = "ROLE.KEY=VALUE"))]
    #[serde(rename = "default")]
    pub defaults: NameList,
    /// The keys that a scenario's `defaults.radio` gives, which no note should call assumed.
    #[serde(skip)]
    pub radio_keys: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum NameSource {
    Labels,
    Ids,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Positions {
    /// Longitude, then latitude
    LonLat,
    /// Latitude, then longitude
    LatLon,
    /// Kilometres on a plane
    Km,
    /// Only a drawing's layout
    Ignore,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Parallel {
    /// One link with their total bandwidth and least latency
    Sum,
    /// Only the link with the most bandwidth
    Fastest,
    /// All stay; routes use one, and the others when it fails
    Keep,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Components {
    /// They stay apart, as in the file
    Separate,
    /// Each gets a link to the nearest node of the largest
    Join,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Detours {
    /// Routes have the least latency
    Take,
    /// Routes have the fewest hops, so linked nodes use their link while it works
    Avoid,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum LinkEnds {
    /// The nodes' ids, as NetworkX writes them from version 2 on
    Ids,
    /// Positions in the list of nodes, from 0, as NetworkX 1 writes them
    Positions,
}

/// One name, or a list of them.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(from = "OneOrMore")]
pub struct NameList(pub Vec<String>);

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a name or a list of names")]
enum OneOrMore {
    One(NameOrId),
    More(Vec<NameOrId>),
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a name or a number")]
pub enum NameOrId {
    Name(String),
    Id(i64),
}

impl From<NameOrId> for String {
    fn from(item: NameOrId) -> Self {
        match item {
            NameOrId::Name(name) => name,
            NameOrId::Id(id) => id.to_string(),
        }
    }
}

impl From<OneOrMore> for NameList {
    fn from(names: OneOrMore) -> Self {
        Self(match names {
            OneOrMore::One(item) => vec![item.into()],
            OneOrMore::More(items) => items.into_iter().map(String::from).collect(),
        })
    }
}

/// The JSON Schema of each option, by its key.
pub type OptionSchemas = Map<String, Json>;

/// Those of [`ImportOptions`].
pub static GRAPH_OPTIONS: LazyLock<OptionSchemas> = LazyLock::new(schemas::<ImportOptions>);

pub fn schemas<T: JsonSchema>() -> OptionSchemas {
    let settings = schemars::generate::SchemaSettings::draft07();
    let generator = settings.with(|s| s.inline_subschemas = true).into_generator();
    let schema = generator.into_root_schema_for::<T>();
    schema.get("properties").and_then(Json::as_object).cloned().unwrap_or_default()
}

impl ImportOptions {
    pub fn of(given: &Map<String, Json>) -> Result<Self, Diagnostic> {
        Self::deserialize(given).map_err(|error| Diagnostic::new(error.to_string()))
    }

    /// Whether any is set that an application does not take.
    pub fn has_topology_options(&self) -> bool {
        let (names, rename, defaults) = (self.names, self.rename.clone(), self.defaults.clone());
        let radio_keys = self.radio_keys.clone();
        *self != Self { names, rename, defaults, radio_keys, ..Self::default() }
    }

    /// Whether the option with this schema takes several values.
    pub fn is_list(schema: &Json) -> bool {
        schema["anyOf"][1]["type"] == "array"
    }

    /// Adds an option to those `given`, from its value as it is typed.
    pub fn set(given: &mut Map<String, Json>, key: &str, text: &str) -> Result<(), Diagnostic> {
        let schema = GRAPH_OPTIONS.get(key).ok_or_else(|| {
            Diagnostic::new(format!("there is no import option `{key}`"))
                .suggest(key, GRAPH_OPTIONS.keys().map(String::as_str))
        })?;
        let value = match schema["type"][0].as_str() {
            Some("integer") => text.parse::<u64>().ok().map(Json::from),
            Some("number") => {
                let number = text.parse().ok().and_then(serde_json::Number::from_f64);
                let refused = || Diagnostic::new(format!("`{key}` must be a number, not `{text}`"));
                Some(number.ok_or_else(refused)?.into())
            }
            _ if Self::is_list(schema) => {
                let earlier = given.get(key).and_then(Json::as_array).into_iter().flatten();
                Some(earlier.cloned().chain([text.into()]).collect())
            }
            _ => None,
        };
        given.insert(key.into(), value.unwrap_or_else(|| text.into()));
        let refused = |error: Diagnostic| {
            Diagnostic::new(format!("`{key}` cannot be this: {}", error.message()))
        };
        Self::of(given).map(drop).map_err(refused)
    }
}
