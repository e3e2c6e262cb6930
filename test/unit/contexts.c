// A context's memory and threads.
#include "unit.h"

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

UNIT_MAIN(sizes_that_overflow_are_refused, jobs_share_types_and_report_in_order)
