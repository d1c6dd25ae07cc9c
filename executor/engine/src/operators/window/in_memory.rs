//! Evaluates a window over rows that fit in memory, and that hold whole partitions.

use mrsql_base::Result;
use mrsql_column::Batch;
use mrsql_planner::plan::Window;

use super::calls::evaluate_call;
use super::sorted::WindowOperator;

/// What sorting takes for each row, with the row's partition, peers and frame.
const BOOKKEEPING_BYTES_PER_ROW: usize = 64;
const RESULT_BYTES_PER_ROW: usize = 16;

/// The memory that it takes to evaluate so many rows, of so many bytes in all, at once.
pub fn bytes_needed(window: &Window, bytes: usize, rows: usize) -> usize {
    let unsorted_and_sorted = 2 * bytes;
    let per_row = BOOKKEEPING_BYTES_PER_ROW + RESULT_BYTES_PER_ROW * window.calls.len();
    unsorted_and_sorted + per_row * rows
}

/// The rows in window order, with a further column for each call.
pub fn evaluate_in_memory(operator: WindowOperator, rows: Batch) -> Result<Batch> {
    let sorted = operator.sort(rows)?;
    let mut columns = sorted.batch.columns.clone();
    for (_, call) in &operator.window.calls {
        columns.push(evaluate_call(&sorted, call)?);
    }
    Ok(Batch::new(columns, sorted.count()))
}
