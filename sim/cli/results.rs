//! What `run`, `report` and `submit --wait` do with results: print and judge them.

use edgeplace::{Results, ResultsFolder, StudyError, Written};

use super::flags::ResultFlags;
use super::{Failure, output};

/// The results, whether or not they could be stored.
pub fn of(written: &Result<Written, StudyError>) -> Option<&Results> {
    match written {
        Ok(written) => Some(&written.results),
        Err(StudyError::Unsaved { results, .. }) => Some(results),
        Err(_) => None,
    }
}

/// Prints the results, even when they could not be stored.
pub fn print_written(
    written: Result<Written, StudyError>,
    folder: &ResultsFolder,
    flags: &ResultFlags,
) -> Result<Results, Failure> {
    match written {
        Ok(Written { results, warnings, .. }) => {
            print(&results, &warnings, flags).map(|()| results)
        }
        Err(StudyError::Unsaved { results, cause, .. }) => {
            print(&results, &[], flags)?;
            let again = folder.command();
            Err(Failure::late(format_args!(
                "{cause}\nThe runs are kept, and `{again}` writes their tables and figures."
            )))
        }
        Err(error) => Err(error.into()),
    }
}

/// Prints the results, and then their warnings and `more`.
pub fn print(results: &Results, more: &[String], flags: &ResultFlags) -> Result<(), Failure> {
    if flags.json {
        output::print_with(|out| results.write_json(out))?;
    } else if flags.full {
        output::print_styled(results.render_full(true))?;
    } else {
        output::print_styled(results.render(true))?;
    }
    if !flags.quiet {
        results.warnings().iter().chain(more).for_each(output::warn);
        if !(flags.json || flags.full) {
            output::note("--full prints every table");
        }
    }
    Ok(())
}

/// Says where the results are.
pub fn whereabouts(folder: &ResultsFolder) -> String {
    match folder.page() {
        Some(page) => format!("open {} for the figures", page.display()),
        None => format!("the tables are in {}", folder.path().display()),
    }
}

pub fn judge(results: &Results) -> Result<(), Failure> {
    results.failure().map_or(Ok(()), |why| Err(Failure::Failed(why)))
}
