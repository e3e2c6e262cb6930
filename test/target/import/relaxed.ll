; An update keeps its ordering unless the user says that it is one of CUDA's.
; RUN: ox-translate --import-llvm %s | FileCheck %s --check-prefixes=CHECK,KEPT
; RUN: ox-translate --import-llvm --relaxed-atomics %s | FileCheck %s --check-prefixes=CHECK,RELAXED

define void @f(ptr %p) {
  ; KEPT: llvm.atomicrmw add %arg0, %{{[0-9]+}} seq_cst
  ; RELAXED: llvm.atomicrmw add {{.*}} syncscope("device") monotonic
  %a = atomicrmw add ptr %p, i32 1 seq_cst
  ; KEPT: llvm.cmpxchg {{.*}} seq_cst seq_cst
  ; RELAXED: llvm.cmpxchg {{.*}} syncscope("device") monotonic monotonic
  %b = cmpxchg ptr %p, i32 1, i32 2 seq_cst seq_cst
  ; CHECK: llvm.atomicrmw sub {{.*}} syncscope("block") seq_cst
  %c = atomicrmw sub ptr %p, i32 1 syncscope("block") seq_cst
  ; CHECK: llvm.store {{.*}} seq_cst
  store atomic i32 0, ptr %p seq_cst, align 4
  ret void
}
