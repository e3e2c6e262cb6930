//! Reads the outline of an item from its tokens, and writes tokens from templates.

use proc_macro::{Delimiter, Group, Ident, Literal, Spacing, Span, TokenStream, TokenTree};

pub type Tokens = Vec<TokenTree>;

pub struct Error(pub Span, pub String);

impl Error {
    pub fn at<T>(token: Option<&TokenTree>, message: &str) -> Result<T, Self> {
        Err(Self(token.map_or_else(Span::call_site, TokenTree::span), message.into()))
    }

    pub fn into_tokens(self) -> TokenStream {
        let text = format!("::core::compile_error! {{ {} }}", Literal::string(&self.1));
        respan(fill(&text, &[]), self.0).into_iter().collect()
    }
}

/// Makes errors in these tokens point to `span`, without changing what their names refer to.
pub fn respan(mut tokens: Tokens, span: Span) -> Tokens {
    for token in &mut tokens {
        token.set_span(token.span().located_at(span));
    }
    tokens
}

/// Parses a template, and puts `holes[0]` in the place of each `$0`, and so on.
pub fn fill(template: &str, holes: &[&[TokenTree]]) -> Tokens {
    fn replace(stream: TokenStream, holes: &[&[TokenTree]]) -> Tokens {
        let (mut out, mut tokens) = (Vec::new(), stream.into_iter());
        while let Some(token) = tokens.next() {
            match token {
                TokenTree::Group(group) => {
                    out.push(regroup(&group, replace(group.stream(), holes)))
                }
                _ if is(&token, "$") => {
                    let hole = tokens.next().and_then(|n| n.to_string().parse::<usize>().ok());
                    out.extend_from_slice(holes[hole.expect("a hole has a number")]);
                }
                _ => out.push(token),
            }
        }
        out
    }
    replace(template.parse().expect("a template is valid Rust"), holes)
}

pub fn regroup(like: &Group, tokens: Tokens) -> TokenTree {
    let mut group = Group::new(like.delimiter(), tokens.into_iter().collect());
    group.set_span(like.span());
    group.into()
}

/// Whether the token is this word or punctuation.
pub fn is(token: &TokenTree, text: &str) -> bool {
    matches!(token, TokenTree::Ident(_) | TokenTree::Punct(_)) && token.to_string() == text
}

pub fn starts(tokens: &[TokenTree], text: &str) -> bool {
    tokens.first().is_some_and(|first| is(first, text))
}

/// The contents of a group with this delimiter.
pub fn inside(token: Option<&TokenTree>, delimiter: Delimiter) -> Option<Tokens> {
    match token? {
        TokenTree::Group(group) if group.delimiter() == delimiter => Some(read(group.stream())),
        _ => None,
    }
}

/// The tokens, without the invisible groups that `macro_rules!` puts around them.
pub fn read(stream: TokenStream) -> Tokens {
    let opened = |token| inside(Some(&token), Delimiter::None).unwrap_or_else(|| vec![token]);
    stream.into_iter().flat_map(opened).collect()
}

/// rustc forgets the invisible group around an expression once a macro has handled it, and with
/// that its precedence. So this makes those groups parentheses.
pub fn expression(tokens: impl IntoIterator<Item = TokenTree>) -> Tokens {
    let visible = |token| match token {
        TokenTree::Group(group) => {
            let inner = expression(group.stream());
            let is_invisible = group.delimiter() == Delimiter::None;
            if is_invisible && inner.len() > 1 {
                fill("($0)", &[&inner])
            } else if is_invisible {
                inner
            } else {
                vec![regroup(&group, inner)]
            }
        }
        other => vec![other],
    };
    tokens.into_iter().flat_map(visible).collect()
}

fn is_joint(token: &TokenTree, text: &str) -> bool {
    matches!(token, TokenTree::Punct(p) if p.spacing() == Spacing::Joint && is(token, text))
}

/// The first place of a word or punctuation outside all `<...>`. It is no part of `::` or `->`.
pub fn find(tokens: &[TokenTree], text: &str) -> Option<usize> {
    let mut depth = 0;
    (0..tokens.len()).find(|&i| {
        let (token, after) = (&tokens[i], |text| i > 0 && is_joint(&tokens[i - 1], text));
        let in_path = is_joint(token, ":") && starts(&tokens[i + 1..], ":");
        if in_path || (is(token, ":") && after(":")) || (is(token, ">") && after("-")) {
            return false;
        }
        let found = depth == 0 && is(token, text);
        depth += i32::from(is(token, "<")) - i32::from(is(token, ">"));
        found
    })
}

/// The items of a list with this separator.
pub fn split<'a>(mut tokens: &'a [TokenTree], separator: &str) -> Vec<&'a [TokenTree]> {
    let mut items = Vec::new();
    while !tokens.is_empty() {
        let end = find(tokens, separator).unwrap_or(tokens.len());
        items.push(&tokens[..end]);
        tokens = &tokens[tokens.len().min(end + 1)..];
    }
    items
}

/// Splits the leading attributes from the rest.
pub fn attributes(tokens: &[TokenTree]) -> (&[TokenTree], &[TokenTree]) {
    tokens.split_at(2 * tokens.chunks(2).take_while(|pair| starts(pair, "#")).count())
}

/// Splits a leading `pub` or `pub(...)` from the rest.
pub fn visibility(tokens: &[TokenTree]) -> (&[TokenTree], &[TokenTree]) {
    let limit = inside(tokens.get(1), Delimiter::Parenthesis).unwrap_or_default();
    let limited = ["crate", "super", "self", "in"].iter().any(|word| starts(&limit, word));
    tokens.split_at(if starts(tokens, "pub") { 1 + usize::from(limited) } else { 0 })
}

/// One generic parameter.
#[derive(Clone)]
pub struct Generic {
    /// With its bounds, but without its default.
    pub declared: Tokens,
    pub name: Tokens,
}

impl Generic {
    pub fn is_lifetime(&self) -> bool {
        starts(&self.declared, "'")
    }

    pub fn is_const(&self) -> bool {
        starts(&self.declared, "const")
    }
}

/// Joins the parts, with a comma after each.
pub fn list<T: AsRef<[TokenTree]>>(parts: impl IntoIterator<Item = T>) -> Tokens {
    parts.into_iter().flat_map(|part| fill("$0,", &[part.as_ref()])).collect()
}

/// A function or a type, from its name on.
pub struct Outline {
    pub name: Ident,
    pub generics: Vec<Generic>,
    /// What stands between the generics and the `where`, such as parameters and a result.
    pub middle: Tokens,
    /// The bounds after `where`, each with a comma.
    pub bounds: Tokens,
    /// The last token: a body or a semicolon.
    pub end: Tokens,
}

impl Outline {
    pub fn read(tokens: &[TokenTree]) -> Result<Self, Error> {
        let [TokenTree::Ident(name), rest @ .., end] = tokens else {
            return Error::at(tokens.first(), "expected a name and a body");
        };
        let (mut generics, mut rest) = (Vec::new(), rest);
        if starts(rest, "<") {
            let close = find(&rest[1..], ">").map_or(rest.len() - 1, |at| at + 1);
            for generic in split(&rest[1..close], ",") {
                let generic = attributes(generic).1;
                let declared = generic[..find(generic, "=").unwrap_or(generic.len())].to_vec();
                let name = &declared[usize::from(starts(&declared, "const"))..];
                let name = name[..find(name, ":").unwrap_or(name.len())].to_vec();
                generics.push(Generic { declared, name });
            }
            rest = &rest[close + 1..];
        }
        let (middle, bounds) = rest.split_at(find(rest, "where").unwrap_or(rest.len()));
        let bounds = list(split(bounds.get(1..).unwrap_or_default(), ","));
        Ok(Self {
            name: name.clone(),
            generics,
            middle: middle.into(),
            bounds,
            end: vec![end.clone()],
        })
    }

    /// A function's parameters, each as a pattern and a type.
    pub fn parameters(&self) -> Result<Vec<(Tokens, Tokens)>, Error> {
        let all = inside(self.middle.first(), Delimiter::Parenthesis).unwrap_or_default();
        let parameter = |tokens: &[TokenTree]| match find(tokens, ":") {
            Some(colon) => Ok((tokens[..colon].to_vec(), tokens[colon + 1..].to_vec())),
            None => Error::at(tokens.first(), "expected a parameter with a name and a type"),
        };
        split(&all, ",").into_iter().map(parameter).collect()
    }

    /// A function's result type, if it has one.
    pub fn result(&self) -> Option<&[TokenTree]> {
        self.middle.get(3..)
    }
}
