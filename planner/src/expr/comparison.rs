//! The comparison operators, and how each turns into another when it is mirrored or negated.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A test of two values. All but [`NotDistinct`](Comparison::NotDistinct) give NULL if either value is NULL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Comparison {
    /// `=`
    Equal,
    /// `<>`
    NotEqual,
    /// `<`
    Less,
    /// `<=`
    LessOrEqual,
    /// `>`
    Greater,
    /// `>=`
    GreaterOrEqual,
    /// Equality under which NULL equals NULL.
    NotDistinct,
}

impl Comparison {
    /// The comparison that gives the same answer with its sides exchanged.
    pub fn mirrored(self) -> Comparison {
        match self {
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
            Self::Equal | Self::NotEqual | Self::NotDistinct => self,
        }
    }

    /// The comparison that gives the opposite answer. `IS DISTINCT FROM` is not among these, but is written with `NOT`.
    pub fn negated(self) -> Option<Comparison> {
        match self {
            Self::Equal => Some(Self::NotEqual),
            Self::NotEqual => Some(Self::Equal),
            Self::Less => Some(Self::GreaterOrEqual),
            Self::LessOrEqual => Some(Self::Greater),
            Self::Greater => Some(Self::LessOrEqual),
            Self::GreaterOrEqual => Some(Self::Less),
            Self::NotDistinct => None,
        }
    }

    /// Whether this asks which value comes first, and not just whether they are equal.
    pub fn orders(self) -> bool {
        !matches!(self, Self::Equal | Self::NotEqual | Self::NotDistinct)
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Equal => "=",
            Self::NotEqual => "<>",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::NotDistinct => "IS NOT DISTINCT FROM",
        })
    }
}
