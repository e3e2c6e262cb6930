; Kernels, NVVM's intrinsics and Rust's panics, from the typed pointers of an old LLVM.
; RUN: ox-translate --import-llvm %s | FileCheck %s --implicit-check-not 4core
; RUN: ox-translate --import-llvm --keep-intrinsics --keep-panics %s | FileCheck %s --check-prefix KEEP

target triple = "nvptx64-nvidia-cuda"

; CHECK: llvm.func @kernel(%{{.*}}: !llvm.ptr) attributes {nvvm.kernel, nvvm.maxntid = array<i32: 128, 2>, nvvm.minctasm = 3 : i32}
; CHECK: nvvm.read.ptx.sreg.tid.x
; CHECK: nvvm.barrier
; CHECK-COUNT-2: llvm.intr.trap
; CHECK: llvm.call @abort_here
; KEEP: llvm.call_intrinsic "llvm.nvvm.read.ptx.sreg.tid.x"{{.*}}constant_range<i32, 0, 128>
; KEEP: llvm.call @_ZN4core9panicking5panic17h0123456789abcdefE
define void @kernel(i32* %p) {
  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !range !{i32 0, i32 128}
  call void @llvm.nvvm.barrier0()
  switch i32 %i, label %c [ i32 1, label %a  i32 2, label %b ]
a:
  call void @_ZN4core9panicking5panic17h0123456789abcdefE(i32* %p)
  unreachable
b:
  call void @_RNvNtCs1a2b3c_4core6option13unwrap_failed()
  unreachable
c:
  call void @abort_here()
  unreachable
}

; CHECK: llvm.func @unwinds
; CHECK-NEXT: %[[RESULT:.*]] = llvm.call @unwinds()
; CHECK-NEXT: llvm.br ^bb1(%[[RESULT]] : i8)
; CHECK: llvm.unreachable
define i8 @unwinds() personality i8* null {
start:
  %x = invoke i8 @unwinds() to label %fine unwind label %pad
fine:
  %y = phi i8 [ %x, %start ]
  ret i8 %y
pad:
  %e = landingpad i8 cleanup
  resume i8 %e
}

; CHECK: llvm.atomicrmw fadd {{.*}} syncscope("block") monotonic
; CHECK: llvm.atomicrmw udec_wrap %{{[a-z0-9]+}}, %{{[a-z0-9]+}} monotonic
; CHECK: %[[PAIR:.*]] = llvm.cmpxchg {{.*}} monotonic monotonic
; CHECK: llvm.extractvalue %[[PAIR]][0]
define i32 @scoped(ptr %p) {
  %a = call float @llvm.nvvm.atomic.add.gen.f.cta.f32.p0(ptr %p, float 1.0)
  %b = call i32 @llvm.nvvm.atomic.dec.gen.i.sys.i32.p0(ptr %p, i32 9)
  %c = call i32 @llvm.nvvm.atomic.cas.gen.i.sys.i32.p0(ptr %p, i32 %b, i32 0)
  ret i32 %c
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare void @llvm.nvvm.barrier0()
declare void @_ZN4core9panicking5panic17h0123456789abcdefE(i32*) noreturn
declare void @_RNvNtCs1a2b3c_4core6option13unwrap_failed() noreturn
declare void @abort_here() noreturn

!nvvm.annotations = !{!0}
!0 = !{void (i32*)* @kernel, !"kernel", i32 1, !"maxntidx", i32 128, !"maxntidy", i32 2, !"minctasm", i32 3}
