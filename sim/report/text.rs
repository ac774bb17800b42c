//! What the commands print.

use super::tables::{self, terminal::styled};
use super::{overview, training};
use crate::export::placement_dot;
use crate::study::{Overview, Placements, Results, Trained};

impl Results {
    /// The comparison that `edgeplace run` prints, with ANSI styles or without.
    pub fn render(&self, colour: bool) -> String {
        styled(tables::comparison(self).terminal(), colour)
    }
}

impl Placements {
    /// What `edgeplace place` prints, with ANSI styles or without.
    pub fn render(&self, colour: bool) -> String {
        styled(tables::placements(self).terminal() + &tables::explanations(self), colour)
    }

    /// The first instance as Graphviz DOT: a comment for each placer, and its graph if it has one.
    pub fn to_dot(&self) -> String {
        let graphs = tables::first_instance(self).iter().map(|entry| {
            let reason = entry.placed.reason.as_ref().map(|reason| format!(": {reason}"));
            let (status, reason) = (entry.placed.status.name(), reason.unwrap_or_default());
            let title = format!("{} ({status}{reason})", entry.placer);
            let graph = self.first(&entry.placer).map(|(of, placed)| placement_dot(of, &placed));
            format!("// {}\n{}", title.replace(char::is_control, " "), graph.unwrap_or_default())
        });
        graphs.collect()
    }
}

impl Overview {
    /// What `edgeplace check` prints, with ANSI styles or without.
    pub fn render(&self, colour: bool) -> String {
        styled(overview::sheet(self).terminal(), colour)
    }
}

impl Trained {
    /// The table of accuracy that `edgeplace train` prints, with ANSI styles or without.
    pub fn render(&self, colour: bool) -> String {
        styled(training::table(&self.accuracies).terminal(), colour)
    }
}
