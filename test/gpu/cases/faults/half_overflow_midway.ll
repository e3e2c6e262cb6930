; 1 << 16 is too large for a half, but a quarter of it is 0x7400. As a half it is infinite, which
; saturates.
; RUN: --arg values=i32,1 --arg fill=i32,2,9 --expect 1=29696,-1
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %in, ptr %out) {
  %x = load i32, ptr %in
  %few = and i32 %x, 7
  %large = shl i32 %few, 16
  %float = sitofp i32 %large to float
  %quarter = fmul float %float, 0.25
  %narrowed = fptrunc float %quarter to half
  %bits = bitcast half %narrowed to i16
  %word = zext i16 %bits to i32
  store i32 %word, ptr %out

  %half = uitofp i32 %large to half
  %back = call i32 @llvm.fptoui.sat.i32.f16(half %half)
  %second = getelementptr i32, ptr %out, i32 1
  store i32 %back, ptr %second
  ret void
}

declare i32 @llvm.fptoui.sat.i32.f16(half)
