//! Hive's functions of any type.

use arrow::array::ArrayRef;
use mrsql_base::Result;

use super::cast::cast;
use crate::declaration::{BOUND_DIRECTLY, Declaration, formula, scalar};
use crate::kernel::Args;

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Declaration] = &[
    scalar("_cast(value any, example any) -> any", cast_like_example)
        .typed_by(|args| Ok(args[1].ty.clone())),
    formula("nvl2(test any, yes T, no T) -> T", "CASE WHEN test IS NULL THEN no ELSE yes END"),
    formula("isnull(x any) -> boolean", "x IS NULL"),
    formula("isnotnull(x any) -> boolean", "x IS NOT NULL"),
    formula("raise_error(message text) -> any", "error(message)"),
    formula(
        "assert_true(test boolean) -> any",
        "CASE WHEN test THEN NULL ELSE error('assert_true failed') END",
    ),
    formula("concat(first any, rest any...) -> any", BOUND_DIRECTLY),
    formula("printf|format_string(format text, values any...) -> text", BOUND_DIRECTLY),
    formula("map(keys_and_values any...) -> any", BOUND_DIRECTLY),
    formula("struct(first any, rest any...) -> struct", BOUND_DIRECTLY),
    formula("named_struct(name text, value any, rest any...) -> struct", BOUND_DIRECTLY),
];

/// A function cannot take a type, so the second argument is a NULL of the wanted one.
fn cast_like_example(args: &Args) -> Result<ArrayRef> {
    cast(&args.column(0)?, args.types[0], args.result, args.clock)
}
