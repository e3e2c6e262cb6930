; The minimum and the maximum of a signalling NaN, here 0x7f800001, and a number are NaN.
; RUN: --block=1 --arg values=i32,2139095041,5 --expect 0=1,1
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %data) {
  %second = getelementptr i32, ptr %data, i32 1
  %nan = load float, ptr %data
  %whole = load i32, ptr %second
  %number = uitofp i32 %whole to float
  %least = call float @llvm.minimum.f32(float %nan, float %number)
  %most = call float @llvm.maximum.f32(float %number, float %nan)
  %a = fcmp uno float %least, 0.0
  %b = fcmp uno float %most, 0.0
  %a.word = zext i1 %a to i32
  %b.word = zext i1 %b to i32
  store i32 %a.word, ptr %data
  store i32 %b.word, ptr %second
  ret void
}
declare float @llvm.minimum.f32(float, float)
declare float @llvm.maximum.f32(float, float)
