//! A placer's options from the scenario, and the I/O that it may ask its host for.

use std::sync::Arc;

use serde_json::{Map, Value};

use crate::model::Seconds;

/// One key of a `placers.NAME` table. The scenario reader checks values against it.
#[derive(Clone, Copy, Debug)]
pub struct OptionSpec {
    pub name: &'static str,
    pub kind: OptionKind,
    /// As `edgeplace list` shows it; `None` when the option is required.
    pub default: Option<&'static str>,
    pub help: &'static str,
}

impl OptionSpec {
    /// The default of a number, or of a time in seconds.
    pub fn default_number(&self) -> Option<f64> {
        let text = self.default?;
        let (number, unit) = text.split_once(' ').unwrap_or((text, "s"));
        let (_, size) =
            [("s", 1.0), ("min", 60.0), ("h", 3600.0)].iter().find(|own| own.0 == unit)?;
        Some(number.parse::<f64>().ok()? * size)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OptionKind {
    /// A whole number between these two, both included.
    Whole(u64, u64),
    /// A number between these two, both included.
    Number(f64, f64),
    /// One of these words.
    Choice(&'static [&'static str]),
    /// A time with its unit, held in seconds.
    Duration,
    /// The same, which may be zero.
    Delay,
    /// A path relative to the scenario file.
    File,
    /// A program and its arguments, as a list that is not empty.
    Command,
    /// A table from operator names to node names.
    Assignment,
}

/// The options that a scenario gives, each already checked against its [`OptionSpec`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options(pub Map<String, Value>);

impl Options {
    pub fn whole(&self, name: &str) -> Option<u64> {
        self.0.get(name)?.as_u64()
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.0.get(name)?.as_f64()
    }

    /// A number or a time in seconds, or else the default that `specs` has for it.
    pub fn number_or_default(&self, specs: &[OptionSpec], name: &str) -> f64 {
        let default = || specs.iter().find(|spec| spec.name == name)?.default_number();
        let number = self.number(name).or_else(default);
        debug_assert!(number.is_some(), "`{name}` has no default");
        number.unwrap_or_default()
    }

    pub fn duration(&self, name: &str) -> Option<Seconds> {
        self.number(name).map(Seconds)
    }

    /// A choice or a file.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str()
    }

    pub fn command(&self, name: &str) -> Vec<String> {
        let words = self.0.get(name).and_then(Value::as_array).into_iter().flatten();
        words.filter_map(Value::as_str).map(String::from).collect()
    }

    pub fn assignment(&self, name: &str) -> Vec<(String, String)> {
        let pairs = self.0.get(name).and_then(Value::as_object).into_iter().flatten();
        pairs.filter_map(|(key, node)| Some((key.clone(), node.as_str()?.into()))).collect()
    }
}

/// An option that a placer cannot work with: bad input, found before any run starts.
#[derive(Clone, Debug)]
pub struct OptionError {
    pub option: &'static str,
    /// What is wrong, and the fix.
    pub message: String,
}

/// Does a placer's I/O. Errors are sentences for the user.
pub trait Host: Send + Sync {
    /// The text of a file that a [`OptionKind::File`] option names.
    fn read(&self, path: &str) -> Result<Arc<str>, String>;

    /// Whether the user has allowed outside programs.
    fn allows_commands(&self) -> bool;

    /// Starts an outside program, which is stopped when `limit` has passed or it is dropped.
    fn start(&self, command: &[String], limit: Seconds) -> Result<Box<dyn Conversation>, String>;
}

/// The host of a placer that no scenario names: it has no files, and starts no program.
pub struct NoHost;

impl Host for NoHost {
    fn read(&self, path: &str) -> Result<Arc<str>, String> {
        Err(format!("`{path}` cannot be read without a scenario"))
    }

    fn allows_commands(&self) -> bool {
        false
    }

    fn start(&self, _: &[String], _: Seconds) -> Result<Box<dyn Conversation>, String> {
        Err("a program cannot be started without a scenario".into())
    }
}

/// Lines to and from an outside program.
pub trait Conversation {
    fn send(&mut self, line: &str) -> Result<(), String>;

    fn receive(&mut self) -> Result<String, String>;

    /// Stops the program, and gives the end of what it wrote to stderr.
    fn close(&mut self) -> String;
}
