//! Changes to a plan that keep its result and make it cheaper.

mod distinct;
mod join_order;
mod prune;
mod pushdown;
mod sharing;
mod simplify;
mod top;

use crate::{Catalog, Query};

pub use simplify::{as_condition, fold};

type Rewrite = fn(&mut Query, &dyn Catalog);

const REWRITES: [Rewrite; 8] = [
    |query, _| sharing::inline_shared_plans(query),
    |query, catalog| query.change_plans(|plan| pushdown::push_filters(plan, catalog)),
    |query, _| prune::prune(query),
    |query, _| query.change_plans(join_order::order_joins),
    |query, _| query.change_plans(top::bound_rankings),
    |query, _| query.change_plans(distinct::split_distinct_aggregates),
    |query, _| prune::prune(query),
    |query, _| sharing::share_text_scans(query),
];

/// Unused columns go even without `optional` rewrites: a column that the query does not use must not be checked.
pub fn apply(query: &mut Query, catalog: &dyn Catalog, optional: bool) {
    if optional {
        REWRITES.iter().for_each(|rewrite| rewrite(query, catalog));
    } else {
        prune::prune(query);
    }
}
