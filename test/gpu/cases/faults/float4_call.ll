; A <4 x float> keeps its lanes as an argument and a result.
; RUN: --block=1 --arg values=f32,1,2,3,4 --expect 0=8,6,4,2
target triple = "nvptx64-nvidia-cuda"
define <4 x float> @turn(<4 x float> %v) noinline {
  %s = shufflevector <4 x float> %v, <4 x float> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %r = fadd <4 x float> %s, %s
  ret <4 x float> %r
}
define ptx_kernel void @k(ptr %data) {
  %v = load <4 x float>, ptr %data
  %r = call <4 x float> @turn(<4 x float> %v)
  store <4 x float> %r, ptr %data
  ret void
}
