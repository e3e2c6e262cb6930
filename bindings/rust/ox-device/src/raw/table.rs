// write_table.py made this file from the op table of the `nvvm` dialect.

enums! {
    "nvvm.action" Action { Increase = 0, Decrease = 1 }
    "nvvm.block_scale_format" BlockScaleFormat { Ue8m0 = 0, Ue4m3 = 1 }
    "nvvm.block_scale_kind" BlockScaleKind { Mxf8f6f4 = 0, Mxf4 = 1, Mxf4nvf4 = 2 }
    "nvvm.cache_eviction_priority" CacheEvictionPriority { EvictNormal = 0, EvictFirst = 1, EvictLast = 2, EvictUnchanged = 3, NoAllocate = 4 }
    "nvvm.cluster_launch_control_query_type" ClusterLaunchControlQueryType { IsCanceled = 0, GetFirstCtaIdX = 1, GetFirstCtaIdY = 2, GetFirstCtaIdZ = 3 }
    "nvvm.cta_group" CtaGroup { Cta1 = 0, Cta2 = 1 }
    "nvvm.dot_accumulate_type" DotAccumulateType { Unsigned = 0, Signed = 1 }
    "nvvm.fp_rnd_mode" FpRndMode { None = 0, Rn = 1, Rm = 2, Rp = 3, Rz = 4, Rna = 5, Rs = 6 }
    "nvvm.grid_dep_action" GridDepAction { Wait = 0, LaunchDependents = 1 }
    "nvvm.ld_st_matrix_elt_type" LdStMatrixEltType { B16 = 0, B8 = 1, B8x16B6x16P32 = 2, B8x16B4x16P64 = 3 }
    "nvvm.load_cache_modifier" LoadCacheModifier { Ca = 0, Cg = 1, Cs = 2, Lu = 3, Cv = 4 }
    "nvvm.match_sync_kind" MatchSyncKind { Any = 0, All = 1 }
    "nvvm.mem_order" MemOrder { Weak = 0, Relaxed = 1, Acquire = 2, Release = 3, AcqRel = 4, Sc = 5, Mmio = 6, Volatile = 7 }
    "nvvm.mem_scope" MemScope { Cta = 0, Cluster = 1, Gpu = 2, Sys = 3 }
    "nvvm.memory_space" MemorySpace { Generic = 0, Global = 1, Shared = 3, Constant = 4, Local = 5, Tensor = 6, SharedCluster = 7 }
    "nvvm.mma_b1op" MmaB1op { None = 0, XorPopc = 1, AndPopc = 2 }
    "nvvm.mma_frag" MmaFrag { A = 0, B = 1, C = 2 }
    "nvvm.mma_int_overflow" MmaIntOverflow { Wrapped = 0, Satfinite = 1 }
    "nvvm.mma_kind" MmaKind { F8f6f4 = 0 }
    "nvvm.mma_layout" MmaLayout { Row = 0, Col = 1 }
    "nvvm.mma_type" MmaType { F16 = 0, F32 = 1, Tf32 = 2, U8 = 3, S8 = 4, S32 = 5, B1 = 6, U4 = 7, S4 = 8, Bf16 = 9, F64 = 10, E4m3 = 11, E5m2 = 12, E3m2 = 13, E2m3 = 14, E2m1 = 15 }
    "nvvm.permute_mode" PermuteMode { Default = 0, F4e = 1, B4e = 2, Rc8 = 3, Ecl = 4, Ecr = 5, Rc16 = 6 }
    "nvvm.prefetch_cache_level" PrefetchCacheLevel { L1 = 0, L2 = 1 }
    "nvvm.proxy_kind" ProxyKind { Alias = 0, Async = 1, AsyncGlobal = 2, AsyncShared = 3, Tensormap = 4, Generic = 5 }
    "nvvm.reduce_type" ReduceType { U32 = 0, S32 = 1, U64 = 2, S64 = 3, F16 = 4, Bf16 = 5, F32 = 6, F64 = 7 }
    "nvvm.reduction" Reduction { Popc = 0, And = 1, Or = 2 }
    "nvvm.redux_kind" ReduxKind { Add = 1, And = 2, Max = 3, Min = 4, Or = 5, Umax = 6, Umin = 7, Xor = 8, Fmin = 9, Fmax = 10 }
    "nvvm.sat_mode" SatMode { None = 0, Satfinite = 1 }
    "nvvm.scale_vec_size" ScaleVecSize { X1 = 0, X2 = 1, X4 = 2 }
    "nvvm.shared_space" SharedSpace { Cta = 0, Cluster = 1 }
    "nvvm.shfl_kind" ShflKind { Bfly = 0, Up = 1, Down = 2, Idx = 3 }
    "nvvm.state_space" StateSpace { Global = 0, Shared = 1, SharedCluster = 2, Const = 3, Local = 4, Param = 5 }
    "nvvm.tcgen05_cp_multicast" Tcgen05CpMulticast { None = 0, Warpx20213 = 1, Warpx20123 = 2, Warpx4 = 3 }
    "nvvm.tcgen05_cp_shape" Tcgen05CpShape { Shape128x256b = 0, Shape4x256b = 1, Shape128x128b = 2, Shape64x128b = 3, Shape32x128b = 4 }
    "nvvm.tcgen05_cp_src_fmt" Tcgen05CpSrcFmt { B6x16P32 = 0, B4x16P64 = 1 }
    "nvvm.tcgen05_fence" Tcgen05Fence { Before = 0, After = 1 }
    "nvvm.tcgen05_ldst_shape" Tcgen05LdstShape { Shape16x64b = 0, Shape16x128b = 1, Shape16x256b = 2, Shape32x32b = 3, Shape16x32bx2 = 4 }
    "nvvm.tcgen05_mma_block_scale" Tcgen05MmaBlockScale { Default = 0, Block16 = 1, Block32 = 2 }
    "nvvm.tcgen05_mma_collectorb" Tcgen05MmaCollectorb { B0 = 0, B1 = 1, B2 = 2, B3 = 3 }
    "nvvm.tcgen05_mma_collectorop" Tcgen05MmaCollectorop { Discard = 0, Lastuse = 1, Fill = 2, Use = 3 }
    "nvvm.tcgen05_mma_kind" Tcgen05MmaKind { F16 = 0, Tf32 = 1, F8f6f4 = 2, I8 = 3 }
    "nvvm.tcgen05_wait" Tcgen05Wait { Load = 0, Store = 1 }
    "nvvm.tensormap_field" TensormapField { GlobalAddress = 0, Rank = 1, BoxDim = 2, GlobalDim = 3, GlobalStride = 4, ElementStride = 5, Elemtype = 6, InterleaveLayout = 7, SwizzleMode = 8, FillMode = 9 }
    "nvvm.tma_load_mode" TmaLoadMode { Tile = 0, Im2col = 1, Im2colW = 2, Im2colW128 = 3, TileGather4 = 4 }
    "nvvm.tma_redux_kind" TmaReduxKind { Add = 0, Min = 1, Max = 2, Inc = 3, Dec = 4, And = 5, Or = 6, Xor = 7 }
    "nvvm.tma_store_mode" TmaStoreMode { Tile = 0, Im2col = 1, TileScatter4 = 2 }
    "nvvm.vote_sync_kind" VoteSyncKind { Any = 0, All = 1, Ballot = 2, Uni = 3 }
    "nvvm.wgmma_scale_in" WgmmaScaleIn { Neg = -1, One = 1 }
    "nvvm.wgmma_scale_out" WgmmaScaleOut { Zero = 0, One = 1 }
    "nvvm.wgmma_type" WgmmaType { F16 = 0, Tf32 = 1, U8 = 2, S8 = 3, B1 = 4, Bf16 = 5, E4m3 = 6, E5m2 = 7, F32 = 8, S32 = 9 }
}

ops! {
    /// The mask of the lanes that run this op together.
    "nvvm.activemask" ActivemaskOp activemask() {} -> [] u32;
    /// Gives 128 bytes in the L2 cache the normal priority for eviction.
    "nvvm.applypriority" ApplypriorityOp applypriority(addr: impl Value = operand "addr") {} -> [] ();
    /// Waits for the lanes of the warp that are in the mask.
    "nvvm.bar.warp.sync" BarWarpSyncOp bar_warp_sync(mask: u32 = operand "mask") {} -> [] ();
    /// Waits at one of the block's 16 barriers, and may count or combine the threads' predicates.
    "nvvm.barrier" BarrierOp barrier() {barrier_id: u32 = operand "barrierId", number_of_threads: u32 = operand "numberOfThreads", reduction_predicate: u32 = operand "reductionPredicate", reduction_op: Reduction = attribute "reductionOp", unaligned: bool = attribute "unaligned"} -> [R] R;
    /// Counts the thread as arrived at a block's barrier, without waiting.
    "nvvm.barrier.arrive" BarrierArriveOp barrier_arrive(number_of_threads: u32 = operand "numberOfThreads") {barrier_id: u32 = operand "barrierId", unaligned: bool = attribute "unaligned"} -> [] ();
    /// Waits for all threads of the block, as __syncthreads() does.
    "nvvm.barrier0" Barrier0Op barrier0() {} -> [] ();
    /// Stops in the debugger.
    "nvvm.breakpoint" BreakpointOp breakpoint() {} -> [] ();
    /// Counts the thread as arrived at the cluster's barrier, and releases its writes.
    "nvvm.cluster.arrive" ClusterArriveOp cluster_arrive() {aligned: bool = attribute "aligned"} -> [] ();
    /// Counts the thread as arrived at the cluster's barrier, and orders no memory.
    "nvvm.cluster.arrive.relaxed" ClusterArriveRelaxedOp cluster_arrive_relaxed() {aligned: bool = attribute "aligned"} -> [] ();
    /// Waits until all threads of the cluster have arrived.
    "nvvm.cluster.wait" ClusterWaitOp cluster_wait() {aligned: bool = attribute "aligned"} -> [] ();
    /// Reads from the answer of try.cancel whether a cluster was cancelled, or the index of its first block.
    "nvvm.clusterlaunchcontrol.query.cancel" ClusterlaunchcontrolQueryCancelOp clusterlaunchcontrol_query_cancel(try_cancel_response: u128 = operand "try_cancel_response", query_type: ClusterLaunchControlQueryType = attribute "query_type") {} -> [R] R;
    /// Asks to take over a cluster that has not started. The 16-byte answer arrives at an mbarrier.
    "nvvm.clusterlaunchcontrol.try.cancel" ClusterlaunchcontrolTryCancelOp clusterlaunchcontrol_try_cancel(smem_address: SharedPtr = operand "smemAddress", mbarrier: SharedPtr = operand "mbarrier") {multicast: bool = attribute "multicast"} -> [] ();
    /// One PTX instruction that only computes. Each value may have any type of the right width.
    "nvvm.compute" ComputeOp compute(opcode: &'static str = attribute "opcode") {args: impl Value = operand "args"} -> [R] R;
    /// Rounds a pair of bf16 to 8-bit powers of two.
    "nvvm.convert.bf16x2.to.f8x2" ConvertBf16x2ToF8x2Op convert_bf16x2_to_f8x2(a: Bf16x2 = operand "a", dst_ty: impl Attribute = attribute "dstTy") {rnd: FpRndMode = attribute "rnd", sat: SatMode = attribute "sat"} -> [R] R;
    /// Rounds a pair of f16 to 8-bit floats, to nearest, saturating.
    "nvvm.convert.f16x2.to.f8x2" ConvertF16x2ToF8x2Op convert_f16x2_to_f8x2(a: F16x2 = operand "a", dst_ty: impl Attribute = attribute "dstTy") {relu: bool = attribute "relu"} -> [R] R;
    /// Rounds two f32 to a pair of bf16, stochastically if given random bits.
    "nvvm.convert.f32x2.to.bf16x2" ConvertF32x2ToBf16x2Op convert_f32x2_to_bf16x2(src_hi: f32 = operand "src_hi", src_lo: f32 = operand "src_lo") {random_bits: u32 = operand "random_bits", rnd: FpRndMode = attribute "rnd", sat: SatMode = attribute "sat", relu: bool = attribute "relu"} -> [] Bf16x2;
    /// Rounds two f32 to a pair of f16, stochastically if given random bits.
    "nvvm.convert.f32x2.to.f16x2" ConvertF32x2ToF16x2Op convert_f32x2_to_f16x2(src_hi: f32 = operand "src_hi", src_lo: f32 = operand "src_lo") {random_bits: u32 = operand "random_bits", rnd: FpRndMode = attribute "rnd", sat: SatMode = attribute "sat", relu: bool = attribute "relu"} -> [] F16x2;
    /// Rounds two f32 to 4-bit floats, to nearest, saturating.
    "nvvm.convert.f32x2.to.f4x2" ConvertF32x2ToF4x2Op convert_f32x2_to_f4x2(a: f32 = operand "a", b: f32 = operand "b", dst_ty: impl Attribute = attribute "dstTy") {relu: bool = attribute "relu"} -> [] u8;
    /// Rounds two f32 to 6-bit floats, one a byte, to nearest, saturating.
    "nvvm.convert.f32x2.to.f6x2" ConvertF32x2ToF6x2Op convert_f32x2_to_f6x2(a: f32 = operand "a", b: f32 = operand "b", dst_ty: impl Attribute = attribute "dstTy") {relu: bool = attribute "relu"} -> [R] R;
    /// Rounds two f32 to 8-bit floats.
    "nvvm.convert.f32x2.to.f8x2" ConvertF32x2ToF8x2Op convert_f32x2_to_f8x2(a: f32 = operand "a", b: f32 = operand "b", dst_ty: impl Attribute = attribute "dstTy") {rnd: FpRndMode = attribute "rnd", sat: SatMode = attribute "sat", relu: bool = attribute "relu"} -> [R] R;
    /// Rounds four f32 stochastically to 4-bit floats, saturating.
    "nvvm.convert.f32x4.to.f4x4" ConvertF32x4ToF4x4Op convert_f32x4_to_f4x4(src: impl Value = operand "src", rbits: u32 = operand "rbits", dst_ty: impl Attribute = attribute "dstTy") {relu: bool = attribute "relu"} -> [] u16;
    /// Rounds four f32 stochastically to 6-bit floats, saturating.
    "nvvm.convert.f32x4.to.f6x4" ConvertF32x4ToF6x4Op convert_f32x4_to_f6x4(src: impl Value = operand "src", rbits: u32 = operand "rbits", dst_ty: impl Attribute = attribute "dstTy") {relu: bool = attribute "relu"} -> [R] R;
    /// Rounds four f32 stochastically to 8-bit floats, saturating.
    "nvvm.convert.f32x4.to.f8x4" ConvertF32x4ToF8x4Op convert_f32x4_to_f8x4(src: impl Value = operand "src", rbits: u32 = operand "rbits", dst_ty: impl Attribute = attribute "dstTy") {relu: bool = attribute "relu"} -> [R] R;
    /// Widens a pair of 4-bit floats to f16.
    "nvvm.convert.f4x2.to.f16x2" ConvertF4x2ToF16x2Op convert_f4x2_to_f16x2(src: u8 = operand "src", src_type: impl Attribute = attribute "srcType") {relu: bool = attribute "relu"} -> [] F16x2;
    /// Widens a pair of 6-bit floats to f16.
    "nvvm.convert.f6x2.to.f16x2" ConvertF6x2ToF16x2Op convert_f6x2_to_f16x2(src: impl Value = operand "src", src_type: impl Attribute = attribute "srcType") {relu: bool = attribute "relu"} -> [] F16x2;
    /// Widens a pair of 8-bit powers of two to bf16.
    "nvvm.convert.f8x2.to.bf16x2" ConvertF8x2ToBf16x2Op convert_f8x2_to_bf16x2(src: impl Value = operand "src", src_type: impl Attribute = attribute "srcType") {} -> [] Bf16x2;
    /// Widens a pair of 8-bit floats to f16.
    "nvvm.convert.f8x2.to.f16x2" ConvertF8x2ToF16x2Op convert_f8x2_to_f16x2(src: impl Value = operand "src", src_type: impl Attribute = attribute "srcType") {relu: bool = attribute "relu"} -> [] F16x2;
    /// Rounds an f32 to tf32, and gives its bits.
    "nvvm.convert.float.to.tf32" ConvertFloatToTf32Op convert_float_to_tf32(src: f32 = operand "src") {rnd: FpRndMode = attribute "rnd", sat: SatMode = attribute "sat", relu: bool = attribute "relu"} -> [] u32;
    /// Makes a group of the thread's bulk copies to global memory since the last one.
    "nvvm.cp.async.bulk.commit.group" CpAsyncBulkCommitGroupOp cp_async_bulk_commit_group() {} -> [] ();
    /// Starts a bulk copy from shared to global memory, in a bulk group.
    "nvvm.cp.async.bulk.global.shared.cta" CpAsyncBulkGlobalSharedCtaOp cp_async_bulk_global_shared_cta(dst_mem: GlobalPtr = operand "dstMem", src_mem: SharedPtr = operand "srcMem", size: u32 = operand "size") {l2_cache_hint: u64 = operand "l2CacheHint", byte_mask: u16 = operand "byteMask"} -> [] ();
    /// Starts to bring bytes of global memory into the L2 cache.
    "nvvm.cp.async.bulk.prefetch" CpAsyncBulkPrefetchOp cp_async_bulk_prefetch(src_mem: GlobalPtr = operand "srcMem", size: u32 = operand "size") {l2_cache_hint: u64 = operand "l2CacheHint"} -> [] ();
    /// Starts a bulk copy from global to shared memory, which counts its bytes at an mbarrier.
    "nvvm.cp.async.bulk.shared.cluster.global" CpAsyncBulkSharedClusterGlobalOp cp_async_bulk_shared_cluster_global(dst_mem: impl Value = operand "dstMem", src_mem: GlobalPtr = operand "srcMem", mbar: SharedPtr = operand "mbar", size: u32 = operand "size") {multicast_mask: u16 = operand "multicastMask", l2_cache_hint: u64 = operand "l2CacheHint"} -> [] ();
    /// Starts a bulk copy to another block's shared memory, which counts its bytes at an mbarrier there.
    "nvvm.cp.async.bulk.shared.cluster.shared.cta" CpAsyncBulkSharedClusterSharedCtaOp cp_async_bulk_shared_cluster_shared_cta(dst_mem: ClusterPtr = operand "dstMem", src_mem: SharedPtr = operand "srcMem", mbar: impl Value = operand "mbar", size: u32 = operand "size") {} -> [] ();
    /// Starts a copy of a box from shared memory, in a bulk group.
    "nvvm.cp.async.bulk.tensor.global.shared.cta" CpAsyncBulkTensorGlobalSharedCtaOp cp_async_bulk_tensor_global_shared_cta(tma_descriptor: *const () = operand "tmaDescriptor", src_mem: SharedPtr = operand "srcMem") {coordinates: impl Value = operand "coordinates", l2_cache_hint: u64 = operand "l2CacheHint", predicate: bool = operand "predicate", mode: TmaStoreMode = attribute "mode"} -> [] ();
    /// Starts to bring a box into the L2 cache.
    "nvvm.cp.async.bulk.tensor.prefetch" CpAsyncBulkTensorPrefetchOp cp_async_bulk_tensor_prefetch(tma_descriptor: *const () = operand "tmaDescriptor") {coordinates: impl Value = operand "coordinates", im2col_offsets: impl Value = operand "im2colOffsets", l2_cache_hint: u64 = operand "l2CacheHint", mode: TmaLoadMode = attribute "mode"} -> [] ();
    /// Starts to combine a box in shared memory into the tensor, in a bulk group.
    "nvvm.cp.async.bulk.tensor.reduce" CpAsyncBulkTensorReduceOp cp_async_bulk_tensor_reduce(tma_descriptor: *const () = operand "tmaDescriptor", src_mem: SharedPtr = operand "srcMem", red_kind: TmaReduxKind = attribute "redKind") {coordinates: impl Value = operand "coordinates", l2_cache_hint: u64 = operand "l2CacheHint", mode: TmaStoreMode = attribute "mode"} -> [] ();
    /// Starts a copy of a box to shared memory, which counts its bytes at an mbarrier.
    "nvvm.cp.async.bulk.tensor.shared.cluster.global" CpAsyncBulkTensorSharedClusterGlobalOp cp_async_bulk_tensor_shared_cluster_global(dst_mem: impl Value = operand "dstMem", tma_descriptor: *const () = operand "tmaDescriptor", mbar: SharedPtr = operand "mbar") {coordinates: impl Value = operand "coordinates", im2col_offsets: impl Value = operand "im2colOffsets", multicast_mask: u16 = operand "multicastMask", l2_cache_hint: u64 = operand "l2CacheHint", predicate: bool = operand "predicate", mode: TmaLoadMode = attribute "mode", is_ctaonly: bool = attribute "isCTAOnly", group: CtaGroup = attribute "group"} -> [] ();
    /// Waits until at most so many bulk groups are pending; with `read`, only until their sources are read.
    "nvvm.cp.async.bulk.wait_group" CpAsyncBulkWaitGroupOp cp_async_bulk_wait_group(group: i64 = attribute "group") {read: bool = attribute "read"} -> [] ();
    /// Makes a group of the thread's copies since the last one.
    "nvvm.cp.async.commit.group" CpAsyncCommitGroupOp cp_async_commit_group() {} -> [] ();
    /// Arrives at a barrier once the thread's earlier nvvm.cp.async copies are done.
    "nvvm.cp.async.mbarrier.arrive" CpAsyncMbarrierArriveOp cp_async_mbarrier_arrive(addr: impl Value = operand "addr") {noinc: bool = attribute "noinc"} -> [] ();
    /// Starts a copy of 4, 8 or 16 bytes to shared memory. With `cpSize` it reads only so many, and zeroes the rest.
    "nvvm.cp.async.shared.global" CpAsyncSharedGlobalOp cp_async_shared_global(dst: SharedPtr = operand "dst", src: GlobalPtr = operand "src", size: i64 = attribute "size", modifier: LoadCacheModifier = attribute "modifier") {cp_size: u32 = operand "cpSize"} -> [] ();
    /// Waits until at most `n` of the thread's latest groups are pending.
    "nvvm.cp.async.wait.group" CpAsyncWaitGroupOp cp_async_wait_group(n: i64 = attribute "n") {} -> [] ();
    /// Starts to combine an array in shared memory into global memory, in a bulk group; or into another block's shared memory, which counts its bytes at an mbarrier there.
    "nvvm.cp.reduce.async.bulk" CpReduceAsyncBulkOp cp_reduce_async_bulk(dst_mem: impl Value = operand "dstMem", src_mem: SharedPtr = operand "srcMem", size: u32 = operand "size", red_kind: TmaReduxKind = attribute "redKind", r#type: ReduceType = attribute "type") {mbar: ClusterPtr = operand "mbar", l2_cache_hint: u64 = operand "l2CacheHint"} -> [] ();
    /// Makes a cache hint that gives a fraction of the accesses one priority, and the rest another.
    "nvvm.createpolicy" CreatepolicyOp createpolicy(fraction: f32 = operand "fraction", primary: CacheEvictionPriority = attribute "primary") {secondary: CacheEvictionPriority = attribute "secondary"} -> [] u64;
    /// Lets the L2 cache drop 128 bytes, whose values are then undefined.
    "nvvm.discard" DiscardOp discard(addr: impl Value = operand "addr") {} -> [] ();
    /// Adds the dot product of two 16-bit integers and the low or high two bytes of `b` to `c`.
    "nvvm.dot.accumulate.2way" DotAccumulate2wayOp dot_accumulate_2way(a: impl Value = operand "a", b: impl Value = operand "b", c: u32 = operand "c", a_type: DotAccumulateType = attribute "a_type", b_type: DotAccumulateType = attribute "b_type", b_hi: bool = attribute "b_hi") {} -> [] u32;
    /// Adds the dot product of two vectors of four bytes to `c`.
    "nvvm.dot.accumulate.4way" DotAccumulate4wayOp dot_accumulate_4way(a: impl Value = operand "a", b: impl Value = operand "b", c: u32 = operand "c", a_type: DotAccumulateType = attribute "a_type", b_type: DotAccumulateType = attribute "b_type") {} -> [] u32;
    /// Is true in one lane of those in the mask, which by default is the whole warp.
    "nvvm.elect.sync" ElectSyncOp elect_sync() {membermask: u32 = operand "membermask"} -> [] bool;
    /// Ends the thread.
    "nvvm.exit" ExitOp exit() {} -> [] ();
    /// Releases the thread's earlier nvvm.mbarrier.init to the cluster.
    "nvvm.fence.mbarrier.init" FenceMbarrierInitOp fence_mbarrier_init() {} -> [] ();
    /// Orders ordinary accesses with those through an alias or by asynchronous units.
    "nvvm.fence.proxy" FenceProxyOp fence_proxy(kind: ProxyKind = attribute "kind") {space: SharedSpace = attribute "space"} -> [] ();
    /// Makes a changed tensor map, of 128 bytes, visible to later tensor copies.
    "nvvm.fence.proxy.acquire" FenceProxyAcquireOp fence_proxy_acquire(addr: *const () = operand "addr", size: u32 = operand "size", scope: MemScope = attribute "scope") {from_proxy: ProxyKind = attribute "fromProxy", to_proxy: ProxyKind = attribute "toProxy"} -> [] ();
    /// Releases the thread's changes to tensor maps.
    "nvvm.fence.proxy.release" FenceProxyReleaseOp fence_proxy_release(scope: MemScope = attribute "scope") {from_proxy: ProxyKind = attribute "fromProxy", to_proxy: ProxyKind = attribute "toProxy"} -> [] ();
    /// Like nvvm.fence.sync_restrict, between ordinary and asynchronous accesses.
    "nvvm.fence.proxy.sync_restrict" FenceProxySyncRestrictOp fence_proxy_sync_restrict(order: MemOrder = attribute "order") {from_proxy: ProxyKind = attribute "fromProxy", to_proxy: ProxyKind = attribute "toProxy"} -> [] ();
    /// A sequentially consistent fence for the cluster.
    "nvvm.fence.sc.cluster" FenceScClusterOp fence_sc_cluster() {} -> [] ();
    /// Releases the block's shared memory to the cluster, or acquires the cluster's.
    "nvvm.fence.sync_restrict" FenceSyncRestrictOp fence_sync_restrict(order: MemOrder = attribute "order") {} -> [] ();
    /// The rank in the cluster of the block whose shared memory has an address.
    "nvvm.getctarank" GetctarankOp getctarank(addr: impl Value = operand "addr") {} -> [] u32;
    /// Waits for all threads of the grid. The launch must be cooperative.
    "nvvm.grid.sync" GridSyncOp grid_sync() {} -> [] ();
    /// Waits for the grids that this one depends on, or lets those that depend on it start.
    "nvvm.griddepcontrol" GriddepcontrolOp griddepcontrol(kind: GridDepAction = attribute "kind") {} -> [] ();
    /// Runs PTX text, in which {$r0}, {$w0} and {$rw0} are the operands, results and updated operands.
    "nvvm.inline_ptx" InlinePtxOp inline_ptx(ptx_code: &'static str = attribute "ptxCode") {read_only_args: impl Value = operand "readOnlyArgs", read_write_args: impl Value = operand "readWriteArgs", predicate: bool = operand "predicate", returns_rw: bool = attribute "returns_rw"} -> [R] R;
    /// Whether a generic address lies in a state space.
    "nvvm.isspacep" IsspacepOp isspacep(addr: *const () = operand "addr", space: StateSpace = attribute "space") {} -> [] bool;
    /// Loads 1, 2 or 4 matrices for a warp; each thread gives the address of a row. `col` transposes.
    "nvvm.ldmatrix" LdmatrixOp ldmatrix(ptr: SharedPtr = operand "ptr", num: i64 = attribute "num", layout: MmaLayout = attribute "layout", shape: impl Attribute = attribute "shape", elt_type: LdStMatrixEltType = attribute "eltType") {} -> [R] R;
    /// The address of the same shared variable in the cluster's block of this rank.
    "nvvm.mapa" MapaOp mapa(a: impl Value = operand "a", b: u32 = operand "b") {} -> [R] R;
    /// Gives the mask of the lanes that hold the same value; with `all`, also whether all do.
    "nvvm.match.sync" MatchSyncOp match_sync(thread_mask: u32 = operand "thread_mask", val: impl Value = operand "val", kind: MatchSyncKind = attribute "kind") {} -> [R] R;
    /// Arrives at a barrier, and gives the state for waiting on this phase.
    "nvvm.mbarrier.arrive" MbarrierArriveOp mbarrier_arrive(addr: impl Value = operand "addr") {count: u32 = operand "count", scope: MemScope = attribute "scope", relaxed: bool = attribute "relaxed"} -> [R] R;
    /// Makes the phase wait for this many more bytes, then arrives.
    "nvvm.mbarrier.arrive.expect_tx" MbarrierArriveExpectTxOp mbarrier_arrive_expect_tx(addr: impl Value = operand "addr", txcount: u32 = operand "txcount") {predicate: bool = operand "predicate", scope: MemScope = attribute "scope", relaxed: bool = attribute "relaxed"} -> [R] R;
    /// Arrives `count` times, which must not end the phase.
    "nvvm.mbarrier.arrive.nocomplete" MbarrierArriveNocompleteOp mbarrier_arrive_nocomplete(addr: impl Value = operand "addr", count: u32 = operand "count") {} -> [] u64;
    /// Arrives at a barrier, which expects that many fewer arrivals from then on.
    "nvvm.mbarrier.arrive_drop" MbarrierArriveDropOp mbarrier_arrive_drop(addr: impl Value = operand "addr") {count: u32 = operand "count", scope: MemScope = attribute "scope", relaxed: bool = attribute "relaxed"} -> [R] R;
    /// Makes the phase wait for this many more bytes, then arrives and drops out.
    "nvvm.mbarrier.arrive_drop.expect_tx" MbarrierArriveDropExpectTxOp mbarrier_arrive_drop_expect_tx(addr: impl Value = operand "addr", txcount: u32 = operand "txcount") {scope: MemScope = attribute "scope", relaxed: bool = attribute "relaxed"} -> [R] R;
    /// Arrives and drops out `count` times, which must not end the phase.
    "nvvm.mbarrier.arrive_drop.nocomplete" MbarrierArriveDropNocompleteOp mbarrier_arrive_drop_nocomplete(addr: impl Value = operand "addr", count: u32 = operand "count") {} -> [] u64;
    /// Counts this many bytes as having arrived.
    "nvvm.mbarrier.complete_tx" MbarrierCompleteTxOp mbarrier_complete_tx(addr: impl Value = operand "addr", txcount: u32 = operand "txcount") {scope: MemScope = attribute "scope"} -> [] ();
    /// Makes the phase wait for this many more bytes.
    "nvvm.mbarrier.expect_tx" MbarrierExpectTxOp mbarrier_expect_tx(addr: impl Value = operand "addr", txcount: u32 = operand "txcount") {scope: MemScope = attribute "scope"} -> [] ();
    /// Sets up a barrier whose phases each end after `count` arrivals.
    "nvvm.mbarrier.init" MbarrierInitOp mbarrier_init(addr: impl Value = operand "addr", count: u32 = operand "count") {predicate: bool = operand "predicate"} -> [] ();
    /// Ends a barrier, so that its memory may serve something else.
    "nvvm.mbarrier.inval" MbarrierInvalOp mbarrier_inval(addr: impl Value = operand "addr") {} -> [] ();
    /// How many arrivals were missing before the nocomplete arrival that gave this state.
    "nvvm.mbarrier.pending_count" MbarrierPendingCountOp mbarrier_pending_count(state: u64 = operand "state") {} -> [] u32;
    /// Whether the phase of this i64 state, or of this i32 parity, has ended.
    "nvvm.mbarrier.test.wait" MbarrierTestWaitOp mbarrier_test_wait(addr: impl Value = operand "addr", state_or_phase: impl Value = operand "stateOrPhase") {scope: MemScope = attribute "scope", relaxed: bool = attribute "relaxed"} -> [] bool;
    /// Like nvvm.mbarrier.test.wait, but it may first sleep, up to `ticks` nanoseconds.
    "nvvm.mbarrier.try_wait" MbarrierTryWaitOp mbarrier_try_wait(addr: impl Value = operand "addr", state_or_phase: impl Value = operand "stateOrPhase") {ticks: u32 = operand "ticks", scope: MemScope = attribute "scope", relaxed: bool = attribute "relaxed"} -> [] bool;
    /// Waits until the phase of this parity has ended, testing every `ticks` nanoseconds at most.
    "nvvm.mbarrier.try_wait.parity" MbarrierTryWaitParityOp mbarrier_try_wait_parity(addr: impl Value = operand "addr", phase: u32 = operand "phase", ticks: u32 = operand "ticks") {} -> [] ();
    /// Orders the thread's accesses as a scope sees them, as __threadfence() does.
    "nvvm.memory.barrier" MemoryBarrierOp memory_barrier(scope: MemScope = attribute "scope") {} -> [] ();
    /// `A * B + C` on small floats, where each block along k has a scale factor.
    "nvvm.mma.block_scale" MmaBlockScaleOp mma_block_scale(scale_adata: u32 = operand "scaleAData", byte_id_a: u16 = operand "byteIdA", thread_id_a: u16 = operand "threadIdA", scale_bdata: u32 = operand "scaleBData", byte_id_b: u16 = operand "byteIdB", thread_id_b: u16 = operand "threadIdB", shape: impl Attribute = attribute "shape", multiplicand_aptx_type: MmaType = attribute "multiplicandAPtxType", multiplicand_bptx_type: MmaType = attribute "multiplicandBPtxType", scale_vec_size: ScaleVecSize = attribute "scaleVecSize", block_scale_format: BlockScaleFormat = attribute "blockScaleFormat", kind: BlockScaleKind = attribute "kind") {operand_a: impl Value = operand "operandA", operand_b: impl Value = operand "operandB", operand_c: impl Value = operand "operandC"} -> [R] R;
    /// Like nvvm.mma.block_scale, with a sparse A whose metadata is ordered.
    "nvvm.mma.sp.block_scale" MmaSpBlockScaleOp mma_sp_block_scale(sparse_metadata: u32 = operand "sparseMetadata", sparsity_selector: u32 = operand "sparsitySelector", scale_adata: u32 = operand "scaleAData", byte_id_a: u16 = operand "byteIdA", thread_id_a: u16 = operand "threadIdA", scale_bdata: u32 = operand "scaleBData", byte_id_b: u16 = operand "byteIdB", thread_id_b: u16 = operand "threadIdB", shape: impl Attribute = attribute "shape", multiplicand_aptx_type: MmaType = attribute "multiplicandAPtxType", multiplicand_bptx_type: MmaType = attribute "multiplicandBPtxType", scale_vec_size: ScaleVecSize = attribute "scaleVecSize", block_scale_format: BlockScaleFormat = attribute "blockScaleFormat", kind: BlockScaleKind = attribute "kind") {operand_a: impl Value = operand "operandA", operand_b: impl Value = operand "operandB", operand_c: impl Value = operand "operandC", ordered_metadata: bool = attribute "orderedMetadata"} -> [R] R;
    /// `A * B + C` for a warp, where half of A is zero: only the rest is held, with its places.
    "nvvm.mma.sp.sync" MmaSpSyncOp mma_sp_sync(sparse_metadata: u32 = operand "sparseMetadata", sparsity_selector: u32 = operand "sparsitySelector", shape: impl Attribute = attribute "shape", multiplicand_aptx_type: MmaType = attribute "multiplicandAPtxType", multiplicand_bptx_type: MmaType = attribute "multiplicandBPtxType") {operand_a: impl Value = operand "operandA", operand_b: impl Value = operand "operandB", operand_c: impl Value = operand "operandC", int_overflow_behavior: MmaIntOverflow = attribute "intOverflowBehavior", ordered_metadata: bool = attribute "orderedMetadata", kind: MmaKind = attribute "kind"} -> [R] R;
    /// `A * B + C` on matrices that the threads of a warp hold together.
    "nvvm.mma.sync" MmaSyncOp mma_sync(shape: impl Attribute = attribute "shape", multiplicand_aptx_type: MmaType = attribute "multiplicandAPtxType", multiplicand_bptx_type: MmaType = attribute "multiplicandBPtxType", layout_a: MmaLayout = attribute "layoutA", layout_b: MmaLayout = attribute "layoutB") {operand_a: impl Value = operand "operandA", operand_b: impl Value = operand "operandB", operand_c: impl Value = operand "operandC", b1_op: MmaB1op = attribute "b1Op", int_overflow_behavior: MmaIntOverflow = attribute "intOverflowBehavior"} -> [R] R;
    /// Transposes an 8 by 8 matrix of 16-bit elements in a warp's registers.
    "nvvm.movmatrix" MovmatrixOp movmatrix(src: impl Value = operand "src") {} -> [R] R;
    /// Suspends the thread for up to twice this many nanoseconds.
    "nvvm.nanosleep" NanosleepOp nanosleep(duration: u32 = operand "duration") {} -> [] ();
    /// The magnitudes of a pair of halves.
    "nvvm.packed.abs" PackedAbsOp packed_abs(a: impl Value = operand "a") {} -> [R] R;
    /// Adds two pairs of halves.
    "nvvm.packed.add" PackedAddOp packed_add(a: impl Value = operand "a", b: impl Value = operand "b") {} -> [R] R;
    /// Quick powers of two of a pair of halves.
    "nvvm.packed.ex2.approx" PackedEx2ApproxOp packed_ex2_approx(a: impl Value = operand "a") {} -> [R] R;
    /// `a * b + c` on pairs of halves, rounded once. `relu` turns negative results to zero.
    "nvvm.packed.fma" PackedFmaOp packed_fma(a: impl Value = operand "a", b: impl Value = operand "b", c: impl Value = operand "c") {relu: bool = attribute "relu"} -> [R] R;
    /// The larger halves of two pairs. A NaN loses, unless `nan` is set.
    "nvvm.packed.max" PackedMaxOp packed_max(a: impl Value = operand "a", b: impl Value = operand "b") {nan: bool = attribute "nan"} -> [R] R;
    /// The smaller halves of two pairs. A NaN loses, unless `nan` is set.
    "nvvm.packed.min" PackedMinOp packed_min(a: impl Value = operand "a", b: impl Value = operand "b") {nan: bool = attribute "nan"} -> [R] R;
    /// Multiplies two pairs of halves.
    "nvvm.packed.mul" PackedMulOp packed_mul(a: impl Value = operand "a", b: impl Value = operand "b") {} -> [R] R;
    /// Negates a pair of halves.
    "nvvm.packed.neg" PackedNegOp packed_neg(a: impl Value = operand "a") {} -> [R] R;
    /// Subtracts two pairs of halves.
    "nvvm.packed.sub" PackedSubOp packed_sub(a: impl Value = operand "a", b: impl Value = operand "b") {} -> [R] R;
    /// Quick hyperbolic tangents of a pair of halves.
    "nvvm.packed.tanh.approx" PackedTanhApproxOp packed_tanh_approx(a: impl Value = operand "a") {} -> [R] R;
    /// Triggers one of the profiler's 16 events, or those in a mask.
    "nvvm.pmevent" PmeventOp pmevent() {masked_event_id: i64 = attribute "maskedEventId", event_id: i64 = attribute "eventId"} -> [] ();
    /// Brings the line at an address into a cache, or a tensor map into the copy unit.
    "nvvm.prefetch" PrefetchOp prefetch(addr: impl Value = operand "addr") {predicate: bool = operand "predicate", cache_level: PrefetchCacheLevel = attribute "cacheLevel", evict_priority: CacheEvictionPriority = attribute "evictPriority", tensormap: bool = attribute "tensormap", uniform: bool = attribute "uniform", in_param_space: bool = attribute "in_param_space"} -> [] ();
    /// Picks four bytes out of one or two words.
    "nvvm.prmt" PrmtOp prmt(lo: u32 = operand "lo", selector: u32 = operand "selector", mode: PermuteMode = attribute "mode") {hi: u32 = operand "hi"} -> [] u32;
    /// A quick reciprocal, with subnormals taken as zero.
    "nvvm.rcp.approx.ftz.f" RcpApproxFtzFOp rcp_approx_ftz_f(arg: f32 = operand "arg") {} -> [] f32;
    /// The block's bytes of shared memory, with what the system reserves.
    "nvvm.read.ptx.sreg.aggr.smem.size" ReadPtxSregAggrSmemSizeOp read_ptx_sreg_aggr_smem_size() {} -> [] u32;
    /// The low 32 bits of the multiprocessor's cycle counter.
    "nvvm.read.ptx.sreg.clock" ReadPtxSregClockOp read_ptx_sreg_clock() {} -> [] u32;
    /// The multiprocessor's cycle counter.
    "nvvm.read.ptx.sreg.clock64" ReadPtxSregClock64Op read_ptx_sreg_clock64() {} -> [] u64;
    /// The block's index in its cluster, along x.
    "nvvm.read.ptx.sreg.cluster.ctaid.x" ReadPtxSregClusterCtaidXOp read_ptx_sreg_cluster_ctaid_x() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The block's index in its cluster, along y.
    "nvvm.read.ptx.sreg.cluster.ctaid.y" ReadPtxSregClusterCtaidYOp read_ptx_sreg_cluster_ctaid_y() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The block's index in its cluster, along z.
    "nvvm.read.ptx.sreg.cluster.ctaid.z" ReadPtxSregClusterCtaidZOp read_ptx_sreg_cluster_ctaid_z() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The block's rank in its cluster.
    "nvvm.read.ptx.sreg.cluster.ctarank" ReadPtxSregClusterCtarankOp read_ptx_sreg_cluster_ctarank() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The number of blocks in a cluster, along x.
    "nvvm.read.ptx.sreg.cluster.nctaid.x" ReadPtxSregClusterNctaidXOp read_ptx_sreg_cluster_nctaid_x() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The number of blocks in a cluster, along y.
    "nvvm.read.ptx.sreg.cluster.nctaid.y" ReadPtxSregClusterNctaidYOp read_ptx_sreg_cluster_nctaid_y() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The number of blocks in a cluster, along z.
    "nvvm.read.ptx.sreg.cluster.nctaid.z" ReadPtxSregClusterNctaidZOp read_ptx_sreg_cluster_nctaid_z() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The number of blocks in a cluster.
    "nvvm.read.ptx.sreg.cluster.nctarank" ReadPtxSregClusterNctarankOp read_ptx_sreg_cluster_nctarank() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The cluster's index in the grid, along x.
    "nvvm.read.ptx.sreg.clusterid.x" ReadPtxSregClusteridXOp read_ptx_sreg_clusterid_x() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The cluster's index in the grid, along y.
    "nvvm.read.ptx.sreg.clusterid.y" ReadPtxSregClusteridYOp read_ptx_sreg_clusterid_y() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The cluster's index in the grid, along z.
    "nvvm.read.ptx.sreg.clusterid.z" ReadPtxSregClusteridZOp read_ptx_sreg_clusterid_z() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The block's index in the grid, along x.
    "nvvm.read.ptx.sreg.ctaid.x" ReadPtxSregCtaidXOp read_ptx_sreg_ctaid_x() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The block's index in the grid, along y.
    "nvvm.read.ptx.sreg.ctaid.y" ReadPtxSregCtaidYOp read_ptx_sreg_ctaid_y() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The block's index in the grid, along z.
    "nvvm.read.ptx.sreg.ctaid.z" ReadPtxSregCtaidZOp read_ptx_sreg_ctaid_z() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The block's bytes of dynamic shared memory.
    "nvvm.read.ptx.sreg.dynamic.smem.size" ReadPtxSregDynamicSmemSizeOp read_ptx_sreg_dynamic_smem_size() {} -> [] u32;
    /// Register 0 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg0" ReadPtxSregEnvreg0Op read_ptx_sreg_envreg0() {} -> [] u32;
    /// Register 1 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg1" ReadPtxSregEnvreg1Op read_ptx_sreg_envreg1() {} -> [] u32;
    /// Register 10 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg10" ReadPtxSregEnvreg10Op read_ptx_sreg_envreg10() {} -> [] u32;
    /// Register 11 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg11" ReadPtxSregEnvreg11Op read_ptx_sreg_envreg11() {} -> [] u32;
    /// Register 12 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg12" ReadPtxSregEnvreg12Op read_ptx_sreg_envreg12() {} -> [] u32;
    /// Register 13 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg13" ReadPtxSregEnvreg13Op read_ptx_sreg_envreg13() {} -> [] u32;
    /// Register 14 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg14" ReadPtxSregEnvreg14Op read_ptx_sreg_envreg14() {} -> [] u32;
    /// Register 15 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg15" ReadPtxSregEnvreg15Op read_ptx_sreg_envreg15() {} -> [] u32;
    /// Register 16 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg16" ReadPtxSregEnvreg16Op read_ptx_sreg_envreg16() {} -> [] u32;
    /// Register 17 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg17" ReadPtxSregEnvreg17Op read_ptx_sreg_envreg17() {} -> [] u32;
    /// Register 18 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg18" ReadPtxSregEnvreg18Op read_ptx_sreg_envreg18() {} -> [] u32;
    /// Register 19 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg19" ReadPtxSregEnvreg19Op read_ptx_sreg_envreg19() {} -> [] u32;
    /// Register 2 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg2" ReadPtxSregEnvreg2Op read_ptx_sreg_envreg2() {} -> [] u32;
    /// Register 20 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg20" ReadPtxSregEnvreg20Op read_ptx_sreg_envreg20() {} -> [] u32;
    /// Register 21 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg21" ReadPtxSregEnvreg21Op read_ptx_sreg_envreg21() {} -> [] u32;
    /// Register 22 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg22" ReadPtxSregEnvreg22Op read_ptx_sreg_envreg22() {} -> [] u32;
    /// Register 23 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg23" ReadPtxSregEnvreg23Op read_ptx_sreg_envreg23() {} -> [] u32;
    /// Register 24 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg24" ReadPtxSregEnvreg24Op read_ptx_sreg_envreg24() {} -> [] u32;
    /// Register 25 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg25" ReadPtxSregEnvreg25Op read_ptx_sreg_envreg25() {} -> [] u32;
    /// Register 26 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg26" ReadPtxSregEnvreg26Op read_ptx_sreg_envreg26() {} -> [] u32;
    /// Register 27 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg27" ReadPtxSregEnvreg27Op read_ptx_sreg_envreg27() {} -> [] u32;
    /// Register 28 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg28" ReadPtxSregEnvreg28Op read_ptx_sreg_envreg28() {} -> [] u32;
    /// Register 29 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg29" ReadPtxSregEnvreg29Op read_ptx_sreg_envreg29() {} -> [] u32;
    /// Register 3 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg3" ReadPtxSregEnvreg3Op read_ptx_sreg_envreg3() {} -> [] u32;
    /// Register 30 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg30" ReadPtxSregEnvreg30Op read_ptx_sreg_envreg30() {} -> [] u32;
    /// Register 31 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg31" ReadPtxSregEnvreg31Op read_ptx_sreg_envreg31() {} -> [] u32;
    /// Register 4 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg4" ReadPtxSregEnvreg4Op read_ptx_sreg_envreg4() {} -> [] u32;
    /// Register 5 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg5" ReadPtxSregEnvreg5Op read_ptx_sreg_envreg5() {} -> [] u32;
    /// Register 6 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg6" ReadPtxSregEnvreg6Op read_ptx_sreg_envreg6() {} -> [] u32;
    /// Register 7 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg7" ReadPtxSregEnvreg7Op read_ptx_sreg_envreg7() {} -> [] u32;
    /// Register 8 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg8" ReadPtxSregEnvreg8Op read_ptx_sreg_envreg8() {} -> [] u32;
    /// Register 9 of those that the driver sets for a launch.
    "nvvm.read.ptx.sreg.envreg9" ReadPtxSregEnvreg9Op read_ptx_sreg_envreg9() {} -> [] u32;
    /// The device's time in nanoseconds.
    "nvvm.read.ptx.sreg.globaltimer" ReadPtxSregGlobaltimerOp read_ptx_sreg_globaltimer() {} -> [] u64;
    /// The low 32 bits of the device's time.
    "nvvm.read.ptx.sreg.globaltimer.lo" ReadPtxSregGlobaltimerLoOp read_ptx_sreg_globaltimer_lo() {} -> [] u32;
    /// The low 32 bits of the launch's number in its context.
    "nvvm.read.ptx.sreg.gridid" ReadPtxSregGrididOp read_ptx_sreg_gridid() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The thread's index in its warp.
    "nvvm.read.ptx.sreg.laneid" ReadPtxSregLaneidOp read_ptx_sreg_laneid() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The mask of the lanes equal to this thread's.
    "nvvm.read.ptx.sreg.lanemask.eq" ReadPtxSregLanemaskEqOp read_ptx_sreg_lanemask_eq() {} -> [] u32;
    /// The mask of the lanes from this thread's.
    "nvvm.read.ptx.sreg.lanemask.ge" ReadPtxSregLanemaskGeOp read_ptx_sreg_lanemask_ge() {} -> [] u32;
    /// The mask of the lanes above this thread's.
    "nvvm.read.ptx.sreg.lanemask.gt" ReadPtxSregLanemaskGtOp read_ptx_sreg_lanemask_gt() {} -> [] u32;
    /// The mask of the lanes up to this thread's.
    "nvvm.read.ptx.sreg.lanemask.le" ReadPtxSregLanemaskLeOp read_ptx_sreg_lanemask_le() {} -> [] u32;
    /// The mask of the lanes below this thread's.
    "nvvm.read.ptx.sreg.lanemask.lt" ReadPtxSregLanemaskLtOp read_ptx_sreg_lanemask_lt() {} -> [] u32;
    /// The number of clusters in the grid, along x.
    "nvvm.read.ptx.sreg.nclusterid.x" ReadPtxSregNclusteridXOp read_ptx_sreg_nclusterid_x() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The number of clusters in the grid, along y.
    "nvvm.read.ptx.sreg.nclusterid.y" ReadPtxSregNclusteridYOp read_ptx_sreg_nclusterid_y() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The number of clusters in the grid, along z.
    "nvvm.read.ptx.sreg.nclusterid.z" ReadPtxSregNclusteridZOp read_ptx_sreg_nclusterid_z() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The number of blocks in the grid, along x.
    "nvvm.read.ptx.sreg.nctaid.x" ReadPtxSregNctaidXOp read_ptx_sreg_nctaid_x() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The number of blocks in the grid, along y.
    "nvvm.read.ptx.sreg.nctaid.y" ReadPtxSregNctaidYOp read_ptx_sreg_nctaid_y() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The number of blocks in the grid, along z.
    "nvvm.read.ptx.sreg.nctaid.z" ReadPtxSregNctaidZOp read_ptx_sreg_nctaid_z() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The number of multiprocessor identifiers.
    "nvvm.read.ptx.sreg.nsmid" ReadPtxSregNsmidOp read_ptx_sreg_nsmid() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The number of threads in a block, along x.
    "nvvm.read.ptx.sreg.ntid.x" ReadPtxSregNtidXOp read_ptx_sreg_ntid_x() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The number of threads in a block, along y.
    "nvvm.read.ptx.sreg.ntid.y" ReadPtxSregNtidYOp read_ptx_sreg_ntid_y() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The number of threads in a block, along z.
    "nvvm.read.ptx.sreg.ntid.z" ReadPtxSregNtidZOp read_ptx_sreg_ntid_z() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The number of warp identifiers of a multiprocessor.
    "nvvm.read.ptx.sreg.nwarpid" ReadPtxSregNwarpidOp read_ptx_sreg_nwarpid() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The multiprocessor that runs the thread at present.
    "nvvm.read.ptx.sreg.smid" ReadPtxSregSmidOp read_ptx_sreg_smid() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The thread's index in its block, along x.
    "nvvm.read.ptx.sreg.tid.x" ReadPtxSregTidXOp read_ptx_sreg_tid_x() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The thread's index in its block, along y.
    "nvvm.read.ptx.sreg.tid.y" ReadPtxSregTidYOp read_ptx_sreg_tid_y() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The thread's index in its block, along z.
    "nvvm.read.ptx.sreg.tid.z" ReadPtxSregTidZOp read_ptx_sreg_tid_z() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The block's bytes of static and dynamic shared memory.
    "nvvm.read.ptx.sreg.total.smem.size" ReadPtxSregTotalSmemSizeOp read_ptx_sreg_total_smem_size() {} -> [] u32;
    /// The warp's present slot on its multiprocessor.
    "nvvm.read.ptx.sreg.warpid" ReadPtxSregWarpidOp read_ptx_sreg_warpid() {range: impl Attribute = attribute "range"} -> [] u32;
    /// The number of threads in a warp, 32.
    "nvvm.read.ptx.sreg.warpsize" ReadPtxSregWarpsizeOp read_ptx_sreg_warpsize() {range: impl Attribute = attribute "range"} -> [] u32;
    /// Like nvvm.st.async, but it combines the value with what is there, atomically.
    "nvvm.red.async" RedAsyncOp red_async(addr: ClusterPtr = operand "addr", value: impl Value = operand "value", mbar: ClusterPtr = operand "mbar", red_kind: TmaReduxKind = attribute "redKind") {is_signed: bool = attribute "isSigned"} -> [] ();
    /// Reduces a value over the lanes in the mask.
    "nvvm.redux.sync" ReduxSyncOp redux_sync(val: impl Value = operand "val", mask_and_clamp: u32 = operand "mask_and_clamp", kind: ReduxKind = attribute "kind") {abs: bool = attribute "abs", nan: bool = attribute "nan"} -> [R] R;
    /// Takes registers for the warpgroup's threads from the block's pool, or gives some back.
    "nvvm.setmaxregister" SetmaxregisterOp setmaxregister(reg_count: i64 = attribute "regCount", action: Action = attribute "action") {} -> [] ();
    /// Gives the value that another lane of the warp holds.
    "nvvm.shfl.sync" ShflSyncOp shfl_sync(thread_mask: u32 = operand "thread_mask", val: impl Value = operand "val", offset: u32 = operand "offset", mask_and_clamp: u32 = operand "mask_and_clamp", kind: ShflKind = attribute "kind") {return_value_and_is_valid: bool = attribute "return_value_and_is_valid"} -> [R] R;
    /// Starts a store to a block of the cluster, which counts its bytes at an mbarrier there.
    "nvvm.st.async" StAsyncOp st_async(addr: ClusterPtr = operand "addr", value: impl Value = operand "value", mbar: ClusterPtr = operand "mbar") {} -> [] ();
    /// Zeroes bytes of shared memory.
    "nvvm.st.bulk" StBulkOp st_bulk(addr: impl Value = operand "addr", size: u64 = operand "size") {init_val: i64 = attribute "initVal"} -> [] ();
    /// Stores 1, 2 or 4 matrices of a warp; each thread gives the address of a row. `col` transposes.
    "nvvm.stmatrix" StmatrixOp stmatrix(ptr: SharedPtr = operand "ptr", layout: MmaLayout = attribute "layout", shape: impl Attribute = attribute "shape", elt_type: LdStMatrixEltType = attribute "eltType") {sources: impl Value = operand "sources"} -> [] ();
    /// Takes columns of tensor memory for a warp, and writes their address to shared memory.
    "nvvm.tcgen05.alloc" Tcgen05AllocOp tcgen05_alloc(addr: impl Value = operand "addr", n_cols: u32 = operand "nCols") {group: CtaGroup = attribute "group"} -> [] ();
    /// Arrives at an mbarrier once the thread's earlier tcgen05 ops are done.
    "nvvm.tcgen05.commit" Tcgen05CommitOp tcgen05_commit(addr: impl Value = operand "addr") {multicast_mask: u16 = operand "multicastMask", group: CtaGroup = attribute "group"} -> [] ();
    /// Starts a copy of a matrix from shared to tensor memory, and may widen fp6 or fp4 to bytes.
    "nvvm.tcgen05.cp" Tcgen05CpOp tcgen05_cp(taddr: TensorPtr = operand "taddr", smem_desc: u64 = operand "smem_desc", shape: Tcgen05CpShape = attribute "shape") {group: CtaGroup = attribute "group", multicast: Tcgen05CpMulticast = attribute "multicast", src_format: Tcgen05CpSrcFmt = attribute "srcFormat"} -> [] ();
    /// Gives columns of tensor memory back.
    "nvvm.tcgen05.dealloc" Tcgen05DeallocOp tcgen05_dealloc(taddr: TensorPtr = operand "taddr", n_cols: u32 = operand "nCols") {group: CtaGroup = attribute "group"} -> [] ();
    /// Orders the thread's tcgen05 ops before, or after, a synchronisation of threads.
    "nvvm.tcgen05.fence" Tcgen05FenceOp tcgen05_fence(kind: Tcgen05Fence = attribute "kind") {} -> [] ();
    /// Starts a warp's load from tensor memory. The result may be read after nvvm.tcgen05.wait.
    "nvvm.tcgen05.ld" Tcgen05LdOp tcgen05_ld(tmem_addr: TensorPtr = operand "tmemAddr", shape: Tcgen05LdstShape = attribute "shape") {offset: u64 = operand "offset", pack: bool = attribute "pack"} -> [R] R;
    /// Starts `A * B + D` in tensor memory, as `idesc` describes it.
    "nvvm.tcgen05.mma" Tcgen05MmaOp tcgen05_mma(matrix_d: TensorPtr = operand "matrixD", matrix_a: impl Value = operand "matrixA", matrix_b: u64 = operand "matrixB", idesc: u32 = operand "idesc", enable_input_d: bool = operand "enableInputD", kind: Tcgen05MmaKind = attribute "kind", cta_group: CtaGroup = attribute "ctaGroup") {scale_input_d: u64 = operand "scaleInputD", disable_output_lane: impl Value = operand "disableOutputLane", collector_op: Tcgen05MmaCollectorop = attribute "collectorOp", a_shift: bool = attribute "aShift"} -> [] ();
    /// Starts a product of small floats whose blocks have scale factors.
    "nvvm.tcgen05.mma.block_scale" Tcgen05MmaBlockScaleOp tcgen05_mma_block_scale(matrix_d: TensorPtr = operand "matrixD", matrix_a: impl Value = operand "matrixA", matrix_b: u64 = operand "matrixB", idesc: u32 = operand "idesc", enable_input_d: bool = operand "enableInputD", scale_a: TensorPtr = operand "scaleA", scale_b: TensorPtr = operand "scaleB", kind: BlockScaleKind = attribute "kind", cta_group: CtaGroup = attribute "ctaGroup") {block_scale: Tcgen05MmaBlockScale = attribute "blockScale", collector_op: Tcgen05MmaCollectorop = attribute "collectorOp"} -> [] ();
    /// Starts `A * B + D` in tensor memory, as `idesc` describes it, with a sparse A.
    "nvvm.tcgen05.mma.sp" Tcgen05MmaSpOp tcgen05_mma_sp(matrix_d: TensorPtr = operand "matrixD", matrix_a: impl Value = operand "matrixA", matrix_b: u64 = operand "matrixB", idesc: u32 = operand "idesc", enable_input_d: bool = operand "enableInputD", sparse_metadata: TensorPtr = operand "sparseMetadata", kind: Tcgen05MmaKind = attribute "kind", cta_group: CtaGroup = attribute "ctaGroup") {scale_input_d: u64 = operand "scaleInputD", disable_output_lane: impl Value = operand "disableOutputLane", collector_op: Tcgen05MmaCollectorop = attribute "collectorOp", a_shift: bool = attribute "aShift"} -> [] ();
    /// Starts a product of small floats whose blocks have scale factors, with a sparse A.
    "nvvm.tcgen05.mma.sp.block_scale" Tcgen05MmaSpBlockScaleOp tcgen05_mma_sp_block_scale(matrix_d: TensorPtr = operand "matrixD", matrix_a: impl Value = operand "matrixA", matrix_b: u64 = operand "matrixB", idesc: u32 = operand "idesc", enable_input_d: bool = operand "enableInputD", sparse_metadata: TensorPtr = operand "sparseMetadata", scale_a: TensorPtr = operand "scaleA", scale_b: TensorPtr = operand "scaleB", kind: BlockScaleKind = attribute "kind", cta_group: CtaGroup = attribute "ctaGroup") {block_scale: Tcgen05MmaBlockScale = attribute "blockScale", collector_op: Tcgen05MmaCollectorop = attribute "collectorOp"} -> [] ();
    /// Starts a product that can keep B in a collector buffer.
    "nvvm.tcgen05.mma.ws" Tcgen05MmaWsOp tcgen05_mma_ws(matrix_d: TensorPtr = operand "matrixD", matrix_a: impl Value = operand "matrixA", matrix_b: u64 = operand "matrixB", idesc: u32 = operand "idesc", enable_input_d: bool = operand "enableInputD", kind: Tcgen05MmaKind = attribute "kind") {zero_col_mask: u64 = operand "zeroColMask", collector_bbuffer: Tcgen05MmaCollectorb = attribute "collectorBBuffer", collector_op: Tcgen05MmaCollectorop = attribute "collectorOp"} -> [] ();
    /// Starts a product that can keep B in a collector buffer, with a sparse A.
    "nvvm.tcgen05.mma.ws.sp" Tcgen05MmaWsSpOp tcgen05_mma_ws_sp(matrix_d: TensorPtr = operand "matrixD", matrix_a: impl Value = operand "matrixA", matrix_b: u64 = operand "matrixB", idesc: u32 = operand "idesc", enable_input_d: bool = operand "enableInputD", sparse_metadata: TensorPtr = operand "sparseMetadata", kind: Tcgen05MmaKind = attribute "kind") {zero_col_mask: u64 = operand "zeroColMask", collector_bbuffer: Tcgen05MmaCollectorb = attribute "collectorBBuffer", collector_op: Tcgen05MmaCollectorop = attribute "collectorOp"} -> [] ();
    /// Packs the descriptor of a matrix in shared memory. Addresses and offsets count 16 bytes.
    "nvvm.tcgen05.mma_smem_desc" Tcgen05MmaSmemDescOp tcgen05_mma_smem_desc(start_addr: u32 = operand "startAddr", leading_dim_offset: u32 = operand "leadingDimOffset", stride_dim_offset: u32 = operand "strideDimOffset", base_offset: u8 = operand "baseOffset", leading_dim_mode: bool = operand "leadingDimMode", swizzle_mode: u8 = operand "swizzleMode") {} -> [] u64;
    /// Says that the block will take no more tensor memory.
    "nvvm.tcgen05.relinquish_alloc_permit" Tcgen05RelinquishAllocPermitOp tcgen05_relinquish_alloc_permit() {group: CtaGroup = attribute "group"} -> [] ();
    /// Starts to shift the rows of a matrix in tensor memory down by one.
    "nvvm.tcgen05.shift" Tcgen05ShiftOp tcgen05_shift(taddr: TensorPtr = operand "taddr") {group: CtaGroup = attribute "group"} -> [] ();
    /// Starts a warp's store to tensor memory.
    "nvvm.tcgen05.st" Tcgen05StOp tcgen05_st(tmem_addr: TensorPtr = operand "tmemAddr", val: impl Value = operand "val", shape: Tcgen05LdstShape = attribute "shape") {offset: u64 = operand "offset", unpack: bool = attribute "unpack"} -> [] ();
    /// Waits for the thread's loads from tensor memory, or its stores.
    "nvvm.tcgen05.wait" Tcgen05WaitOp tcgen05_wait(kind: Tcgen05Wait = attribute "kind") {} -> [] ();
    /// A warp copies a tensor map from shared to global memory, and releases it to tensor copies.
    "nvvm.tensormap.cp_fenceproxy" TensormapCpFenceproxyOp tensormap_cp_fenceproxy(dst: GlobalPtr = operand "dst", src: SharedPtr = operand "src", scope: MemScope = attribute "scope") {} -> [] ();
    /// Changes a field of a tiled tensor map; `ord` is the dimension. The values are PTX's.
    "nvvm.tensormap.replace" TensormapReplaceOp tensormap_replace(addr: impl Value = operand "addr", value: impl Value = operand "value", field: TensormapField = attribute "field") {ord: i64 = attribute "ord"} -> [] ();
    /// Combines a predicate over the lanes in the mask, or gathers it as bits.
    "nvvm.vote.sync" VoteSyncOp vote_sync(mask: u32 = operand "mask", pred: bool = operand "pred", kind: VoteSyncKind = attribute "kind") {} -> [R] R;
    /// Makes a group of the products since the last one.
    "nvvm.wgmma.commit.group.sync.aligned" WgmmaCommitGroupSyncAlignedOp wgmma_commit_group_sync_aligned() {} -> [] ();
    /// Orders the warpgroup's earlier uses of registers before the products that follow.
    "nvvm.wgmma.fence.aligned" WgmmaFenceAlignedOp wgmma_fence_aligned() {} -> [] ();
    /// Starts `A * B + D` for a warpgroup. The result may be read only after a wait for its group.
    "nvvm.wgmma.mma_async" WgmmaMmaAsyncOp wgmma_mma_async(inouts: impl Value = operand "inouts", descriptor_a: impl Value = operand "descriptorA", descriptor_b: u64 = operand "descriptorB", shape: impl Attribute = attribute "shape", type_a: WgmmaType = attribute "typeA", type_b: WgmmaType = attribute "typeB", type_d: WgmmaType = attribute "typeD", scale_d: WgmmaScaleOut = attribute "scaleD", scale_a: WgmmaScaleIn = attribute "scaleA", scale_b: WgmmaScaleIn = attribute "scaleB", layout_a: MmaLayout = attribute "layoutA", layout_b: MmaLayout = attribute "layoutB") {accumulate: bool = operand "accumulate", satfinite: MmaIntOverflow = attribute "satfinite"} -> [R] R;
    /// Like nvvm.wgmma.mma_async, where half of A is zero: only the rest is stored.
    "nvvm.wgmma.mma_async.sp" WgmmaMmaAsyncSpOp wgmma_mma_async_sp(inouts: impl Value = operand "inouts", descriptor_a: impl Value = operand "descriptorA", descriptor_b: u64 = operand "descriptorB", sparse_metadata: u32 = operand "sparseMetadata", sparsity_selector: u32 = operand "sparsitySelector", shape: impl Attribute = attribute "shape", type_a: WgmmaType = attribute "typeA", type_b: WgmmaType = attribute "typeB", type_d: WgmmaType = attribute "typeD", scale_d: WgmmaScaleOut = attribute "scaleD", scale_a: WgmmaScaleIn = attribute "scaleA", scale_b: WgmmaScaleIn = attribute "scaleB", layout_a: MmaLayout = attribute "layoutA", layout_b: MmaLayout = attribute "layoutB") {accumulate: bool = operand "accumulate", satfinite: MmaIntOverflow = attribute "satfinite"} -> [R] R;
    /// Waits until at most so many of the latest groups are pending.
    "nvvm.wgmma.wait.group.sync.aligned" WgmmaWaitGroupSyncAlignedOp wgmma_wait_group_sync_aligned(group: i64 = attribute "group") {} -> [] ();
    /// Loads a warp's fragment of A, B or C. The stride counts elements.
    "nvvm.wmma.load" WmmaLoadOp wmma_load(ptr: impl Value = operand "ptr", stride: u32 = operand "stride", m: i64 = attribute "m", n: i64 = attribute "n", k: i64 = attribute "k", layout: MmaLayout = attribute "layout", eltype: MmaType = attribute "eltype", frag: MmaFrag = attribute "frag") {} -> [R] R;
    /// `A * B + C` on fragments. `eltypeA` is the type of A and B, `eltypeB` that of C and the result.
    "nvvm.wmma.mma" WmmaMmaOp wmma_mma(m: i64 = attribute "m", n: i64 = attribute "n", k: i64 = attribute "k", layout_a: MmaLayout = attribute "layoutA", layout_b: MmaLayout = attribute "layoutB", eltype_a: MmaType = attribute "eltypeA", eltype_b: MmaType = attribute "eltypeB") {args: impl Value = operand "args", b1_op: MmaB1op = attribute "b1Op", satfinite: bool = attribute "satfinite"} -> [R] R;
    /// Stores a warp's fragment of the result.
    "nvvm.wmma.store" WmmaStoreOp wmma_store(ptr: impl Value = operand "ptr", stride: u32 = operand "stride", m: i64 = attribute "m", n: i64 = attribute "n", k: i64 = attribute "k", layout: MmaLayout = attribute "layout", eltype: MmaType = attribute "eltype") {args: impl Value = operand "args"} -> [] ();
}
