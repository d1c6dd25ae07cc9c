//! Compiled regular expressions, and the search for a match with one of its groups.
//!
//! Compiling costs far more than matching a batch, so each [`Pattern`] is cached. Each thread has a
//! cache of its own, so that no lock is shared while matching.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};
use regex::{CaptureLocations, Regex};
use regex_automata::dfa::onepass;
use regex_automata::util::captures::Captures;
use regex_automata::util::prefilter::Prefilter;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, MatchKind};

use super::syntax::compile_regex;

/// Patterns may come from a column. A cache that has this many is emptied.
const CACHED_PATTERNS: usize = 256;

thread_local! {
    /// By pattern and options.
    static CACHE: RefCell<HashMap<(String, String), Rc<Pattern>>> = RefCell::default();
}

/// A regular expression, with the scratch space that searching needs.
pub(super) struct Pattern {
    pub regex: Regex,
    groups: RefCell<CaptureLocations>,
    one_pass: Option<RefCell<OnePass>>,
}

/// Where in a text a pattern matches.
pub(super) struct Match {
    pub whole: Range<usize>,
    /// The group that was asked for, unless it took no part in the match.
    pub group: Option<Range<usize>>,
}

impl Pattern {
    pub fn cached(pattern: &str, options: &str) -> Result<Rc<Pattern>> {
        let key = (pattern.to_owned(), options.to_owned());
        CACHE.with_borrow_mut(|cache| {
            if let Some(known) = cache.get(&key) {
                return Ok(known.clone());
            }
            if cache.len() >= CACHED_PATTERNS {
                cache.clear();
            }
            let compiled = Rc::new(Pattern::new(pattern, options)?);
            cache.insert(key, compiled.clone());
            Ok(compiled)
        })
    }

    fn new(pattern: &str, options: &str) -> Result<Pattern> {
        let regex = compile_regex(pattern, options)?;
        // The whole match counts as a group.
        let has_groups = regex.captures_len() > 1;
        let one_pass = if has_groups && options.is_empty() {
            OnePass::new(regex.as_str())
        } else {
            None
        };
        Ok(Pattern {
            groups: RefCell::new(regex.capture_locations()),
            one_pass: one_pass.map(RefCell::new),
            regex,
        })
    }

    /// The first match from the byte `start` on.
    pub fn find(&self, text: &str, start: usize, group: i64) -> Result<Option<Match>> {
        let group = self.checked_group(group)?;
        if let Some(one_pass) = &self.one_pass {
            match one_pass.borrow_mut().find(text, start, group) {
                Attempt::Found(found) => return Ok(Some(found)),
                Attempt::NoMatch => return Ok(None),
                Attempt::Undecided => {}
            }
        }
        if group == 0 {
            return Ok(self.find_whole(text, start));
        }
        Ok(self.find_group(text, start, group))
    }

    fn checked_group(&self, number: i64) -> Result<usize> {
        if (0..self.groups.borrow().len() as i64).contains(&number) {
            return Ok(number as usize);
        }
        let pattern = excerpt(self.regex.as_str());
        Err(Error::value(format!(
            "the pattern {pattern} has no group {number}"
        )))
    }

    /// Not tracking the groups is much quicker.
    fn find_whole(&self, text: &str, start: usize) -> Option<Match> {
        let found = self.regex.find_at(text, start)?;
        Some(Match {
            whole: found.range(),
            group: Some(found.range()),
        })
    }

    fn find_group(&self, text: &str, start: usize, group: usize) -> Option<Match> {
        let mut groups = self.groups.borrow_mut();
        let found = self.regex.captures_read_at(&mut groups, text, start)?;
        Some(Match {
            whole: found.range(),
            group: groups.get(group).map(|(start, end)| start..end),
        })
    }
}

/// A shortcut for a pattern that starts with a literal, such as `id=(\d+)`.
///
/// The general matcher takes three passes: for the match's end, for its start, and for its groups.
/// Here a search for the literal gives the start, and one pass from there reads the rest.
struct OnePass {
    literal: Prefilter,
    matcher: onepass::DFA,
    cache: onepass::Cache,
    groups: Captures,
}

enum Attempt {
    Found(Match),
    /// The literal does not occur.
    NoMatch,
    /// The literal's first occurrence starts no match, but a later one may.
    Undecided,
}

impl OnePass {
    /// `None` unless the pattern starts with a literal, and never needs to go back.
    fn new(pattern: &str) -> Option<OnePass> {
        let tree = syntax::parse(pattern).ok()?;
        let literal = Prefilter::from_hir_prefix(MatchKind::LeftmostFirst, &tree)?;
        if !literal.is_fast() {
            return None;
        }
        let matcher = onepass::DFA::new(pattern).ok()?;
        Some(OnePass {
            literal,
            cache: matcher.create_cache(),
            groups: matcher.create_captures(),
            matcher,
        })
    }

    fn find(&mut self, text: &str, start: usize, group: usize) -> Attempt {
        let Some(literal) = self
            .literal
            .find(text.as_bytes(), (start..text.len()).into())
        else {
            return Attempt::NoMatch;
        };
        let input = Input::new(text)
            .range(literal.start..)
            .anchored(Anchored::Yes);
        let searched = self
            .matcher
            .try_search(&mut self.cache, &input, &mut self.groups);
        if searched.is_ok()
            && let Some(whole) = self.groups.get_match()
        {
            return Attempt::Found(Match {
                whole: whole.range(),
                group: self.groups.get_group(group).map(|span| span.range()),
            });
        }
        Attempt::Undecided
    }
}
