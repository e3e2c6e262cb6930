// Memory, failed allocations and threads.
#include "plugin/dialect.h"
#include "unit.h"

#include <pthread.h>
#include <stdlib.h>

static const char source[] = "#at = #test.point<x = 1>\n"
                             "test.func @f(%x: i32) -> !test.record<\"r\", (i1)> {\n"
                             "  test.paint in blue at #at loc(\"a.rs\":1:2)\n"
                             "  test.switch %x, ^end(%x : i32)[^end(%x : i32)]\n"
                             "^end(%y: i32):\n"
                             "  test.return {data = dense<[1, 2]> : vector<2xi8>} %y : i32\n"
                             "}\n"
                             "test.func @g()";

// Parses, verifies, runs a pass and prints. The result lives as long as the context.
static const char *round_trip(OxContext *own) {
  OxBuffer text = {.ctx = own};
  if (!ox_register_all(own) || !ox_plugin_register(own))
    return NULL;
  OxOp *module = ox_parse_text(own, "test.oxir", source, strlen(source));
  return ox_verify(module) && ox_run_passes(module, "test-mark") && ox_print(&text, module, 0)
             ? ox_buffer_string(&text)
             : NULL;
}

typedef struct Budget {
  long until_failure, live;
} Budget;

static void *allocate(void *data, void *memory, size_t size) {
  Budget *budget = data;
  if (!size) {
    budget->live -= memory != NULL;
    free(memory);
    return NULL;
  }
  if (budget->until_failure-- == 0)
    return NULL;
  budget->live += !memory;
  return realloc(memory, size);
}

START_TEST(each_allocation_may_fail) {
  const char *wanted = round_trip(ctx);
  ASSERT_OK(wanted);
  for (long turn = 0;; turn++) {
    Budget budget = {turn, 0};
    OxContext *own = ox_context_create_with_allocator(allocate, &budget);
    const char *text = own ? round_trip(own) : NULL;
    bool failed = budget.until_failure < 0;
    ck_assert_msg(text ? strcmp(text, wanted) == 0 : failed, "allocation %ld", turn);
    ox_context_destroy(own);
    ck_assert_int_eq(budget.live, 0);
    if (!failed)
      break;
  }
}
END_TEST

START_TEST(sizes_that_overflow_are_refused) {
  OxBuffer buffer = {.ctx = ctx};
  ASSERT_REFUSED(ox_arena_alloc(ox_arena_create(ctx), SIZE_MAX / 2, 4), "out of memory");
  ASSERT_REFUSED(ox_alloc(ctx, SIZE_MAX), "out of memory");
  ASSERT_OK(ox_buffer_int(&buffer, INT64_MIN) && ox_buffer_format(&buffer, "%300s", "x"));
  ASSERT_REFUSED(ox_buffer_reserve(&buffer, SIZE_MAX), "out of memory");
  ck_assert_uint_eq(strlen(ox_buffer_string(&buffer)), 320);
  ASSERT_CONTAINS(ox_buffer_string(&buffer), "-9223372036854775808 ");
}
END_TEST

enum { JOBS = 2000, THREADS = 8 };

static bool intern_job(void *data, size_t index, unsigned worker) {
  ((OxType **)data)[index] = ox_vector_type(ctx, ox_index_type(ctx), 1 + (int64_t)(index / 2));
  return worker < THREADS && (index % 700 || ox_error(ctx, OX_UNKNOWN_LOC, "job %zu", index));
}

START_TEST(jobs_share_types_and_report_in_order) {
  static OxType *types[JOBS];
  ox_context_set_threads(ctx, THREADS);
  ASSERT_REFUSED(ox_parallel_for(ctx, JOBS, intern_job, types),
                 "error: job 0\nerror: job 700\nerror: job 1400\n");
  for (size_t i = 0; i < JOBS; i += 2)
    ck_assert(types[i] == types[i + 1] && ox_type_length(types[i]) == 1 + (int64_t)(i / 2));
}
END_TEST

static void *use_own_contexts(void *wanted) {
  bool same = true;
  for (int round = 0; same && round < 20; round++) {
    OxContext *own = ox_context_create();
    const char *text = round_trip(own);
    same = text && strcmp(text, wanted) == 0;
    ox_context_destroy(own);
  }
  return same ? wanted : NULL;
}

START_TEST(separate_contexts_work_on_separate_threads) {
  void *wanted = (void *)round_trip(ctx), *result = NULL;
  pthread_t threads[THREADS];
  for (size_t i = 0; i < THREADS; i++)
    ck_assert(pthread_create(&threads[i], NULL, use_own_contexts, wanted) == 0);
  for (size_t i = 0; i < THREADS; i++)
    ck_assert(pthread_join(threads[i], &result) == 0 && result == wanted);
}
END_TEST

UNIT_MAIN(each_allocation_may_fail, sizes_that_overflow_are_refused,
          jobs_share_types_and_report_in_order, separate_contexts_work_on_separate_threads)
