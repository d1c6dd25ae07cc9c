//! The verdict on a column: its type, and how its values are spelled.

use std::sync::Arc;

use mrsql_column::parse::DayOrder;
use mrsql_planner::Type;
use mrsql_planner::names::make_unique;
use serde::{Deserialize, Serialize};

use super::evidence::*;
use super::numerals::Marks;
use super::options::Conventions;

#[derive(Clone, Serialize, Deserialize)]
pub struct Reading {
    pub ty: Type,
    /// Without marks, a number that has any does not fit.
    pub marks: Option<Marks>,
    pub order: DayOrder,
    pub is_declared: bool,
    /// Whether values that have not been seen could make a text column something else.
    pub is_unsure: bool,
    /// Why a column that looks like numbers or dates is text, and a value that shows it.
    #[serde(skip)]
    pub doubt: Option<(&'static str, Example)>,
    /// A struct's fields by key, or a list's element.
    pub children: Vec<(String, Reading)>,
}

/// What a file's other columns say of its spelling, for a column that does not say itself.
#[derive(Clone, Copy, Default)]
pub struct Habits {
    pub marks: Option<Marks>,
    pub order: DayOrder,
    /// Whether `1.250` may well be a thousand and more, as in a file with semicolons.
    pub points_may_group: bool,
}

/// Which of the two spellings read every value of a family.
fn readable(family: &Family) -> [bool; 2] {
    [0, 1].map(|at| family.needs[at] & UNREADABLE == 0)
}

impl Habits {
    pub fn of<'a>(
        columns: impl Iterator<Item = &'a Evidence> + Clone,
        conventions: &Conventions,
        points_may_group: bool,
    ) -> Habits {
        let shown = |family: fn(&Evidence) -> &Family| {
            let families = columns
                .clone()
                .filter(|column| !column.has_codes)
                .map(family)
                .filter(|family| family.odd.is_none());
            let mut settled = families
                .map(readable)
                .filter(|[first, second]| first != second);
            settled
                .next()
                .filter(|first| settled.all(|other| other == *first))
                .map(|[_, second]| usize::from(second))
        };
        let marks = conventions
            .marks
            .or(shown(|column| &column.numbers).map(|at| [Marks::Point, Marks::Comma][at]));
        Habits {
            marks,
            order: shown(|column| &column.dates).map_or(DayOrder::Unknown, |at| ORDERS[at]),
            points_may_group,
        }
    }
}

impl Reading {
    pub fn new(
        evidence: &Evidence,
        declared: Option<&Type>,
        habits: Habits,
        conventions: &Conventions,
    ) -> Reading {
        let marks = match readable(&evidence.numbers) {
            _ if conventions.marks.is_some() => conventions.marks,
            _ if evidence.numbers.marked.is_none() => None,
            [true, true] => habits
                .marks
                .or((!evidence.has_commas && !habits.points_may_group).then_some(Marks::Point)),
            [point, comma] => {
                (point != comma).then_some(if point { Marks::Point } else { Marks::Comma })
            }
        };
        let order = match readable(&evidence.dates) {
            _ if evidence.dates.marked.is_none() => DayOrder::Unknown,
            [true, true] => habits.order,
            [false, false] => DayOrder::Unknown,
            [_, month_first] => ORDERS[usize::from(month_first)],
        };
        let mut reading = Reading {
            ty: Type::Text,
            marks,
            order,
            is_declared: false,
            is_unsure: false,
            doubt: None,
            children: vec![],
        };
        match declared {
            Some(ty) => reading.declare(ty, evidence, habits, conventions),
            None => reading.infer(evidence, habits, conventions),
        }
        reading
    }

    fn declare(
        &mut self,
        ty: &Type,
        evidence: &Evidence,
        habits: Habits,
        conventions: &Conventions,
    ) {
        let none = Evidence::default();
        let child = |evidence: Option<&Evidence>, ty| {
            Reading::new(evidence.unwrap_or(&none), Some(ty), habits, conventions)
        };
        let field = |name: &String| {
            evidence
                .fields
                .iter()
                .find(|(key, _)| mrsql_planner::names::same(key, name))
        };
        self.children = match ty {
            Type::List(element) => {
                vec![(String::new(), child(evidence.element.as_deref(), element))]
            }
            Type::Struct(fields) => fields
                .iter()
                .map(|(name, ty)| {
                    (
                        field(name).map_or(name, |found| &found.0).clone(),
                        child(field(name).map(|found| &found.1), ty),
                    )
                })
                .collect(),
            _ => vec![],
        };
        // A lone point is a decimal point, unless the file's ways say otherwise.
        self.marks = self.marks.or((!evidence.has_commas
            && !habits.points_may_group
            && evidence.numbers.marked.is_some())
        .then_some(Marks::Point));
        (self.ty, self.is_declared) = (ty.clone(), true);
    }

    fn infer(&mut self, evidence: &Evidence, habits: Habits, conventions: &Conventions) {
        let Evidence {
            values,
            numbers,
            dates,
            ..
        } = evidence;
        let child = |evidence: &Evidence| Reading::new(evidence, None, habits, conventions);
        let is_most = |count: u64| 5 * count >= 4 * values;
        if *values == 0 {
            (self.ty, self.is_unsure) = (
                if evidence.has_markers {
                    Type::Text
                } else {
                    Type::Null
                },
                evidence.has_markers,
            );
        } else if evidence.objects == *values
            && (1..=MOST_NESTED_KEYS).contains(&evidence.fields.len())
        {
            self.children = evidence
                .fields
                .iter()
                .map(|(key, field)| (key.clone(), child(field)))
                .collect();
            let mut fields: Vec<(String, Type)> = self
                .children
                .iter()
                .map(|(key, field)| (key.clone(), field.ty.clone()))
                .collect();
            make_unique(fields.iter_mut().map(|(name, _)| name), 2);
            self.ty = Type::Struct(fields.into());
        } else if let Some(element) = evidence
            .element
            .as_deref()
            .filter(|_| evidence.arrays == *values)
            .map(child)
        {
            (self.ty, self.children) = (
                Type::List(Arc::new(element.ty.clone())),
                vec![(String::new(), element)],
            );
        } else if evidence.objects + evidence.arrays > 0 {
            self.ty = Type::Json;
        } else if evidence.booleans == *values {
            self.ty = Type::Boolean;
        } else if is_most(dates.count) {
            let needs = dates.needs[ORDERS
                .iter()
                .position(|order| *order == self.order)
                .unwrap_or(2)];
            let ty = if needs & OFFSET != 0 {
                Type::TimestampTz
            } else if needs & TIME != 0 {
                Type::Timestamp
            } else {
                Type::Date
            };
            let problems = [
                "is no date that mrsql can be sure of",
                "may have the day or the month first",
            ];
            self.settle(dates, (needs & UNREADABLE == 0).then_some(ty), problems);
        } else if evidence.times == *values {
            self.ty = Type::Time;
        } else if is_most(numbers.count)
            && !evidence.has_codes
            && evidence.wordy_numbers < numbers.count
        {
            let ty = match numbers.needs[self.marks.map_or(2, |marks| marks as usize)] {
                0 | PAST_DOUBLE => Some(Type::BigInt),
                FRACTION => Some(Type::Double),
                needs => (needs & (UNREADABLE | FRACTION) == 0).then_some(Type::HUGE_INT),
            };
            let is_ambiguous = readable(numbers) == [true, true] && self.marks.is_none();
            let unsettled = if is_ambiguous {
                "may have thousands or decimals"
            } else {
                "and the column's other numbers fit no one type"
            };
            self.settle(numbers, ty, ["is no plain number", unsettled]);
        }
    }

    fn settle(&mut self, family: &Family, ty: Option<Type>, [odd, unsettled]: [&'static str; 2]) {
        match (&family.odd, ty) {
            (None, Some(ty)) => self.ty = ty,
            (Some(example), _) => self.doubt = Some((odd, example.clone())),
            (None, None) => self.doubt = family.marked.clone().map(|example| (unsettled, example)),
        }
        self.is_unsure = self.doubt.is_some();
    }

    pub fn has_unsure_parts(&self) -> bool {
        self.is_unsure
            || self
                .children
                .iter()
                .any(|(_, child)| child.has_unsure_parts())
    }
}
