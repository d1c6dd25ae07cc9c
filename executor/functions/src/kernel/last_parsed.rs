//! A cache of one entry, for an argument that must be parsed before it is used.
//!
//! A date format, a JSON path or a zone's name may differ from row to row, but nearly never does.
//! Remembering the last one parses it once for a batch, and needs no hashing.

use mrsql_base::Result;

/// The last text that was asked for, and what it was parsed to.
pub(crate) struct LastParsed<'a, T>(Option<(&'a str, T)>);

impl<'a, T> LastParsed<'a, T> {
    pub fn new() -> Self {
        LastParsed(None)
    }

    /// What `parse` makes of `text`. It is called only if the text differs from the last one.
    #[inline]
    pub fn get(&mut self, text: &'a str, parse: impl FnOnce(&'a str) -> Result<T>) -> Result<&T> {
        // A constant is the very same slice in every row, which saves comparing its bytes.
        let is_same = |last: &str| std::ptr::eq(last, text) || last == text;
        if !matches!(self.0, Some((last, _)) if is_same(last)) {
            self.0 = None;
        }
        let (_, parsed) = match &mut self.0 {
            Some(entry) => entry,
            empty => empty.insert((text, parse(text)?)),
        };
        Ok(parsed)
    }
}
