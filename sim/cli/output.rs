//! Results go to stdout, all else to stderr. Colour is dropped off a terminal and under NO_COLOR.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};

use anstyle::{AnsiColor, Style};

use super::Failure;

/// Writes `text` to stdout as it is. A closed pipe is no error.
pub fn print(text: impl Display) -> Result<(), Failure> {
    print_with(|out| write!(out, "{text}"))
}

/// As [`print()`], for text with ANSI styles.
pub fn print_styled(text: impl Display) -> Result<(), Failure> {
    send(anstream::stdout().lock(), |out| write!(out, "{text}"))
}

/// As [`print()`], for output too large to hold.
pub fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    send(io::stdout().lock(), write)
}

fn send(
    stdout: impl Write,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Failure> {
    let mut out = BufWriter::new(stdout);
    written(write(&mut out).and_then(|()| out.flush()), "stdout")
}

/// Names the target of a write that failed, unless its reader has merely gone.
pub fn written(outcome: io::Result<()>, target: impl Display) -> Result<(), Failure> {
    match outcome {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::failed(format_args!("cannot write to {target}: {error}")))
        }
        _ => Ok(()),
    }
}

/// `1 run`, `2 runs`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Writes a line to stderr. If that is closed, there is nobody left to tell.
pub fn say(line: impl Display) {
    let _ = writeln!(anstream::stderr().lock(), "{line}");
}

pub fn note(message: impl Display) {
    labelled("note", AnsiColor::Cyan, message);
}

pub fn done(message: impl Display) {
    labelled("done", AnsiColor::Green, message);
}

pub fn warn(message: impl Display) {
    labelled("warning", AnsiColor::Yellow, message);
}

pub fn report(failure: &Failure) {
    match failure {
        Failure::BadInput(diagnostic) => say(diagnostic.render(true)),
        Failure::BadFlags(message) | Failure::Failed(message) => {
            labelled("error", AnsiColor::Red, message)
        }
        Failure::Interrupted(message) => labelled("interrupted", AnsiColor::Yellow, message),
    }
}

fn labelled(label: &str, colour: AnsiColor, message: impl Display) {
    let style = Style::new().fg_color(Some(colour.into())).bold();
    say(format_args!("{style}{label}{style:#}: {message}"));
}
