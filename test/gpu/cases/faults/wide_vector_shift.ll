; Each 128-bit lane is shifted by itself, if it is less than 128.
; RUN: --block=1 --arg values=u64,3,0,200,0 --expect 0=24,0,0,0
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %data) {
  %v = load <2 x i128>, ptr %data, align 16
  %fits = icmp ult <2 x i128> %v, <i128 128, i128 128>
  %shifted = shl <2 x i128> %v, %v
  %r = select <2 x i1> %fits, <2 x i128> %shifted, <2 x i128> zeroinitializer
  store <2 x i128> %r, ptr %data, align 16
  ret void
}
