//! Counts what a column's values look like, so that its type can be chosen.
//!
//! Text files do not state their types, and one value seldom settles them: `1,250` may be a thousand and more or one
//! and a quarter, and the `12x0` below it may be a typing error or a product code. So nothing is decided here. Each
//! value is added to its column's [`Evidence`], and the `reading` module gives the verdict once all have been seen.
//!
//! Evidence is a handful of counters, and one [`Family`] each for the values that look like numbers and like dates.
//! Those two can be spelled in two ways (a decimal point or a decimal comma; the day or the month first), so a family
//! follows both at once in a [`Fit`], and drops a spelling at the first value that rules it out:
//!
//! | Value   | With a decimal point | With a decimal comma | The column so far                            |
//! |---------|----------------------|----------------------|----------------------------------------------|
//! | `7`     | 7                    | 7                    | integers either way                          |
//! | `1,250` | 1250                 | 1.25                 | integers or fractions: ambiguous             |
//! | `3,5`   | no number            | 3.5                  | fractions, with a decimal comma              |
//! | `12x0`  | no number            | no number            | as before, with `12x0` noted as an odd value |
//!
//! Counts only grow and spellings are only ruled out. So the parts of a file can be observed in parallel, and
//! [merging](Evidence::merge) their evidence in file order gives what a single pass would have found.
//!
//! Evidence is a tree. A JSON object has evidence for each key, and an array for all its elements together. A whole
//! table is treated like an object: its [`Evidence::fields`] are the columns.

use std::collections::HashMap;

use mrsql_column::json;
use mrsql_column::parse::DayOrder;
use serde::{Deserialize, Serialize};

use super::conventions::Conventions;
use super::numerals::{Marks, is_code, special_double};
use super::spelling::{self, Fit, Needs};
use super::token::{Syntax, Token};

/// An object with more keys than this is taken for a map by some id, and is kept as JSON text instead of a struct.
pub(crate) const MAX_NESTED_KEYS: usize = 200;
/// JSON that is nested deeper than this is kept as text, so that no input can overflow the stack.
const MAX_DEPTH: usize = 32;
/// Longer text is not tried as a number, a date or a time, which keeps columns of prose cheap.
const MAX_TYPED_BYTES: usize = 64;
/// How much of a value is kept for an error message.
const MAX_EXAMPLE_CHARS: usize = 100;

/// Where a record is in a table. Places sort in input order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Place {
    /// The index of its file among the table's files.
    pub file: usize,
    /// The offset of its first byte in the file's text.
    pub offset: u64,
}

/// A value that an error message can quote, with its file and line.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Example {
    /// The value, cut short if it is long.
    pub value: String,
    /// The record that holds it.
    pub place: Place,
}

impl Example {
    fn new(text: &str, place: Place) -> Example {
        let value = text.chars().take(MAX_EXAMPLE_CHARS).collect();
        Example { value, place }
    }
}

/// What has been seen of one column, or of one key or the elements of a JSON value.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Evidence {
    /// How many values there were, not counting NULLs and null markers. The other counts are of subsets of these, which may overlap.
    pub values: u64,
    /// The total length of the scalar values, from which the planner learns the column's average width.
    pub bytes: u64,
    /// Whether there was a null marker such as `N/A`, which is NULL among numbers but a word among words.
    pub has_null_markers: bool,
    /// Whether there was a numeral such as `00123`, which would lose something as a number.
    pub has_codes: bool,
    /// Whether a number had a comma in it.
    pub has_commas: bool,
    /// The values that are numbers, or resemble them.
    pub numbers: Family<Marks>,
    /// How many of `numbers` prove nothing on their own: `NaN`, a `-` for a missing amount, or `555 123 456`, which
    /// may be a phone number. A column of nothing else is text.
    pub weak_numbers: u64,
    /// The values that are dates or timestamps, or resemble them.
    pub dates: Family<DayOrder>,
    /// How many values were `true` or `false`.
    pub booleans: u64,
    /// How many values were a time of day.
    pub times: u64,
    /// How many values were JSON objects.
    pub objects: u64,
    /// How many values were JSON arrays.
    pub arrays: u64,
    /// The evidence for each key of those objects, in the order in which the keys first appeared.
    pub fields: Vec<(String, Evidence)>,
    /// The index in `fields` of each key.
    field_indices: HashMap<String, usize>,
    /// The evidence for the elements of those arrays.
    pub element: Option<Box<Evidence>>,
}

/// The values of a column that look like numbers, or those that look like dates. `S` names the two spellings.
#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct Family<S> {
    /// How many values belong to the family or resemble its members.
    pub count: u64,
    /// Which spellings read every member, and how wide a type each of them needs.
    pub fit: Fit<S>,
    /// The column's first value that is not a member. While there is one, the column cannot have the family's type.
    pub first_odd: Option<Example>,
    /// The first member that cannot be read without knowing the spelling, such as `1,250` or `03/04/2021`.
    pub first_spelling_dependent: Option<Example>,
}

/// How one value stands to a [`Family`].
enum Membership<S> {
    /// At least one spelling reads it.
    Member(Fit<S>),
    /// It cannot be read, but a person would count it in: `$12` among numbers, `17-DEC-80` among dates. A column of
    /// these is text, but sorting it as text would be wrong, so they count towards marking it as doubtful.
    Lookalike,
    /// It is something else.
    Stranger,
}

/// Whether a file says anything about a scalar's type, apart from its text.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scalar {
    /// No: it may be anything that it looks like.
    Untyped,
    /// It is a JSON string, and so no number or boolean. It may be a date or a time, which JSON has no other way to
    /// write.
    JsonString,
}

impl Evidence {
    /// Whether the text, taken alone, is a number, a date, a time or a boolean rather than a word.
    pub fn is_value(text: &str, conventions: &Conventions) -> bool {
        let mut evidence = Evidence::default();
        evidence.observe_text(text, Place::default(), conventions);
        evidence.is_typed()
    }

    /// Whether most of the values are of one kind other than words.
    pub fn is_typed(&self) -> bool {
        let numbers = self.numbers.count - self.weak_numbers;
        let counts = [numbers, self.dates.count, self.booleans, self.times];
        counts.iter().any(|&count| count > 0 && self.is_most(count))
    }

    /// Whether so many values are at least four in five. The rest are then more likely mistakes than the rule.
    pub fn is_most(&self, count: u64) -> bool {
        5 * count >= 4 * self.values
    }

    /// The evidence for a key, which starts empty if the key is new.
    pub fn field(&mut self, key: &str) -> &mut Evidence {
        let index = match self.field_indices.get(key) {
            Some(&index) => index,
            None => {
                let index = self.fields.len();
                self.field_indices.insert(key.to_owned(), index);
                self.fields.push((key.to_owned(), Evidence::default()));
                index
            }
        };
        &mut self.fields[index].1
    }

    /// Adds a field just as its file spells it, with any quotes and escapes.
    pub fn observe_field(
        &mut self,
        raw: &str,
        syntax: Syntax,
        place: Place,
        conventions: &Conventions,
    ) {
        if syntax == Syntax::Json {
            self.observe_json(raw, 0, place, conventions);
            return;
        }
        let token = syntax.token(raw);
        if conventions.is_null(&token, syntax) {
            return;
        }
        // Outside JSON, quotes say nothing of a type: many programs quote every field.
        if let Some(text) = token.scalar_text() {
            self.observe_text(text, place, conventions);
        }
    }

    /// Adds a value whose quotes, if it had any, have been taken off.
    pub fn observe_text(&mut self, text: &str, place: Place, conventions: &Conventions) {
        self.observe_scalar(text, Scalar::Untyped, place, conventions);
    }

    /// Adds a JSON value that lies inside `depth` objects and arrays, and all that it holds.
    fn observe_json(&mut self, value: &str, depth: usize, place: Place, conventions: &Conventions) {
        match Syntax::Json.token(value) {
            Token::Missing => {}
            Token::Bare(text) => self.observe_scalar(text, Scalar::Untyped, place, conventions),
            Token::Quoted(text) => {
                self.observe_scalar(&text, Scalar::JsonString, place, conventions)
            }
            // A value that is counted under no kind makes its column text.
            Token::Object(_) | Token::Array(_) if depth >= MAX_DEPTH => self.values += 1,
            Token::Object(object) => {
                self.values += 1;
                self.objects += 1;
                for (key, member) in json::members(object).flatten() {
                    // One key past the limit is enough to show that it was passed.
                    if self.fields.len() > MAX_NESTED_KEYS {
                        break;
                    }
                    self.field(&key)
                        .observe_json(member, depth + 1, place, conventions);
                }
            }
            Token::Array(array) => {
                self.values += 1;
                self.arrays += 1;
                let evidence = self.element.get_or_insert_default();
                for element in json::elements(array).flatten() {
                    evidence.observe_json(element, depth + 1, place, conventions);
                }
            }
        }
    }

    /// Tries a value as each kind of scalar, and counts it under every kind that it could be.
    fn observe_scalar(
        &mut self,
        text: &str,
        scalar: Scalar,
        place: Place,
        conventions: &Conventions,
    ) {
        let text = text.trim();
        if spelling::is_null_marker(text) {
            self.has_null_markers = true;
            return;
        }
        self.values += 1;
        self.bytes += text.len() as u64;

        // Words have no digit, and this one test spares them nearly all of the parsing below.
        let has_digit =
            text.len() <= MAX_TYPED_BYTES && text.bytes().any(|byte| byte.is_ascii_digit());

        let as_number = number_membership(text, scalar, has_digit);
        let is_number = matches!(as_number, Membership::Member(_));
        if is_weak_number(text, &as_number, has_digit) {
            self.weak_numbers += 1;
        }
        self.has_commas |= is_number && text.contains(',');
        self.numbers.observe(as_number, text, place);

        // `20240131` is a number, unless the user gave a date format, which it might match.
        let may_be_temporal = has_digit && (!is_number || conventions.has_formats());
        let as_date = if may_be_temporal {
            date_membership(text, conventions)
        } else {
            Membership::Stranger
        };
        self.dates.observe(as_date, text, place);
        if may_be_temporal && spelling::strict_time(text).is_some() {
            self.times += 1;
        }

        if scalar == Scalar::Untyped {
            self.has_codes |= has_digit && is_code(text);
            if spelling::strict_boolean(text).is_some() {
                self.booleans += 1;
            }
        }
    }

    /// Adds the evidence from a later part of the input. Order matters only for which examples and keys come first.
    pub fn merge(&mut self, later: Evidence) {
        self.values += later.values;
        self.bytes += later.bytes;
        self.has_null_markers |= later.has_null_markers;
        self.has_codes |= later.has_codes;
        self.has_commas |= later.has_commas;
        self.numbers.merge(later.numbers);
        self.weak_numbers += later.weak_numbers;
        self.dates.merge(later.dates);
        self.booleans += later.booleans;
        self.times += later.times;
        self.objects += later.objects;
        self.arrays += later.arrays;
        for (key, field) in later.fields {
            self.field(&key).merge(field);
        }
        if let Some(element) = later.element {
            self.element.get_or_insert_default().merge(*element);
        }
    }
}

impl<S> Default for Family<S> {
    /// With no members yet, both spellings are possible.
    fn default() -> Self {
        Family {
            count: 0,
            fit: Fit::regardless_of_spelling(Needs::NOTHING),
            first_odd: None,
            first_spelling_dependent: None,
        }
    }
}

impl<S> Family<S> {
    fn observe(&mut self, membership: Membership<S>, text: &str, place: Place) {
        let example = || Example::new(text, place);
        match membership {
            Membership::Member(fit) => {
                self.count += 1;
                self.fit.include(&fit);
                if fit.depends_on_spelling() {
                    self.first_spelling_dependent.get_or_insert_with(example);
                }
            }
            Membership::Lookalike => {
                self.count += 1;
                self.first_odd.get_or_insert_with(example);
            }
            Membership::Stranger => {
                self.first_odd.get_or_insert_with(example);
            }
        }
    }

    fn merge(&mut self, later: Family<S>) {
        self.count += later.count;
        self.fit.include(&later.fit);
        if self.first_odd.is_none() {
            self.first_odd = later.first_odd;
        }
        if self.first_spelling_dependent.is_none() {
            self.first_spelling_dependent = later.first_spelling_dependent;
        }
    }
}

/// How a value stands to the numbers.
fn number_membership(text: &str, scalar: Scalar, has_digit: bool) -> Membership<Marks> {
    if spelling::is_placeholder(text) {
        return Membership::Lookalike;
    }
    if scalar == Scalar::JsonString {
        return Membership::Stranger;
    }
    // Small whole numbers are by far the commonest, and need no trial of the spellings.
    if text.parse::<u32>().is_ok() {
        return Membership::Member(Fit::regardless_of_spelling(Needs::NOTHING));
    }
    if !has_digit {
        // Of words, only `NaN` and `Infinity` are numbers, and only a double holds them.
        return match special_double(text) {
            Some(_) => Membership::Member(Fit::regardless_of_spelling(Needs::FRACTION)),
            None => Membership::Stranger,
        };
    }
    match spelling::number_fit(text) {
        Some(fit) => Membership::Member(fit),
        None if spelling::is_decorated_number(text) => Membership::Lookalike,
        None => Membership::Stranger,
    }
}

/// How a value that has a digit stands to the dates.
fn date_membership(text: &str, conventions: &Conventions) -> Membership<DayOrder> {
    match spelling::date_fit(text, conventions) {
        Some(fit) => Membership::Member(fit),
        None if spelling::is_date_with_short_year(text) => Membership::Lookalike,
        None => Membership::Stranger,
    }
}

/// Whether a value counts among the numbers, and yet is no sign that its column holds any.
fn is_weak_number(text: &str, membership: &Membership<Marks>, has_digit: bool) -> bool {
    match membership {
        Membership::Member(fit) => {
            let is_integer = fit.under(None) == Some(Needs::NOTHING);
            let may_be_phone =
                is_integer && text.len() >= "555 123 456".len() && text.contains(' ');
            !has_digit || may_be_phone
        }
        Membership::Lookalike => spelling::is_placeholder(text),
        Membership::Stranger => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read::text::spelling::Readable;

    fn observed(values: &[&str]) -> Evidence {
        let mut evidence = Evidence::default();
        for value in values {
            evidence.observe_text(value, Place::default(), &Conventions::default());
        }
        evidence
    }

    #[test]
    fn values_rule_spellings_out_whether_observed_together_or_merged() {
        let values = ["7", "1,250", "3,5", "12x0"];
        assert_eq!(
            observed(&values[..2]).numbers.fit.readable(),
            Readable::Both
        );
        for cut in 0..=values.len() {
            let mut evidence = observed(&values[..cut]);
            evidence.merge(observed(&values[cut..]));
            let numbers = evidence.numbers;
            assert_eq!(numbers.count, 3);
            assert_eq!(numbers.fit.readable(), Readable::Only(Marks::Comma));
            assert_eq!(numbers.fit.under(Some(Marks::Comma)), Some(Needs::FRACTION));
            assert_eq!(numbers.first_odd.unwrap().value, "12x0");
            assert_eq!(numbers.first_spelling_dependent.unwrap().value, "1,250");
        }
    }
}
