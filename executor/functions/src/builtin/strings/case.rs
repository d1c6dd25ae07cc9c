//! Letter case and accents.

use std::cell::Cell;

use arrow::array::ArrayRef;
use mrsql_base::Result;
use mrsql_column::typed::Written;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::kernel::Args;

/// Enough for an alphabet or two.
const CACHED_LETTERS: usize = 256;

pub(super) fn upper(args: &Args) -> Result<ArrayRef> {
    change_case(args, str::make_ascii_uppercase, |letter| {
        only_letter(letter.to_uppercase()).unwrap_or(letter)
    })
}

pub(super) fn lower(args: &Args) -> Result<ArrayRef> {
    change_case(args, str::make_ascii_lowercase, |letter| {
        only_letter(letter.to_lowercase()).unwrap_or(letter)
    })
}

/// A letter that would become several, as `ß` would become `SS`, is left as it is.
fn only_letter(mut letters: impl ExactSizeIterator<Item = char>) -> Option<char> {
    if letters.len() == 1 {
        letters.next()
    } else {
        None
    }
}

fn change_case(
    args: &Args,
    change_ascii: impl Fn(&mut str),
    change_letter: fn(char) -> char,
) -> Result<ArrayRef> {
    let cache = LetterCache::new(change_letter);
    args.map1(|text: &str| {
        Written(|out: &mut String| {
            if text.is_ascii() {
                out.push_str(text);
                change_ascii(out);
            } else {
                out.extend(text.chars().map(|letter| cache.changed(letter)));
            }
            Ok(())
        })
    })
}

/// Remembers what letters change to. Unicode's tables are slow to search, and a column has few
/// distinct letters.
struct LetterCache {
    change: fn(char) -> char,
    /// A letter and its result. Each letter has one slot, which it takes from any other that is
    /// there.
    slots: [Cell<(char, char)>; CACHED_LETTERS],
}

impl LetterCache {
    fn new(change: fn(char) -> char) -> LetterCache {
        LetterCache {
            change,
            slots: [const { Cell::new(('\0', '\0')) }; CACHED_LETTERS],
        }
    }

    #[inline]
    fn changed(&self, letter: char) -> char {
        let slot = &self.slots[letter as usize % CACHED_LETTERS];
        let (cached_letter, cached_result) = slot.get();
        if cached_letter == letter {
            return cached_result;
        }
        let result = (self.change)(letter);
        slot.set((letter, result));
        result
    }
}

/// A word is a run of letters and digits.
pub(super) fn capitalize_words(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut starts_word = true;
    for letter in text.chars() {
        if starts_word {
            out.extend(letter.to_uppercase());
        } else {
            out.extend(letter.to_lowercase());
        }
        starts_word = !letter.is_alphanumeric();
    }
    out
}

/// Takes each letter apart into its base and its marks, and puts together again what is no mark.
pub(super) fn strip_accents(text: &str) -> String {
    let bases = text.nfd().filter(|&part| !is_combining_mark(part));
    bases.nfc().collect()
}

pub(super) fn composed(text: &str) -> String {
    text.nfc().collect()
}
