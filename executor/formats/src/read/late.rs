//! Late materialisation: a columnar file is filtered before most of its values are decoded.
//!
//! Take `SELECT name FROM people WHERE age > 90 AND city = 'Oslo'`. The plain way decodes three columns in full, and
//! then throws nearly all of it away. Here the reader works through each batch of rows like this:
//!
//! 1. `city` is stored as codes into a small dictionary. `= 'Oslo'` is evaluated once for each entry of the
//!    dictionary, and each row only looks up the verdict on its code. Say that rows 3, 8 and 20 pass.
//! 2. `age > 90` is evaluated on those three rows alone. Say that row 8 passes.
//! 3. `name` is built for row 8 alone. Had no row passed, `name` would not have been decoded at all.
//!
//! The types meet as follows. [`tests_of`] turns a scan's conditions into [`Test`]s, once for the scan. A
//! [`RowFilter`] applies them to one batch after another, and gives the numbers of the rows that pass. It gets its
//! values from the format's [`LazyColumns`], which decode a column only when it is asked for, and give it as a
//! [`Decoded`] column that may still be in codes.

use arrow::array::{Array, ArrayRef, UInt32Array};
use mrsql_base::Result;
use mrsql_column::runtime_filter::AdaptiveFilter;
use mrsql_column::scan::{Check, Scan, Test};
use mrsql_column::{Batch, indices, set_rows};
use mrsql_functions::eval::{Evaluators, positions, try_in_rounds};
use mrsql_planner::expr::columns_of;
use mrsql_planner::{Column, Expr};

use super::decoded::{Coded, Decoded};

/// A test is evaluated on a whole dictionary if that has at most this many entries for each selected row. That is
/// more work than testing those rows, but the verdicts serve every later batch too.
const ENTRIES_PER_ROW: usize = 4;

/// One batch of rows, whose columns are decoded when they are first asked for. Columns are numbered as in the scan.
pub(crate) trait LazyColumns {
    /// How many entries the column's dictionary has, if it has one. This decodes no rows.
    fn dictionary_size(&self, column: usize) -> Option<usize>;

    /// The column in all the rows of the batch.
    fn decoded(&mut self, column: usize) -> Result<&Decoded>;
}

/// The tests that a row must pass to come out of a scan.
///
/// Conditions on the same columns make one test, so that `age > 90 AND age < 100` gathers `age` once. After those come
/// the runtime filters, with which a join rules out keys that its other side does not have.
pub(crate) fn tests_of(scan: &Scan) -> Result<Vec<Test>> {
    let scanned: Vec<Column> = scan
        .columns
        .iter()
        .map(|(_, column)| column.clone())
        .collect();
    let mut tests = vec![];

    let mut remaining = scan.conditions.clone();
    while let Some(first) = remaining.first() {
        let used = first.columns();
        let on_same_columns = remaining.extract_if(.., |condition| condition.columns() == used);
        tests.push(test_of(on_same_columns.collect(), &scanned, scan)?);
    }
    for (column, filter) in &scan.key_filters {
        tests.push(Test {
            columns: positions(&scanned, [*column])?,
            check: Check::Keys(filter.clone()),
            is_volatile: false,
        });
    }
    Ok(tests)
}

/// The test that all these conditions are true. It is given a batch of just the columns that they use.
fn test_of(conditions: Vec<&Expr>, scanned: &[Column], scan: &Scan) -> Result<Test> {
    let used: Vec<Column> = columns_of(conditions.iter().copied()).into_iter().collect();
    let is_volatile = conditions.iter().any(|condition| condition.is_volatile());
    let evaluators = Evaluators::new(conditions, &used, &scan.context.clock)?;
    Ok(Test {
        columns: positions(scanned, &used)?,
        check: Check::Terms(Box::new(move |batch| evaluators.all_true(batch))),
        is_volatile,
    })
}

/// Applies a scan's tests to batches of rows.
///
/// It remembers its verdicts on dictionaries, so it must see only batches in which each column has the same
/// dictionary. In Parquet those are the batches of one row group.
pub(crate) struct RowFilter<'a> {
    tests: Vec<RunningTest<'a>>,
}

impl<'a> RowFilter<'a> {
    pub(crate) fn new(tests: &'a [Test]) -> RowFilter<'a> {
        RowFilter {
            tests: tests.iter().map(RunningTest::new).collect(),
        }
    }

    /// The rows of a batch that pass every test.
    ///
    /// Tests run in the order of their cost and not as the query has them, so one may raise an error on a row that
    /// another would have dropped: `100 / n > 1` on a row that fails `n <> 0`. Such a test is put off, and tried again
    /// on the rows that the others leave. Its error counts only when no other test is left to drop the row.
    pub(crate) fn select(
        &mut self,
        columns: &mut dyn LazyColumns,
        rows: usize,
    ) -> Result<Selection> {
        let mut selection = Selection::All(rows);
        let order = self.cheapest_first(columns, rows);
        // The outer result is for errors that end the scan, and the inner one for those that put the test off.
        try_in_rounds(order, |index| {
            if selection.count() == 0 {
                return Ok(Ok(()));
            }
            let running = &mut self.tests[index];
            // A damaged page is not the test's fault, so its columns are decoded before it runs.
            for column in &running.test.columns {
                columns.decoded(*column)?;
            }
            Ok(running.narrow(&mut selection, columns))
        })?;
        Ok(selection)
    }

    /// The numbers of the tests. Those that can be answered from a small dictionary come first: one with no more
    /// entries than the batch has rows, so that even its first evaluation costs no more than testing the rows.
    fn cheapest_first(&self, columns: &dyn LazyColumns, rows: usize) -> Vec<usize> {
        let is_cheap = |running: &RunningTest| {
            let column = running.only_input();
            let entries = column.and_then(|column| columns.dictionary_size(column));
            entries.is_some_and(|entries| entries <= rows)
        };
        let mut order: Vec<usize> = (0..self.tests.len()).collect();
        order.sort_by_key(|index| !is_cheap(&self.tests[*index]));
        order
    }
}

/// The rows of a batch that are still in.
pub(crate) enum Selection {
    /// Every one of so many rows, so that a column can be used as it is.
    All(usize),
    /// The rows with these numbers, in rising order.
    Only(UInt32Array),
}

impl Selection {
    pub(crate) fn count(&self) -> usize {
        match self {
            Selection::All(rows) => *rows,
            Selection::Only(rows) => rows.len(),
        }
    }

    /// A column's values in the selected rows. This is where codes become values.
    pub(crate) fn gather(&self, column: &Decoded) -> Result<ArrayRef> {
        match self {
            Selection::All(_) => column.all_values(),
            Selection::Only(rows) => column.values_in(rows),
        }
    }

    /// The selected rows for which `passes` is true.
    #[inline]
    fn rows_where(&self, passes: impl Fn(u32) -> bool) -> Vec<u32> {
        match self {
            Selection::All(rows) => filter_without_branches(0..*rows as u32, passes),
            Selection::Only(rows) => filter_without_branches(rows.values().iter().copied(), passes),
        }
    }

    /// The rows at some places in the selection. In the selection 3, 8, 20, the places 0 and 2 are the rows 3 and 20.
    fn rows_at(&self, mut places: Vec<u32>) -> Vec<u32> {
        if let Selection::Only(rows) = self {
            for place in &mut places {
                *place = rows.values()[*place as usize];
            }
        }
        places
    }

    /// Keeps only these of the selected rows.
    fn keep(&mut self, rows: Vec<u32>) {
        if rows.len() < self.count() {
            *self = Selection::Only(indices(rows));
        }
    }
}

/// A test, with what has been learned about it from earlier batches.
struct RunningTest<'a> {
    test: &'a Test,
    verdicts: Verdicts,
    /// Applies a runtime filter, and suspends it while it drops too few rows to pay. Conditions do not use it.
    key_filter: AdaptiveFilter,
}

/// What is known of a test's result on the entries of its column's dictionary.
enum Verdicts {
    /// The dictionary has not been judged.
    Unknown,
    /// For each code, whether a row with that code passes.
    Known(Vec<bool>),
    /// The test raised an error on some entry. Perhaps no selected row has that entry, so the rows are tested instead.
    Unusable,
}

impl<'a> RunningTest<'a> {
    fn new(test: &'a Test) -> RunningTest<'a> {
        let runtime_filter = match &test.check {
            Check::Keys(filter) => Some(filter.clone()),
            Check::Terms(_) => None,
        };
        RunningTest {
            test,
            verdicts: Verdicts::Unknown,
            key_filter: AdaptiveFilter::new(runtime_filter),
        }
    }

    /// The one column whose value decides the test, if there is such a column. There is none for `a < b`, nor for
    /// `a < random()`, which must draw anew for each row.
    fn only_input(&self) -> Option<usize> {
        match self.test.columns[..] {
            [column] if !self.test.is_volatile => Some(column),
            _ => None,
        }
    }

    /// Takes the rows that fail the test out of the selection. After an error the selection is as it was.
    fn narrow(&mut self, selection: &mut Selection, columns: &mut dyn LazyColumns) -> Result<()> {
        if let Some(column) = self.only_input()
            && let Some(coded) = columns.decoded(column)?.as_dictionary()
            && let Some(verdicts) = self.verdicts_on(coded, selection.count())
        {
            let codes = coded.codes.as_slice();
            let passing = selection.rows_where(|row| verdicts[codes[row as usize] as usize]);
            selection.keep(passing);
            return Ok(());
        }
        self.narrow_by_values(selection, columns)
    }

    /// The general way: gathers the test's columns in the selected rows, and evaluates it on them.
    fn narrow_by_values(
        &mut self,
        selection: &mut Selection,
        columns: &mut dyn LazyColumns,
    ) -> Result<()> {
        let mut inputs = vec![];
        for column in &self.test.columns {
            inputs.push(selection.gather(columns.decoded(*column)?)?);
        }
        let passed = match &self.test.check {
            Check::Terms(all_true) => all_true(&Batch::new(inputs, selection.count()))?,
            Check::Keys(_) => match self.key_filter.candidates(&inputs[0])? {
                Some(candidates) => candidates,
                // The filter is resting. That is safe, since the join itself drops the rows that do not match.
                None => return Ok(()),
            },
        };
        let passing = selection.rows_at(set_rows(&passed));
        selection.keep(passing);
        Ok(())
    }

    /// The verdict on each code, if that is known, or is worth finding out for the sake of so many rows.
    fn verdicts_on(&mut self, column: &Coded, rows: usize) -> Option<&[bool]> {
        let is_worth_judging = column.values.len() <= ENTRIES_PER_ROW * rows;
        if matches!(self.verdicts, Verdicts::Unknown) && is_worth_judging {
            self.verdicts = match self.judge(column) {
                Ok(verdicts) => Verdicts::Known(verdicts),
                Err(_) => Verdicts::Unusable,
            };
        }
        match &self.verdicts {
            Verdicts::Known(verdicts) => Some(verdicts),
            Verdicts::Unknown | Verdicts::Unusable => None,
        }
    }

    /// Evaluates the test on a dictionary, as if each entry were a row.
    fn judge(&self, column: &Coded) -> Result<Vec<bool>> {
        let entries = column.entries()?;
        let count = entries.len();
        let passed = match &self.test.check {
            Check::Terms(all_true) => all_true(&Batch::new(vec![entries], count))?,
            Check::Keys(filter) => filter.candidates(&entries)?,
        };
        Ok(passed.iter().collect())
    }
}

/// The rows for which `passes` is true.
///
/// An `if` here would often be mispredicted. So every row is written to the next free slot, and only one that passes
/// goes on to occupy it.
#[inline]
fn filter_without_branches(
    rows: impl ExactSizeIterator<Item = u32>,
    passes: impl Fn(u32) -> bool,
) -> Vec<u32> {
    let mut passing = vec![0; rows.len()];
    let mut count = 0;
    for row in rows {
        passing[count] = row;
        count += usize::from(passes(row));
    }
    passing.truncate(count);
    passing
}
