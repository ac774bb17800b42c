//! What Flink says about a job: its plan and, in an answer to `GET /jobs/ID`, its counters.

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value as Json};

use crate::import::formats::json;
use crate::import::graph::GraphFile;
use crate::import::wording::brief;
use crate::input::Diagnostic;

/// What `flink info` prints above the plan.
const INFO_HEADING: &str = "- Execution Plan -";

pub struct FlinkAnswer {
    /// The file or address that it came from.
    pub origin: String,
    pub plan: AnsweredPlan,
    pub sample: Option<JobSample>,
}

/// The REST API's plan has a node for each chain, and `getExecutionPlan()` one for each operator.
#[derive(Deserialize)]
pub struct AnsweredPlan {
    pub jid: Option<String>,
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub mode: Option<String>,
    pub nodes: Vec<AnsweredNode>,
}

#[derive(Deserialize)]
pub struct AnsweredNode {
    #[serde(deserialize_with = "text_or_number")]
    pub id: String,
    /// Only `getExecutionPlan()` has names.
    #[serde(rename = "type")]
    pub name: Option<String>,
    #[serde(alias = "contents")]
    pub description: String,
    #[serde(deserialize_with = "whole")]
    pub parallelism: i64,
    #[serde(alias = "predecessors")]
    pub inputs: Option<Vec<AnsweredInput>>,
}

#[derive(Deserialize)]
pub struct AnsweredInput {
    #[serde(deserialize_with = "text_or_number")]
    pub id: String,
    pub ship_strategy: Option<String>,
}

#[derive(Deserialize)]
pub struct JobSample {
    pub state: String,
    /// When it was asked for, in ms. Its counters may be much older.
    #[serde(deserialize_with = "whole")]
    pub now: u64,
    pub vertices: Vec<SampledVertex>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct SampledVertex {
    pub id: String,
    pub name: String,
    #[serde(deserialize_with = "whole")]
    pub parallelism: i64,
    pub status: String,
    /// In ms, as is the duration. Both are -1 until it starts.
    #[serde(deserialize_with = "whole")]
    pub start_time: i64,
    #[serde(deserialize_with = "whole")]
    pub duration: i64,
    #[serde(default)]
    pub metrics: Map<String, Json>,
}

fn text_or_number<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    Ok(match Json::deserialize(input)? {
        Json::String(text) => text,
        other => other.to_string(),
    })
}

/// A number, also if a tool that the answer went through has put it in quotes.
pub fn as_number(value: &Json) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}

/// Such a tool may also write 2 as `2.0`.
fn whole<'de, D: Deserializer<'de>, T: TryFrom<i128>>(input: D) -> Result<T, D::Error> {
    let value = Json::deserialize(input)?;
    let rounded = || as_number(&value).filter(|own| own.fract() == 0.0).map(|own| own as i128);
    let whole = value.as_number().and_then(|own| own.as_i128()).or_else(rounded);
    let whole = whole.and_then(|own| T::try_from(own).ok());
    whole.ok_or_else(|| D::Error::custom(format!("{value} is no time in ms or parallelism")))
}

impl FlinkAnswer {
    /// `None` if the file is not Flink's.
    pub fn read(file: GraphFile<'_>) -> Result<Option<Self>, Diagnostic> {
        // A look at the text spares a large topology a second parse.
        let words = ["\"jid\"", "\"pact\"", "\"ship_strategy\"", "\"jobs\"", "\"errors\""];
        if !words.iter().any(|word| file.text.contains(word)) {
            return Ok(None);
        }
        let Some(text) = json_within(file.text) else { return Ok(None) };
        Self::of(file.name, json::object(GraphFile { name: file.name, text: &text })?)
    }

    /// `None` if the object is not Flink's.
    pub fn of(origin: &str, root: Map<String, Json>) -> Result<Option<Self>, Diagnostic> {
        let root = Json::Object(root);
        let has = |key: &str| root.get(key).is_some();
        let save =
            "save the answer of http://HOST:8081/jobs/ID, where /jobs/overview lists the IDs";
        if let Some(error) = root["errors"][0].as_str().filter(|_| !has("nodes")) {
            let message = format!("`{origin}` holds an error of Flink's: {}", gist(error));
            return Err(Diagnostic::new(message).help(save));
        }
        if root["jobs"].is_array() && !has("nodes") {
            let message = format!("`{origin}` is a list of Flink's jobs, not one job");
            return Err(Diagnostic::new(message).help(save));
        }
        let is_sample = has("jid") && has("vertices");
        let is_bare_plan = has("jid") || root["nodes"][0].get("pact").is_some();
        let plan = match root.get("plan") {
            Some(plan) if is_sample || plan.get("nodes").is_some() => plan,
            _ if is_bare_plan && !has("links") && !has("edges") => &root,
            _ => return Ok(None),
        };
        let damaged = |error: serde_json::Error| {
            let error = brief(&error.to_string());
            Diagnostic::new(format!("`{origin}` is not as Flink writes it: {error}")).help(save)
        };
        let plan = AnsweredPlan::deserialize(plan).map_err(damaged)?;
        let sample = is_sample.then(|| JobSample::deserialize(&root)).transpose();
        Ok(Some(Self { origin: origin.into(), plan, sample: sample.map_err(damaged)? }))
    }
}

/// What an error of Flink's says, without Java's class and stack.
pub fn gist(error: &str) -> String {
    let line = error.lines().next().unwrap_or_default();
    brief(line.rsplit_once("Exception: ").map_or(line, |(_, said)| said))
}

/// The JSON without what `curl -i` and `flink info` print around it, on the lines where it was.
fn json_within(text: &str) -> Option<String> {
    if json::opens(text) {
        return Some(text.into());
    }
    let heading = match text.trim_start().starts_with("HTTP/") {
        true => 0,
        false => text.find(INFO_HEADING)?,
    };
    let start = heading + text[heading..].find("\n{")?;
    let json = text[start..].split("\n-----").next()?;
    Some("\n".repeat(text[..start].matches('\n').count()) + json)
}
