//! Plans that number their rows. `DISTINCT ON`, `EXCEPT ALL` and a `LIMIT` inside a correlated subquery are made so.

use crate::catalog::Catalog;
use crate::column::Column;
use crate::expr::{Comparison, Expr, SortKey};
use crate::function::Function;
use crate::plan::{Aggregate, Bound, Limit, Node, Plan, Window, WindowCall};
use crate::types::Type;

impl Plan {
    /// Adds a column that numbers the rows of each partition from 1, and returns that column too.
    pub fn numbered(
        self,
        partition: Vec<Expr>,
        order: Vec<SortKey>,
        catalog: &dyn Catalog,
    ) -> (Plan, Column) {
        let number = Column::new("row_number()", Type::BigInt);
        let window = Window {
            partition,
            order,
            calls: vec![(number.clone(), row_number(catalog))],
            only_top: None,
        };
        (self.then(Node::Window(window)), number)
    }

    /// Applies a limit to each partition on its own.
    pub fn limit_each(
        self,
        partition: Vec<Expr>,
        order: Vec<SortKey>,
        limit: Limit,
        catalog: &dyn Catalog,
    ) -> Plan {
        let (plan, number) = self.numbered(partition, order, catalog);
        let mut conditions = Vec::new();
        if let Some(reach) = limit.reach() {
            conditions.push(Expr::from(&number).compare(Comparison::LessOrEqual, row_count(reach)));
        }
        if limit.offset > 0 {
            conditions
                .push(Expr::from(&number).compare(Comparison::Greater, row_count(limit.offset)));
        }
        plan.filter(conditions)
    }
}

fn row_number(catalog: &dyn Catalog) -> WindowCall {
    let (id, signature) = catalog.overloads("row_number")[0];
    let function = Function {
        id,
        name: signature.name().to_owned(),
        purity: signature.purity,
    };
    let combines = false;
    WindowCall {
        call: Aggregate::new(function, vec![], Type::BigInt, combines),
        frame: [Bound::Unbounded, Bound::Peers],
        ignore_nulls: false,
    }
}

fn row_count(rows: usize) -> Expr {
    Expr::integer(i64::try_from(rows).unwrap_or(i64::MAX))
}
