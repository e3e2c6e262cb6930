//! `#[kernel]`. It turns a function into a type that implements `Kernel` and holds the body, and a
//! function for the host that takes the arguments and gives a `Call`. Both have the kernel's name.

use crate::syntax::{
    Error, Generic, Outline, Tokens, attributes, expression, fill, find, inside, is, list, read,
    regroup, respan, starts, visibility,
};
use proc_macro::{Delimiter, Literal, TokenStream, TokenTree};

/// The settings, as the constants `BLOCK` and `CLUSTER` and as statements of the entry.
struct Settings {
    block: Tokens,
    cluster: Tokens,
    statements: Tokens,
}

/// `256` or `(16, 16)` as an array of three sizes.
fn sizes(value: &[TokenTree]) -> Result<Tokens, Error> {
    let only = value.first().filter(|_| value.len() == 1);
    let group = inside(only, Delimiter::Parenthesis).or(inside(only, Delimiter::Bracket));
    let mut sizes: Vec<&[TokenTree]> =
        group.as_deref().unwrap_or(value).split(|t| is(t, ",")).filter(|s| !s.is_empty()).collect();
    if !(1..=3).contains(&sizes.len()) {
        return Error::at(only, "expected one, two or three sizes");
    }
    let one = fill("1", &[]);
    sizes.resize(3, &one);
    Ok(fill("[($0) as u32, ($1) as u32, ($2) as u32]", &sizes))
}

fn settings(tokens: &[TokenTree]) -> Result<Settings, Error> {
    let none = fill("::core::option::Option::None", &[]);
    let mut all = Settings { block: none.clone(), cluster: none, statements: Vec::new() };
    for setting in tokens.split(|token| is(token, ",")).filter(|setting| !setting.is_empty()) {
        let value = setting.get(2..).filter(|_| is(&setting[1], "=")).unwrap_or_default();
        let number = || fill("[($0) as u32]", &[value]);
        let (marker, name, value) = match (setting[0].to_string().as_str(), setting.len()) {
            ("fuse", 1) => ("setting", "fuse", fill("[]", &[])),
            ("block", 3..) => ("setting", "nvvm.reqntid", sizes(value)?),
            ("cluster", 3..) => ("setting", "nvvm.cluster_dim", sizes(value)?),
            ("max_threads", 3..) => ("setting", "nvvm.maxntid", number()),
            ("min_blocks", 3..) => ("setting", "nvvm.minctasm", number()),
            ("max_registers", 3..) => ("setting", "nvvm.maxnreg", number()),
            ("arch", 3..) => ("bytes_setting", "arch", fill("str::as_bytes($0)", &[value])),
            ("link", 3..) => ("bytes_setting", "link", value.to_vec()),
            _ => {
                let message = "expected `fuse`, or a value for `block`, `max_threads`, \
                               `min_blocks`, `max_registers`, `cluster`, `arch` or `link`";
                return Error::at(setting.first(), message);
            }
        };
        let some = fill("::core::option::Option::Some($0)", &[&value]);
        match name {
            "nvvm.reqntid" => all.block = some,
            "nvvm.cluster_dim" => all.cluster = some,
            _ => {}
        }
        let borrow = if marker == "setting" { "&" } else { "" };
        let text = format!("::ox::marker::{marker}({name:?}, const {{ {borrow} $0 }});");
        all.statements.extend(fill(&text, &[&value]));
    }
    Ok(all)
}

/// Gives the lifetimes that a type leaves out this name. Those of a function type are its own.
fn name_lifetimes(kind: &[TokenTree], name: &[TokenTree]) -> Tokens {
    let (mut out, mut i) = (Vec::new(), 0);
    while let Some(token) = kind.get(i) {
        let rest = &kind[i + 1..];
        i += 1;
        match token {
            _ if ["fn", "Fn", "FnMut", "FnOnce"].iter().any(|word| is(token, word)) => {
                let end = find(rest, ">").into_iter().chain(find(rest, ",")).min();
                let own = end.unwrap_or(rest.len());
                out.extend_from_slice(&kind[i - 1..i + own]);
                i += own;
            }
            _ if is(token, ";") => return [out, expression(kind[i - 1..].to_vec())].concat(),
            _ if is(token, "'") && starts(rest, "_") => {
                out.extend_from_slice(name);
                i += 1;
            }
            _ if is(token, "&") && !starts(rest, "'") => out.extend(fill("&$0", &[name])),
            _ if is(token, "<") && is_disjoint(&kind[..i - 1]) && !starts(rest, "'") => {
                out.extend(fill("<$0,", &[name]))
            }
            TokenTree::Group(group) if group.delimiter() != Delimiter::Brace => {
                out.push(regroup(group, name_lifetimes(&Vec::from_iter(group.stream()), name)))
            }
            _ => out.push(token.clone()),
        }
    }
    out
}

fn is_disjoint(path: &[TokenTree]) -> bool {
    let named = |last| ["Disjoint", "Disjoint2d", "DisjointRows"].iter().any(|name| is(last, name));
    path.last().is_some_and(named)
}

/// What each parameter adds to the expansion.
#[derive(Default)]
struct Parts {
    own: Vec<Tokens>,
    received: Vec<Tokens>,
    axes: Vec<Tokens>,
    taken: Vec<Tokens>,
    bounds: Vec<Tokens>,
    /// The type and the value of each argument of the `Call`.
    bound: Vec<(Tokens, Tokens)>,
}

impl Parts {
    fn add(&mut self, pattern: &[TokenTree], kind: &[TokenTree]) {
        let index = fill(&self.own.len().to_string(), &[]);
        let name = match &attributes(pattern).1[usize::from(starts(pattern, "mut"))..] {
            [name @ TokenTree::Ident(_)] if !is(name, "_") => vec![name.clone()],
            _ => fill(&format!("argument_{}", self.own.len()), &[]),
        };
        // Buffers are borrowed for `'ox`. Values borrow from the host for `'ox_host`.
        let [in_buffer, in_host, any] =
            ["'ox", "'ox_host", "'_"].map(|name| name_lifetimes(kind, &fill(name, &[])));
        let holes: [&[TokenTree]; 5] = [&name, &index, &in_buffer, &in_host, &any];
        let part = |text: &str| respan(fill(text, &holes), kind[0].span());
        self.own.push(fill("$0: $1", &[pattern, kind]));
        let path = &kind[..find(kind, "<").unwrap_or(0)];
        if !(starts(kind, "&") || starts(kind, "*") || is_disjoint(path)) {
            self.received.push(part("::ox::launch::receive_value($1)"));
            self.taken.push(part("$0: $3"));
            self.bounds.push(part("$3: ::core::marker::Copy + ::core::marker::Send"));
            self.bound.push((part("::ox::launch::ByValue<$3>"), part("::ox::launch::ByValue($0)")));
            return;
        }
        self.received.push(part(
            "<$4 as ::ox::launch::Parameter>::receive($1, ::ox::launch::Probe::<$4>::UNCHANGING)",
        ));
        self.axes.push(part("<$4 as ::ox::launch::Parameter>::AXES"));
        // A reference to a value is copied by the launch, but that value may itself borrow.
        let target = in_host.get(3..).filter(|_| starts(kind, "&")).unwrap_or_default();
        let is_slice =
            inside(target.first(), Delimiter::Bracket).is_some_and(|t| find(&t, ";").is_none());
        let is_value = !target.is_empty() && !is_slice && !starts(target, "mut");
        let (parameter, held) = match is_value {
            true => (fill("$0 $1", &[&in_buffer[..3], target]), fill("*const $0", &[target])),
            false => (in_buffer.clone(), fill("()", &[])),
        };
        let part = |text| respan(fill(text, &[&name, &parameter, &held]), kind[0].span());
        self.taken.push(part("$0: impl ::ox::Argument<$1> + 'ox"));
        self.bound.push((
            part("::ox::launch::InPlace<$2>"),
            part("::ox::launch::InPlace(::ox::Argument::bind($0), ::core::marker::PhantomData)"),
        ));
    }
}

const EXPANSION: &str = r#"
    #[doc(hidden)]
    #[allow(non_camel_case_types, clippy::type_complexity)]
    $0 struct $1<$2> { generics: ::core::marker::PhantomData<fn() -> ($3)> }

    impl<$4> $1<$5> where $6 {
        $7
        #[inline]
        #[allow(clippy::too_many_arguments)]
        $8 fn kernel($9) $10
    }

    #[allow(clippy::unnecessary_cast, unused_parens)]
    unsafe impl<$4> ::ox::Kernel for $1<$5> where $6 {
        const NAME: &'static str = $11;
        const BLOCK: ::core::option::Option<[u32; 3]> = $12;
        const CLUSTER: ::core::option::Option<[u32; 3]> = $13;
        const AXES: usize = ::ox::launch::fewest(&[$14]);

        #[inline]
        #[allow(unused_unsafe, unused_imports, unused_parens)]
        unsafe fn enter() {
            use ::ox::launch::MayChange as _;
            unsafe { $15 Self::kernel($16) }
        }
    }

    $17
    #[inline]
    #[allow(clippy::too_many_arguments, clippy::type_complexity, clippy::extra_unused_lifetimes)]
    #[allow(clippy::multiple_bound_locations, unused_parens)]
    $0 $8 fn $1<'ox, 'ox_host, $4>($18) -> ::ox::Call<'ox, $1<$5>, $19> where $6 $20 {
        let arguments = $21;
        unsafe { ::ox::Call::new(arguments) }
    }
    $22
"#;

pub fn expand(setting_tokens: TokenStream, item: TokenStream) -> Result<TokenStream, Error> {
    let settings = settings(&expression(setting_tokens))?;
    let tokens = read(item);
    let (all_attributes, rest) = attributes(&tokens);
    let (visible, rest) = visibility(rest);
    let (safety, rest) = rest.split_at(usize::from(starts(rest, "unsafe")));
    if !starts(rest, "fn") {
        return Error::at(rest.first(), "a kernel is a plain `fn`, or an `unsafe fn`");
    }
    let mut outline = Outline::read(&rest[1..])?;
    if let Some(result) = outline.result() {
        return Error::at(result.first(), "a kernel returns nothing; let it write to a buffer");
    }
    let mut parts = Parts::default();
    for (pattern, mut kind) in outline.parameters()? {
        if starts(&kind, "fn") || find(&kind, "dyn").is_some() {
            let message = "the host's pointers to functions mean nothing on the device; take an \
                           `impl Fn(..)` or another generic type";
            return Error::at(kind.first(), message);
        }
        if starts(&kind, "impl") {
            let name = fill(&format!("OxImpl{}", parts.own.len()), &[]);
            let declared = fill("$0: $1", &[&name, &kind[1..]]);
            outline.generics.push(Generic { declared, name: name.clone() });
            kind = name;
        }
        parts.add(&pattern, &kind);
    }

    for generic in outline.generics.iter().filter(|generic| !generic.is_const()) {
        parts.bounds.push(fill("$0: 'ox", &[&generic.name]));
    }

    let (name, generics) = ([outline.name.clone().into()], &outline.generics);
    let bare = |g: &Generic| if g.is_const() { g.declared.clone() } else { g.name.clone() };
    let used = |g: &Generic| fill(if g.is_lifetime() { "&$0 ()" } else { "*const $0" }, &[&g.name]);
    let nest = |pick: fn(&(Tokens, Tokens)) -> &Tokens| {
        let pair = |rest: Tokens, part| fill("($0, $1)", &[pick(part), &rest]);
        parts.bound.iter().rev().fold(fill("()", &[]), pair)
    };
    let is_doc = |pair: &&[TokenTree]| {
        starts(&inside(pair.get(1), Delimiter::Bracket).unwrap_or_default(), "doc")
    };
    let others: Vec<_> = all_attributes.chunks(2).filter(|pair| !is_doc(pair)).collect();
    let text = outline.name.to_string();
    let declare = "const _: () = { #[used] static KERNEL: fn() = ::ox::launch::declare::<$0>; };";
    let holes: [&[TokenTree]; 23] = [
        visible,
        &name,
        &list(generics.iter().map(bare)),
        &list(generics.iter().filter(|generic| !generic.is_const()).map(used)),
        &list(generics.iter().map(|generic| &generic.declared)),
        &list(generics.iter().map(|generic| &generic.name)),
        &outline.bounds,
        &others.concat(),
        safety,
        &list(&parts.own),
        &outline.end,
        &[Literal::string(text.trim_start_matches("r#")).into()],
        &settings.block,
        &settings.cluster,
        &list(&parts.axes),
        &settings.statements,
        &list(&parts.received),
        all_attributes,
        &list(&parts.taken),
        &nest(|part| &part.0),
        &list(&parts.bounds),
        &nest(|part| &part.1),
        &fill(if generics.is_empty() { declare } else { "" }, &[&name]),
    ];
    Ok(fill(EXPANSION, &holes).into_iter().collect())
}
