//! Turns TOML, and the looser values of the command line, into values.

use std::ops::Range;
use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Data, Document, Entries, Value};
use crate::input::Diagnostic;
use crate::input::limits::{FORMAT, MAX_NESTING, MAX_SEPARATORS, show};

const ODD_SPACES: [char; 5] = ['\u{a0}', '\u{200b}', '\u{202f}', '\u{feff}', '\u{3000}'];

/// Reads a whole file.
pub fn parse(document: Document) -> Result<Value, Diagnostic> {
    let document = Arc::new(document);
    let Document { name, text, .. } = &*document;
    if text.bytes().filter(|byte| b",.=[{".contains(byte)).count() > MAX_SEPARATORS {
        let limit = show(MAX_SEPARATORS as f64);
        return Err(Diagnostic::new(format!("`{name}` has more than the limit of {limit} values"))
            .help("one entry of `sites` stands for many equal nodes"));
    }
    let table = match DeTable::parse(text) {
        Ok(table) => table,
        // Text pasted from a web page or a paper has spaces that TOML does not know.
        Err(_) if text.contains(ODD_SPACES) => {
            let text = text.replace(ODD_SPACES, " ");
            return parse(Document { name: name.clone(), text, home: document.home.clone() });
        }
        Err(error) => return Err(syntax_error(&document, &error)),
    };
    let root = convert(&Spanned::new(0..0, DeValue::Table(table.into_inner())), &document, 0, 0)?;
    refuse_newer(&root)?;
    Ok(root)
}

/// Comes before any other check, since a newer format may have keys that this one lacks.
pub fn refuse_newer(table: &Value) -> Result<(), Diagnostic> {
    match table.get("format").and_then(|format| Some((format, format.number()?))) {
        Some((format, number)) if number > f64::from(FORMAT) => Err(format
            .error(format!(
                "format {number} is newer than this edgeplace, which reads format {FORMAT}"
            ))
            .help("install a newer edgeplace")),
        _ => Ok(()),
    }
}

fn too_deep(document: &Document, span: Range<usize>) -> Diagnostic {
    Diagnostic::new(format!("values are nested deeper than the limit of {MAX_NESTING} levels")).at(
        &document.name,
        &document.text,
        span,
    )
}

fn syntax_error(document: &Document, error: &toml::de::Error) -> Diagnostic {
    let Document { name, text, .. } = document;
    let span = error.span().unwrap_or(0..0);
    if error.message().contains("recurs") {
        return too_deep(document, span);
    }
    let (before, rest) = text.split_at(text.floor_char_boundary(span.start));
    let (before, rest) =
        (before.rsplit('\n').next().unwrap_or(""), rest.lines().next().unwrap_or(""));
    let line = format!("{before}{rest}");
    let value = line.get(before.rfind('=').map_or(line.len(), |at| at + 1)..).unwrap_or("");
    let value = value.split([',', '}', '#']).next().unwrap_or("").trim();
    let diagnostic = Diagnostic::new(format!("this is not valid TOML: {}", error.message()))
        .at(name, text, span);
    if line.contains(['“', '”', '„', '‘', '’']) {
        diagnostic.help("replace the curly quotes with straight ones: \"")
    } else if line.trim_start().starts_with("```") {
        diagnostic.help("remove the lines with ```, which belong to Markdown")
    } else if line.contains('\\') {
        diagnostic.help("write a path with `/`, or in single quotes")
    } else if value.starts_with(char::is_alphanumeric) && value.contains(char::is_alphabetic) {
        diagnostic.help(format!("text and quantities go in quotes: \"{value}\""))
    } else if value.starts_with(|c: char| c.is_ascii_digit()) && line.contains(',') {
        diagnostic.help("a bare number has a decimal point and no commas, as in 0.5 or 8000")
    } else {
        diagnostic
    }
}

/// `offset` is where the parsed text starts in the document.
fn convert(
    parsed: &Spanned<DeValue<'_>>,
    document: &Arc<Document>,
    offset: usize,
    depth: usize,
) -> Result<Value, Diagnostic> {
    let shift = |span: Range<usize>| span.start + offset..span.end + offset;
    let span = shift(parsed.span());
    if depth > MAX_NESTING {
        return Err(too_deep(document, span));
    }
    let below = |value| convert(value, document, offset, depth + 1);
    let real = |text: &str| Data::Real(text.parse().unwrap_or(f64::NAN));
    let data = match parsed.get_ref() {
        DeValue::String(text) => Data::Text(text.as_ref().into()),
        DeValue::Datetime(time) => Data::Text(time.to_string().into()),
        DeValue::Boolean(flag) => Data::Flag(*flag),
        DeValue::Float(number) => real(number.as_str()),
        DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
            .map_or_else(|_| real(number.as_str()), Data::Integer),
        DeValue::Array(items) => {
            Data::List(Arc::new(items.iter().map(below).collect::<Result<_, _>>()?))
        }
        DeValue::Table(entries) => {
            let mut table = Entries::with_capacity(entries.len());
            for (key, value) in entries {
                let value = Value { key_span: shift(key.span()), ..below(value)? };
                table.insert(key.get_ref().as_ref().into(), value);
            }
            Data::Table(table.into())
        }
    };
    Ok(Value::new(data, document, span))
}

/// Reads a value as TOML or, since shells eat quotes, as TOML whose text has none.
pub fn parse_typed(
    document: &Arc<Document>,
    span: Range<usize>,
    depth: usize,
) -> Result<Value, Diagnostic> {
    let span = trim(&document.text, span);
    let text = &document.text[span.clone()];
    if depth > MAX_NESTING {
        return Err(too_deep(document, span));
    }
    if let Ok(parsed) = DeValue::parse(text) {
        return convert(&parsed, document, span.start, depth);
    }
    let whole = Value::new(Data::Text(text.into()), document, span.clone());
    let parts = || split(&document.text, span.start + 1..span.end - 1);
    match text.as_bytes() {
        [b'[', .., b']'] => {
            let items = parts().map(|part| parse_typed(document, part, depth + 1));
            Ok(whole.with_list(items.collect::<Result<_, _>>()?))
        }
        [b'{', .., b'}'] => {
            let mut table = whole.with_table([]);
            for part in parts() {
                let Some((key, _)) = document.text[part.clone()].split_once('=') else {
                    return Err(whole.error("each entry of a table is KEY = VALUE"));
                };
                let key_span = part.start..part.start + key.len();
                let value = parse_typed(document, key_span.end + 1..part.end, depth + 1)?;
                let key = key.trim().trim_matches(['"', '\'']);
                table.table_mut().insert(key.into(), Value { key_span, ..value });
            }
            Ok(table)
        }
        [b'[' | b'{' | b'"' | b'\'', ..] => Err(whole.error("a bracket or quote is not closed")),
        _ => Ok(whole),
    }
}

fn trim(text: &str, span: Range<usize>) -> Range<usize> {
    let start = span.end - text[span.clone()].trim_start().len();
    start..start + text[span].trim().len()
}

/// The parts between the commas that lie outside brackets and quotes.
fn split(text: &str, span: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let (mut parts, mut start, mut open, mut quote) = (Vec::new(), span.start, 0, None);
    for (at, byte) in span.clone().zip(text[span.clone()].bytes()) {
        match (quote, byte) {
            (Some(closing), _) => quote = quote.filter(|_| byte != closing),
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'[' | b'{') => open += 1,
            (None, b']' | b'}') => open -= 1,
            (None, b',') if open == 0 => parts.push(std::mem::replace(&mut start, at + 1)..at),
            _ => {}
        }
    }
    parts.push(start..span.end);
    parts.into_iter().map(|part| trim(text, part)).filter(|part| !part.is_empty())
}
