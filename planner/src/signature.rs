//! What the planner knows of a function: the types it takes and gives, and how it may be moved.
//!
//! The executor declares each overload once, with a [`Signature`] that is a line of text. The binder reads that line to
//! choose an overload for a call, and the manual prints the same line. A resolved call keeps only a [`Function`].

use crate::error::Result;
use crate::expr::Expr;
use crate::types::Type;

pub use crate::function::{Function, Purity};

/// One overload of a function.
pub struct Signature {
    /// Such as `substr|substring(s text, start bigint, length bigint?) -> text`.
    ///
    /// A parameter's type is a type's name, `any`, `decimal` (any exact number), `x[]`, `map<x;y>`, or a capital
    /// letter that stands for one type throughout. Values of type `O` are put in order. `?` marks an optional
    /// parameter and `...` a repeated one.
    pub text: &'static str,
    /// What kind of function this is.
    pub role: Role,
    /// How it can fail.
    pub purity: Purity,
    /// Works out the result's type from the arguments, where the text cannot say it. A formula is cast to that.
    pub result_rule: Option<ResultRule>,
}

/// Gives the type of a call's result from its arguments, or refuses them.
pub type ResultRule = fn(&[Expr]) -> Result<Type>;

/// The kinds of function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Gives a value for each row.
    Scalar,
    /// Gives a value for each group of rows, or for each frame of a window.
    Aggregate {
        /// Whether partial results can be merged, so that a combiner may run.
        combines: bool,
        /// Whether the order of the rows changes the result.
        ordered: bool,
    },
    /// Can only be called with `OVER`.
    Window,
    /// Stands for this SQL expression over its parameters.
    Formula(&'static str),
    /// A formula over aggregates, each of which gets the call's `DISTINCT`, `FILTER`, `ORDER BY` and `OVER`.
    AggregateFormula(&'static str),
}

/// A parameter, as a signature's text declares it.
#[derive(Clone, Copy)]
pub(crate) struct Parameter {
    /// What a formula calls it.
    pub name: &'static str,
    /// Its type, without `?` or `...`.
    pub pattern: &'static str,
}

impl Signature {
    /// The function's name, then its aliases.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        let names = &self.text[..self.shape_start()];
        // The operators `|` and `||` have no aliases, so their bars separate nothing.
        let has_aliases = !names.starts_with('|');
        names.split(move |character| has_aliases && character == '|')
    }

    /// The function's main name.
    pub fn name(&self) -> &'static str {
        self.names().next().unwrap_or_default()
    }

    /// The text from the opening parenthesis on.
    pub fn shape(&self) -> &'static str {
        &self.text[self.shape_start()..]
    }

    fn shape_start(&self) -> usize {
        self.text.find('(').unwrap_or(self.text.len())
    }

    /// The result's type, in the notation of the parameters'.
    pub(crate) fn result(&self) -> &'static str {
        let (_, result) = self.text.rsplit_once(") -> ").unwrap_or_default();
        result
    }

    /// The parameter that each of `count` arguments fills, if the function takes that many.
    pub(crate) fn parameters(&self, count: usize) -> Option<Vec<Parameter>> {
        let (list, _) = self.shape().strip_prefix('(')?.split_once(')')?;
        let declared = list.split(", ").filter_map(|text| text.split_once(' '));

        let mut parameters = Vec::with_capacity(count);
        for (name, pattern) in declared {
            let unfilled = count - parameters.len();
            let times = if pattern.ends_with("...") {
                unfilled
            } else if pattern.ends_with('?') {
                unfilled.min(1)
            } else if unfilled > 0 {
                1
            } else {
                return None;
            };
            let pattern = pattern.trim_end_matches(['?', '.']);
            parameters.extend(std::iter::repeat_n(Parameter { name, pattern }, times));
        }
        if parameters.len() < count {
            return None;
        }
        Some(parameters)
    }
}
