//! Limits on a statement's size, so that no input can overflow the stack or exhaust memory.

use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::tokens::{is_closing, is_opening};
use crate::{Error, Result};

/// How deeply expressions and queries may nest.
pub const MAX_DEPTH: usize = 2_500;

/// How many tokens a statement may have.
const MAX_TOKENS: usize = 10_000_000;

/// How long a chain such as `a + b + c + ...` may be. The parser reads one in a loop, so its own
/// limit on depth does not apply, but the tree is as deep as the chain is long.
const MAX_CHAIN_TOKENS: usize = 200_000;

/// Refuses a statement that is too long or too deep. The tokens must be without spaces.
pub fn check_size(tokens: &[TokenWithSpan]) -> Result<()> {
    if tokens.len() > MAX_TOKENS {
        let message = format!("the statement is longer than {MAX_TOKENS} tokens");
        return Err(Error::invalid(message));
    }
    // The chain is the tokens that can lie on the way from the tree's root to the current token.
    // Earlier items of a list and the insides of closed brackets are side branches, so they drop out.
    let mut chain = 0;
    let mut chain_at_open_brackets = vec![];
    for TokenWithSpan { token, span } in tokens {
        if is_opening(token) {
            chain_at_open_brackets.push(chain);
        } else if is_closing(token) {
            chain = chain_at_open_brackets.pop().unwrap_or(0) + 1;
        } else if *token == Token::Comma {
            chain = chain_at_open_brackets.last().copied().unwrap_or(0);
        } else {
            chain += 1;
        }

        if chain_at_open_brackets.len() > MAX_DEPTH {
            return Err(too_deep().at(|| *span));
        }
        if chain > MAX_CHAIN_TOKENS {
            let message = format!("an expression is longer than {MAX_CHAIN_TOKENS} tokens");
            return Err(Error::invalid(message).at(|| *span));
        }
    }
    Ok(())
}

/// The error for a statement that passes [`MAX_DEPTH`].
pub fn too_deep() -> Error {
    Error::invalid(format!(
        "the statement nests more than {MAX_DEPTH} levels deep"
    ))
}
