//! Columns of a plan. A column is known by its identity, never by its name or its position.
//!
//! In `FROM emp a JOIN emp b`, `a.sal` and `b.sal` are two [`Column`]s with one name. An expression holds the very
//! column that it means, so a rewrite can move it anywhere in the plan without renumbering or renaming anything.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Deserializer, Serialize};

use crate::types::Type;

/// A column of a plan. A clone is the same column; a [twin](Column::twin) is another.
///
/// Columns sort in the order in which they were made, so sets of them list in the same order in every run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Column(Arc<Details>);

/// What only planning needs is left out when a job is sent to another process.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Details {
    #[serde(deserialize_with = "deserialize_and_reserve_id")]
    id: u64,
    name: String,
    ty: Type,
    #[serde(skip)]
    doubt: Option<String>,
    #[serde(skip)]
    statistics: Statistics,
    #[serde(skip)]
    is_from_path: bool,
}

static NEXT_ID: AtomicU64 = AtomicU64::new(0);

/// Reads an id that another process chose, and makes sure that no new column of this process gets it.
fn deserialize_and_reserve_id<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    let id = u64::deserialize(deserializer)?;
    NEXT_ID.fetch_max(id + 1, Ordering::Relaxed);
    Ok(id)
}

/// Guesses about a column in its table, for choosing a plan. No result depends on them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    /// The number of different values.
    pub distinct: Option<f64>,
    /// The least and the greatest number stored.
    pub range: Option<(f64, f64)>,
    /// The rows of the whole table, before any filter.
    pub table_rows: Option<f64>,
    /// The mean length of a text value.
    pub bytes: Option<f64>,
}

impl Column {
    /// A new column, of whose values nothing is known.
    pub fn new(name: impl Into<String>, ty: Type) -> Column {
        Column::described(name, ty, None, Statistics::default())
    }

    /// A new column, with its [doubt](Column::doubt) and its statistics.
    pub fn described(
        name: impl Into<String>,
        ty: Type,
        doubt: Option<String>,
        statistics: Statistics,
    ) -> Column {
        Column(Arc::new(Details {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            name: name.into(),
            ty,
            doubt,
            statistics,
            is_from_path: false,
        }))
    }

    /// Another column with the same name, type and kind of values.
    pub fn twin(&self) -> Column {
        let doubt = self.0.doubt.clone();
        Column::described(self.name(), self.ty().clone(), doubt, self.0.statistics)
    }

    /// The same column, shown under another name.
    pub fn shown_as(&self, name: &str) -> Column {
        Column(Arc::new(Details {
            name: name.to_owned(),
            ..Details::clone(&self.0)
        }))
    }

    /// The same column, known to come from each file's path, so that a filter on it spares whole files.
    pub fn marked_as_from_path(&self) -> Column {
        Column(Arc::new(Details {
            is_from_path: true,
            ..Details::clone(&self.0)
        }))
    }

    /// The name to show in results, plans and messages.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The type of the values.
    pub fn ty(&self) -> &Type {
        &self.0.ty
    }

    /// Why a text column that looks like numbers or dates could not be read as such.
    pub fn doubt(&self) -> Option<&str> {
        self.0.doubt.as_deref()
    }

    /// What is guessed about the values.
    pub fn statistics(&self) -> &Statistics {
        &self.0.statistics
    }

    pub(crate) fn is_from_path(&self) -> bool {
        self.0.is_from_path
    }
}

impl PartialEq for Column {
    fn eq(&self, other: &Column) -> bool {
        self.0.id == other.0.id
    }
}

impl Eq for Column {}

impl PartialOrd for Column {
    fn partial_cmp(&self, other: &Column) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Column {
    fn cmp(&self, other: &Column) -> std::cmp::Ordering {
        self.0.id.cmp(&other.0.id)
    }
}

impl Hash for Column {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.id.hash(state);
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
