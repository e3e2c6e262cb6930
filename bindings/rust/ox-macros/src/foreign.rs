//! `#[device]`: functions that cross between Rust and CUDA C++ on the device.

use crate::syntax::{Error, Outline, Tokens, fill, find, inside, read, respan, split};
use proc_macro::{Delimiter, TokenStream, TokenTree};

/// Items that fail to compile unless each type of the function is a number or a pointer.
fn checks(function: &[TokenTree]) -> Result<Tokens, Error> {
    let Some(start) = find(function, "fn") else { return Ok(Vec::new()) };
    let outline = Outline::read(&function[start + 1..])?;
    let types = outline.parameters()?.into_iter().map(|(_, kind)| kind);
    let check = |kind: Tokens| {
        respan(fill("const _: () = ::ox::launch::is_scalar::<$0>();", &[&kind]), kind[0].span())
    };
    Ok(types.chain(outline.result().map(<[_]>::to_vec)).flat_map(check).collect())
}

pub fn expand(settings: TokenStream, item: TokenStream) -> Result<TokenStream, Error> {
    let tokens = read(item.clone());
    let item: Tokens = item.into_iter().collect();
    if !settings.is_empty() || find(&tokens, "extern").is_none() {
        let message = "`#[device]` takes no settings, and is only for `extern \"C\"` items; \
                       a kernel can call other functions as they are";
        return Error::at(None, message);
    }
    let out = if find(&tokens, "fn").is_some() {
        let text = r#"#[unsafe(no_mangle)] #[unsafe(link_section = ".text.ox_export")] $0 $1"#;
        fill(text, &[&item, &checks(&tokens)?])
    } else {
        let (mut out, block) = (item, inside(tokens.last(), Delimiter::Brace).unwrap_or_default());
        for function in split(&block, ";") {
            out.extend(checks(&fill("$0;", &[function]))?);
        }
        out
    };
    Ok(out.into_iter().collect())
}
