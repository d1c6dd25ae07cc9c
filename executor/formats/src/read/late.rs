//! Late materialisation: a columnar source applies its scan's filters itself. Each test reads only its own columns,
//! and only in the rows that the tests before it left. A test of a dictionary is made once for each entry.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, PrimitiveArray, UInt32Array};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::{ArrowPrimitiveType, DataType, Float64Type, Int64Type};
use mrsql_base::Result;
use mrsql_column::scan::{Check, Scan, Test};
use mrsql_column::sift::Sifter;
use mrsql_column::{Batch, indices, take};
use mrsql_functions::eval::{Evaluators, positions, try_in_rounds};
use mrsql_planner::Column;
use mrsql_planner::expr::columns_of;

/// Some rows of one column.
pub enum Stretch {
    Values(ArrayRef),
    /// Each row is the value at its code. The last value stands for NULL. A dictionary is the same for every stretch.
    Coded {
        values: ArrayRef,
        codes: Vec<u32>,
        has_nulls: bool,
        is_dictionary: bool,
    },
}

/// The columns of some rows, each decoded when it is first asked for.
pub trait LateColumns {
    fn dictionary_size(&self, column: usize) -> Option<usize>;
    fn stretch(&mut self, column: usize) -> Result<&Stretch>;
}

fn gathered<T: ArrowPrimitiveType>(
    values: &ArrayRef,
    codes: &[u32],
    nulls: Option<NullBuffer>,
) -> ArrayRef {
    let values: &[T::Native] = values.as_primitive::<T>().values();
    Arc::new(PrimitiveArray::<T>::new(
        codes.iter().map(|code| values[*code as usize]).collect(),
        nulls,
    ))
}

impl Stretch {
    pub fn column(&self, rows: Option<&UInt32Array>) -> Result<ArrayRef> {
        let (values, codes, has_nulls) = match self {
            Stretch::Values(values) => {
                return rows.map_or(Ok(values.clone()), |rows| take(values, rows));
            }
            Stretch::Coded {
                values,
                codes,
                has_nulls,
                ..
            } => (values, codes, *has_nulls),
        };
        let chosen: Option<Vec<u32>> = rows.map(|rows| {
            rows.values()
                .iter()
                .map(|row| codes[*row as usize])
                .collect()
        });
        let (codes, null) = (chosen.as_ref().unwrap_or(codes), values.len() as u32 - 1);
        let nulls =
            has_nulls.then(|| NullBuffer::new(mrsql_column::test_each(codes, |code| code != null)));
        Ok(match values.data_type() {
            DataType::Int64 => gathered::<Int64Type>(values, codes, nulls),
            DataType::Float64 => gathered::<Float64Type>(values, codes, nulls),
            _ => Arc::new(mrsql_column::text::TextBuilder::picked(
                values.as_string_view(),
                codes,
                nulls,
            )),
        })
    }
}

/// The scan's conditions, with those of the same columns together, and then its key filters.
pub fn tests(scan: &Scan) -> Result<Vec<Test>> {
    let all: Vec<Column> = scan
        .columns
        .iter()
        .map(|(_, column)| column.clone())
        .collect();
    let (mut rest, mut tests) = (scan.conditions.clone(), vec![]);
    while let Some(first) = rest.first() {
        let used = first.columns();
        let terms: Vec<_> = rest.extract_if(.., |term| term.columns() == used).collect();
        let own: Vec<Column> = columns_of(terms.iter().copied()).into_iter().collect();
        // What gives each row an answer of its own must not be asked of a dictionary, and so names its column twice.
        let own = if terms.iter().any(|term| term.is_volatile()) {
            [own.clone(), own].concat()
        } else {
            own
        };
        let columns = positions(&all, &own)?;
        let terms = Evaluators::new(terms, &own, &scan.context.clock)?;
        tests.push(Test {
            columns,
            check: Check::Terms(Box::new(move |batch| terms.all_true(batch))),
        });
    }
    for (column, filter) in &scan.key_filters {
        tests.push(Test {
            columns: positions(&all, [*column])?,
            check: Check::Keys(filter.clone()),
        });
    }
    Ok(tests)
}

/// The tests' use on one set of dictionaries.
pub struct Tester<'a> {
    tests: &'a [Test],
    /// For each test, whether each entry of its column's dictionary passes, unless the test fails on some entry.
    verdicts: Vec<Option<Option<Vec<bool>>>>,
    sifters: Vec<Sifter>,
}

impl<'a> Tester<'a> {
    pub fn new(tests: &'a [Test]) -> Tester<'a> {
        let sifter = |test: &Test| {
            Sifter::new(if let Check::Keys(filter) = &test.check {
                Some(filter.clone())
            } else {
                None
            })
        };
        Tester {
            tests,
            verdicts: vec![None; tests.len()],
            sifters: tests.iter().map(sifter).collect(),
        }
    }

    /// The rows that pass, or `None` for all.
    pub fn passing(
        &mut self,
        columns: &mut dyn LateColumns,
        rows: usize,
    ) -> Result<Option<UInt32Array>> {
        let is_cheap = |at: &usize| matches!(self.tests[*at].columns[..], [only] if columns.dictionary_size(only).is_some_and(|size| size <= rows));
        let (mut waiting, mut passing): (Vec<usize>, Option<UInt32Array>) =
            ((0..self.tests.len()).collect(), None);
        waiting.sort_by_key(|at| !is_cheap(at));
        try_in_rounds(waiting, |at| {
            if passing.as_ref().is_some_and(Array::is_empty) {
                return Ok(Ok(()));
            }
            self.tests[at]
                .columns
                .iter()
                .try_for_each(|column| columns.stretch(*column).map(drop))?;
            let narrowed = self.narrow(at, columns, passing.as_ref(), rows);
            Ok(narrowed.map(|left| {
                passing = left
                    .filter(|left| left.len() < rows)
                    .map(indices)
                    .or(passing.take())
            }))
        })?;
        Ok(passing)
    }

    fn narrow(
        &mut self,
        at: usize,
        columns: &mut dyn LateColumns,
        passing: Option<&UInt32Array>,
        rows: usize,
    ) -> Result<Option<Vec<u32>>> {
        let (test, count) = (&self.tests[at], passing.map_or(rows, Array::len));
        if let [only] = test.columns[..]
            && let Stretch::Coded {
                values,
                codes,
                is_dictionary: true,
                ..
            } = columns.stretch(only)?
            && (self.verdicts[at].is_some() || values.len() <= 4 * count)
            && let Some(verdicts) =
                self.verdicts[at].get_or_insert_with(|| verdicts(test, values).ok())
        {
            let passes = |row: u32| verdicts[codes[row as usize] as usize];
            return Ok(Some(match passing {
                Some(passing) => kept(passing.values().iter().copied(), passes),
                None => kept(0..codes.len() as u32, passes),
            }));
        }
        let own = test
            .columns
            .iter()
            .map(|column| columns.stretch(*column)?.column(passing))
            .collect::<Result<Vec<_>>>()?;
        let passed = match &test.check {
            Check::Terms(terms) => Some(terms(&Batch::new(own, count))?),
            Check::Keys(_) => self.sifters[at].candidates(&own[0])?,
        };
        Ok(passed.map(|passed| {
            let mut left = mrsql_column::set_rows(&passed);
            passing.into_iter().for_each(|passing| {
                left.iter_mut()
                    .for_each(|row| *row = passing.values()[*row as usize])
            });
            left
        }))
    }
}

/// Without a branch, which would be mispredicted.
#[inline]
fn kept(rows: impl ExactSizeIterator<Item = u32>, passes: impl Fn(u32) -> bool) -> Vec<u32> {
    let (mut kept, mut count) = (vec![0; rows.len()], 0);
    for row in rows {
        kept[count] = row;
        count += usize::from(passes(row));
    }
    kept.truncate(count);
    kept
}

fn verdicts(test: &Test, dictionary: &ArrayRef) -> Result<Vec<bool>> {
    let entries = dictionary.len();
    let entries = arrow::compute::nullif(
        dictionary,
        &BooleanArray::new(
            BooleanBuffer::collect_bool(entries, |at| at + 1 == entries),
            None,
        ),
    )?;
    let passed = match &test.check {
        Check::Terms(terms) => terms(&Batch::new(vec![entries], dictionary.len()))?,
        Check::Keys(filter) => filter.candidates(&entries)?,
    };
    Ok(passed.iter().collect())
}
