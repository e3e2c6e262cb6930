// What the `llvm.nvvm.*` intrinsics need of the target, so that LLVM can select them and ptxas
// takes the result. An intrinsic needs what all the patterns that match its name say.
#include "dialects/nvvm/rows.h"

#include <fnmatch.h>

// `when` holds shell patterns, separated by spaces. One that starts with `!` excepts names.
static const Need needs[] = {
    {0, 0, "shfl.[biud]* vote.all vote.any vote.uni vote.ballot wmma.*.f[13][62].satfinite"},
    {0, 0, "bf2h.* fma.*.ftz*.bf16* fma.*.sat.bf16* fm[ai][xn].ftz*.bf16* lg2.approx.d"},

    {SM80, 71, "mbarrier.test.wait.parity.* mma.and.* mma.sp.* wmma.*.mma.and.*"},
    {SM80, 74, "discard.* applypriority.* prefetch.global.L2.evict.*"},
    {SM80, 75, "fence.proxy.alias"},
    {SM80, 76, "bmsk.* sext.* zext.*"},
    {SM80, 81, "f2*.satfinite ff2*.satfinite"},
    {SM80, 85, "mma.sp.ordered.*"},
    {SM86, 72, "fm*.xorsign.*"},
    {SM89, 81, "e4m3x2.* e5m2x2.* f16x2.to.* ff.to.e[45]m*"},
    {SM89, 84, "mma.*.e[45]m*"},
    {SM89, 87, "mma.m16n8k16.*.e[45]m* mma.m16n8k32.row.col.f16.*"},

    {SM90, 78,
     "barrier.cluster.* fence.sc.* getctarank* griddepcontrol.* is_explicit_cluster mapa*"},
    {SM90, 78, "isspacep.shared.cluster read.ptx.sreg.*cluster* mbarrier.try.* stmatrix.*"},
    {SM90, 78, "f2tf32.r[nz] f2tf32.r[nz].* mma.m16*.f64 ex2.approx.*bf16*"},
    {SM90, 80, "barrier.cluster.arrive.relaxed* cp.async.bulk.* elect.* fence.mbarrier_init.*"},
    {SM90, 80, "fence.proxy.async* prefetch* mbarrier.*.tx.* mbarrier.arrive.*scope.*"},
    {SM90, 80, "mbarrier.*.scope.cluster.*"},
    {SM90, 81, "read.ptx.sreg.aggr_smem_size"},
    {SM90, 83, "fence.proxy.tensormap_generic.*"},
    {SM90, 86, "cp.async.bulk.global.to.shared.cta cp.async.bulk.tensor.g2s.cta.*"},
    {SM90, 86, "fence.acquire.* fence.release.* fence.proxy.async_generic.* mbarrier.*.relaxed.*"},
    {SM90A, 80, "wgmma.*"},
    {SM90A | BLACKWELL, 80, "setmaxnreg.*"},
    {SM90A | BLACKWELL, 83, "tensormap.replace.*"},

    {SM100, 86, "clusterlaunchcontrol.* st.bulk* f2tf32.r[nz].*satfinite"},
    {SM100, 86, "cp.async.bulk.*.bytemask cp.async.bulk.*.im2col.w.* cp.async.bulk.*.gather4.*"},
    {BLACKWELL, 86, "e[23]m[123]x2.* ue8m0x2.* bf16x2.to.* ff.to.e[23]m* ff.to.ue8m0*"},
    {BLACKWELL, 86, "ldmatrix.*n16.* stmatrix.*.m16n8.* clusterlaunchcontrol.*.multicast*"},
    {BLACKWELL, 86, "tensormap.replace.swizzle.atomicity*"},
    {TCGEN05, 86, "tcgen05.* cp.async.bulk.*.w.128.* cp.async.bulk.*.scatter4.*"},
    {TCGEN05, 86, "!*.cta.* cp.async.bulk.*.im2col.w.* cp.async.bulk.*.gather4.*"},
    {TCGEN05, 88, "tcgen05.mma.*.block_scale*"},
    {SM100F, 86, "redux.sync.fm* tcgen05.mma.*.scale_d*"},
    {SM100A | SM103A | SM110A, 86, "tcgen05.shift.* tcgen05.mma.sp.*.mxf4*"},
    {SM100A | SM103A, 87, "f32x4.to.* ff2*.rs*"},
    {SM120F, 87, "mma.*block.scale.* mma.*.kind.*"},
    {SM120A | SM121A, 87, "mma.sp.*.block.scale.m16n8k128.*"},
};

static bool matches(const char *patterns, const char *name) {
  for (const char *at = patterns; *at; at += *at == ' ') {
    Text pattern = {0};
    size_t size = strcspn(at, " ");
    bool exception = *at == '!';
    memcpy(pattern.chars, at + exception, size - exception);
    if ((exception || *at == *name) && fnmatch(pattern.chars, name, 0) == 0)
      return !exception;
    at += size;
  }
  return false;
}

Need ox_nvvm_intrinsic_need(const char *name) {
  static const char prefix[] = "llvm.nvvm.";
  Need sum = {SM80};
  if (strncmp(name, prefix, strlen(prefix)) != 0)
    return sum;
  for (size_t i = 0; i < OX_COUNT(needs); i++)
    if (matches(needs[i].when, name + strlen(prefix)))
      sum = (Need){sum.archs & needs[i].archs, OX_MAX(sum.ptx, needs[i].ptx)};
  return sum;
}
