// Barriers of a warp, a block, a cluster and a grid.
#include "dialects/nvvm/rows.h"

static const OxEnumDef enums[] = {
    {"nvvm.reduction", "popc and or", .angled = true},
};

#define ID_AND_THREADS                                                                             \
  "<barrierId?" IMMEDIATE("barrierId") "~0><numberOfThreads?, " IMMEDIATE("numberOfThreads") ">"
#define BARRIER_RULES                                                                              \
  {"*barrierId *barrierId!=0..15", "needs an id from 0 to 15, not <*barrierId>"},                  \
      {"*numberOfThreads%32", "needs a multiple of 32 threads, not <*numberOfThreads>"}, {         \
    "*numberOfThreads *numberOfThreads!=32..1024",                                                 \
        "needs 32 to 1024 threads, not <*numberOfThreads>"                                         \
  }

static const OxOpDef ops[] = {
    {"nvvm.barrier0", "Waits for all threads of the block, as __syncthreads() does.",
     "nvvm.barrier0", .syntax = "attr-dict", .traits = SYNC,
     PTX(CALLS({FOR_LLVM, "barrier.cta.sync.aligned.all", "0"}, {FOR_LIBNVVM, "barrier0"}))},

    {"nvvm.barrier",
     "Waits at one of the block's 16 barriers, and may count or combine the threads' predicates.",
     "%0 = nvvm.barrier #nvvm.reduction<popc> %a -> i32",
     "barrierId: i32?, numberOfThreads: i32?, reductionPredicate: i32?", "res: i32?",
     "reductionOp: nvvm.reduction?",
     .syntax = "(`id` `=` $barrierId^)? (`number_of_threads` `=` $numberOfThreads^)? "
               "(qualified($reductionOp)^ $reductionPredicate)? (`->` type($res)^)? attr-dict",
     .traits = SYNC,
     PTX("<!res?bar.sync " ID_AND_THREADS
         ";~{ .reg .pred p; setp.ne.b32 p, $reductionPredicate, 0; "
         "bar.red.<reductionOp=popc?popc.u32 $res~<reductionOp>.pred p>, " ID_AND_THREADS
         ", p;<reductionOp!=popc? selp.b32 $res, 1, 0, p;> }>",
         RULES({"numberOfThreads !barrierId", "needs an id to go with its number of threads"},
               {"reductionOp !reductionPredicate", "needs a predicate to reduce"},
               {"reductionPredicate !reductionOp", "needs a reduction for its predicate"},
               {"reductionOp !res", "needs a result for its reduction"},
               {"res !reductionOp", "has a result only with a reduction"}, BARRIER_RULES),
         CALLS({FOR_LLVM, "barrier.cta.sync.aligned.all", "0", "!barrierId !res"},
               {FOR_LIBNVVM, "barrier0", "", "!barrierId !res"},
               {FOR_LLVM, "barrier.cta.sync.aligned.all", "barrierId", "!numberOfThreads !res"},
               {FOR_LLVM, "barrier.cta.sync.aligned.count", "barrierId numberOfThreads", "!res"}))},

    {"nvvm.barrier.arrive", "Counts the thread as arrived at a block's barrier, without waiting.",
     "nvvm.barrier.arrive id = %a number_of_threads = %b", "barrierId: i32?, numberOfThreads: i32",
     .syntax = "(`id` `=` $barrierId^)? `number_of_threads` `=` $numberOfThreads attr-dict",
     .traits = SYNC,
     PTX("bar.arrive " ID_AND_THREADS ";", RULES(BARRIER_RULES),
         CALLS({FOR_LLVM, "barrier.cta.arrive.aligned.count", NULL, "barrierId"}))},

    {"nvvm.bar.warp.sync", "Waits for the lanes of the warp that are in the mask.",
     "nvvm.bar.warp.sync %a : i32", "mask: i32", .syntax = "$mask attr-dict `:` type($mask)",
     .traits = SYNC, PTX(CALLS({FOR_BOTH, "bar.warp.sync"}))},
};

FAMILY(barriers, ops, enums);
