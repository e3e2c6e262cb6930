//! Has nvcc compile the CUDA C++ to LTOIR, for the oldest architecture that ox supports.

fn main() {
    let out = std::env::var("OUT_DIR").unwrap() + "/sums.ltoir";
    let options = ["-arch=sm_80", "-dlto", "-rdc=true", "-ltoir", "sums.cu", "-o", &out];
    assert!(std::process::Command::new("nvcc").args(options).status().expect("nvcc").success());
    println!("cargo::rerun-if-changed=sums.cu");
}
