//! CSV in which text stays text, also in a spreadsheet.

use std::borrow::Cow;

use csv::{QuoteStyle, WriterBuilder};

/// Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers are left alone.
fn inert(text: &str) -> Cow<'_, str> {
    let formula = text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r'])
        && !text.parse::<f64>().is_ok_and(f64::is_finite);
    if formula { format!("'{text}").into() } else { text.into() }
}

/// One line of fields, with its line end.
pub fn line(fields: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let fields: Vec<_> = fields.into_iter().collect();
    // Spreadsheets also split at semicolons and tabs, where a formula could then start. The writer
    // quotes for its comment character as for a comma; with a tab, it has to quote all text.
    let tab = fields.iter().any(|field| field.as_ref().contains('\t'));
    let mut writer = WriterBuilder::new()
        .comment(Some(b';'))
        .quote_style(if tab { QuoteStyle::NonNumeric } else { QuoteStyle::Necessary })
        .buffer_capacity(512)
        .from_writer(Vec::new());
    let fields: Vec<_> = fields.iter().map(|field| inert(field.as_ref())).collect();
    // Writing to memory cannot fail, and quotes keep UTF-8 whole.
    _ = writer.write_record(fields.iter().map(|field| field.as_bytes()));
    String::from_utf8(writer.into_inner().unwrap_or_default()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_csv_reader_gets_the_text_back_and_no_formula() {
        let long = "\"é".repeat(700);
        let text = line(["a,\"b\"\n<é> & 5%", "=1+1", "-x", "-0.5", "@a", "", &long]);
        let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
        let record = reader.records().next().unwrap().unwrap();
        assert_eq!(record, vec!["a,\"b\"\n<é> & 5%", "'=1+1", "'-x", "-0.5", "'@a", "", &long]);
    }

    #[test]
    fn what_a_spreadsheet_may_split_at_is_quoted() {
        assert_eq!(line(["a", "b;=1", "c\r=1", "2"]), "a,\"b;=1\",\"c\r=1\",2\n");
        assert_eq!(line(["b\t=1", "2"]), "\"b\t=1\",2\n");
    }
}
