//! What a statement lends to each of its tasks.

use std::time::Instant;

use crate::interrupt::Interrupt;
use crate::memory::{Budget, Sizes};
use crate::report::Monitor;
use crate::settings::Settings;
use crate::time::Clock;

/// What every task of a statement may use. It stays the same while a job runs.
pub struct Context<'a> {
    /// The session's settings.
    pub settings: &'a Settings,
    /// The time zone, and the statement's `now()`.
    pub clock: Clock,
    /// The memory that the tasks share.
    pub budget: &'a Budget,
    /// Whether the query takes whatever columns a table turns out to have, as `SELECT *` does.
    /// A JSON key that the sample did not show then has the statement planned again.
    pub open_ended: bool,
    /// Tasks check this between batches.
    pub interrupt: &'a Interrupt,
    /// Where the statement's report is kept.
    pub monitor: &'a Monitor,
    /// When the statement began. The times in its report count from then.
    pub began: Instant,
    /// Whether the work is being cut up for other machines.
    pub is_distributed: bool,
}

impl Context<'_> {
    /// The sizes of batches, splits and partitions that fit the budget.
    #[inline]
    pub fn sizes(&self) -> &Sizes {
        &self.budget.sizes
    }
}
