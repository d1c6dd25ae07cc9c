//! The grammar that `sqlparser` is asked to accept: DuckDB's, with PostgreSQL's operator precedence.

use std::any::TypeId;

use sqlparser::ast::{Expr, UnaryOperator};
use sqlparser::dialect::{Dialect, DuckDbDialect, Precedence};
use sqlparser::keywords::{Keyword, RESERVED_FOR_IDENTIFIER};
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

#[derive(Debug)]
pub struct Sql;

macro_rules! accept {
    ($($feature:ident)*) => { $(fn $feature(&self) -> bool { true })* };
}

impl Dialect for Sql {
    /// `//` and `STRUCT(...)` are parsed only for this type id.
    fn dialect(&self) -> TypeId {
        TypeId::of::<DuckDbDialect>()
    }

    fn is_identifier_start(&self, letter: char) -> bool {
        letter.is_alphabetic() || letter == '_'
    }

    fn is_identifier_part(&self, letter: char) -> bool {
        letter.is_alphanumeric() || letter == '_'
    }

    fn is_reserved_for_identifier(&self, keyword: Keyword) -> bool {
        keyword != Keyword::INTERVAL && RESERVED_FOR_IDENTIFIER.contains(&keyword)
    }

    fn supports_string_literal_column_alias(&self, explicit: bool) -> bool {
        explicit
    }

    /// A sign binds tighter than `^`.
    fn parse_prefix(&self, parser: &mut Parser) -> Option<Result<Expr, ParserError>> {
        parser.consume_token(&Token::Minus).then(|| {
            let expr = parser
                .parse_subexpr(self.prec_value(Precedence::AtTz))?
                .into();
            Ok(Expr::UnaryOp {
                op: UnaryOperator::Minus,
                expr,
            })
        })
    }

    fn get_next_precedence(&self, parser: &Parser) -> Option<Result<u8, ParserError>> {
        Some(Ok(match parser.peek_token_ref().token {
            Token::Caret => self.prec_value(Precedence::AtTz),
            Token::StringConcat | Token::Ampersand | Token::ShiftLeft | Token::ShiftRight => {
                self.prec_value(Precedence::PgOther)
            }
            Token::Colon => self.prec_unknown(),
            _ => return None,
        }))
    }

    accept! {
        allow_extract_single_quotes support_map_literal_syntax supports_aggregate_order_by_with_empty_args
        supports_array_typedef_with_brackets supports_bitwise_shift_operators supports_comma_separated_trim
        supports_cte_materialization supports_dictionary_syntax supports_extract_comma_syntax
        supports_filter_during_aggregation supports_from_first_select supports_group_by_expr
        supports_group_by_with_modifier supports_in_unparenthesized_expr supports_lambda_keyword_syntax
        supports_limit_comma supports_map_typedef_with_parentheses supports_named_fn_args_with_assignment_operator
        supports_nested_comments supports_notnull_operator supports_numeric_literal_underscores
        supports_order_by_all supports_parens_around_table_factor supports_select_item_multi_column_alias supports_select_wildcard_exclude
        supports_select_wildcard_rename supports_select_wildcard_replace supports_string_escape_constant
        supports_tilde_like_match_operator supports_trailing_commas supports_values_as_table_factor
        supports_window_clause_named_window_reference supports_window_function_null_treatment_arg
    }
}
