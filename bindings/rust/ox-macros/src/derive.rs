//! `#[derive(Data)]` and `#[derive(Plain)]`, which hold for a type if they hold for each field.

use crate::syntax::{Error, Outline, Tokens, attributes, fill, find, inside, is, list, split};
use proc_macro::{Delimiter, TokenStream, TokenTree};

/// The types of the fields in `{...}` or `(...)`; none for any other token.
fn field_types(fields: Option<&TokenTree>) -> Vec<Tokens> {
    let all = inside(fields, Delimiter::Brace).or(inside(fields, Delimiter::Parenthesis));
    let type_of = |field| {
        let field = crate::syntax::visibility(attributes(field).1).1;
        field[find(field, ":").map_or(0, |colon| colon + 1)..].to_vec()
    };
    split(&all.unwrap_or_default(), ",").into_iter().map(type_of).collect()
}

pub fn expand(name: &str, item: TokenStream) -> Result<TokenStream, Error> {
    let tokens = crate::syntax::read(item);
    let tokens = crate::syntax::visibility(attributes(&tokens).1).1;
    let outline = Outline::read(&tokens[1..])?;
    let fields = if !is(&tokens[0], "enum") {
        field_types(outline.middle.first().or(outline.end.first()))
    } else if name == "Plain" {
        return Error::at(tokens.first(), "not all bytes are a valid enum, so none is `Plain`");
    } else {
        // A discriminant may hold `<`, so this splits at every comma.
        let variants = inside(outline.end.first(), Delimiter::Brace).unwrap_or_default();
        let variants = variants.split(|token| is(token, ","));
        variants.flat_map(|variant| field_types(attributes(variant).1.get(1))).collect()
    };
    let bound = fill(&format!("::ox::{name}"), &[]);
    let holes: [&[TokenTree]; 6] = [
        &list(outline.generics.iter().map(|generic| &generic.declared)),
        &bound,
        &[outline.name.into()],
        &list(outline.generics.iter().map(|generic| &generic.name)),
        &outline.bounds,
        &list(fields.iter().map(|field| fill("$0: $1", &[field, &bound]))),
    ];
    let text = "unsafe impl<$0> $1 for $2<$3>
                where $4 $5 Self: ::core::marker::Copy + ::core::marker::Send
                    + ::core::marker::Sync + 'static {}";
    Ok(fill(text, &holes).into_iter().collect())
}
