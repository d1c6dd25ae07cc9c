//! Hashes, and bytes as text: hexadecimal, Base64 and UUIDs.

use arrow::array::ArrayRef;
use base64::prelude::{BASE64_STANDARD, Engine};
use md5::Md5;
use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};
use mrsql_column::key::{hashes, keys_of};
use mrsql_column::typed::collect;
use sha1::Sha1;
use sha2::{Digest, Sha256};

use crate::declaration::{Declaration, fallible, formula, scalar};
use crate::kernel::Args;

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Declaration] = &[
    fallible("_uuid(s text, strict boolean) -> text", |args| args.map2(cast_to_uuid)),
    scalar("hash(first any, rest any...) -> bigint", hash)
        .help(
            "A quick hash, never negative or NULL. It may change between releases.",
            "hash('a') = hash('a')", "true",
        ),
    scalar("md5(s text) -> text", |args| args.map1(hex_digest::<Md5, str>))
        .help("The MD5 digest.", "md5('abc')", "900150983cd24fb0d6963f7d28e17f72"),
    scalar("md5(bytes blob) -> text", |args| args.map1(hex_digest::<Md5, [u8]>)),
    scalar("sha1(s text) -> text", |args| args.map1(hex_digest::<Sha1, str>))
        .help("The SHA-1 digest.", "left(sha1('abc'), 16)", "a9993e364706816a"),
    scalar("sha256(s text) -> text", |args| args.map1(hex_digest::<Sha256, str>))
        .help("The SHA-256 digest.", "left(sha256('abc'), 16)", "ba7816bf8f01cfea"),
    scalar("sha256(bytes blob) -> text", |args| args.map1(hex_digest::<Sha256, [u8]>)),
    scalar("crc32(s text) -> bigint", |args| args.map1(crc32))
        .help("The CRC-32 checksum.", "crc32('abc')", "891568578"),
    scalar("encode(s text) -> blob", |args| args.map1(|s: &str| s.as_bytes().to_vec()))
        .help("The text's bytes in UTF-8.", "encode('é')", "\\xC3\\xA9"),
    fallible("decode(bytes blob) -> text", |args| args.map1(from_utf8))
        .help("The text that these bytes are in UTF-8.", "decode('\\xC3\\xA9'::BLOB)", "é"),
    scalar("hex|to_hex(n bigint) -> text", |args| args.map1(|n: i64| format!("{n:X}")))
        .help("In hexadecimal.", "hex(255)", "FF"),
    scalar("hex(bytes blob) -> text", |args| args.map1(|bytes| hex(bytes).to_uppercase())),
    formula("hex(s text) -> text", "hex(encode(s))"),
    fallible("unhex|from_hex(s text) -> blob", |args| args.map1(from_hex))
        .help("Bytes from hexadecimal.", "unhex('6162')", "ab"),
    scalar("bin|to_binary(n bigint) -> text", |args| args.map1(|n: i64| format!("{n:b}")))
        .help("In binary.", "bin(5)", "101"),
    scalar("to_base64|base64(bytes blob) -> text", |args| args.map1(to_base64))
        .help("Bytes as Base64.", "to_base64('abc'::BLOB)", "YWJj"),
    fallible("from_base64(s text) -> blob", |args| args.map1(from_base64))
        .help("Bytes from Base64.", "from_base64('YWJj')", "abc"),
];

/// The hash that grouping uses, less one bit so that it is never negative.
fn hash(args: &Args) -> Result<ArrayRef> {
    let keys = keys_of(&args.columns()?)?;
    let hashes = hashes(&keys, args.rows);
    collect(hashes.into_iter().map(|hash| (hash >> 1) as i64))
}

/// The digest of a text or of bytes, in hexadecimal.
pub(crate) fn hex_digest<D: Digest, T: AsRef<[u8]> + ?Sized>(data: &T) -> String {
    hex(&D::digest(data))
}

fn crc32(text: &str) -> i64 {
    crc32fast::hash(text.as_bytes()).into()
}

fn from_utf8(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|_| Error::value("the bytes given to decode are not UTF-8"))
}

/// In lower case.
fn hex(bytes: &[u8]) -> String {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    let mut text = String::with_capacity(2 * bytes.len());
    for &byte in bytes {
        text.push(DIGITS[usize::from(byte >> 4)].into());
        text.push(DIGITS[usize::from(byte & 0xf)].into());
    }
    text
}

/// Digits are paired from the end, so an odd one at the start is a byte of its own.
fn from_hex(text: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(text.len().div_ceil(2));
    for pair in text.as_bytes().rchunks(2).rev() {
        let mut byte = 0;
        for &digit in pair {
            let value = char::from(digit).to_digit(16);
            let value = value.ok_or_else(|| misspelled(text, "hexadecimal"))?;
            byte = (byte << 4) | value as u8;
        }
        bytes.push(byte);
    }
    Ok(bytes)
}

fn to_base64(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(bytes)
}

fn from_base64(text: &str) -> Result<Vec<u8>> {
    let bytes = BASE64_STANDARD.decode(text);
    bytes.map_err(|_| misspelled(text, "Base64"))
}

fn misspelled(text: &str, notation: &str) -> Error {
    Error::value(format!("{} is not {notation}", excerpt(text)))
}

/// Gives a UUID its one spelling, so that equal UUIDs are equal text. `is_strict` is false for
/// `TRY_CAST`.
fn cast_to_uuid(text: &str, is_strict: bool) -> Result<Option<String>> {
    let digits = text.trim_matches(['{', '}']).replace('-', "");
    if digits.len() == 32 && digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Ok(Some(hyphenated_uuid(&digits.to_lowercase())));
    }
    if is_strict {
        return Err(Error::value(format!(
            "{} cannot be cast to UUID",
            excerpt(text)
        )));
    }
    Ok(None)
}

/// 32 hexadecimal digits, in a UUID's five groups.
pub(super) fn hyphenated_uuid(digits: &str) -> String {
    let groups = [0..8, 8..12, 12..16, 16..20, 20..32];
    groups.map(|group| &digits[group]).join("-")
}
