//! Tables, figures and the HTML page, from records alone.
//!
//! `figures` turns records into the `chart` model, `draw` renders that, and `page` collects it.
//! `results_folder` writes all of them.

mod answer_folder;
mod capacity;
mod capacity_folder;
mod caveats;
mod chart;
mod copies;
mod draw;
mod emulation;
mod emulation_folder;
mod figure_files;
mod figures;
#[cfg(test)]
mod flink_validation;
mod leaderboard;
mod leaderboard_folder;
mod listing;
mod message_file;
mod notebook;
mod overview;
mod page;
mod protections;
mod ranked_copies;
mod rendered;
mod replicas;
mod results_folder;
mod tables;
mod text;
mod thinning;
mod training;
mod training_output;
mod verdict;

pub use capacity_folder::CapacityFolder;
pub use draw::Drawing;
pub use emulation_folder::EmulationFolder;
pub use leaderboard_folder::LeaderboardFolder;
pub use listing::Listing;
pub use message_file::MessageFile;
use rendered::Rendered;
pub use results_folder::{ResultsFolder, Written};
pub use training_output::TrainingOutput;
