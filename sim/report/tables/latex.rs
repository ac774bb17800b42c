//! Tables for LaTeX. They need booktabs and nothing else.

use unicode_width::UnicodeWidthStr;

use super::table::{Column, Table, TableCell};

/// The characters of `\footnotesize` text that fit the full width of an ACM or IEEE page.
const WIDTH: usize = 120;

/// The lines of such text that fit a page, with a caption and the notes.
const HEIGHT: f64 = 56.0;

/// Longer text wraps, in a box of [`WRAP_BOX`].
const WRAP_AT: usize = 24;
const WRAP_BOX: &str = "100pt";

/// A table that is too wide for a page, as several.
pub fn split(table: &Table) -> Vec<Table> {
    table.split(WIDTH, WRAP_AT)
}

/// Whether these tables, one below the other, are no taller than a page.
pub fn fit_a_page(tables: &[Table]) -> bool {
    let lines = |cell: &&TableCell| cell.text.width().div_ceil(WRAP_AT - 4).max(1);
    // A row may have space above it, and a table has a header and rules.
    let row = |row: Vec<&TableCell>| row.iter().map(lines).max().unwrap_or(1) as f64 + 0.25;
    let head = |table: &Table| if table.title.is_empty() { 4.5 } else { 5.5 };
    tables.iter().map(|table| head(table) + table.rows().map(row).sum::<f64>()).sum::<f64>()
        <= HEIGHT
}

/// A `tabular` for each table, one below the other, and the notes.
pub fn document(tables: &[Table], notes: &[String]) -> String {
    let parts: Vec<_> = tables.iter().map(tabular).collect();
    let notes: Vec<_> = notes.iter().map(|note| escape(note)).collect();
    format!(
        "% Written by edgeplace. Needs \\usepackage{{booktabs}}. In a two-column paper:\n\
         %   \\begin{{table*}} \\caption{{...}} \\input{{summary}} \\end{{table*}}\n\
         \\begingroup\\centering\\footnotesize\\setlength{{\\tabcolsep}}{{4pt}}\\smallskip\n\
         {}\\par\\smallskip\n{}\\par\\endgroup\n",
        parts.join("\\par\\medskip\n"),
        notes.join("\n")
    )
}

fn tabular(table: &Table) -> String {
    // Margins get a column of their own, so that both they and the values line up.
    let paired = |column: &Column| column.cells.iter().any(|cell| cell.margin.is_some());
    let align = |column: &Column| match column.numeric {
        _ if paired(column) => "r@{}l",
        true => "r",
        false => "l",
    };
    let header = |text: fn(&Column) -> &str| {
        line(table.columns().map(|column| match wrapped(text(column)) {
            text if paired(column) => format!("\\multicolumn{{2}}{{c}}{{{text}}}"),
            text => text,
        }))
    };
    let cell = |(column, cell): (&Column, &&TableCell)| match (wrapped(&cell.text), &cell.margin) {
        (text, Some(margin)) => format!("{text} & \\,$\\pm$\\,{margin}"),
        (text, None) if paired(column) => format!("{text} &"),
        (text, None) => text,
    };
    let layout: String = table.columns().map(align).collect();
    let mut text = format!("\\begin{{tabular}}{{@{{}}{layout}@{{}}}}\n");
    if !table.title.is_empty() {
        let count: usize = table.columns().map(|column| 1 + usize::from(paired(column))).sum();
        let title = escape(&table.title);
        text += &format!("\\multicolumn{{{count}}}{{@{{}}l}}{{\\emph{{{title}}}}} \\\\\n");
    }
    text += "\\toprule\n";
    text += &(header(|column| &column.heading) + &header(|column| &column.unit) + "\\midrule\n");
    let grouped = table.rows().any(|row| row[0].text.is_empty());
    for (number, row) in table.rows().enumerate() {
        if grouped && number > 0 && !row[0].text.is_empty() {
            text += "\\addlinespace\n";
        }
        text += &line(table.columns().zip(&row).map(cell));
    }
    text + "\\bottomrule\n\\end{tabular}\n"
}

fn wrapped(text: &str) -> String {
    if text.width() <= WRAP_AT {
        return escape(text);
    }
    // TeX would let a word that is wider than the box stick out of it. A name breaks at its
    // joints, and only a part that is still too wide between letters.
    let pieces = |part: &str| {
        let letters: Vec<_> = part.chars().collect();
        let pieces = letters.chunks(if letters.len() > 18 { 6 } else { 18 });
        pieces.map(|piece| escape(&String::from_iter(piece))).collect::<Vec<_>>()
    };
    let breakable = |word: &str| {
        let parts = word.split_inclusive(['-', '_']);
        parts.flat_map(pieces).collect::<Vec<_>>().join("\\allowbreak{}")
    };
    let words: Vec<_> = text.split(' ').map(breakable).collect();
    format!("\\parbox[t]{{{WRAP_BOX}}}{{\\raggedright {}\\strut}}", words.join(" "))
}

fn line(cells: impl Iterator<Item = String>) -> String {
    format!("{} \\\\\n", cells.collect::<Vec<_>>().join(" & "))
}

/// Text that prints as itself under any font encoding, wherever it stands.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    let mut previous = None;
    for character in text.chars() {
        let piece = match character {
            '&' | '%' | '#' | '_' | '{' | '}' => &format!("\\{character}"),
            '\\' => "\\textbackslash{}",
            '~' => "\\textasciitilde{}",
            '^' => "\\textasciicircum{}",
            '<' => "\\textless{}",
            '>' => "\\textgreater{}",
            '|' => "\\textbar{}",
            '"' => "{\\ttfamily\\char34}",
            // `\$` would bring in a font that many installations have only as a bitmap.
            '$' => "{\\char36}",
            '`' => "\\`{}",
            // `\\` and the rules would read these as their arguments.
            '[' | '*' | '(' if previous.is_none() => &format!("{{{character}}}"),
            '-' | '\'' | ',' if previous == Some(character) => &format!("{{}}{character}"),
            'µ' | 'μ' => "$\\mu$",
            'λ' => "$\\lambda$",
            '°' => "$^\\circ$",
            '±' => "$\\pm$",
            '×' => "$\\times$",
            '−' => "$-$",
            '→' => "$\\rightarrow$",
            '–' => "\\textendash{}",
            '…' => "\\dots{}",
            _ if character.is_control() => " ",
            _ if character.is_ascii() || in_every_encoding(character) => &character.to_string(),
            // pdfLaTeX would stop at these; the Unicode engines print them.
            _ => &format!(
                "\\ifdefined\\Umathchar {character}\\else{{U+{:04X}}}\\fi{{}}",
                character as u32
            ),
        };
        escaped += piece;
        previous = Some(character);
    }
    escaped
}

/// The accented letters and punctuation that LaTeX can build even from its default fonts.
fn in_every_encoding(character: char) -> bool {
    matches!(character, 'À'..='ž' | 'Ș'..='ț' | '—' | '‘' | '’' | '“' | '”')
        && !"ÐðÞþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲų".contains(character)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_name_breaks_at_its_hyphens() {
        let text = wrapped("genetic-algorithm-with-tournament");
        assert!(text.contains(r"algorithm-\allowbreak{}with-\allowbreak{}tournament"), "{text}");
    }

    #[test]
    fn special_characters_stay_text() {
        assert_eq!(escape("a_b & 5% <é>"), r"a\_b \& 5\% \textless{}é\textgreater{}");
        assert_eq!(escape(r"\input{x}$#"), r"\textbackslash{}input\{x\}{\char36}\#");
        assert_eq!(escape("[a]--\"b\""), r"{[}a]-{}-{\ttfamily\char34}b{\ttfamily\char34}");
        assert_eq!(escape("東"), r"\ifdefined\Umathchar 東\else{U+6771}\fi{}");
    }
}
