; 1 << 28 has one significant bit, but is too large for a half: widened again, it is infinite. The
; half comes from the integer, from a float, and from a product of two halves.
; RUN: --block=2 --arg values=i32,0,1 --arg fill=i32,8,9 --expect 1=0,0,0,0,2139095040,2139095040,2139095040,2139095040
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %in, ptr %out) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %from = getelementptr i32, ptr %in, i32 %thread
  %x = load i32, ptr %from
  %large = shl i32 %x, 28
  %direct = uitofp i32 %large to half
  %a = fpext half %direct to float

  %larger = shl i32 %x, 29
  %float = sitofp i32 %larger to float
  %narrowed = fptrunc float %float to half
  %b = fpext half %narrowed to float

  %bit = and i32 %x, 1
  %factor = shl i32 %bit, 9
  %half = uitofp i32 %factor to half
  %square = fmul half %half, %half
  %c = fpext half %square to float

  %lanes = insertelement <2 x i32> zeroinitializer, i32 %x, i32 1
  %shifted = shl <2 x i32> %lanes, <i32 27, i32 27>
  %pair = uitofp <2 x i32> %shifted to <2 x half>
  %wide = fpext <2 x half> %pair to <2 x double>
  %last = extractelement <2 x double> %wide, i32 1
  %d = fptrunc double %last to float

  %to.a = getelementptr [4 x float], ptr %out, i32 %thread, i32 0
  %to.b = getelementptr [4 x float], ptr %out, i32 %thread, i32 1
  %to.c = getelementptr [4 x float], ptr %out, i32 %thread, i32 2
  %to.d = getelementptr [4 x float], ptr %out, i32 %thread, i32 3
  store float %a, ptr %to.a
  store float %b, ptr %to.b
  store float %c, ptr %to.c
  store float %d, ptr %to.d
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
