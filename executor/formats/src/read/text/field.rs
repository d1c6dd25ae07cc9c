//! What a header or a format says of each field of a file's records.

use mrsql_planner::Type;
use serde::{Deserialize, Serialize};

/// A field that every record has at the same position.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Field {
    /// Its name in the header or in the format.
    pub name: String,
    /// Its type, if the format fixes that.
    pub ty: Option<Type>,
}

impl Field {
    /// A field whose type is left to the options or to its values.
    pub fn untyped(name: impl Into<String>) -> Field {
        Field {
            name: name.into(),
            ty: None,
        }
    }

    /// A field whose type the format fixes.
    pub fn typed(name: &str, ty: Type) -> Field {
        Field {
            name: name.to_owned(),
            ty: Some(ty),
        }
    }
}
