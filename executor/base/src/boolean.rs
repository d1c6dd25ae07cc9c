//! The words for true and false, in settings and in data alike.

#[inline]
pub fn boolean(text: &str) -> Option<bool> {
    let is_any = |words: [&str; 5]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    if is_any(["true", "t", "1", "yes", "y"]) {
        Some(true)
    } else {
        is_any(["false", "f", "0", "no", "n"]).then_some(false)
    }
}
