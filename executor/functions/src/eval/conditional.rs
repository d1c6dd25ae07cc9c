//! `AND`, `OR`, `CASE` and `COALESCE`: the expressions that evaluate an argument for only some
//! rows.
//!
//! Each keeps a bitmap of the rows that are still undecided, and evaluates its next argument for
//! those alone. That saves work, and it keeps a promise: a branch raises no error for the rows that
//! it does not apply to, so `CASE WHEN x <> 0 THEN 10 / x END` never divides by zero.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use mrsql_base::Result;
use mrsql_column::{Batch, Vector, indices, take};

use super::branches::Branches;
use super::evaluator::{Evaluator, Step};
use super::retry::try_in_rounds;

/// What a condition gave for the chosen rows. The other rows are neither true, false nor NULL.
struct Truths<'a> {
    values: ArrayRef,
    chosen: &'a BooleanBuffer,
}

impl<'a> Truths<'a> {
    fn of(condition: &Evaluator, batch: &Batch, chosen: &'a BooleanBuffer) -> Result<Truths<'a>> {
        let values = evaluate_where(condition, batch, chosen)?.column(batch.rows)?;
        Ok(Truths { values, chosen })
    }

    fn rows_with(&self, truth: bool) -> BooleanBuffer {
        let bits = self.values.as_boolean().values();
        let rows = if truth {
            bits & self.chosen
        } else {
            &!bits & self.chosen
        };
        match self.values.nulls() {
            Some(nulls) => &rows & nulls.inner(),
            None => rows,
        }
    }

    fn null_rows(&self) -> Option<BooleanBuffer> {
        let is_valid = self.values.nulls()?.inner();
        Some(&!is_valid & self.chosen)
    }
}

/// A value for every row, of which only the chosen ones mean anything.
fn evaluate_where(expr: &Evaluator, batch: &Batch, chosen: &BooleanBuffer) -> Result<Vector> {
    let chosen_count = chosen.count_set_bits();
    if chosen_count == batch.rows || matches!(expr.step, Step::Column(_) | Step::Constant(_)) {
        return expr.evaluate(batch);
    }
    // Picking the rows out can cost more than evaluating the others too. An overflow may then come
    // from a row that was not chosen, so after an error they are picked out after all.
    let most_are_chosen = 2 * chosen_count > batch.rows;
    if !expr.is_likely_to_fail
        && (most_are_chosen || is_cheap(expr))
        && let Ok(values) = expr.evaluate(batch)
    {
        return Ok(values);
    }
    let input = expr.reshaped_input(batch, |read| read.filter(chosen))?;
    let values = expr.evaluate(&input)?;
    scatter(values, chosen)
}

/// Whether the expression is one simple test of columns and constants.
fn is_cheap(expr: &Evaluator) -> bool {
    let is_test = matches!(expr.step, Step::Compare(_) | Step::IsNull);
    is_test && expr.args.iter().all(|arg| arg.args.is_empty())
}

/// Moves the values of the chosen rows back to those rows. The other rows repeat the first value.
fn scatter(values: Vector, chosen: &BooleanBuffer) -> Result<Vector> {
    if values.constant {
        return Ok(values);
    }
    let mut sources = vec![0; chosen.len()];
    for (source, row) in chosen.set_indices().enumerate() {
        sources[row] = source as u32;
    }
    Ok(take(&values.array, &indices(sources))?.into())
}

/// The rows that are undecided after every term. `narrow` is given a term and the undecided rows,
/// and gives those that it leaves so.
fn narrow_by_each(
    terms: &[Evaluator],
    rows: usize,
    mut narrow: impl FnMut(&Evaluator, &BooleanBuffer) -> Result<BooleanBuffer>,
) -> Result<BooleanBuffer> {
    let mut undecided = BooleanBuffer::new_set(rows);
    let mut apply = |term| -> Result<()> {
        if undecided.count_set_bits() > 0 {
            undecided = narrow(term, &undecided)?;
        }
        Ok(())
    };
    try_in_rounds(terms.iter().collect(), |term| Ok(apply(term)))?;
    Ok(undecided)
}

/// The rows that pass a filter. Unlike [`and`], it need not tell NULL from false.
pub(super) fn all_true(terms: &[Evaluator], batch: &Batch) -> Result<BooleanBuffer> {
    narrow_by_each(terms, batch.rows, |term, passing| {
        Ok(Truths::of(term, batch, passing)?.rows_with(true))
    })
}

pub(super) fn and(terms: &[Evaluator], batch: &Batch) -> Result<Vector> {
    connective(terms, false, batch)
}

pub(super) fn or(terms: &[Evaluator], batch: &Batch) -> Result<Vector> {
    connective(terms, true, batch)
}

/// One term with the `decisive` value gives a row that value: false for `AND`, true for `OR`. A row
/// without one is NULL if any term was, and otherwise has the opposite value.
fn connective(terms: &[Evaluator], decisive: bool, batch: &Batch) -> Result<Vector> {
    let mut had_null = BooleanBuffer::new_unset(batch.rows);
    let undecided = narrow_by_each(terms, batch.rows, |term, undecided| {
        let truths = Truths::of(term, batch, undecided)?;
        if let Some(null_rows) = truths.null_rows() {
            had_null = &had_null | &null_rows;
        }
        Ok(undecided ^ &truths.rows_with(decisive))
    })?;

    let is_null = &had_null & &undecided;
    let nulls = (is_null.count_set_bits() > 0).then(|| NullBuffer::new(!&is_null));
    let is_true = if decisive { !&undecided } else { undecided };
    let results: ArrayRef = Arc::new(BooleanArray::new(is_true, nulls));
    Ok(results.into())
}

/// The arguments are conditions and results in turn, and then the `ELSE`.
pub(super) fn case(args: &[Evaluator], batch: &Batch) -> Result<Vector> {
    let mut branches = Branches::new(batch.rows);
    for branch in args.chunks(2) {
        let rows = match branch {
            [condition, _] => Truths::of(condition, batch, branches.undecided())?.rows_with(true),
            _otherwise => branches.undecided().clone(),
        };
        if rows.count_set_bits() == 0 {
            continue;
        }
        let result = &branch[branch.len() - 1];
        branches.decide(&rows, evaluate_where(result, batch, &rows)?);
        if branches.is_complete() {
            break;
        }
    }
    branches.finish()
}

pub(super) fn coalesce(args: &[Evaluator], batch: &Batch) -> Result<Vector> {
    let mut branches = Branches::new(batch.rows);
    for (index, arg) in args.iter().enumerate() {
        let values = evaluate_where(arg, batch, branches.undecided())?;
        // The last argument takes all the rows that are left, NULL or not.
        let passes_rows_on = index + 1 < args.len() && values.array.null_count() > 0;
        if passes_rows_on && values.constant {
            continue;
        }
        let rows = match values.array.nulls() {
            Some(nulls) if passes_rows_on => nulls.inner() & branches.undecided(),
            _ => branches.undecided().clone(),
        };
        branches.decide(&rows, values);
        if branches.is_complete() {
            break;
        }
    }
    branches.finish()
}
