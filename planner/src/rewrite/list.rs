//! The rewrites, by name and in the order in which they run, and [`Rewrites`], a choice among them.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{distinct, inline, join_order, prune, pushdown, recheck, shared_scans, top};
use crate::catalog::Catalog;
use crate::error::{Error, Result};
use crate::plan::Query;

/// One pass over a query.
struct Rewrite {
    /// What `SET rewrites` calls it.
    name: &'static str,
    run: fn(&mut Query, &dyn Catalog),
}

/// Runtime filters are steps of a job, not operators of a plan, so they are added while the stages are cut.
const RUNTIME_FILTERS: &str = "runtime_filters";

const REWRITES: &[Rewrite] = &[
    // First, so that each reader's filters can go into its own copy.
    Rewrite {
        name: "inline_shared_plans",
        run: |query, _| inline::inline_shared_plans(query),
    },
    Rewrite {
        name: "push_filters",
        run: |query, catalog| query.change_plans(|plan| pushdown::push_filters(plan, catalog)),
    },
    // An unused operator between two joins would keep them from being ordered together.
    Rewrite {
        name: "prune_early",
        run: |query, _| prune::prune(query),
    },
    Rewrite {
        name: "order_joins",
        run: |query, _| query.change_plans(join_order::order_joins),
    },
    // Only once the joins are in order is it known which of them a tentative condition ends up in.
    Rewrite {
        name: "merge_rechecks",
        run: |query, _| query.change_plans(recheck::merge_into_joins),
    },
    Rewrite {
        name: "bound_rankings",
        run: |query, _| query.change_plans(top::bound_rankings),
    },
    Rewrite {
        name: "split_distinct_aggregates",
        run: |query, _| query.change_plans(distinct::split_distinct_aggregates),
    },
    Rewrite {
        name: "share_text_scans",
        run: |query, _| {
            // A shared scan reads the columns of all its readers, so those must be known.
            prune::prune(query);
            shared_scans::share_text_scans(query);
        },
    },
    Rewrite {
        name: RUNTIME_FILTERS,
        run: |_, _| {},
    },
];

/// Runs the chosen rewrites.
pub(crate) fn apply(query: &mut Query, catalog: &dyn Catalog, chosen: Rewrites) {
    for rewrite in REWRITES {
        if chosen.includes(rewrite.name) {
            (rewrite.run)(query, catalog);
        }
    }
    // This is no choice: a scan checks each column that it reads, and must not fail on one that the query ignores.
    prune::prune(query);
}

/// A choice of rewrites. No result depends on it, which tests show by leaving out each in turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rewrites {
    /// Bit `n` is set if the rewrite at position `n` of the list is left out.
    left_out: u32,
}

impl Rewrites {
    /// Every rewrite.
    pub const ALL: Rewrites = Rewrites { left_out: 0 };
    /// No rewrite: the query runs as it is written.
    pub const NONE: Rewrites = Rewrites { left_out: u32::MAX };

    /// The name of each rewrite, in the order in which they run.
    pub fn names() -> impl Iterator<Item = &'static str> {
        REWRITES.iter().map(|rewrite| rewrite.name)
    }

    /// Every rewrite but those in a list of names with commas between them.
    pub fn except(names: &str) -> Result<Rewrites> {
        let mut left_out = 0;
        for name in names.split(',').map(str::trim) {
            let Some(bit) = bit_for(name) else {
                return Err(Error::unknown("rewrite", name, Rewrites::names()));
            };
            left_out |= bit;
        }
        Ok(Rewrites { left_out })
    }

    fn includes(self, name: &str) -> bool {
        bit_for(name).is_some_and(|bit| self.left_out & bit == 0)
    }

    pub(crate) fn has_runtime_filters(self) -> bool {
        self.includes(RUNTIME_FILTERS)
    }
}

fn bit_for(name: &str) -> Option<u32> {
    let position = Rewrites::names().position(|known| known.eq_ignore_ascii_case(name))?;
    Some(1 << position)
}

/// The value of `SET rewrites` that makes this choice.
impl fmt::Display for Rewrites {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Rewrites::ALL => f.write_str("true"),
            Rewrites::NONE => f.write_str("false"),
            _ => {
                let left_out = Rewrites::names().filter(|name| !self.includes(name));
                write!(f, "except {}", left_out.collect::<Vec<_>>().join(", "))
            }
        }
    }
}
