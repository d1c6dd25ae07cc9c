//! Which of a join's conditions are keys. A key lets the join hash its rows, instead of trying every pair.

use crate::expr::{ColumnSet, Expr};

/// The two sides of an equality between the inputs of a join.
#[derive(Clone, Copy)]
pub(crate) struct KeySides<'a> {
    /// Uses only the left input's columns.
    pub left: &'a Expr,
    /// Uses only the right input's columns.
    pub right: &'a Expr,
}

/// The condition as a key, whichever way round it is written. `a.x + 1 = b.y` is one; `a.x + b.y = 1` is not.
pub(crate) fn join_key<'a>(condition: &'a Expr, right_columns: &ColumnSet) -> Option<KeySides<'a>> {
    if !condition.is_equality() {
        return None;
    }
    let as_written = KeySides {
        left: &condition.args[0],
        right: &condition.args[1],
    };
    let mirrored = KeySides {
        left: as_written.right,
        right: as_written.left,
    };
    [as_written, mirrored]
        .into_iter()
        .find(|key| key.fits(right_columns))
}

/// Whether any of the conditions is a key.
pub(crate) fn has_key<'a>(
    conditions: impl IntoIterator<Item = &'a Expr>,
    right_columns: &ColumnSet,
) -> bool {
    let mut conditions = conditions.into_iter();
    conditions.any(|condition| join_key(condition, right_columns).is_some())
}

impl KeySides<'_> {
    fn fits(self, right_columns: &ColumnSet) -> bool {
        let used_on_left = self.left.columns();
        let used_on_right = self.right.columns();
        if used_on_left.is_empty() || used_on_right.is_empty() {
            return false;
        }
        used_on_left.is_disjoint(right_columns) && used_on_right.is_subset(right_columns)
    }
}
