//! Paths into a JSON document.
//!
//! A path has three spellings: `$.a[0]`, the pointer `/a/0`, and a bare key. Each is read as a list
//! of [`Step`]s. A step with `*` leads to several values, so following a path gives a list.

use mrsql_column::json;

pub(crate) struct Path(Vec<Step>);

#[derive(PartialEq, Eq)]
enum Step {
    Key(String),
    /// A negative one counts from the end.
    Index(i64),
    /// A part of a pointer, which is a key or an index as the value demands.
    KeyOrIndex(String),
    /// `[*]`
    EveryElement,
    /// `.*`
    EveryMember,
}

impl Path {
    pub fn parse(text: &str) -> Option<Path> {
        if let Some(pointer) = text.strip_prefix('/') {
            return Some(Path(pointer.split('/').map(Step::of_pointer).collect()));
        }
        let Some(mut rest) = text.strip_prefix('$') else {
            return Some(Path(vec![Step::Key(text.to_owned())]));
        };
        let mut steps = vec![];
        while !rest.is_empty() {
            let (step, after) = Step::split_first(rest)?;
            steps.push(step);
            rest = after;
        }
        Some(Path(steps))
    }

    pub fn has_wildcard(&self) -> bool {
        self.has_element_wildcard() || self.0.contains(&Step::EveryMember)
    }

    pub fn has_element_wildcard(&self) -> bool {
        self.0.contains(&Step::EveryElement)
    }

    /// The values that the path leads to. It fails if the document is not JSON.
    pub fn find_in<'a>(&self, document: &'a str) -> json::Result<Vec<&'a str>> {
        // Walking over an object's members checks it, so it needs no check of its own.
        let will_be_walked = document.starts_with('{') && !self.0.is_empty();
        let value = if will_be_walked {
            document
        } else {
            json::checked(document)?
        };
        let mut found = vec![];
        follow(value, &self.0, &mut found)?;
        Ok(found)
    }
}

impl Step {
    /// A pointer writes a slash as `~1`, and a tilde as `~0`.
    fn of_pointer(part: &str) -> Step {
        Step::KeyOrIndex(part.replace("~1", "/").replace("~0", "~"))
    }

    /// Reads `."key"`, `.key`, `.*`, `[1]`, `[#-1]` or `[*]`, and gives what follows it too.
    fn split_first(text: &str) -> Option<(Step, &str)> {
        if let Some(quoted) = text.strip_prefix(".\"") {
            let (key, rest) = quoted.split_once('"')?;
            return Some((Step::Key(key.to_owned()), rest));
        }
        if let Some(bare) = text.strip_prefix('.') {
            let (key, rest) = bare.split_at(bare.find(['.', '[']).unwrap_or(bare.len()));
            let step = match key {
                "*" => Step::EveryMember,
                _ => Step::Key(key.to_owned()),
            };
            return Some((step, rest));
        }
        let (index, rest) = text.strip_prefix('[')?.split_once(']')?;
        let step = match index {
            "*" => Step::EveryElement,
            _ => Step::Index(index.trim_start_matches('#').parse().ok()?),
        };
        Some((step, rest))
    }

    fn names(&self, key: &str) -> bool {
        matches!(self, Step::Key(wanted) | Step::KeyOrIndex(wanted) if wanted == key)
    }

    /// The one element that this step chooses of so many, if it chooses by index.
    fn index_among(&self, count: usize) -> Option<usize> {
        match self {
            Step::Index(from_end @ ..0) => usize::try_from(count as i64 + from_end).ok(),
            Step::Index(index) => Some(*index as usize),
            Step::KeyOrIndex(part) => part.parse().ok(),
            _ => None,
        }
    }
}

/// Adds the values that `steps` lead to from `value`.
fn follow<'a>(value: &'a str, steps: &[Step], found: &mut Vec<&'a str>) -> json::Result<()> {
    let Some((step, further_steps)) = steps.split_first() else {
        found.push(value);
        return Ok(());
    };
    if value.starts_with('{') {
        follow_members(value, step, further_steps, found)
    } else if value.starts_with('[') {
        follow_elements(value, step, further_steps, found)
    } else {
        Ok(())
    }
}

/// Of members with the same key, the first counts. The others are still walked over, to check them.
fn follow_members<'a>(
    object: &'a str,
    step: &Step,
    further_steps: &[Step],
    found: &mut Vec<&'a str>,
) -> json::Result<()> {
    let takes_every_member = matches!(step, Step::EveryMember);
    let mut outcome = Ok(());
    let mut is_done = false;
    json::for_each_member(object, &mut |key, value| {
        if !is_done && (takes_every_member || step.names(&key)) {
            outcome = follow(value, further_steps, found);
            is_done = !takes_every_member || outcome.is_err();
        }
    })?;
    outcome
}

fn follow_elements<'a>(
    array: &'a str,
    step: &Step,
    further_steps: &[Step],
    found: &mut Vec<&'a str>,
) -> json::Result<()> {
    let elements = json::elements(array).collect::<json::Result<Vec<_>>>()?;
    if matches!(step, Step::EveryElement) {
        for element in elements {
            follow(element, further_steps, found)?;
        }
    } else if let Some(index) = step.index_among(elements.len())
        && let Some(element) = elements.get(index)
    {
        follow(element, further_steps, found)?;
    }
    Ok(())
}
