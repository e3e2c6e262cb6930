"""Writes random programs twice, as mir and as Rust. See docs/random-programs.md."""
