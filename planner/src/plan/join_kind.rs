//! The kinds of join, and what each does with the rows of either side.

use serde::{Deserialize, Serialize};

use crate::column::Column;

/// Which rows a join gives. A row is *lone* if it has no match on the other side.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum JoinKind {
    /// The pairs that match.
    Inner,
    /// The pairs, and the lone left rows padded with NULLs.
    Left,
    /// The pairs, and the lone right rows padded with NULLs.
    Right,
    /// The pairs, and the lone rows of both sides.
    Full,
    /// The left rows that have a match.
    Semi,
    /// The left rows that have none.
    Anti,
    /// The right rows that have a match.
    RightSemi,
    /// The right rows that have none.
    RightAnti,
    /// The left rows, with whether each has a match in this column.
    Mark(Column),
}

impl JoinKind {
    /// Whether the left side's columns are in the result.
    pub fn gives_left(&self) -> bool {
        !matches!(self, Self::RightSemi | Self::RightAnti)
    }

    /// Whether the right side's columns are in the result.
    pub fn gives_right(&self) -> bool {
        !matches!(self, Self::Semi | Self::Anti | Self::Mark(_))
    }

    /// Whether a left row without a match can be in the result.
    pub fn keeps_lone_left(&self) -> bool {
        matches!(self, Self::Left | Self::Full | Self::Anti | Self::Mark(_))
    }

    /// Whether a right row without a match can be in the result.
    pub fn keeps_lone_right(&self) -> bool {
        matches!(self, Self::Right | Self::Full | Self::RightAnti)
    }

    /// Whether the result can have NULLs in the place of a left row.
    pub(crate) fn pads_left(&self) -> bool {
        matches!(self, Self::Right | Self::Full)
    }

    /// Whether the result can have NULLs in the place of a right row.
    pub(crate) fn pads_right(&self) -> bool {
        matches!(self, Self::Left | Self::Full)
    }

    /// Whether some right rows can be given only once every left row has been seen.
    pub fn tracks_right(&self) -> bool {
        self.keeps_lone_right() || *self == Self::RightSemi
    }

    /// The kind that gives the same rows with the inputs exchanged.
    pub fn mirrored(&self) -> Option<JoinKind> {
        match self {
            Self::Inner => Some(Self::Inner),
            Self::Left => Some(Self::Right),
            Self::Right => Some(Self::Left),
            Self::Full => Some(Self::Full),
            Self::Semi => Some(Self::RightSemi),
            Self::RightSemi => Some(Self::Semi),
            Self::Anti => Some(Self::RightAnti),
            Self::RightAnti => Some(Self::Anti),
            Self::Mark(_) => None,
        }
    }
}
