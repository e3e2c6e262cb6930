// The whole path from text to LLVM IR when memory runs out, on many threads, on a small stack, and
// many times over.
#include "unit.h"

#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static const char passes[] = "inline,sroa,mem2reg,sccp,canonicalize,unroll,cse,licm,dce,symbol-dce";

static const char prelude[] = "!Pair = !mir.struct<\"Pair\", (key: ui32, value: f32)>\n"
                              "!Maybe = !mir.enum<\"Maybe\", [None, Some(ui32)]>\n"
                              "mir.global @table : !mir.array<2 x f32> = [1.0, 2.0]\n"
                              "mir.func private @unwrap(%m: !Maybe) -> ui32 {\n"
                              "  %x = mir.payload %m[1, 0] : ui32\n"
                              "  mir.return %x\n"
                              "}\n";

static const char kernel[] = "(%out: !mir.slice<mut ui32>) {\n"
                             "  %pair = mir.alloca \"pair\" : !mir.ptr<mut !Pair>\n"
                             "  %key = mir.field_addr %pair[0] : !mir.ptr<mut ui32>\n"
                             "  %zero = mir.const 0 : ui32 loc(\"k.rs\":1:2)\n"
                             "  %two = mir.const 2 : ui32\n"
                             "  mir.store %zero, %key\n"
                             "  mir.br ^loop {unroll = 2}\n"
                             "^loop:\n"
                             "  %i = mir.load %key : ui32\n"
                             "  %thread = nvvm.read.ptx.sreg.tid.x : ui32\n"
                             "  %some = mir.variant 1(%thread) : !Maybe\n"
                             "  %x = mir.call @unwrap(%some) : ui32\n"
                             "  %at = mir.elem_addr checked %out[%i] : !mir.ptr<mut ui32>\n"
                             "  mir.store %x, %at\n"
                             "  %next = mir.add %i, %two : ui32\n"
                             "  mir.store %next, %key\n"
                             "  %more = mir.cmp lt %next, %thread : ui32\n"
                             "  mir.cond_br %more, ^loop, ^done\n"
                             "^done:\n"
                             "  mir.return\n"
                             "}\n";

static const char *module_text(int kernels) {
  OxBuffer text = {.ctx = ctx};
  ox_buffer_text(&text, prelude);
  for (int i = 0; i < kernels; i++)
    ox_buffer_format(&text, "mir.kernel @k%d%s", i, kernel);
  return ox_buffer_string(&text);
}

// Parses, verifies, optimises, prints and compiles. The result lives as long as the context.
static const char *compile(OxContext *own, const char *source, OxFormat format) {
  OxBuffer out = {.ctx = own};
  OxCompileOptions options = {
      .size = sizeof options, .format = format, .flags = OX_COMPILE_LINE_INFO};
  OxOp *module = ox_register_all(own) ? ox_parse_text(own, "k.oxir", source, strlen(source)) : NULL;
  return ox_verify(module) && ox_run_passes(module, passes) && ox_print(&out, module, 0) &&
                 ox_compile(module, &options, &out)
             ? ox_buffer_string(&out)
             : NULL;
}

static long setting(const char *name, long otherwise) {
  const char *text = getenv(name);
  return text ? strtol(text, NULL, 10) : otherwise;
}

// ---- Failed allocations ----

typedef struct Budget {
  long until_failure, live;
  bool stays_out; // every later allocation fails too
} Budget;

static void *allocate(void *data, void *memory, size_t size) {
  Budget *budget = data;
  if (!size) {
    budget->live -= memory != NULL;
    free(memory);
    return NULL;
  }
  if (budget->until_failure-- == 0 || (budget->stays_out && budget->until_failure < 0))
    return NULL;
  budget->live += !memory;
  return realloc(memory, size);
}

// Fails each allocation in turn, and returns how many there were.
static long fail_each(const char *source, OxFormat format, unsigned threads, bool stays_out) {
  const char *wanted = compile(ctx, source, format);
  ASSERT_OK(wanted);
  for (long turn = 0;; turn++) {
    Budget budget = {turn, 0, stays_out};
    OxContext *own = ox_context_create_with_allocator(allocate, &budget);
    if (own)
      ox_context_set_threads(own, threads);
    const char *text = own ? compile(own, source, format) : NULL;
    bool failed = budget.until_failure < 0;
    ck_assert_msg(text ? strcmp(text, wanted) == 0 : failed,
                  "allocation %ld, format %d, %u threads: %.2000s", turn, format, threads,
                  text ? "the output differs" : ox_context_take_diagnostics(own));
    if (own && !text && !stays_out)
      ASSERT_CONTAINS(ox_context_take_diagnostics(own), "out of memory");
    ox_context_destroy(own);
    ck_assert_int_eq(budget.live, 0);
    if (!failed)
      return turn;
  }
}

START_TEST(each_allocation_may_fail) {
  const char *small = module_text(1), *large = module_text((int)setting("OX_TEST_KERNELS", 40));
  long count = fail_each(small, OX_TO_LLVM_IR, 1, true) +
               fail_each(small, OX_TO_NVVM_IR, 1, false) + fail_each(small, OX_TO_PTX, 1, false) +
               fail_each(large, OX_TO_LLVM_IR, 1, false) +
               fail_each(large, OX_TO_LLVM_IR, 3, false);
  printf("%ld failed allocations survived\n", count);
}
END_TEST

// ---- Threads ----

typedef struct Job {
  const char *source, *wanted;
  OxFormat format;
  unsigned threads;
} Job;

static void *run_job(void *data) {
  const Job *job = data;
  OxContext *own = ox_context_create();
  ox_context_set_threads(own, job->threads);
  const char *text = compile(own, job->source, job->format);
  bool right = text && (!job->wanted || strcmp(text, job->wanted) == 0);
  fputs(ox_context_take_diagnostics(own), stderr);
  ox_context_destroy(own);
  return right ? data : NULL;
}

static void run_at_once(Job job, size_t count, size_t stack) {
  pthread_t threads[8];
  pthread_attr_t attributes;
  void *result = NULL;
  ck_assert(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, stack));
  for (size_t i = 0; i < count; i++)
    ck_assert(pthread_create(&threads[i], &attributes, run_job, &job) == 0);
  for (size_t i = 0; i < count; i++)
    ck_assert(pthread_join(threads[i], &result) == 0 && result);
}

START_TEST(eight_contexts_with_parallel_passes_agree) {
  const char *large = module_text(400), *small = module_text(1);
  run_at_once((Job){large, compile(ctx, large, OX_TO_LLVM_IR), OX_TO_LLVM_IR, 4}, 8, 8 << 20);
  run_at_once((Job){small, compile(ctx, small, OX_TO_PTX), OX_TO_PTX, 1}, 8, 8 << 20);
}
END_TEST

// ---- Long chains, and many rounds ----

START_TEST(long_chains_fit_a_small_stack) {
  static const struct {
    const char *start, *link, *end; // %1$ld is a link's number, and %2$ld the one before
  } chains[] = {
      {"mir.func @f(%%v0: ui32) -> ui32 {\n", "%%v%1$ld = mir.mul %%v%2$ld, %%v0 : ui32\n",
       "mir.return %%v%1$ld }"},
      {"mir.func @f(%%c: i1, %%q: !mir.ptr<mut i1>) -> i1 {\n%%p = mir.alloca : !mir.ptr<mut i1>\n",
       "mir.cond_br %%c, ^a%1$ld, ^b%1$ld\n^a%1$ld: mir.store volatile %%c, %%q\n"
       "mir.store %%c, %%p\nmir.br ^b%1$ld\n^b%1$ld:\n",
       "%%x = mir.load %%p : i1\nmir.return %%x }"},
      {"mir.func @f0() { mir.return }\n",
       "mir.func private @f%1$ld() { mir.call @f%2$ld() mir.return }\n",
       "mir.kernel @k() { mir.call @f%1$ld() mir.return }"},
  };
  long length = setting("OX_TEST_CHAIN", 20000);
  for (size_t c = 0; c < sizeof chains / sizeof chains[0]; c++) {
    OxBuffer text = {.ctx = ctx};
    ox_buffer_format(&text, chains[c].start, 0);
    for (long i = 1; i <= length; i++)
      ox_buffer_format(&text, chains[c].link, i, i - 1);
    ox_buffer_format(&text, chains[c].end, length);
    run_at_once((Job){ox_buffer_string(&text), NULL, OX_TO_LLVM_IR, 1}, 1, 256 << 10);
  }
}
END_TEST

static size_t heap_in_use(void) {
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

// Under a sanitizer the C library's heap stays empty, and the leak check at exit stands in.
START_TEST(memory_stays_flat) {
  long rounds = setting("OX_TEST_ROUNDS", 1000);
  size_t warm = 0;
  Job job = {module_text(1), .threads = 1};
  for (long round = 0; round < rounds; round++) {
    job.format = round % 50 ? OX_TO_LLVM_IR : OX_TO_PTX;
    if (!run_job(&job))
      ck_abort_msg("round %ld failed", round);
    if (round == 99)
      warm = heap_in_use();
  }
  printf("heap after 100 rounds: %zu bytes; after %ld: %zu\n", warm, rounds, heap_in_use());
  fflush(stdout);
  ck_assert_uint_le(heap_in_use(), warm + (256 << 10)); // what malloc's own cache can hold
}
END_TEST

UNIT_MAIN(each_allocation_may_fail, eight_contexts_with_parallel_passes_agree,
          long_chains_fit_a_small_stack, memory_stays_flat)
