//! What can go wrong on the host's side.

use ox_device::launch::{PANIC_MARK, Report};
use std::fmt;

/// The result of a call that uses a device.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure. After one in a kernel, the CPU goes on working, but a GPU refuses all further work
/// until the process ends.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// A kernel panicked.
    Panic(Panic),
    /// Anything else, such as a bad shape, a race that the checker found, or an error of the
    /// driver.
    Other(String),
}

/// The first panic of a launch.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Panic {
    pub message: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub block: [u32; 3],
    pub thread: [u32; 3],
}

fn fill(pattern: &str, numbers: &[usize]) -> String {
    numbers.iter().fold(pattern.into(), |text, number| text.replacen("{}", &number.to_string(), 1))
}

impl Panic {
    pub(crate) fn from_report(report: &Report) -> Option<Self> {
        let text =
            |bytes: &[u8], len| Some(String::from_utf8_lossy(bytes.get(..len)?).into_owned());
        let pattern = text(&report.message.bytes, report.message.len)?;
        Some(Self {
            message: fill(&pattern, report.numbers.get(..report.count)?),
            file: text(&report.file.bytes, report.file.len)?,
            line: Some(report.line).filter(|&line| line != 0)?,
            column: report.column,
            block: report.block,
            thread: report.thread,
        })
    }

    pub(crate) fn from_print(text: &str) -> Option<Self> {
        let (numbers, rest) = text.strip_prefix(PANIC_MARK)?.split_once('\x1f')?;
        let (file, pattern) = rest.split_once('\x1f')?;
        let numbers: Vec<usize> = numbers.split(' ').flat_map(str::parse).collect();
        let (place, [count, filling @ ..]) = numbers.split_first_chunk()? else { return None };
        let [bx, by, bz, x, y, z, line, column] = place.map(|number| number as u32);
        let (message, file) = (fill(pattern, filling.get(..*count)?), file.into());
        Some(Self { message, file, line, column, block: [bx, by, bz], thread: [x, y, z] })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Other(message) => f.write_str(message),
            Self::Panic(Panic { message, file, line, column, block, thread }) => {
                let [block, thread] = [block, thread].map(|[x, y, z]| format!("({x},{y},{z})"));
                let place = format!("{file}:{line}:{column}, in block {block}, thread {thread}");
                write!(f, "a kernel panicked at {place}: {message}")
            }
        }
    }
}

/// `unwrap` and a failing `main` show this, so it is the readable form too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

pub(crate) fn refuse<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::Other(message.into()))
}
