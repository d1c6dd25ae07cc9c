//! Functions of any type, and those that give random values.

use arrow::array::{Array, ArrayRef, BooleanArray};
use arrow::buffer::BooleanBuffer;
use arrow::compute::kernels::zip::zip;
use mrsql_base::{Error, Result};
use mrsql_column::compare;
use mrsql_planner::expr::Comparison;
use mrsql_planner::signature::Purity;

use super::hashes::hyphenated_uuid;
use crate::declaration::{BOUND_DIRECTLY, Declaration, fallible, formula, scalar};
use crate::kernel::Args;

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Declaration] = &[
    formula("coalesce(first T, rest T...) -> T", BOUND_DIRECTLY)
        .help("The first argument that is not NULL.", "coalesce(NULL, 2, 3)", "2"),
    formula("ifnull|nvl(value T, fallback T) -> T", "coalesce(value, fallback)")
        .help("The value, or the fallback if it is NULL.", "ifnull(NULL, 'none')", "none"),
    formula("nullif(a any, b any) -> any", "CASE WHEN a = b THEN NULL ELSE a END")
        .help("NULL if the arguments are equal, else the first.", "nullif(4, 4)", "NULL"),
    formula("if|iif(test boolean, yes T, no T) -> T", "CASE WHEN test THEN yes ELSE no END")
        .help("One of two values.", "if(2 > 1, 'up', 'down')", "up"),
    scalar("greatest(first O, rest O...) -> O", |args| extreme(args, Comparison::Greater))
        .help("The greatest argument that is not NULL.", "greatest(3, NULL, 8)", "8"),
    scalar("least(first O, rest O...) -> O", |args| extreme(args, Comparison::Less))
        .help("The least argument that is not NULL.", "least('b', 'a')", "a"),
    formula("typeof(value any) -> text", BOUND_DIRECTLY)
        .help("The name of the value's type.", "typeof(1.50)", "DECIMAL(3,2)"),
    fallible("error(message text) -> any", raise_error)
        .help(
            "Fails the statement with this message.",
            "if(1 < 2, 'fine', error('broken'))", "fine",
        ),
    scalar("random|rand() -> double", |args| args.each_row(|_| fastrand::f64()))
        .purity(Purity::Volatile)
        .help("A number from 0 up to 1.", "random() < 1", "true"),
    scalar("uuid|gen_random_uuid() -> text", |args| args.each_row(|_| random_uuid()))
        .purity(Purity::Volatile)
        .help("A random UUID.", "length(uuid())", "36"),
];

/// `greatest` or `least`: each argument in turn takes over the rows in which it `beats` the best so
/// far.
fn extreme(args: &Args, beats: Comparison) -> Result<ArrayRef> {
    let mut best = args.column(0)?;
    for index in 1..args.values.len() {
        let challenger = args.column(index)?;
        let wins = compare(&challenger.clone().into(), beats, &best.clone().into())?;
        let takes_over = |row| best.is_null(row) || (wins.is_valid(row) && wins.value(row));
        let taken = BooleanBuffer::collect_bool(args.rows, takes_over);
        best = zip(&BooleanArray::new(taken, None), &challenger, &best)?;
    }
    Ok(best)
}

fn raise_error(args: &Args) -> Result<ArrayRef> {
    args.map1(|message: &str| -> Result<i64> { Err(Error::value(message)) })
}

/// 122 random bits, and six that say that they are random.
fn random_uuid() -> String {
    const MARK_BITS: u128 = 0x0000_0000_0000_f000_c000_0000_0000_0000;
    const VERSION_4: u128 = 0x0000_0000_0000_4000_8000_0000_0000_0000;
    let bits = (fastrand::u128(..) & !MARK_BITS) | VERSION_4;
    hyphenated_uuid(&format!("{bits:032x}"))
}
