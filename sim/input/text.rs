//! Turns a file into text, however it was saved.

use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::input::Diagnostic;

/// The largest file that is read.
pub(crate) const MAX_FILE_BYTES: u64 = 64_000_000;

/// Reads a regular file as [`decode`] does.
pub(crate) fn read(path: &Path) -> Result<String, Diagnostic> {
    let name = path.display();
    let unreadable = |error: std::io::Error| match error.kind() {
        std::io::ErrorKind::NotFound => Diagnostic::new(format!("there is no file `{name}`")),
        _ => Diagnostic::new(format!("cannot read `{name}`: {error}")),
    };
    let too_large = || {
        let limit = MAX_FILE_BYTES / 1_000_000;
        Diagnostic::new(format!("`{name}` is larger than the limit of {limit} MB"))
    };
    // Asked before opening, because opening a named pipe waits for a writer.
    let metadata = std::fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() {
        let what = if metadata.is_dir() { "a folder" } else { "a pipe or a device" };
        return Err(Diagnostic::new(format!("`{name}` is {what}, not a file")));
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(unreadable)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(too_large());
    }
    if let Some((what, fix)) = binary_format(&bytes) {
        return Err(Diagnostic::new(format!("`{name}` is {what}, not text")).help(fix));
    }
    Ok(decode(&bytes))
}

fn binary_format(bytes: &[u8]) -> Option<(&'static str, &'static str)> {
    match bytes {
        [b'P', b'K', 3, 4, ..] => {
            Some(("a workbook or a zip archive", "save the sheet as CSV, or unpack the archive"))
        }
        [0xD0, 0xCF, 0x11, 0xE0, ..] => Some(("an Excel workbook", "save the sheet as CSV")),
        [0x1F, 0x8B, ..] | [0xFD, b'7', b'z', b'X', b'Z', ..] | [0x28, 0xB5, 0x2F, 0xFD, ..] => {
            Some(("compressed", "unpack it first"))
        }
        _ => None,
    }
}

/// Decodes UTF-8, UTF-16 or else Windows-1252. The text has no byte-order mark, and its lines end
/// in `\n`.
pub(crate) fn decode(bytes: &[u8]) -> String {
    // No detector: chardetng takes a Windows-1252 file that says `µs` twice for Big5.
    let usual = if std::str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    // A byte-order mark overrules the encoding that is given.
    let (text, ..) = unmarked_utf16(bytes).unwrap_or(usual).decode(bytes);
    // DOS tools end a file with Ctrl-Z.
    let text = text.trim_start_matches('\u{feff}').trim_end_matches(['\u{1a}', '\0']);
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Mostly Latin text in UTF-16 has a zero in every other byte.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let start = &bytes[..bytes.len().min(512)];
    let mostly_zero = |side: usize| {
        start.chunks_exact(2).filter(|pair| pair[side] == 0).count() * 4 > start.len()
    };
    match (mostly_zero(0), mostly_zero(1)) {
        (false, true) => Some(UTF_16LE),
        (true, false) => Some(UTF_16BE),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_and_line_ending_gives_the_same_text() {
        let (clean, saved) = ("Zürich\n5 µs\n", "Zürich\r\n5 µs\r\n");
        let little: Vec<u8> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = saved.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [
            [b"\xEF\xBB\xBF", saved.as_bytes()].concat(),
            [b"\xFF\xFE", &little[..]].concat(),
            [b"\xFE\xFF", &big[..]].concat(),
            little,
            big,
            b"Z\xFCrich\r5 \xB5s\r\x1A".to_vec(),
        ] {
            assert_eq!(decode(&bytes), clean, "{bytes:?}");
        }
    }

    #[test]
    fn windows_1252_is_read_whatever_its_letters() {
        for word in ["Tromsø", "Liège", "5 µs", "±5", "2×10G", "“é”", "São João", "ÅÄÖ"]
        {
            let text = format!("label \"{word}\"\n").repeat(3);
            assert_eq!(decode(&WINDOWS_1252.encode(&text).0), text);
        }
    }

    #[test]
    fn only_regular_text_files_of_bounded_size_are_read() {
        let folder = tempfile::tempdir().unwrap();
        let (huge, book) = (folder.path().join("huge"), folder.path().join("book.xlsx"));
        std::fs::File::create(&huge).unwrap().set_len(MAX_FILE_BYTES + 1).unwrap();
        std::fs::write(&book, b"PK\x03\x04").unwrap();
        let refusal = |path: &Path| read(path).unwrap_err().to_string();
        assert!(refusal(&huge).contains("64 MB"));
        assert!(refusal(&book).contains("as CSV"));
        assert!(refusal(folder.path()).contains("a folder"));
    }
}
