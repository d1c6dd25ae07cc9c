//! The names of a session's tables and views. Those that last for the run hide the warehouse's.

use std::collections::{BTreeMap, BTreeSet};

use mrsql_base::Result;
use mrsql_planner as planner;
use mrsql_planner::syntax::ast::Ident;

use super::entry::Entry;
use super::warehouse::Warehouse;

#[derive(Default)]
pub struct Namespace {
    /// By lower-case name.
    temporary: BTreeMap<String, Slot>,
    pub warehouse: Option<Warehouse>,
}

enum Slot {
    Defined(Box<Entry>),
    /// `--check` has dropped the table. The warehouse still has it, and must not be asked.
    Hidden,
}

impl Namespace {
    pub fn find(&self, name: &str) -> Result<Option<Entry>> {
        match (self.temporary.get(&name.to_lowercase()), &self.warehouse) {
            (Some(Slot::Defined(entry)), _) => Ok(Some(Entry::clone(entry))),
            (None, Some(warehouse)) => warehouse.entry(name),
            (Some(Slot::Hidden), _) | (None, None) => Ok(None),
        }
    }

    /// As [`Namespace::find`], but an unknown name is an error.
    pub fn require(&self, name: &Ident) -> Result<Entry> {
        if let Some(entry) = self.find(&name.value)? {
            return Ok(entry);
        }
        let unknown = planner::Error::unknown("table", &name.value, self.names()?);
        Err(unknown.at(|| name.span).into())
    }

    pub fn names(&self) -> Result<BTreeSet<String>> {
        let mut names = BTreeSet::new();
        if let Some(warehouse) = &self.warehouse {
            names.extend(warehouse.names()?);
            names.retain(|name| !self.temporary.contains_key(&name.to_lowercase()));
        }
        for slot in self.temporary.values() {
            if let Slot::Defined(entry) = slot {
                names.insert(entry.definition.name.clone());
            }
        }
        Ok(names)
    }

    /// The tables of a Hive database, or of the default one, without the database's name.
    pub fn names_in(&self, database: Option<&str>) -> Result<Vec<String>> {
        let mut tables = vec![];
        for name in self.names()? {
            match (name.split_once('.'), database) {
                (Some((found, table)), Some(database)) if found.eq_ignore_ascii_case(database) => {
                    tables.push(table.to_owned());
                }
                (None, None) => tables.push(name),
                _ => {}
            }
        }
        Ok(tables)
    }

    pub fn define(&mut self, entry: Box<Entry>) {
        let name = entry.definition.name.to_lowercase();
        self.temporary.insert(name, Slot::Defined(entry));
    }

    pub fn forget(&mut self, name: &str) {
        self.temporary.remove(&name.to_lowercase());
    }

    pub fn hide(&mut self, name: &str) {
        self.temporary.insert(name.to_lowercase(), Slot::Hidden);
    }
}
