//! Turns a file into text, however it was saved.

use std::io::Read;
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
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

/// Decodes text in any usual encoding. It has no byte-order mark, and its lines end in `\n`.
pub(crate) fn decode(bytes: &[u8]) -> String {
    // A byte-order mark overrules the encoding that is given.
    let (text, ..) = unmarked_utf16(bytes).unwrap_or_else(|| detected(bytes)).decode(bytes);
    // DOS tools end a file with Ctrl-Z.
    let text = text.trim_start_matches('\u{feff}').trim_end_matches(['\u{1a}', '\0']);
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn detected(bytes: &[u8]) -> &'static Encoding {
    // The detector is slow, and takes a Western file with a few `µs` in it for Chinese. So it is
    // asked only about the start of a file that has a word in another script.
    let is_word = |run: &[u8]| {
        run.iter().all(|byte| !byte.is_ascii()) && run[0] != run[1] && run[1] != run[2]
    };
    if std::str::from_utf8(bytes).is_ok() {
        return UTF_8;
    }
    let Some(word) = bytes.windows(3).position(is_word) else { return WINDOWS_1252 };
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..bytes.len().min(word + 100_000)], false);
    // Without a Western domain as a hint, `Liège` becomes `Ličge`.
    detector.guess(Some(b"fr"), Utf8Detection::Deny)
}

/// The detector knows no UTF-16. Mostly Latin text in it has a zero in every other byte.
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
    fn older_encodings_are_told_apart() {
        use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1251};
        let western = "Tromsø|Liège|Forlì|5 µs|±5|2×10G|“é”|São João|\u{a0}\u{a0}\u{a0}\u{a0}a";
        let others = [
            (GBK, "北京 上海 广州"),
            (SHIFT_JIS, "東京 おおさか"),
            (WINDOWS_1251, "Москва Казань"),
        ];
        for (encoding, word) in western.split('|').map(|word| (WINDOWS_1252, word)).chain(others) {
            for times in [1, 3, 200] {
                let text = format!("label \"{word}\"\n").repeat(times);
                assert!(decode(&encoding.encode(&text).0) == text, "{word}, {times} times");
            }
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
