//! The device code in a program: what `cargo ox` writes, and the host crate reads.
//!
//! It is a list of byte strings, each after its length, some of which are such lists themselves.

pub struct Image<'a> {
    /// The program is a test, so its kernels are checked on the CPU by default.
    pub is_test: bool,
    /// The libLLVM of the rustc that built it, which the CPU can use too.
    pub llvm: &'a str,
    pub programs: Vec<Program<'a>>,
}

/// Kernels that are loaded together, because they share a static that can change.
pub struct Program<'a> {
    /// For the CPU.
    pub ir: &'a str,
    /// For a GPU, or why there is none.
    pub ptx: Result<&'a str, &'a str>,
    /// PTX for the CPU, if code was linked in, which the IR lacks. It is empty otherwise.
    pub linked: &'a str,
    /// It may round `a * b + c` once.
    pub fuses: bool,
    /// It may panic, and so has the variable `ox_report`.
    pub reports: bool,
    /// It recurses or calls through pointers, so the driver cannot tell how much stack it takes.
    pub needs_stack: bool,
    pub kernels: Vec<Entry<'a>>,
}

pub struct Entry<'a> {
    pub key: [u64; 2],
    pub name: &'a str,
    pub is_cooperative: bool,
}

fn items(mut list: &[u8]) -> Vec<&[u8]> {
    let next = || {
        let (len, rest) = list.split_first_chunk()?;
        list = &rest[usize::from_le_bytes(*len)..];
        Some(&rest[..usize::from_le_bytes(*len)])
    };
    std::iter::from_fn(next).collect()
}

fn fields<const N: usize>(list: &[u8]) -> [&[u8]; N] {
    items(list).try_into().expect("`cargo ox` and the crate `ox` must have the same version")
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).expect("`cargo ox` writes text as UTF-8")
}

impl Program<'_> {
    /// The `OxCompileFlag`s that give its floats their meaning.
    pub fn flags(&self) -> u64 {
        float_flags(self.fuses)
    }
}

pub fn float_flags(fuses: bool) -> u64 {
    const NO_FMAD: u64 = 1;
    if fuses { 0 } else { NO_FMAD }
}

impl<'a> Image<'a> {
    pub fn read(bytes: &'a [u8]) -> Self {
        let entry = |bytes| {
            let [low, high, name, cooperative] = fields(bytes);
            let key = [low, high].map(|word| u64::from_le_bytes(word.as_chunks().0[0]));
            Entry { key, name: text(name), is_cooperative: cooperative == [1] }
        };
        let program = |bytes| {
            let [ir, ptx, linked, flags, kernels] = fields(bytes);
            Program {
                ir: text(ir),
                ptx: if flags[0] == 1 { Ok(text(ptx)) } else { Err(text(ptx)) },
                linked: text(linked),
                reports: flags[1] == 1,
                needs_stack: flags[2] == 1,
                fuses: flags[3] == 1,
                kernels: items(kernels).into_iter().map(entry).collect(),
            }
        };
        let [is_test, llvm, programs] = fields(bytes);
        let programs = items(programs).into_iter().map(program).collect();
        Self { is_test: is_test == [1], llvm: text(llvm), programs }
    }
}

/// Only `cargo ox` writes.
#[allow(dead_code)]
pub mod write {
    use super::{Entry, Image, Program};

    pub fn list<T: AsRef<[u8]>>(items: impl IntoIterator<Item = T>) -> Vec<u8> {
        let item = |item: T| [&item.as_ref().len().to_le_bytes(), item.as_ref()].concat();
        items.into_iter().map(item).collect::<Vec<_>>().concat()
    }

    fn entry(entry: &Entry) -> Vec<u8> {
        let [low, high] = entry.key.map(u64::to_le_bytes);
        list([&low, &high, entry.name.as_bytes(), &[entry.is_cooperative.into()]])
    }

    pub fn program(program: &Program) -> Vec<u8> {
        let flags = [program.ptx.is_ok(), program.reports, program.needs_stack, program.fuses];
        let (Ok(ptx) | Err(ptx)) = program.ptx;
        let kernels = list(program.kernels.iter().map(entry));
        let [ir, ptx, linked] = [program.ir, ptx, program.linked].map(str::as_bytes);
        list([ir, ptx, linked, &flags.map(u8::from), &kernels])
    }

    pub fn image(image: &Image) -> Vec<u8> {
        let programs = list(image.programs.iter().map(program));
        list([&[image.is_test.into()], image.llvm.as_bytes(), &programs])
    }
}
