//! Reads a short text from left to right, for the parsers of dates and times.

/// The most digits that a fraction of a second can have: it is then in nanoseconds.
const NANOSECOND_DIGITS: usize = 9;

/// A position in a text. Each method that finds what it looks for moves past it.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    text: &'a str,
    /// The end of `text` that is still unread. As bytes, it is cut without checks for UTF-8.
    unread: &'a [u8],
}

/// The number that at most 18 ASCII digits spell.
#[inline]
pub fn number_of_digits(digits: &[u8]) -> i64 {
    let append = |number, digit: &u8| 10 * number + i64::from(digit - b'0');
    digits.iter().fold(0, append)
}

impl<'a> Cursor<'a> {
    /// Starts at the beginning of the text.
    #[inline]
    pub fn new(text: &'a str) -> Cursor<'a> {
        Cursor {
            text,
            unread: text.as_bytes(),
        }
    }

    /// The text that is still unread.
    #[inline]
    pub fn rest(&self) -> &'a str {
        &self.text[self.text.len() - self.unread.len()..]
    }

    /// Whether the whole text has been read.
    #[inline]
    pub fn is_at_end(&self) -> bool {
        self.unread.is_empty()
    }

    /// The next byte, which stays unread.
    #[inline]
    pub fn peek(&self) -> Option<u8> {
        self.unread.first().copied()
    }

    #[inline]
    fn take(&mut self, length: usize) -> &'a [u8] {
        let (taken, unread) = self.unread.split_at(length);
        self.unread = unread;
        taken
    }

    /// Passes over `expected`, in any letter case, and says whether it was there.
    #[inline]
    pub fn skip(&mut self, expected: &str) -> bool {
        let next = self.unread.get(..expected.len());
        let is_next = next.is_some_and(|next| next.eq_ignore_ascii_case(expected.as_bytes()));
        if is_next {
            self.take(expected.len());
        }
        is_next
    }

    /// Takes the next byte if it is one of these ASCII characters.
    #[inline]
    pub fn take_one_of(&mut self, choices: &[u8]) -> Option<u8> {
        let next = self.peek().filter(|next| choices.contains(next))?;
        self.take(1);
        Some(next)
    }

    /// Takes up to `most` bytes of one class of ASCII characters.
    #[inline]
    pub fn take_while(&mut self, most: usize, belongs: impl Fn(&u8) -> bool) -> &'a [u8] {
        let candidates = self.unread.iter().take(most);
        let length = candidates.take_while(|byte| belongs(byte)).count();
        self.take(length)
    }

    /// Takes all the characters up to the first that does not belong.
    pub fn take_text(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|letter| !belongs(letter)).unwrap_or(rest.len());
        self.take(length);
        &rest[..length]
    }

    /// Takes up to `most` digits, and gives their number if there were at least `least`.
    #[inline]
    pub fn number(&mut self, least: usize, most: usize) -> Option<i64> {
        let digits = self.take_while(most, u8::is_ascii_digit);
        if digits.len() < least {
            return None;
        }
        Some(number_of_digits(digits))
    }

    /// Takes the digits after the point of a second, up to nine, and gives them as whole
    /// microseconds: `25` is 250,000.
    #[inline]
    pub fn fraction(&mut self, least: usize, most: usize) -> Option<i64> {
        let digits = self.take_while(most.min(NANOSECOND_DIGITS), u8::is_ascii_digit);
        if digits.len() < least {
            return None;
        }
        let missing_digits = (NANOSECOND_DIGITS - digits.len()) as u32;
        let nanoseconds = number_of_digits(digits) * 10_i64.pow(missing_digits);
        Some(nanoseconds / 1_000)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_part_in_turn() {
        let mut cursor = Cursor::new("20245t.25é/x");
        assert_eq!(cursor.number(4, 4), Some(2024));
        assert_eq!(cursor.number(2, 2), None);
        assert!(!cursor.skip("z") && cursor.skip("T"));
        assert_eq!(cursor.take_one_of(b".,"), Some(b'.'));
        assert_eq!(cursor.fraction(1, 9), Some(250_000));
        assert_eq!(cursor.take_text(char::is_alphabetic), "é");
        assert_eq!(cursor.rest(), "/x");
    }
}
