//! Runtime filters: a join's right side, once stored, tells the scans of its left side which keys can match.
//!
//! In `sales JOIN days USING (day) WHERE days.year = 2024`, the stage for `days` runs first. The scan of `sales` can
//! then skip the rows, and often whole files, whose `day` is none of that stage's. A [`RuntimeFilter`] starts at the
//! join and is handed down the left side, until it meets the scan of its column and becomes a [`Step::RuntimeFilter`] there.

use crate::column::Column;
use crate::expr::Expr;
use crate::job::{StageId, Step};

/// Leave to drop the rows whose `column` is no `key` of `stage`. Ignoring it is always correct.
#[derive(Clone)]
pub(super) struct RuntimeFilter {
    pub column: Column,
    pub stage: StageId,
    pub key: Expr,
}

impl RuntimeFilter {
    pub fn into_step(self) -> Step {
        Step::RuntimeFilter {
            column: self.column,
            stage: self.stage,
            key: self.key,
        }
    }
}

/// The filters as they read beneath an operator that defines these columns. One on a copied column goes on to the
/// original, and one on a computed column ends here.
pub(super) fn beneath(
    filters: Vec<RuntimeFilter>,
    definitions: &[(Column, Expr)],
) -> Vec<RuntimeFilter> {
    let mut passing = Vec::new();
    for mut filter in filters {
        let definition = definitions
            .iter()
            .find(|(column, _)| *column == filter.column);
        if let Some((_, value)) = definition {
            let Some(original) = value.as_column() else {
                continue;
            };
            filter.column = original.clone();
        }
        passing.push(filter);
    }
    passing
}
