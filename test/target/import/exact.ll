; What goes in comes out: LLVM prints this module the same before and after the trip, from text and
; from bitcode, and MLIR accepts what lies between.
; DEFINE: %{print} = opt-22 -S -passes=strip-nondebug | grep -v '^source_filename\|^;'
; RUN: cat %s | %{print} > %t.before
; RUN: ox-translate --import-llvm %s -o %t.oxir 2>&1 | count 0
; RUN: ox-translate --to-llvmir %t.oxir | %{print} | diff %t.before -
; RUN: ox-opt --print-generic %t.oxir | mlir-opt-22 --mlir-print-op-generic \
; RUN:   | ox-translate --to-llvmir | %{print} | diff %t.before -
; RUN: llvm-as-22 %s -o - | ox-translate --import-llvm | diff %t.oxir -

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

module asm ".text"

%"odd \22name@" = type <{ i8, ptr }>
%hidden = type opaque

$"g r" = comdat largest
$inline = comdat any

@floats = constant { half, bfloat, float, float, float, double, double, x86_fp80, fp128 } { half 0xH7C01, bfloat 0xR8000, float 0x7FF4000020000000, float 0x36A0000000000000, float -1.5, double 0xFFF0000000000001, double 1.0e-300, x86_fp80 0xK4000C90FDAA22168C235, fp128 0xL00000000000000014000800000000000 }
@wide = global [2 x i256] [i256 -57896044618658097711785492504343953926634992332820282019728792003956564819968, i256 18446744073709551616]
@bits = global <4 x i1> <i1 true, i1 false, i1 true, i1 true>
@odd = global [2 x i17] [i17 -1, i17 65535]
@rows = global [3 x [2 x i8]] [[2 x i8] c"\\\22", [2 x i8] zeroinitializer, [2 x i8] c"\FF\00"], section "s, t", align 2
@sparse = global [2 x [100000 x i32]] [[100000 x i32] zeroinitializer, [100000 x i32] undef]
@splat = global <3 x float> splat (float 2.0)
@"<T as U>::f\01" = weak_odr hidden thread_local unnamed_addr addrspace(1) externally_initialized global %"odd \22name@" <{ i8 1, ptr @wide }>, comdat($"g r")
@distance = global i32 trunc (i64 sub nsw (i64 ptrtoint (ptr getelementptr inbounds (i8, ptr @wide, i32 3) to i64), i64 ptrtoint (ptr @odd to i64)) to i32)
@pointers = global <2 x ptr> <ptr @wide, ptr poison>
@labels = global [1 x ptr] [ptr blockaddress(@control, %again)]
@outside = extern_weak global %hidden
@tagged = common global i32 0 #3
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 7, ptr @inline, ptr null }]

@same = weak alias void (), ptr @inline
@within = alias i8, getelementptr (i8, ptr @rows, i32 1)
@picked = ifunc void (), ptr @pick

declare preserve_mostcc void @rare()

define ptr @pick() {
  ret ptr @same
}

define linkonce_odr protected void @inline() unnamed_addr #0 section "text" comdat align 32 {
  unreachable
}

declare noundef range(i8 -3, 4) i8 @many(ptr byval(%"odd \22name@") align 8, float nofpclass(nan ninf), ...) #1

define <2 x ptr> @values(i32 %i, float %f, <2 x i32> %v, ptr %p, { i8, [2 x i32] } %s) {
  %1 = add nuw nsw i32 %i, -1
  %2 = or disjoint i32 %1, 1
  %3 = ashr exact <2 x i32> %v, splat (i32 1)
  %4 = trunc nuw i32 %2 to i1
  %5 = uitofp nneg i32 %i to double
  %6 = fmul reassoc nsz float %f, -0.0
  %7 = fcmp fast uno float %6, %f
  %8 = select nnan i1 %7, float %f, float poison
  %9 = fneg float %8
  %10 = freeze float undef
  %11 = shufflevector <2 x i32> %3, <2 x i32> poison, <3 x i32> <i32 1, i32 poison, i32 0>
  %12 = shufflevector <2 x i32> %3, <2 x i32> %v, <2 x i32> zeroinitializer
  %13 = extractvalue { i8, [2 x i32] } %s, 1, 0
  %14 = insertvalue { i8, [2 x i32] } %s, i32 %13, 1, 1
  %15 = insertelement <2 x i32> %12, i32 %13, i8 1
  %16 = getelementptr nusw nuw { i8, [2 x i32] }, ptr %p, i64 4294967296, i32 1, i32 %i
  %17 = getelementptr i8, ptr %16, i64 -2147483648
  %18 = getelementptr i32, ptr %17, <2 x i32> %15
  ret <2 x ptr> %18
}

define void @memory(ptr noalias captures(none) %p, i64 %n, <2 x i1> %mask) {
  %1 = alloca i8, i64 %n, align 16, addrspace(5)
  %2 = load atomic volatile i32, ptr %p syncscope("block") acquire, align 4, !tbaa !0
  store atomic i32 %2, ptr %p release, align 8, !noalias !4
  %3 = cmpxchg weak volatile ptr %p, i32 0, i32 %2 syncscope("cluster") acq_rel monotonic, align 4
  %4 = atomicrmw uinc_wrap ptr %p, i32 7 seq_cst, align 4, !alias.scope !4
  fence syncscope("singlethread") seq_cst
  %5 = load i8, ptr %p, align 1, !range !7, !invariant.load !8, !noundef !8
  %6 = load ptr, ptr %p, align 8, !nonnull !8, !dereferenceable !9, !align !9
  store i8 %5, ptr %6, align 1, !nontemporal !10
  call void @llvm.experimental.noalias.scope.decl(metadata !4)
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 16), "cold"() ]
  call void @llvm.memcpy.inline.p0.p5.i64(ptr align 4 %p, ptr addrspace(5) %1, i64 %n, i1 false)
  call void @llvm.memset.inline.p0.i64(ptr align 4 %p, i8 0, i64 8, i1 true)
  %7 = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr align 2 %p, <2 x i1> %mask, <2 x i8> poison)
  %8 = call <2 x i8> @llvm.abs.v2i8(<2 x i8> %7, i1 true)
  %9 = call i32 @llvm.fptosi.sat.i32.f32(float 1.0)
  ret void
}

define i128 @control(i128 %x, ptr %p, i1 %c) !prof !11 {
entry:
  switch i128 %x, label %later [
    i128 -1, label %again
    i128 170141183460469231731687303715884105727, label %again
  ], !prof !12

use:
  ret i128 %defined

again:
  %a = phi i128 [ 1, %entry ], [ 1, %entry ], [ %b, %again ], [ %defined, %later ]
  %b = phi i128 [ 2, %entry ], [ 2, %entry ], [ %a, %again ], [ undef, %later ]
  br i1 %c, label %again, label %later, !llvm.loop !13

later:
  %defined = add i128 %x, 1
  indirectbr ptr %p, [label %again, label %use]
}

define i32 @calls(ptr %p, ...) {
  %1 = notail call i8 (ptr, float, ...) @many(ptr byval(%"odd \22name@") align 8 %p, float 1.0, i32 signext 3) #2
  %2 = call i32 @inline(i32 1)
  call void @picked()
  %3 = call { i32, i32 } asm sideeffect inteldialect "a $0\0A", "=r,=&r,0,*m,~{memory}"(i32 %2, ptr elementtype(i8) %p) convergent nounwind
  %4 = va_arg ptr %p, double
  %5 = musttail call i32 (ptr, ...) %p(ptr %p, ...)
  ret i32 %5
}

declare void @llvm.experimental.noalias.scope.decl(metadata)
declare void @llvm.assume(i1)
declare void @llvm.memcpy.inline.p0.p5.i64(ptr, ptr addrspace(5), i64, i1)
declare void @llvm.memset.inline.p0.i64(ptr, i8, i64, i1)
declare <2 x i8> @llvm.masked.load.v2i8.p0(ptr, <2 x i1>, <2 x i8>)
declare <2 x i8> @llvm.abs.v2i8(<2 x i8>, i1)
declare i32 @llvm.fptosi.sat.i32.f32(float)

attributes #0 = { cold noinline nounwind optnone uwtable(sync) alignstack=16 "frame-pointer"="non-leaf" "no-nans-fp-math"="true" "key" "other"="a\22b" "target-features"="+sse,-avx" }
attributes #1 = { allockind("alloc,zeroed") memory(read, argmem: readwrite) }
attributes #2 = { convergent memory(none) }
attributes #3 = { "bss-section"="b" }

!0 = !{!1, !2, i64 4}
!1 = !{!"pair", !2, i64 0, !2, i64 4}
!2 = !{!"int", !3, i64 0}
!3 = !{!"root"}
!4 = !{!5}
!5 = distinct !{!5, !6, !"scope"}
!6 = !{!"domain"}
!7 = !{i8 0, i8 2}
!8 = !{}
!9 = !{i64 8}
!10 = !{i32 1}
!11 = !{!"function_entry_count", i64 5}
!12 = !{!"branch_weights", i32 1, i32 -2, i32 3}
!13 = distinct !{!13, !14, !15, !16, !17}
!14 = !{!"llvm.loop.unroll.disable"}
!15 = !{!"llvm.loop.mustprogress"}
!16 = !{!"llvm.loop.vectorize.enable", i1 true}
!17 = !{!"llvm.loop.vectorize.width", i32 4}
