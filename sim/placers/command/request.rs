//! The lines that a program may write.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::model::wording::shorten;

/// It rises only when a field goes or changes its meaning.
pub const PROTOCOL: u64 = 1;

/// From operator names to node names.
pub type Assignment = BTreeMap<String, String>;

/// From the names of operators as written to their numbers of replicas.
pub type Replicas = BTreeMap<String, usize>;

#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Request {
    Estimate {
        placement: Assignment,
        #[serde(default)]
        replicas: Replicas,
    },
    Simulate {
        placement: Assignment,
        #[serde(default)]
        replicas: Replicas,
        duration_s: f64,
        #[serde(default)]
        warmup_s: f64,
    },
    Route {
        from: String,
        to: String,
    },
    Placement {
        placement: Assignment,
        #[serde(default)]
        replicas: Replicas,
    },
    Infeasible {
        reason: String,
    },
}

impl Request {
    pub fn parse(line: &str) -> Result<Self, String> {
        let Ok(mut fields) = serde_json::from_str::<Map<String, Value>>(line) else {
            return Err(format!(
                "wrote `{}`, which is not a JSON object: write one on each line of stdout, and \
                 all else to stderr",
                excerpt(line)
            ));
        };
        if let Some(version) = fields.remove("protocol").filter(|version| *version != PROTOCOL) {
            let version = excerpt(&version.to_string());
            return Err(format!("speaks protocol {version}, but this edgeplace speaks {PROTOCOL}"));
        }
        serde_json::from_value(fields.into()).map_err(|error| {
            let (line, error) = (excerpt(line), shorten(&error.to_string(), 200));
            format!("wrote `{line}`, which is not in the protocol: {error}")
        })
    }
}

/// Enough of a program's text to recognise it.
pub fn excerpt(text: &str) -> String {
    shorten(text.trim(), 80)
}
