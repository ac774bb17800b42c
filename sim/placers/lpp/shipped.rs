//! The predictors under `predictors/`, compiled in.

use std::sync::LazyLock;

use super::{NodeKind, Predictor};

pub const FILES: &[&str] = &[
    include_str!("../../../predictors/dedicated-1-periodic-constant.json"),
    include_str!("../../../predictors/dedicated-1-periodic-exponential.json"),
    include_str!("../../../predictors/dedicated-1-poisson-constant.json"),
    include_str!("../../../predictors/dedicated-1-poisson-exponential.json"),
    include_str!("../../../predictors/shared-1-periodic-constant.json"),
    include_str!("../../../predictors/shared-1-periodic-exponential.json"),
    include_str!("../../../predictors/shared-1-poisson-constant.json"),
    include_str!("../../../predictors/shared-1-poisson-exponential.json"),
    include_str!("../../../predictors/shared-2-periodic-constant.json"),
    include_str!("../../../predictors/shared-2-poisson-exponential.json"),
    include_str!("../../../predictors/shared-4-periodic-constant.json"),
    include_str!("../../../predictors/shared-4-poisson-exponential.json"),
];

/// All of them. A test makes sure that none is left out for being unreadable.
pub fn all() -> &'static [Predictor] {
    static ALL: LazyLock<Vec<Predictor>> =
        LazyLock::new(|| FILES.iter().filter_map(|text| serde_json::from_str(text).ok()).collect());
    &ALL
}

pub fn find(kind: &NodeKind) -> Option<&'static Predictor> {
    all().iter().find(|predictor| predictor.kind.is_some_and(|trained| trained.covers(kind)))
}
