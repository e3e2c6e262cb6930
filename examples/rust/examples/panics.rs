//! A panic fails its launch, with the message and the place that the host would give.
//!
//! A GPU does no more work for a process after that, so there each case runs in a process of its
//! own.

use ox::prelude::*;
use std::sync::Mutex;

const CASES: usize = 11;

fn go_wrong(case: usize, data: &[u8]) -> u8 {
    let n = data.len();
    match case {
        0 => data[n + 2],
        1 => data[1..n + 1][0],
        2 => data[n - 1..1][0],
        3 => data[0] / (n as u8 - 3),
        4 => *data.get(n).expect("a fourth byte"),
        5 => *data.iter().find(|&&x| x > 9).unwrap(),
        6 => panic!("{data:?} has {n} bytes, and {:.1} is not enough", 0.25 * n as f32),
        7 => u8::try_from(100 * n).unwrap(),
        8 => {
            assert_eq!(data[0], data[1], "the first two differ");
            0
        }
        9 => {
            let mut copy = [0; 4];
            copy.copy_from_slice(data);
            copy[0]
        }
        _ => unreachable!(),
    }
}

#[kernel]
fn fails(case: usize, data: &[u8], mut out: Disjoint<u8>) {
    let i = thread::index();
    // In one case most threads panic, and the first of them is reported.
    if i.get() == 37 || (case == 3 && i.get() > 37) {
        let byte = go_wrong(case, data);
        out[i] = byte;
    }
}

fn try_case(device: &Device, case: usize) -> ox::Result<()> {
    static ON_HOST: Mutex<(String, u32, u32)> = Mutex::new((String::new(), 0, 0));
    let data = [1, 2, 3];
    std::panic::set_hook(Box::new(|panic| {
        let (message, at) = (panic.payload_as_str().unwrap(), panic.location().unwrap());
        *ON_HOST.lock().unwrap() = (message.into(), at.line(), at.column());
    }));
    std::panic::catch_unwind(|| go_wrong(case, &data)).unwrap_err();
    drop(std::panic::take_hook());

    let (data, mut out) = (device.upload(&data)?, device.zeros(64)?);
    let error =
        device.run(Shape::blocks(2000).block(32), fails(case, &data, &mut out)).unwrap_err();
    println!("{error}");
    let ox::Error::Panic(panic) = error else { return Err(error) };
    assert!((panic.block, panic.thread) == ([1, 0, 0], [5, 0, 0]) || case == 3);
    assert_eq!((panic.message, panic.line, panic.column), *ON_HOST.lock().unwrap());
    Ok(())
}

fn main() -> ox::Result<()> {
    let device = Device::new()?;
    if let Some(case) = std::env::args().nth(1) {
        return try_case(&device, case.parse().unwrap());
    }
    for case in 0..CASES {
        if device.is_gpu() {
            let mut again = std::process::Command::new(std::env::current_exe().unwrap());
            assert!(again.arg(case.to_string()).status().unwrap().success());
        } else {
            try_case(&device, case)?;
        }
    }
    println!("panics: right");
    Ok(())
}
