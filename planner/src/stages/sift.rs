//! Runtime filters: a join's right side, once stored, tells the scans of its left side which keys can match.

use crate::job::{StageId, Step};
use crate::{Column, Expr};

/// A wish to drop the rows whose `column` is no `key` of `stage`. It travels down until it meets its column's scan.
#[derive(Clone)]
pub struct Sift {
    pub column: Column,
    pub stage: StageId,
    pub key: Expr,
}

impl From<Sift> for Step {
    fn from(Sift { column, stage, key }: Sift) -> Step {
        Step::Sift { column, stage, key }
    }
}

/// The sifts as they read below an operator that defines these columns.
pub fn below(mut sifts: Vec<Sift>, definitions: &[(Column, Expr)]) -> Vec<Sift> {
    sifts.retain_mut(|sift| {
        match definitions
            .iter()
            .find(|(column, _)| *column == sift.column)
        {
            Some((_, value)) => value
                .as_column()
                .map(|source| sift.column = source.clone())
                .is_some(),
            None => true,
        }
    });
    sifts
}
