//! Text that is not valid UTF-8. It is [`Mended`], so that the good records around a bad byte can still be read.

use arrow::buffer::Buffer;

/// The problem with such text, as the user is told.
pub(crate) const NOT_UTF8: &str = "the text is not UTF-8";
/// The way out.
pub(crate) const NAME_THE_ENCODING: &str =
    "name its encoding, such as read_csv(..., encoding => 'windows-1252')";

/// A copy of some bytes that is valid UTF-8, and in which everything has the same offset as before.
pub(crate) struct Mended {
    /// The bytes, with `?` for each one that was not UTF-8.
    pub bytes: Buffer,
    /// The offsets at which there was damage, in order.
    pub damage: Vec<usize>,
}

impl Mended {
    /// Mends bytes that are meant to be UTF-8.
    pub fn new(original: &[u8]) -> Mended {
        let mut bytes = Vec::with_capacity(original.len());
        let mut damage = vec![];
        for run in original.utf8_chunks() {
            bytes.extend_from_slice(run.valid().as_bytes());
            if !run.invalid().is_empty() {
                damage.push(bytes.len());
                bytes.resize(bytes.len() + run.invalid().len(), b'?');
            }
        }
        Mended {
            bytes: bytes.into(),
            damage,
        }
    }

    /// Mends the output of a decoder, which leaves U+FFFD wherever its input was not in the encoding.
    pub fn of_transcoded(decoded: &[u8]) -> Mended {
        let mut mended = Mended::new(decoded);
        let replacements = memchr::memmem::find_iter(mended.bytes.as_slice(), "\u{fffd}");
        mended.damage.extend(replacements);
        mended
    }
}
