//! How a function is declared.
//!
//! Each family of functions is a constant table of [`Declaration`]s, one for each overload:
//!
//! ```text
//! scalar("strlen|octet_length(s text) -> bigint", byte_count)
//!     .help("How many bytes there are.", "strlen('Zoë')", "4"),
//! formula("bit_length(s text) -> bigint", "8 * strlen(s)"),
//! ```
//!
//! The first string is the [`Signature`]. Of a function's overloads, only the first carries the
//! help. A name that starts with `_` is a building block for formulas, and is not listed to users.

use arrow::array::ArrayRef;
use mrsql_base::Result;
use mrsql_planner::signature::{Purity, ResultRule, Role, Signature};

use crate::kernel::windows::WindowArgs;
use crate::kernel::{Accumulator, Args, CallTypes};

/// The formula of a function that the binder knows itself, and that is declared for its help. It is
/// reached only by a call that the binder could not take.
pub(crate) const BOUND_DIRECTLY: &str = "error('these arguments must be constants')";

/// Computes a column from the arguments of one batch.
pub(crate) type ScalarKernel = fn(&Args) -> Result<ArrayRef>;

/// Makes an empty accumulator for one call of an aggregate.
pub(crate) type AggregateKernel = fn(&CallTypes) -> Box<dyn Accumulator>;

/// Computes a column from sorted rows.
pub(crate) type WindowKernel = fn(&WindowArgs) -> Result<ArrayRef>;

/// One overload of a function.
pub struct Declaration {
    /// What the planner knows of it.
    pub signature: Signature,
    /// The code that computes it.
    pub kernel: Kernel,
    pub(crate) help: Option<Help>,
}

/// The code that computes a function.
#[derive(Clone, Copy)]
pub enum Kernel {
    /// Gives one value for each row.
    Scalar(ScalarKernel),
    /// Gives one value for each group.
    Aggregate(AggregateKernel),
    /// Gives one value for each row, from its place among the others.
    Window(WindowKernel),
    /// The planner puts a formula in the call's place.
    None,
}

/// A function's row in the manual.
#[derive(Clone, Copy)]
pub(crate) struct Help {
    pub line: &'static str,
    /// An expression, which the tests run.
    pub example: &'static str,
    /// What the example gives, as text.
    pub result: &'static str,
}

const fn declare(signature: &'static str, role: Role, kernel: Kernel) -> Declaration {
    Declaration {
        signature: Signature {
            text: signature,
            role,
            purity: Purity::Total,
            result_rule: None,
        },
        kernel,
        help: None,
    }
}

/// A scalar function that fails on nothing but overflow.
pub(crate) const fn scalar(signature: &'static str, kernel: ScalarKernel) -> Declaration {
    declare(signature, Role::Scalar, Kernel::Scalar(kernel))
}

/// A scalar function that fails on some ordinary values. No rewrite moves it ahead of a filter that
/// may guard it.
pub(crate) const fn fallible(signature: &'static str, kernel: ScalarKernel) -> Declaration {
    scalar(signature, kernel).purity(Purity::Partial)
}

/// A scalar function that stands for an SQL expression over its parameters.
pub(crate) const fn formula(signature: &'static str, sql: &'static str) -> Declaration {
    declare(signature, Role::Formula(sql), Kernel::None)
}

/// An aggregate whose partial states can be merged, so that a combiner may run before the shuffle.
pub(crate) const fn combining(signature: &'static str, kernel: AggregateKernel) -> Declaration {
    let role = Role::Aggregate {
        combines: true,
        ordered: false,
    };
    declare(signature, role, Kernel::Aggregate(kernel))
}

/// An aggregate that needs all the rows of a group in one place.
pub(crate) const fn holistic(signature: &'static str, kernel: AggregateKernel) -> Declaration {
    let role = Role::Aggregate {
        combines: false,
        ordered: false,
    };
    declare(signature, role, Kernel::Aggregate(kernel))
}

/// An aggregate that stands for an SQL expression over other aggregates.
pub(crate) const fn composed(signature: &'static str, sql: &'static str) -> Declaration {
    declare(signature, Role::AggregateFormula(sql), Kernel::None)
}

/// A function that exists only with `OVER`.
pub(crate) const fn window(signature: &'static str, kernel: WindowKernel) -> Declaration {
    declare(signature, Role::Window, Kernel::Window(kernel))
}

impl Declaration {
    /// Adds the manual's line, an example, and what the example gives.
    pub(crate) const fn help(
        mut self,
        line: &'static str,
        example: &'static str,
        result: &'static str,
    ) -> Declaration {
        self.help = Some(Help {
            line,
            example,
            result,
        });
        self
    }

    /// Says when the function may fail, or that it is volatile.
    pub(crate) const fn purity(mut self, purity: Purity) -> Declaration {
        self.signature.purity = purity;
        self
    }

    /// Works out the result's type from the arguments, where the signature cannot say it.
    pub(crate) const fn typed_by(mut self, rule: ResultRule) -> Declaration {
        self.signature.result_rule = Some(rule);
        self
    }

    /// Marks an aggregate whose result depends on the order of its rows.
    pub(crate) const fn order_sensitive(mut self) -> Declaration {
        if let Role::Aggregate { ordered, .. } = &mut self.signature.role {
            *ordered = true;
        }
        self
    }
}
