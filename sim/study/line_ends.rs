//! Undoes what git's `autocrlf` and Windows' editors do to a text file.

/// Without the byte-order mark of UTF-8.
pub fn unmarked(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// Without a byte-order mark, and without a carriage return at the end of any line.
pub fn as_written(bytes: &[u8]) -> Vec<u8> {
    let lines = unmarked(bytes).split(|&byte| byte == b'\n');
    Vec::from_iter(lines.map(|line| line.strip_suffix(b"\r").unwrap_or(line))).join(&b'\n')
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_mark_and_the_ends_of_lines_change() {
        assert_eq!(super::as_written("\u{feff}a\r\n\r\nb\rc\nd\r".as_bytes()), b"a\n\nb\rc\nd");
    }
}
