//! Functions of any type.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BooleanArray};
use arrow::compute::kernels::zip::zip;
use mrsql_base::{Error, Result};
use mrsql_column::compare;
use mrsql_planner::expr::Comparison;
use mrsql_planner::signature::Purity;

use super::{Args, Declaration, formula, partial, scalar};

/// For the functions that the binder knows itself, and that are declared only for their help.
pub const BOUND_DIRECTLY: &str = "error('these arguments must be constants')";

#[rustfmt::skip]
pub const FUNCTIONS: &[Declaration] = &[
    formula("coalesce(first T, rest T...) -> T", BOUND_DIRECTLY).help("The first argument that is not NULL.", "coalesce(NULL, 2, 3)", "2"),
    formula("ifnull|nvl(value T, fallback T) -> T", "coalesce(value, fallback)").help("The value, or the fallback if it is NULL.", "ifnull(NULL, 'none')", "none"),
    formula("nullif(a any, b any) -> any", "CASE WHEN a = b THEN NULL ELSE a END").help("NULL if the arguments are equal, else the first.", "nullif(4, 4)", "NULL"),
    formula("if|iif(test boolean, yes T, no T) -> T", "CASE WHEN test THEN yes ELSE no END").help("One of two values.", "if(2 > 1, 'up', 'down')", "up"),
    scalar("greatest(first O, rest O...) -> O", |args| extreme(args, Comparison::Greater)).help("The greatest argument that is not NULL.", "greatest(3, NULL, 8)", "8"),
    scalar("least(first O, rest O...) -> O", |args| extreme(args, Comparison::Less)).help("The least argument that is not NULL.", "least('b', 'a')", "a"),
    formula("typeof(value any) -> text", BOUND_DIRECTLY).help("The name of the value's type.", "typeof(1.50)", "DECIMAL(3,2)"),
    partial("error(message text) -> any", |args| args.map1(|message: &str| Err::<i64, _>(Error::value(message))))
        .help("Fails the statement with this message.", "if(1 < 2, 'fine', error('broken'))", "fine"),
    scalar("random|rand() -> double", |args| args.each_row(|_| (random_bits() >> 11) as f64 / (1_u64 << 53) as f64))
        .purity(Purity::Volatile).help("A number from 0 up to 1.", "random() < 1", "true"),
    scalar("uuid|gen_random_uuid() -> text", |args| args.each_row(|_| uuid()))
        .purity(Purity::Volatile).help("A random UUID.", "length(uuid())", "36"),
];

fn extreme(args: &Args, beats: Comparison) -> Result<ArrayRef> {
    (1..args.values.len()).try_fold(args.column(0)?, |best, at| {
        let other = args.column(at)?;
        let wins = compare(&other.clone().into(), beats, &best.clone().into())?;
        let replaces = |row| best.is_null(row) || (wins.is_valid(row) && wins.value(row));
        let replaces = Arc::new(BooleanArray::new(
            arrow::buffer::BooleanBuffer::collect_bool(args.rows, replaces),
            None,
        ));
        Ok(zip(&replaces, &other, &best)?)
    })
}

fn random_bits() -> u64 {
    fastrand::u64(..)
}

fn uuid() -> String {
    let (high, low) = (
        random_bits() & !0xf000 | 0x4000,
        random_bits() >> 2 | 1 << 63,
    );
    let hex = format!("{high:016x}{low:016x}");
    [
        &hex[..8],
        &hex[8..12],
        &hex[12..16],
        &hex[16..20],
        &hex[20..],
    ]
    .join("-")
}
