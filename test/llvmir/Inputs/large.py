#!/usr/bin/env python3
"""Prints a module with a long chain of insertions, and many functions that share metadata."""

COUNT = 50000
TABLE = f"!llvm.array<{COUNT} x struct<(i32, ptr)>>"

print(f"llvm.mlir.global @table() : {TABLE} {{\n%t0 = llvm.mlir.zero : {TABLE}")
for i in range(COUNT):
    print(f"%c{i} = llvm.mlir.constant({i * 3} : i32) : i32")
    print(f"%t{i + 1} = llvm.insertvalue %c{i}, %t{i}[{i}, 0] : {TABLE}")
print(f"llvm.return %t{COUNT} : {TABLE}\n}}")
for i in range(2000):
    print(f"""
llvm.func @f{i}(%p: !llvm.ptr, %x: i{i % 50 + 2}) attributes {{target_cpu = "cpu{i % 7}"}} {{
  %s = llvm.load %p : !llvm.ptr -> !llvm.struct<"s{i % 90}", (i{i % 90 + 1})>
  %n = llvm.intr.ctpop(%x) : (i{i % 50 + 2}) -> i{i % 50 + 2}
  llvm.br ^loop
^loop:
  llvm.br ^loop {{loop_annotation = #llvm.loop_annotation<unroll = <count = {i % 31} : i32>>}}
}}""")
