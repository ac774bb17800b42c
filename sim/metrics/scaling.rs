//! Tells the runs that can scale or recover from those of which these metrics say nothing.

use crate::model::{Instance, Recovery};

/// `None` without `max_replicas`, a standby and `[recovery]`.
pub fn most_replicas(instance: &Instance) -> Option<f64> {
    let app = &instance.application;
    let applies = app.is_elastic()
        || app.logical().has_standbys()
        || instance.recovery != Recovery::default();
    applies.then(|| app.vertices().filter(|&vertex| app.operator(vertex).is_some()).count() as f64)
}
