//! The indices that `repeat` declares, and the texts that name them.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use indexmap::IndexMap;

use crate::input::Diagnostic;
use crate::input::limits::MAX_INDICES;
use crate::scenario::tree::{Data, PARTS, Value, at_most, index_values};

/// For each index, the position of its value in one copy.
pub type CopyIndices = [Option<u32>; MAX_INDICES];

pub const UNBOUND: CopyIndices = [None; MAX_INDICES];

/// The first value of every index.
pub const FIRST: CopyIndices = [Some(0); MAX_INDICES];

/// Each index with its checked value: a count, or a list of names.
#[derive(Clone, Debug, Default)]
pub struct Indices(IndexMap<String, Value>);

/// Each `{word}` of a text: where it stands, and the word.
pub fn braces(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    let mut open = None;
    text.bytes().enumerate().filter_map(move |(at, byte)| match byte {
        b'{' => {
            open = Some(at);
            None
        }
        b'}' => open.take().map(|from| (from..at + 1, &text[from + 1..at])),
        _ => None,
    })
}

fn check_index(name: &str, value: &Value) -> Result<Value, Diagnostic> {
    let value = Value { path: Some(format!("repeat.{name}").into()), ..value.clone() };
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-') {
        let error = value.key_error(format!("`{name}` cannot be the name of an index"));
        return Err(error.help("use letters, digits, `_` and `-`, as in repeat = { shop = 40 }"));
    }
    let checked = index_values(&value)?;
    let mut seen = BTreeSet::new();
    for item in checked.list().unwrap_or_default() {
        let text = item.text();
        if text.is_empty() || text.contains(['{', '}']) {
            return Err(item.error("a name in `repeat` is not empty, and holds no braces"));
        }
        if !seen.insert(text) {
            return Err(item.error(format!("`{name}` has `{text}` twice")).help("remove one"));
        }
    }
    Ok(checked)
}

impl Indices {
    /// Those of the scenario, and then those that its application's and topology's files bring.
    pub fn read(root: &Value) -> Result<Self, Diagnostic> {
        let own = root.get("repeat");
        let lent = PARTS.into_iter().filter_map(|part| root.get(part)?.get("repeat"));
        let mut indices = IndexMap::<String, Value>::new();
        for table in own.into_iter().chain(lent) {
            if table.table().is_none() {
                let error = table.error("`repeat` is a table of indices");
                return Err(error.help("write it as in repeat = { shop = 40 }"));
            }
            for (name, value) in table.entries() {
                let checked = check_index(name, value)?;
                let first = indices.entry(name.into()).or_insert_with(|| checked.clone());
                if first.json() != checked.json() && !own.is_some_and(|own| own.has(name)) {
                    return Err(value
                        .error(format!("the application and the topology differ on `{name}`"))
                        .help(format!("give `repeat.{name}` in the scenario, for both")));
                }
                at_most(indices.len() as f64, MAX_INDICES as f64, "indices", table)?;
            }
        }
        Ok(Self(indices))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn all(&self) -> impl Iterator<Item = (&str, &Value)> + Clone {
        self.0.iter().map(|(name, values)| (name.as_str(), values))
    }

    pub fn name(&self, index: usize) -> &str {
        self.0.get_index(index).map_or("", |(name, _)| name)
    }

    /// How many values an index has.
    pub fn count(&self, index: usize) -> usize {
        match &self.0[index].data {
            Data::Integer(count) => *count as usize,
            _ => self.0[index].items().len(),
        }
    }

    /// The bytes of the longest value of any index.
    pub fn longest_value(&self) -> usize {
        let lengths = self.0.values().flat_map(Value::items).map(|name| name.text().len());
        lengths.fold(u32::MAX.to_string().len(), usize::max)
    }

    /// The indices that a text names, each once, in the text's order.
    pub fn named_by(&self, text: &str) -> Vec<usize> {
        let mut named = Vec::new();
        for index in braces(text).filter_map(|(_, word)| self.0.get_index_of(word)) {
            if !named.contains(&index) {
                named.push(index);
            }
        }
        named
    }

    /// Those of them that have no value yet.
    pub fn free_in(&self, text: &str, bound: &CopyIndices) -> Vec<usize> {
        self.named_by(text).into_iter().filter(|&index| bound[index].is_none()).collect()
    }

    pub fn copies(&self, free: &[usize]) -> f64 {
        free.iter().map(|&index| self.count(index) as f64).product()
    }

    /// `bound` with each combination of the indices that are free in `text`. The last changes fastest.
    pub fn combinations(
        &self,
        text: &str,
        bound: CopyIndices,
    ) -> impl Iterator<Item = CopyIndices> + use<'_> {
        let free = self.free_in(text, &bound);
        (0..self.copies(&free) as usize).map(move |mut number| {
            let mut combination = bound;
            for &index in free.iter().rev() {
                combination[index] = Some((number % self.count(index)) as u32);
                number /= self.count(index);
            }
            combination
        })
    }

    fn value(&self, index: usize, position: u32) -> Cow<'_, str> {
        match self.0[index].list() {
            Some(names) => names[position as usize].text().into(),
            None => (position + 1).to_string().into(),
        }
    }

    /// `text` with the value of each bound index in place of its name.
    pub fn fill(&self, text: &str, bound: &CopyIndices) -> String {
        let (mut filled, mut done) = (String::new(), 0);
        for (range, word) in braces(text) {
            let index = self.0.get_index_of(word);
            if let Some((index, position)) = index.and_then(|index| Some((index, bound[index]?))) {
                filled.extend([&text[done..range.start], &self.value(index, position)]);
                done = range.end;
            }
        }
        filled + &text[done..]
    }

    /// What a template stands for, in order.
    pub fn names<'a>(&'a self, template: &'a str) -> impl Iterator<Item = String> {
        self.combinations(template, UNBOUND).map(move |copy| self.fill(template, &copy))
    }

    /// `shop = 1, cam = 11`
    pub fn describe(&self, text: &str, copy: &CopyIndices) -> String {
        let values = self.named_by(text).into_iter().filter_map(|index| {
            Some(format!("{} = {}", self.name(index), self.value(index, copy[index]?)))
        });
        Vec::from_iter(values).join(", ")
    }
}
