//! Restates a join in terms of a probe side and a build side.
//!
//! Every kind of join gives some of three things: matching pairs, lone rows of the left side, and
//! lone rows of the right side. A lone row is one that is given without a partner. A left join, for
//! example, is the pairs and the unmatched left rows, and a semi join is only the matched left rows.
//! With [`JoinRoles`] in those terms, one algorithm serves every kind, whichever side is built.

use mrsql_planner::job::Join;
use mrsql_planner::plan::JoinKind;
use mrsql_planner::{Column, Expr};

/// The side of a join that goes into the hash table.
#[derive(Clone, Copy)]
pub enum BuildSide {
    Left,
    Right,
}

/// Which of a side's rows are given without a partner.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LoneRows {
    None,
    Matched,
    Unmatched,
    /// All of them, each with whether it matched.
    Marked,
}

pub(super) struct Side<'a> {
    pub columns: &'a [Column],
    pub keys: Vec<&'a Expr>,
    pub lone_rows: LoneRows,
}

/// A join, with one side cast as the one that probes and the other as the one that is built.
pub struct JoinRoles<'a> {
    pub(super) join: &'a Join,
    pub(super) probe: Side<'a>,
    pub(super) build: Side<'a>,
    pub(super) gives_pairs: bool,
}

impl<'a> JoinRoles<'a> {
    pub fn new(join: &'a Join, left_columns: &'a [Column], build_side: BuildSide) -> JoinRoles<'a> {
        let left = Side {
            columns: left_columns,
            keys: join.keys.iter().map(|key| &key.left).collect(),
            lone_rows: lone_left_rows(&join.kind),
        };
        let right = Side {
            columns: &join.right_columns,
            keys: join.keys.iter().map(|key| &key.right).collect(),
            lone_rows: lone_right_rows(&join.kind),
        };
        let (probe, build) = match build_side {
            BuildSide::Left => (right, left),
            BuildSide::Right => (left, right),
        };
        JoinRoles {
            join,
            probe,
            build,
            gives_pairs: join.kind.gives_left() && join.kind.gives_right(),
        }
    }

    /// Whether the table needs nothing but the distinct keys, as for `x IN (SELECT ...)`.
    pub fn builds_only_keys(&self) -> bool {
        !self.gives_pairs && self.join.conditions.is_empty() && !self.gives_lone_build_rows()
    }

    /// If so, one task must do all the probing, since only then does it know which rows matched.
    pub fn gives_lone_build_rows(&self) -> bool {
        self.build.lone_rows != LoneRows::None
    }
}

fn lone_left_rows(kind: &JoinKind) -> LoneRows {
    match kind {
        JoinKind::Left | JoinKind::Full | JoinKind::Anti => LoneRows::Unmatched,
        JoinKind::Semi => LoneRows::Matched,
        JoinKind::Mark(_) => LoneRows::Marked,
        JoinKind::Inner | JoinKind::Right | JoinKind::RightSemi | JoinKind::RightAnti => {
            LoneRows::None
        }
    }
}

fn lone_right_rows(kind: &JoinKind) -> LoneRows {
    match kind {
        JoinKind::Right | JoinKind::Full | JoinKind::RightAnti => LoneRows::Unmatched,
        JoinKind::RightSemi => LoneRows::Matched,
        JoinKind::Inner | JoinKind::Left | JoinKind::Semi | JoinKind::Anti | JoinKind::Mark(_) => {
            LoneRows::None
        }
    }
}
