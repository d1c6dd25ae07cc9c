//! Small changes to a run of tokens, made together so that a long statement is copied only once.

use crate::syntax::tokens::Tokens;

/// A change at one index of the tokens as they were before any change.
pub enum Edit {
    /// Puts these tokens before the one at the index.
    Insert(usize, Tokens),
    /// Takes out the token at the index.
    Remove(usize),
}

impl Edit {
    fn index(&self) -> usize {
        match self {
            Edit::Insert(index, _) | Edit::Remove(index) => *index,
        }
    }
}

/// The tokens with all the edits made. No token may be removed twice.
pub fn apply(tokens: Tokens, mut edits: Vec<Edit>) -> Tokens {
    if edits.is_empty() {
        return tokens;
    }
    edits.sort_by_key(Edit::index);
    let mut edited = Tokens::with_capacity(tokens.len());
    let mut remaining = tokens.into_iter();
    let mut position = 0;
    for edit in edits {
        while position < edit.index() {
            edited.extend(remaining.next());
            position += 1;
        }
        match edit {
            Edit::Insert(_, inserted) => edited.extend(inserted),
            Edit::Remove(_) => {
                remaining.next();
                position += 1;
            }
        }
    }
    edited.extend(remaining);
    edited
}
