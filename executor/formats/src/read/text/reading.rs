//! The verdict on a column: its type, and how its values are spelled.
//!
//! A [`Judge`] turns a column's [`Evidence`] into a [`Reading`], which is all that the converter needs. It settles the
//! spelling first, because the type depends on it: `1,250` is an integer with a decimal point and a fraction with a
//! decimal comma. A column that does not show its spelling follows the others. If they are silent too, or if a few of
//! its values are odd, it stays text and carries a [`Doubt`], which makes sorting or summing it an error.

use std::sync::Arc;

use mrsql_column::parse::DayOrder;
use mrsql_planner::Type;
use mrsql_planner::names::{make_unique, same};
use serde::{Deserialize, Serialize};

use super::conventions::Conventions;
use super::evidence::{Evidence, Example, Family, MAX_NESTED_KEYS};
use super::numerals::Marks;
use super::spelling::{Needs, Readable, Spelling};

/// How one column is read.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Reading {
    /// The type of its values.
    pub ty: Type,
    /// The mark before decimals. While it is unknown, a number with a point or a comma does not fit.
    pub marks: Option<Marks>,
    /// Whether the day or the month comes first.
    pub order: DayOrder,
    /// Whether the user or the format gave the type. More spellings are accepted then, such as `007` for 7.
    pub is_declared: bool,
    /// Whether values that have not been seen could make a text column something else.
    is_unsure: bool,
    /// Why a column that looks like numbers or dates is text.
    #[serde(skip)]
    pub doubt: Option<Doubt>,
    /// The readings of a struct's fields, each with its key in the file.
    pub fields: Vec<(String, Reading)>,
    /// The reading of a list's elements.
    pub element: Option<Box<Reading>>,
}

/// Why a column that looks like numbers or dates was left as text.
#[derive(Clone)]
pub(crate) struct Doubt {
    /// A value that shows it.
    pub example: Example,
    /// The rest of a sentence that starts with that value.
    pub problem: &'static str,
}

impl Reading {
    /// Whether the column, or anything nested in it, might get another type if all of the text were seen.
    pub fn has_unsure_parts(&self) -> bool {
        self.is_unsure
            || self
                .fields
                .iter()
                .any(|(_, field)| field.has_unsure_parts())
            || self
                .element
                .as_deref()
                .is_some_and(Reading::has_unsure_parts)
    }

    /// Takes the type that a family's values need. If some value is odd, or no type holds them all, the column stays
    /// text with a doubt, worded as `if_odd` or as `if_unsettled`.
    fn adopt<S>(
        &mut self,
        family: &Family<S>,
        ty: Option<Type>,
        if_odd: &'static str,
        if_unsettled: &'static str,
    ) {
        if let Some(example) = family.first_odd.clone() {
            self.doubt = Some(Doubt {
                example,
                problem: if_odd,
            });
        } else if let Some(ty) = ty {
            self.ty = ty;
        } else if let Some(example) = family.first_spelling_dependent.clone() {
            self.doubt = Some(Doubt {
                example,
                problem: if_unsettled,
            });
        }
        self.is_unsure = self.doubt.is_some();
    }
}

/// Decides the readings of one table's columns, knowing what they show together.
pub(crate) struct Judge {
    /// The marks that the user gave. They overrule all evidence.
    given_marks: Option<Marks>,
    /// The marks of the columns that show theirs, if those agree.
    usual_marks: Option<Marks>,
    /// The order of day and month likewise.
    usual_order: DayOrder,
    /// Whether `1.250` may well be a thousand and more, as it may in a file with semicolons.
    points_may_group: bool,
}

impl Judge {
    /// `table` is the evidence whose fields are the columns.
    pub fn new(table: &Evidence, conventions: &Conventions, points_may_group: bool) -> Judge {
        let columns = table.fields.iter().map(|(_, column)| column);
        let witnesses = columns.filter(|column| !column.has_codes);
        let numbers = witnesses.clone().map(|column| &column.numbers);
        let dates = witnesses.map(|column| &column.dates);
        Judge {
            given_marks: conventions.marks,
            usual_marks: agreed_spelling(numbers),
            usual_order: agreed_spelling(dates).unwrap_or(DayOrder::Unknown),
            points_may_group,
        }
    }

    /// The reading of a column whose type is given. The evidence still says how its values are spelled.
    pub fn declared(&self, evidence: &Evidence, ty: &Type) -> Reading {
        let mut reading = self.as_text(evidence);
        reading.ty = ty.clone();
        reading.is_declared = true;
        if reading.marks.is_none() && evidence.numbers.first_spelling_dependent.is_some() {
            reading.marks = self.presumed_marks(evidence);
        }
        let unseen = Evidence::default();
        match ty {
            Type::List(element_type) => {
                let elements = evidence.element.as_deref().unwrap_or(&unseen);
                reading.element = Some(Box::new(self.declared(elements, element_type)));
            }
            Type::Struct(fields) => {
                for (name, field_type) in fields.iter() {
                    let (key, field) = match evidence.fields.iter().find(|(key, _)| same(key, name))
                    {
                        Some((key, field)) => (key, field),
                        None => (name, &unseen),
                    };
                    reading
                        .fields
                        .push((key.clone(), self.declared(field, field_type)));
                }
            }
            _ => {}
        }
        reading
    }

    /// The reading of a column by its values alone: the first kind below that takes them all, or else text.
    pub fn inferred(&self, evidence: &Evidence) -> Reading {
        let mut reading = self.as_text(evidence);
        let is_all = |count: u64| count == evidence.values;
        if evidence.values == 0 {
            if evidence.has_null_markers {
                // `N/A` is text so far, but one number further on would make it NULL.
                reading.is_unsure = true;
            } else {
                reading.ty = Type::Null;
            }
        } else if is_all(evidence.objects) && (1..=MAX_NESTED_KEYS).contains(&evidence.fields.len())
        {
            self.infer_struct(evidence, &mut reading);
        } else if is_all(evidence.arrays)
            && let Some(elements) = &evidence.element
        {
            let element = self.inferred(elements);
            reading.ty = Type::List(Arc::new(element.ty.clone()));
            reading.element = Some(Box::new(element));
        } else if evidence.objects + evidence.arrays > 0 {
            reading.ty = Type::Json;
        } else if is_all(evidence.booleans) {
            reading.ty = Type::Boolean;
        } else if evidence.is_most(evidence.dates.count) {
            infer_date(&evidence.dates, &mut reading);
        } else if is_all(evidence.times) {
            reading.ty = Type::Time;
        } else if holds_numbers(evidence) {
            infer_number(&evidence.numbers, &mut reading);
        }
        reading
    }

    fn infer_struct(&self, evidence: &Evidence, reading: &mut Reading) {
        let mut members = vec![];
        for (key, field) in &evidence.fields {
            let field = self.inferred(field);
            members.push((key.clone(), field.ty.clone()));
            reading.fields.push((key.clone(), field));
        }
        // Keys that differ only in letter case would be one name to SQL.
        make_unique(members.iter_mut().map(|(name, _)| name), 2);
        reading.ty = Type::Struct(members.into());
    }

    /// A reading with the column's spellings settled, and no other type than text yet.
    fn as_text(&self, evidence: &Evidence) -> Reading {
        Reading {
            ty: Type::Text,
            marks: self.marks(evidence),
            order: self.order(&evidence.dates),
            is_declared: false,
            is_unsure: false,
            doubt: None,
            fields: vec![],
            element: None,
        }
    }

    fn marks(&self, evidence: &Evidence) -> Option<Marks> {
        if self.given_marks.is_some() {
            return self.given_marks;
        }
        // If no value has had a mark, the first that has one must stop the scan and have the question asked again.
        if !evidence.numbers.fit.depends_on_spelling() {
            return None;
        }
        match evidence.numbers.fit.readable() {
            Readable::Only(marks) => Some(marks),
            Readable::Both => self.usual_marks.or(self.presumed_marks(evidence)),
            Readable::Neither => None,
        }
    }

    /// A point is taken for a decimal point unless something speaks against it. A comma is never presumed.
    fn presumed_marks(&self, evidence: &Evidence) -> Option<Marks> {
        if evidence.has_commas || self.points_may_group {
            None
        } else {
            Some(Marks::Point)
        }
    }

    fn order(&self, dates: &Family<DayOrder>) -> DayOrder {
        if !dates.fit.depends_on_spelling() {
            return DayOrder::Unknown;
        }
        match dates.fit.readable() {
            Readable::Only(order) => order,
            Readable::Both => self.usual_order,
            Readable::Neither => DayOrder::Unknown,
        }
    }
}

/// The spelling of the columns that allow only one, if it is the same for them all. A column with an odd value has no
/// say, since it may not hold such values at all.
fn agreed_spelling<'a, S: Spelling + 'a>(
    families: impl Iterator<Item = &'a Family<S>>,
) -> Option<S> {
    let mut agreed = None;
    for family in families {
        if family.first_odd.is_none()
            && let Readable::Only(spelling) = family.fit.readable()
        {
            if agreed.is_some_and(|agreed| agreed != spelling) {
                return None;
            }
            agreed = Some(spelling);
        }
    }
    agreed
}

fn holds_numbers(evidence: &Evidence) -> bool {
    let count = evidence.numbers.count;
    evidence.is_most(count) && !evidence.has_codes && evidence.weak_numbers < count
}

fn infer_date(dates: &Family<DayOrder>, reading: &mut Reading) {
    let ty = dates.fit.under(Some(reading.order)).map(date_type);
    reading.adopt(
        dates,
        ty,
        "is no date that mrsql can be sure of",
        "may have the day or the month first",
    );
}

fn date_type(needs: Needs) -> Type {
    if needs.offset {
        Type::TimestampTz
    } else if needs.time {
        Type::Timestamp
    } else {
        Type::Date
    }
}

fn infer_number(numbers: &Family<Marks>, reading: &mut Reading) {
    let ty = numbers.fit.under(reading.marks).and_then(number_type);
    let is_ambiguous = reading.marks.is_none() && numbers.fit.readable() == Readable::Both;
    let if_unsettled = if is_ambiguous {
        "may have thousands or decimals"
    } else {
        "and the column's other numbers fit no one type"
    };
    reading.adopt(numbers, ty, "is no plain number", if_unsettled);
}

/// The narrowest type that changes none of the numbers, if there is one.
fn number_type(needs: Needs) -> Option<Type> {
    if needs.fraction && needs.past_double {
        None
    } else if needs.fraction {
        Some(Type::Double)
    } else if needs.past_bigint {
        Some(Type::HUGE_INT)
    } else {
        Some(Type::BigInt)
    }
}
