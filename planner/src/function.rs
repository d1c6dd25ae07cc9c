//! What a plan remembers of a function once a call is resolved: which overload it is, and whether it may be moved.

use serde::{Deserialize, Serialize};

/// The overload that a call was resolved to.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Function {
    /// The number by which the executor finds the overload's code.
    pub id: usize,
    /// The function's main name, or its operator.
    pub name: String,
    /// What a rewrite must know before it moves or copies a call.
    pub purity: Purity,
}

/// How a function can fail or surprise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Purity {
    /// Fails only on overflow, or on a wrong pattern, unit or size.
    Total,
    /// Fails when its second argument is zero.
    Divides,
    /// Fails on some ordinary values.
    Partial,
    /// May give another result each time.
    Volatile,
}
