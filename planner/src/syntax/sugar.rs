//! Short forms of expressions that `sqlparser` does not know, parsed into trees that it has.
//!
//! | Written                   | Becomes the tree of                                            |
//! |---------------------------|----------------------------------------------------------------|
//! | `[x * 2 FOR x IN l]`      | `list_transform(l, lambda x: x * 2)`                           |
//! | `[x FOR x IN l IF x > 0]` | `list_transform(list_filter(l, lambda x: x > 0), lambda x: x)` |
//! | `filter(l, x -> x > 0)`   | `filter(l, lambda x: x > 0)`                                   |
//!
//! Each time that `sqlparser` is about to read an operand, it first offers the place to
//! [`parse_operand`]. That either declines and has consumed nothing, or reads the whole operand,
//! calling back into the parser for the expressions inside it. Since the parser knows that an
//! operand starts there, no alias or table name is ever mistaken for one of these forms. The binder
//! sees only the trees that they become.

use sqlparser::ast::{
    Array, Expr, FunctionArg, Ident, LambdaFunction, LambdaFunctionParameter, LambdaSyntax,
    OneOrManyWithParens,
};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

use super::tree::{call, positional};

type Parsed<T> = Result<T, ParserError>;

/// The functions that take a list and then a lambda, under all their names.
///
/// `x -> y` is also how a field is taken from JSON, and nothing in its spelling tells the two apart.
/// It is a lambda where one of these functions expects one, and JSON everywhere else.
const LAMBDA_FUNCTIONS: [&str; 9] = [
    "apply",
    "array_filter",
    "array_transform",
    "filter",
    "list_apply",
    "list_filter",
    "list_transform",
    "list_where",
    "transform",
];

/// Reads the operand that comes next if it may hold a short form. `None` leaves it to `sqlparser`.
pub fn parse_operand(parser: &mut Parser) -> Option<Parsed<Expr>> {
    if parser.peek_token_ref().token == Token::LBracket {
        return Some(list_or_comprehension(parser));
    }
    if starts_call_with_lambda(parser) {
        return Some(call_with_lambda(parser));
    }
    None
}

/// `[a, b, c]` or `[value FOR ...]`.
///
/// The two start alike, and only the word after the first expression tells which it is. Plain lists
/// are read here too because going back to read that expression again would double the work at each
/// level of `[[[...]]]`.
fn list_or_comprehension(parser: &mut Parser) -> Parsed<Expr> {
    parser.expect_token(&Token::LBracket)?;
    let mut elements = parser.parse_comma_separated0(Parser::parse_expr, Token::RBracket)?;
    let list = if elements.len() == 1 && parser.parse_keyword(Keyword::FOR) {
        comprehension(parser, elements.remove(0))?
    } else {
        Expr::Array(Array {
            elem: elements,
            named: false,
        })
    };
    parser.expect_token(&Token::RBracket)?;
    Ok(list)
}

/// Reads `name IN list [IF condition]`, which follows `value FOR`.
///
/// The list is filtered first, so `value` is never computed for an element that fails the condition:
/// `[1 / x FOR x IN [0, 2] IF x <> 0]` does not divide by zero.
fn comprehension(parser: &mut Parser, value: Expr) -> Parsed<Expr> {
    let element = parser.parse_identifier()?;
    parser.expect_keyword_is(Keyword::IN)?;
    let mut list = parser.parse_expr()?;
    if parser.parse_keyword(Keyword::IF) {
        let condition = parser.parse_expr()?;
        list = apply_to_list("list_filter", list, element.clone(), condition);
    }
    Ok(apply_to_list("list_transform", list, element, value))
}

/// The tree of `function(list, lambda element: body)`.
fn apply_to_list(function: &str, list: Expr, element: Ident, body: Expr) -> Expr {
    let args = vec![positional(list), positional(lambda(vec![element], body))];
    call(Ident::new(function), args)
}

/// Whether one of the [`LAMBDA_FUNCTIONS`] and its opening parenthesis come next.
fn starts_call_with_lambda(parser: &Parser) -> bool {
    let [name, next] = parser.peek_tokens_ref();
    let Token::Word(name) = &name.token else {
        return false;
    };
    // In `l.filter(...)` the list stands before the dot, so the arguments are not those below.
    // The parser's current token is the last one that it consumed.
    let is_method = parser.get_current_token().token == Token::Period;
    if next.token != Token::LParen || is_method {
        return false;
    }
    LAMBDA_FUNCTIONS
        .iter()
        .any(|function| name.value.eq_ignore_ascii_case(function))
}

/// `function(list, x -> body)`. An arrow in the first argument is JSON's, as in
/// `filter(doc -> 'tags', tag -> tag <> 'old')`.
fn call_with_lambda(parser: &mut Parser) -> Parsed<Expr> {
    let function = parser.parse_identifier()?;
    parser.expect_token(&Token::LParen)?;
    let mut args = vec![];
    while !parser.consume_token(&Token::RParen) {
        if args.is_empty() {
            args.push(parser.parse_function_args()?);
        } else {
            args.push(lambda_or_other_argument(parser)?);
        }
        if parser.peek_token_ref().token != Token::RParen {
            parser.expect_token(&Token::Comma)?;
        }
    }
    Ok(call(function, args))
}

fn lambda_or_other_argument(parser: &mut Parser) -> Parsed<FunctionArg> {
    // `maybe_parse` puts the tokens back if they prove not to be parameters and an arrow.
    let Some(parameters) = parser.maybe_parse(parameters_and_arrow)? else {
        return parser.parse_function_args();
    };
    let body = parser.parse_expr()?;
    Ok(positional(lambda(parameters, body)))
}

/// `x ->` or `(x, position) ->`
fn parameters_and_arrow(parser: &mut Parser) -> Parsed<Vec<Ident>> {
    let parameters = if parser.consume_token(&Token::LParen) {
        let names = parser.parse_comma_separated(Parser::parse_identifier)?;
        parser.expect_token(&Token::RParen)?;
        names
    } else {
        vec![parser.parse_identifier()?]
    };
    parser.expect_token(&Token::Arrow)?;
    Ok(parameters)
}

/// The tree of `lambda names: body`.
fn lambda(names: Vec<Ident>, body: Expr) -> Expr {
    let untyped = |name| LambdaFunctionParameter {
        name,
        data_type: None,
    };
    let mut parameters: Vec<_> = names.into_iter().map(untyped).collect();
    let params = if parameters.len() == 1 {
        OneOrManyWithParens::One(parameters.remove(0))
    } else {
        OneOrManyWithParens::Many(parameters)
    };
    Expr::Lambda(LambdaFunction {
        params,
        body: Box::new(body),
        syntax: LambdaSyntax::LambdaKeyword,
    })
}
