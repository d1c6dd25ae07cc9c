//! Puts SQL together from tokens.

use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer};

use super::grammar::Grammar;
use super::tokens::{Tokens, is_space};

/// Joins SQL of our own with pieces of a user's statement.
///
/// Only [`TokenBuilder::sql`] cuts text into tokens, and it takes nothing but a constant. A user's
/// name or string goes in as one token, so it cannot turn into SQL whatever it holds.
#[derive(Default)]
pub struct TokenBuilder(Tokens);

impl TokenBuilder {
    /// Adds SQL of our own.
    pub fn sql(mut self, sql: &'static str) -> Self {
        let tokens = Tokenizer::new(&Grammar, sql)
            .tokenize()
            .expect("our own SQL has no unfinished string or comment");
        let solid = tokens.into_iter().filter(|token| !is_space(token));
        self.0.extend(solid.map(TokenWithSpan::wrap));
        self
    }

    /// Adds tokens, which keep their places in the script.
    pub fn tokens(mut self, tokens: &[TokenWithSpan]) -> Self {
        self.0.extend_from_slice(tokens);
        self
    }

    /// Adds each item's tokens, with this SQL between them.
    pub fn separated(
        mut self,
        separator: &'static str,
        items: impl IntoIterator<Item = Tokens>,
    ) -> Self {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self = self.sql(separator);
            }
            self.0.extend(item);
        }
        self
    }

    /// Adds a quoted name.
    pub fn name(self, name: &str) -> Self {
        self.token(Token::make_word(name, Some('"')))
    }

    /// Adds a string literal.
    pub fn string(self, text: &str) -> Self {
        self.token(Token::SingleQuotedString(text.to_owned()))
    }

    /// Adds an integer literal.
    pub fn number(self, number: u64) -> Self {
        self.token(Token::Number(number.to_string(), false))
    }

    fn token(mut self, token: Token) -> Self {
        self.0.push(TokenWithSpan::wrap(token));
        self
    }

    /// The tokens that were added, in order.
    pub fn finish(self) -> Tokens {
        self.0
    }
}

/// A builder that starts with SQL of our own.
pub fn sql(sql: &'static str) -> TokenBuilder {
    TokenBuilder::default().sql(sql)
}

/// A builder that starts with these tokens.
pub fn starting_with(tokens: &[TokenWithSpan]) -> TokenBuilder {
    TokenBuilder::default().tokens(tokens)
}

/// A builder that starts with a quoted name.
pub fn quoted_name(name: &str) -> TokenBuilder {
    TokenBuilder::default().name(name)
}
