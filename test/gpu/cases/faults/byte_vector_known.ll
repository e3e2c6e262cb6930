; What is known of one byte of a vector says nothing of its neighbour.
; RUN: --block=1 --arg values=u8,0,0,1 --arg fill=u8,3,9 --expect 1=1,0,1
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %in, ptr %out) {
  %bytes = load <3 x i8>, ptr %in, align 1
  %bits = trunc <3 x i8> %bytes to <3 x i1>
  %set = insertelement <3 x i1> %bits, i1 true, i32 0
  %wide = zext <3 x i1> %set to <3 x i8>
  store <3 x i8> %wide, ptr %out, align 16
  ret void
}
