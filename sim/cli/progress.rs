//! The progress bar. It is drawn only when stderr is a terminal.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use edgeplace::Progress;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::output;

/// Follows a study from any thread. Clones share one bar.
#[derive(Clone)]
pub struct ProgressDisplay {
    bar: ProgressBar,
    quiet: bool,
    latest: Arc<Mutex<Progress>>,
}

impl ProgressDisplay {
    /// `things` is what is counted: runs or placements.
    pub fn new(things: &str, quiet: bool) -> Self {
        let target =
            if quiet { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
        let bar = ProgressBar::with_draw_target(None, target);
        let template = format!(
            "{{wide_bar:.cyan}} {{human_pos}}/{{human_len}} {things}, {{elapsed}} gone, {{msg}}{{left}}"
        );
        if let Ok(style) = ProgressStyle::with_template(&template) {
            bar.set_style(style.progress_chars("━╸─").with_key("left", time_left));
        }
        Self { bar, quiet, latest: Arc::default() }
    }

    pub fn update(&self, progress: Progress) {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if progress.waiting && !latest.waiting && !self.quiet {
            self.bar.suspend(|| {
                output::note("waiting for another edgeplace that is at work in this folder")
            });
        }
        // Threads may report out of order.
        let (done, total) = (progress.done.max(latest.done), progress.total.max(latest.total));
        if self.bar.length().is_none() && !self.bar.is_hidden() {
            self.bar.set_length(total);
            self.bar.enable_steady_tick(Duration::from_millis(200));
        }
        self.bar.set_length(total);
        self.bar.set_position(done);
        if progress.reused > latest.reused {
            // Reused runs took no time, and say nothing of those to come.
            self.bar.reset_eta();
        }
        if progress.writing {
            self.bar.set_message("writing the report");
        }
        (latest.done, latest.total, latest.waiting) = (done, total, progress.waiting);
        latest.reused = progress.reused.max(latest.reused);
    }

    pub fn warn(&self, warning: &str) {
        if !self.quiet {
            self.bar.suspend(|| output::warn(warning));
        }
    }

    pub fn latest(&self) -> Progress {
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }
}

fn time_left(state: &indicatif::ProgressState, out: &mut dyn std::fmt::Write) {
    let _ = match state.len() {
        Some(total) if state.pos() >= total => Ok(()),
        _ if state.per_sec() > 0.0 => {
            write!(out, "{:#} left", indicatif::HumanDuration(state.eta()))
        }
        _ => out.write_str("starting"),
    };
}
