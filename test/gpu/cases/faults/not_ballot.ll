; Each lane finds the lanes that have its own bit, as CUB's radix sort does: one register holds the
; bit, its ballot, and the ballot inverted.
; RUN: --block=4 --arg values=i32,0,1,1,0 --expect 0=-7,6,6,-7
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %data) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %at = getelementptr i32, ptr %data, i32 %thread
  %key = load i32, ptr %at
  %peers = call i32 asm sideeffect "{ .reg .pred p; and.b32 $0, $1, 1; setp.ne.u32 p, $0, 0; vote.sync.ballot.b32 $0, p, 15; @!p not.b32 $0, $0; }", "=r,r"(i32 %key) convergent
  store i32 %peers, ptr %at
  ret void
}
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
