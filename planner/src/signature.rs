//! What the planner knows of a function: the types it takes and gives, and how it may be moved.

use serde::{Deserialize, Serialize};

use crate::{Expr, Result, Type};

/// One overload of a function.
pub struct Signature {
    /// Such as `substr|substring(s text, start bigint, length bigint?) -> text`.
    ///
    /// A parameter's type is a type's name, `any`, `decimal` (any exact number), `x[]`, `map<x;y>`, or a capital
    /// letter that stands for one type throughout. Values of type `O` are put in order. `?` marks an optional
    /// parameter and `...` a repeated one.
    pub text: &'static str,
    pub role: Role,
    pub purity: Purity,
    /// Works out the result's type from the arguments, where the text cannot say it. A formula is cast to that.
    pub result_rule: Option<ResultRule>,
}

pub type ResultRule = fn(&[Expr]) -> Result<Type>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Scalar,
    Aggregate {
        /// Whether partial results can be merged, so that a combiner may run.
        combines: bool,
        /// Whether the order of the rows changes the result.
        ordered: bool,
    },
    Window,
    /// Stands for this SQL expression over its parameters.
    Formula(&'static str),
    /// A formula over aggregates, each of which gets the call's `DISTINCT`, `FILTER`, `ORDER BY` and `OVER`.
    AggregateFormula(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Purity {
    /// Fails on nothing but overflow.
    Total,
    /// Fails when its second argument is zero.
    Divides,
    /// Fails on some ordinary values.
    Partial,
    /// May give another result each time.
    Volatile,
}

/// The overload that a call was resolved to.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Function {
    pub id: usize,
    pub name: String,
    pub purity: Purity,
}

#[derive(Clone, Copy)]
pub(crate) struct Parameter {
    pub name: &'static str,
    pub pattern: &'static str,
}

impl Signature {
    /// The function's name, then its aliases.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        let names = self.text.split('(').next().unwrap_or_default();
        // The operators spelled with bars have no aliases.
        names.split(if names.starts_with('|') { ' ' } else { '|' })
    }

    pub fn name(&self) -> &'static str {
        self.names().next().unwrap_or_default()
    }

    /// The text from the opening parenthesis on.
    pub fn shape(&self) -> &'static str {
        &self.text[self.text.find('(').unwrap_or(0)..]
    }

    pub(crate) fn result(&self) -> &'static str {
        self.text
            .rsplit_once(") -> ")
            .map_or("", |(_, result)| result)
    }

    /// The parameter that each of `count` arguments fills, if the function takes that many.
    pub(crate) fn parameters(&self, count: usize) -> Option<Vec<Parameter>> {
        let list = self.shape()[1..].split(')').next()?;
        let mut parameters = Vec::with_capacity(count);
        for (name, pattern) in list
            .split(", ")
            .filter_map(|parameter| parameter.split_once(' '))
        {
            let left = count - parameters.len();
            let times = match pattern {
                _ if pattern.ends_with("...") => left,
                _ if pattern.ends_with('?') => left.min(1),
                _ if left == 0 => return None,
                _ => 1,
            };
            let parameter = Parameter {
                name,
                pattern: pattern.trim_end_matches(['?', '.']),
            };
            parameters.extend(std::iter::repeat_n(parameter, times));
        }
        (parameters.len() == count).then_some(parameters)
    }
}
