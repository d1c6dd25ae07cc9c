//! The words for true and false, in settings and in casts alike.

const TRUE_WORDS: [&str; 5] = ["true", "t", "1", "yes", "y"];
const FALSE_WORDS: [&str; 5] = ["false", "f", "0", "no", "n"];

/// The truth value that a word stands for, in any letter case.
#[inline]
pub fn boolean(text: &str) -> Option<bool> {
    let is_text = |word: &&str| text.eq_ignore_ascii_case(word);
    if TRUE_WORDS.iter().any(is_text) {
        Some(true)
    } else if FALSE_WORDS.iter().any(is_text) {
        Some(false)
    } else {
        None
    }
}
