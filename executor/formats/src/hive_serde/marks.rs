//! What the text of a delimiter in a table's definition stands for. Each SerDe has its own idea:
//!
//! | Written | `LazySimpleSerDe` | `OpenCSVSerde` | `MultiDelimitSerDe`, between fields |
//! |---------|-------------------|----------------|-------------------------------------|
//! | `'::'`  | `:`               | `:`            | `::`                                |
//! | `'9'`   | a tab             | `9`            | `9`                                 |
//! | `'-2'`  | the byte 0xFE     | `-`            | `-2`                                |
//! | `'þ'`   | the byte 0xFE     | `þ`            | `þ`                                 |

use mrsql_base::{Error, Result};

use crate::options::Options;

/// An option's text, unless it is missing or empty.
pub(super) fn take_text(options: &mut Options, name: &'static str) -> Result<Option<String>> {
    let Some(written) = options.text(name)? else {
        return Ok(None);
    };
    // Definitions that tools print often have an escape spelled out, and none of them means a backslash by it.
    Ok(match written.as_str() {
        "" => None,
        "\\t" => Some("\t".to_owned()),
        "\\001" | "\\x01" | "\\u0001" => Some("\x01".to_owned()),
        _ => Some(written),
    })
}

/// An option as `LazySimpleSerDe` reads each of its marks.
pub(super) fn take_byte(options: &mut Options, name: &'static str) -> Result<Option<u8>> {
    let byte = take_text(options, name)?.and_then(|written| byte_of(&written));
    if matches!(byte, Some(b'\n' | b'\r')) {
        return Err(Error::sql(format!("option {name} cannot be a line break")));
    }
    Ok(byte)
}

/// An option as `OpenCSVSerde` reads each of its marks.
pub(super) fn take_character(options: &mut Options, name: &'static str) -> Result<Option<char>> {
    Ok(take_text(options, name)?.and_then(|written| written.chars().next()))
}

/// The same, for a mark that must be one byte.
pub(super) fn take_ascii(options: &mut Options, name: &'static str) -> Result<Option<u8>> {
    match take_character(options, name)? {
        None => Ok(None),
        Some(letter) if letter.is_ascii() && !matches!(letter, '\n' | '\r') => {
            Ok(Some(letter as u8))
        }
        Some(_) => Err(Error::sql(format!(
            "option {name} must be one ASCII character"
        ))),
    }
}

/// A number from -128 to 127 is that signed byte. Of any other text only the first character counts, and of its code in
/// UTF-16, as Java has it, only the low byte.
fn byte_of(written: &str) -> Option<u8> {
    match written.parse::<i8>() {
        Ok(code) => Some(code.cast_unsigned()),
        Err(_) => written.encode_utf16().next().map(|code| code as u8),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_is_a_signed_byte_or_else_its_first_character() {
        let cases = [
            ("9", b'\t'),
            ("001", 0x01),
            ("+44", b','),
            ("127", 0x7f),
            ("-2", 0xfe),
            ("-128", 0x80),
            ("128", b'1'),
            ("254", b'2'),
            ("-129", b'-'),
            ("||", b'|'),
            ("þ", 0xfe),
        ];
        for (written, byte) in cases {
            assert_eq!(byte_of(written), Some(byte), "{written}");
        }
    }
}
