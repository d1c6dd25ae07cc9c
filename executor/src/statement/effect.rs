//! What is left to do once a statement has run.

use crate::rows::Rows;
use crate::table::TableChange;

pub enum Effect {
    None,
    /// These rows are the statement's result.
    Result(Rows),
    /// The tables that last for the run change.
    Tables(Vec<TableChange>),
    /// A variable gets a value. Its name is in lower case.
    Variable {
        name: String,
        value: String,
    },
}

impl From<TableChange> for Effect {
    fn from(change: TableChange) -> Effect {
        Effect::Tables(vec![change])
    }
}

impl From<Option<TableChange>> for Effect {
    fn from(change: Option<TableChange>) -> Effect {
        Effect::Tables(change.into_iter().collect())
    }
}
