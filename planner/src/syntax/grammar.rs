//! The grammar that `sqlparser` is asked to accept: DuckDB's, with PostgreSQL's operator precedence.
//!
//! There is one grammar. HiveQL is translated into it before the parser runs.

use std::any::TypeId;

use sqlparser::ast::{Expr, UnaryOperator};
use sqlparser::dialect::{Dialect, DuckDbDialect, Precedence};
use sqlparser::keywords::{Keyword, RESERVED_FOR_IDENTIFIER};
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

use super::sugar;

/// Our answers to the questions that `sqlparser` asks of a dialect.
#[derive(Debug)]
pub struct Grammar;

/// Whether a name without quotes can start with this character.
pub fn is_name_start(letter: char) -> bool {
    letter.is_alphabetic() || letter == '_'
}

/// Whether a name without quotes can go on with this character.
pub fn is_name_part(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

impl Grammar {
    /// The precedence of `^`. `sqlparser` takes that for exclusive or, and gives it a low one; here
    /// it is a power, and shares the level just above `*` with `AT TIME ZONE`.
    fn power_precedence(&self) -> u8 {
        self.prec_value(Precedence::AtTz)
    }

    /// The operand after a minus sign. The sign binds tighter than `^`, so `-2 ^ 2` is 4.
    fn negated_operand(&self, parser: &mut Parser) -> Result<Expr, ParserError> {
        let operand = parser.parse_subexpr(self.power_precedence())?;
        Ok(Expr::UnaryOp {
            op: UnaryOperator::Minus,
            expr: Box::new(operand),
        })
    }
}

/// Answers yes for each of these optional features.
macro_rules! accept {
    ($($feature:ident)*) => { $(fn $feature(&self) -> bool { true })* };
}

impl Dialect for Grammar {
    /// `sqlparser` reads `//` and `STRUCT(...)` only for a dialect that claims to be DuckDB's.
    fn dialect(&self) -> TypeId {
        TypeId::of::<DuckDbDialect>()
    }

    fn is_identifier_start(&self, letter: char) -> bool {
        is_name_start(letter)
    }

    fn is_identifier_part(&self, letter: char) -> bool {
        is_name_part(letter)
    }

    /// A column may be called `interval`.
    fn is_reserved_for_identifier(&self, keyword: Keyword) -> bool {
        keyword != Keyword::INTERVAL && RESERVED_FOR_IDENTIFIER.contains(&keyword)
    }

    /// A string is an alias only after `AS`, so that the missing comma in `'a' 'b'` is an error.
    fn supports_string_literal_column_alias(&self, explicit: bool) -> bool {
        explicit
    }

    fn parse_prefix(&self, parser: &mut Parser) -> Option<Result<Expr, ParserError>> {
        if parser.consume_token(&Token::Minus) {
            return Some(self.negated_operand(parser));
        }
        sugar::parse_operand(parser)
    }

    fn get_next_precedence(&self, parser: &Parser) -> Option<Result<u8, ParserError>> {
        let precedence = match parser.peek_token_ref().token {
            Token::Caret => self.power_precedence(),
            Token::StringConcat | Token::Ampersand | Token::ShiftLeft | Token::ShiftRight => {
                self.prec_value(Precedence::PgOther)
            }
            // A colon is no operator: it ends the expression, as in the slice `l[a:b]`.
            Token::Colon => self.prec_unknown(),
            _ => return None,
        };
        Some(Ok(precedence))
    }

    accept! {
        allow_extract_single_quotes
        support_map_literal_syntax
        supports_aggregate_order_by_with_empty_args
        supports_array_typedef_with_brackets
        supports_bitwise_shift_operators
        supports_comma_separated_trim
        supports_cte_materialization
        supports_dictionary_syntax
        supports_extract_comma_syntax
        supports_filter_during_aggregation
        supports_from_first_select
        supports_group_by_expr
        supports_group_by_with_modifier
        supports_in_unparenthesized_expr
        supports_lambda_keyword_syntax
        supports_limit_comma
        supports_map_typedef_with_parentheses
        supports_named_fn_args_with_assignment_operator
        supports_nested_comments
        supports_notnull_operator
        supports_numeric_literal_underscores
        supports_order_by_all
        supports_parens_around_table_factor
        supports_select_item_multi_column_alias
        supports_select_wildcard_exclude
        supports_select_wildcard_rename
        supports_select_wildcard_replace
        supports_string_escape_constant
        supports_tilde_like_match_operator
        supports_trailing_commas
        supports_values_as_table_factor
        supports_window_clause_named_window_reference
        supports_window_function_null_treatment_arg
    }
}
