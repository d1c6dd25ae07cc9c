//! Hashes, and bytes as text.

use arrow::array::ArrayRef;
use base64::prelude::{BASE64_STANDARD, Engine};
use md5::Md5;
use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};
use mrsql_column::key::{hashes, keys_of};
use mrsql_column::typed::collect;
use sha2::{Digest, Sha256};

use super::{Args, Declaration, formula, partial, scalar};

#[rustfmt::skip]
pub const FUNCTIONS: &[Declaration] = &[
    partial("_uuid(s text, strict boolean) -> text", |args| args.map2(uuid)),
    scalar("hash(first any, rest any...) -> bigint", hash).help("A quick hash, never negative or NULL. It may change between releases.", "hash('a') = hash('a')", "true"),
    scalar("md5(s text) -> text", |args| args.map1(|s: &str| hex(&Md5::digest(s)))).help("The MD5 digest.", "md5('abc')", "900150983cd24fb0d6963f7d28e17f72"),
    scalar("md5(bytes blob) -> text", |args| args.map1(|bytes: &[u8]| hex(&Md5::digest(bytes)))),
    scalar("sha1(s text) -> text", |args| args.map1(|s: &str| hex(&sha1::Sha1::digest(s)))).help("The SHA-1 digest.", "left(sha1('abc'), 16)", "a9993e364706816a"),
    scalar("sha256(s text) -> text", |args| args.map1(|s: &str| hex(&Sha256::digest(s)))).help("The SHA-256 digest.", "left(sha256('abc'), 16)", "ba7816bf8f01cfea"),
    scalar("sha256(bytes blob) -> text", |args| args.map1(|bytes: &[u8]| hex(&Sha256::digest(bytes)))),
    scalar("crc32(s text) -> bigint", |args| args.map1(|s: &str| i64::from(crc32fast::hash(s.as_bytes())))).help("The CRC-32 checksum.", "crc32('abc')", "891568578"),
    scalar("encode(s text) -> blob", |args| args.map1(|s: &str| s.as_bytes().to_vec())).help("The text's bytes in UTF-8.", "encode('é')", "\\xC3\\xA9"),
    partial("decode(bytes blob) -> text", |args| args.map1(|bytes| str::from_utf8(bytes).map_err(|_| Error::value("the bytes given to decode are not UTF-8"))))
        .help("The text that these bytes are in UTF-8.", "decode('\\xC3\\xA9'::BLOB)", "é"),
    scalar("hex|to_hex(n bigint) -> text", |args| args.map1(|n: i64| format!("{n:X}"))).help("In hexadecimal.", "hex(255)", "FF"),
    scalar("hex(bytes blob) -> text", |args| args.map1(|bytes| hex(bytes).to_uppercase())),
    formula("hex(s text) -> text", "hex(encode(s))"),
    partial("unhex|from_hex(s text) -> blob", |args| args.map1(|s| unhex(s).ok_or_else(|| misspelled(s, "hexadecimal")))).help("Bytes from hexadecimal.", "unhex('6162')", "ab"),
    scalar("bin|to_binary(n bigint) -> text", |args| args.map1(|n: i64| format!("{n:b}"))).help("In binary.", "bin(5)", "101"),
    scalar("to_base64|base64(bytes blob) -> text", |args| args.map1(|bytes: &[u8]| BASE64_STANDARD.encode(bytes))).help("Bytes as Base64.", "to_base64('abc'::BLOB)", "YWJj"),
    partial("from_base64(s text) -> blob", |args| args.map1(|s: &str| BASE64_STANDARD.decode(s).map_err(|_| misspelled(s, "Base64")))).help("Bytes from Base64.", "from_base64('YWJj')", "abc"),
];

fn hash(args: &Args) -> Result<ArrayRef> {
    collect(
        hashes(&keys_of(&args.columns()?)?, args.rows)
            .into_iter()
            .map(|hash| (hash >> 1) as i64),
    )
}

fn misspelled(text: &str, notation: &str) -> Error {
    Error::value(format!("{} is not {notation}", excerpt(text)))
}

pub fn hex(bytes: &[u8]) -> String {
    let digits = bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)]));
    let mut text = String::with_capacity(2 * bytes.len());
    text.extend(digits);
    text
}

fn unhex(text: &str) -> Option<Vec<u8>> {
    let byte = |digits: &[u8]| {
        digits.iter().try_fold(0, |byte, digit| {
            Some(byte << 4 | char::from(*digit).to_digit(16)? as u8)
        })
    };
    text.as_bytes().rchunks(2).rev().map(byte).collect()
}

/// The one spelling of a UUID.
fn uuid(text: &str, strict: bool) -> Result<Option<String>> {
    let hex = text
        .trim_matches(['{', '}'])
        .replace('-', "")
        .to_lowercase();
    match hex.len() == 32 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        true => Ok(Some(
            [
                &hex[..8],
                &hex[8..12],
                &hex[12..16],
                &hex[16..20],
                &hex[20..],
            ]
            .join("-"),
        )),
        false if strict => Err(Error::value(format!(
            "{} cannot be cast to UUID",
            excerpt(text)
        ))),
        false => Ok(None),
    }
}
