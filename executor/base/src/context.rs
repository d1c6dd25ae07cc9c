//! What a statement lends to each of its tasks.

use std::time::Instant;

use crate::Interrupt;
use crate::memory::{Budget, Sizes};
use crate::report::Monitor;
use crate::settings::Settings;
use crate::time::Clock;

/// What every task of a statement may use.
pub struct Context<'a> {
    pub settings: &'a Settings,
    pub clock: Clock,
    pub budget: &'a Budget,
    /// Whether the query takes whatever columns a table turns out to have.
    pub open_ended: bool,
    pub interrupt: &'a Interrupt,
    pub monitor: &'a Monitor,
    pub began: Instant,
    /// Whether the work is being cut up for other machines.
    pub is_distributed: bool,
}

impl Context<'_> {
    #[inline]
    pub fn sizes(&self) -> &Sizes {
        &self.budget.sizes
    }
}
