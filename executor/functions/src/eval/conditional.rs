//! `AND`, `OR`, `CASE` and `COALESCE`. A branch raises no error for the rows that it does not apply to.

use std::sync::Arc;

use arrow::array::{Array, AsArray, BooleanArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use mrsql_base::Result;
use mrsql_column::{self as column, Batch, Vector, indices};

use super::{Evaluator, Step};

impl Evaluator {
    /// A value for every row, of which only the chosen ones mean anything.
    fn evaluate_where(&self, batch: &Batch, chosen: &BooleanBuffer) -> Result<Vector> {
        let count = chosen.count_set_bits();
        if count == batch.rows || matches!(self.step, Step::Column(_) | Step::Constant(_)) {
            return self.evaluate(batch);
        }
        // Picking rows out costs more than a cheap operator would spend on the others.
        let is_cheap = matches!(self.step, Step::Compare(_) | Step::IsNull)
            && self.args.iter().all(|arg| arg.args.is_empty());
        if !self.can_fail
            && (is_cheap || 2 * count > batch.rows)
            && let Ok(all) = self.evaluate(batch)
        {
            return Ok(all);
        }
        let values = self.evaluate(&self.narrowed(batch, chosen)?)?;
        if values.constant {
            return Ok(values);
        }
        let mut places = vec![0; batch.rows];
        chosen
            .set_indices()
            .zip(0..)
            .for_each(|(row, place)| places[row] = place);
        Ok(column::take(&values.array, &indices(places))?.into())
    }

    /// Among the chosen rows, those for which this condition has the given value, and those for which it is NULL.
    fn test(
        &self,
        batch: &Batch,
        chosen: &BooleanBuffer,
        value: bool,
    ) -> Result<(BooleanBuffer, Option<BooleanBuffer>)> {
        let truths = self.evaluate_where(batch, chosen)?.column(batch.rows)?;
        let bits = truths.as_boolean().values();
        let matching = if value {
            bits & chosen
        } else {
            &!bits & chosen
        };
        Ok(match truths.nulls() {
            Some(nulls) => (&matching & nulls.inner(), Some(&!nulls.inner() & chosen)),
            None => (matching, None),
        })
    }
}

/// Narrows the undecided rows by each term. A term that fails is tried again after the others, which may be what
/// guards it.
fn narrow_by_each(
    terms: &[Evaluator],
    rows: usize,
    mut narrow: impl FnMut(&Evaluator, &BooleanBuffer) -> Result<BooleanBuffer>,
) -> Result<BooleanBuffer> {
    let mut undecided = BooleanBuffer::new_set(rows);
    try_in_rounds(terms.iter().collect(), |term| {
        let is_open = undecided.count_set_bits() > 0;
        Ok(if is_open {
            narrow(term, &undecided).map(|left| undecided = left)
        } else {
            Ok(())
        })
    })?;
    Ok(undecided)
}

/// Tries each term, and those that fail again after the others, which may be what guards them. The inner result is
/// the term's own; an outer error ends all at once.
pub fn try_in_rounds<T: Copy>(
    mut waiting: Vec<T>,
    mut attempt: impl FnMut(T) -> Result<Result<()>>,
) -> Result<()> {
    loop {
        let (mut failed, mut first_error) = (vec![], None);
        for term in &waiting {
            if let Err(error) = attempt(*term)? {
                failed.push(*term);
                first_error.get_or_insert(error);
            }
        }
        match first_error {
            None => return Ok(()),
            Some(error) if failed.len() == waiting.len() => return Err(error),
            Some(_) => waiting = failed,
        }
    }
}

pub fn all_true(terms: &[Evaluator], batch: &Batch) -> Result<BooleanBuffer> {
    narrow_by_each(terms, batch.rows, |term, undecided| {
        Ok(term.test(batch, undecided, true)?.0)
    })
}

pub fn connective(terms: &[Evaluator], decided_by: bool, batch: &Batch) -> Result<Vector> {
    let mut unknown = BooleanBuffer::new_unset(batch.rows);
    let undecided = narrow_by_each(terms, batch.rows, |term, undecided| {
        let (decided, nulls) = term.test(batch, undecided, decided_by)?;
        nulls.iter().for_each(|nulls| unknown = &unknown | nulls);
        Ok(undecided ^ &decided)
    })?;
    let nulls =
        Some(NullBuffer::new(!&(&unknown & &undecided))).filter(|nulls| nulls.null_count() > 0);
    Ok(Vector {
        array: Arc::new(BooleanArray::new(
            if decided_by { !&undecided } else { undecided },
            nulls,
        )),
        constant: false,
    })
}

/// A result that is put together from branches, each for some of the rows.
struct Branches {
    open: BooleanBuffer,
    values: Vec<Vector>,
    choices: Vec<u32>,
}

impl Branches {
    fn new(rows: usize) -> Branches {
        Branches {
            open: BooleanBuffer::new_set(rows),
            values: vec![],
            choices: vec![0; rows],
        }
    }

    /// Gives these rows their values, and says whether any are still open.
    fn settle(&mut self, rows: &BooleanBuffer, values: Vector) -> bool {
        if !self.values.is_empty() {
            rows.set_indices()
                .for_each(|row| self.choices[row] = self.values.len() as u32);
        }
        self.values.push(values);
        self.open = &self.open ^ rows;
        self.open.count_set_bits() > 0
    }

    fn finish(mut self) -> Result<Vector> {
        if self.values.len() == 1 {
            return Ok(self.values.remove(0));
        }
        let arrays = self.values.iter().map(|values| &values.array);
        if self.values.iter().all(|values| values.constant) {
            return Ok(column::take(&column::concat(arrays)?, &indices(self.choices))?.into());
        }
        let masks: Vec<usize> = self
            .values
            .iter()
            .map(|values| if values.constant { 0 } else { usize::MAX })
            .collect();
        let places: Vec<_> = self
            .choices
            .iter()
            .enumerate()
            .map(|(row, at)| (*at as usize, row & masks[*at as usize]))
            .collect();
        Ok(
            arrow::compute::interleave(&arrays.map(AsRef::as_ref).collect::<Vec<_>>(), &places)?
                .into(),
        )
    }
}

pub fn case(args: &[Evaluator], batch: &Batch) -> Result<Vector> {
    let mut branches = Branches::new(batch.rows);
    for branch in args.chunks(2) {
        let rows = match branch {
            [condition, _] => condition.test(batch, &branches.open, true)?.0,
            _ => branches.open.clone(),
        };
        if rows.count_set_bits() > 0
            && !branches.settle(
                &rows,
                branch[branch.len() - 1].evaluate_where(batch, &rows)?,
            )
        {
            break;
        }
    }
    branches.finish()
}

pub fn coalesce(args: &[Evaluator], batch: &Batch) -> Result<Vector> {
    let mut branches = Branches::new(batch.rows);
    for (at, arg) in args.iter().enumerate() {
        let values = arg.evaluate_where(batch, &branches.open)?;
        let rows = match values
            .array
            .nulls()
            .filter(|nulls| nulls.null_count() > 0 && at + 1 < args.len())
        {
            Some(_) if values.constant => continue,
            Some(nulls) => nulls.inner() & &branches.open,
            None => branches.open.clone(),
        };
        if !branches.settle(&rows, values) {
            break;
        }
    }
    branches.finish()
}
