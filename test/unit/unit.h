// What the unit tests share. A file lists its Check tests once, at its end: UNIT_MAIN(a, b, c).
// Each test runs in a process of its own with a fresh `ctx` that knows all of ox.
#ifndef OX_TEST_UNIT_H
#define OX_TEST_UNIT_H

#include "ox.h"

#include <check.h>
#include <string.h>

static OxContext *ctx;

/// Asserts that `text` contains `part`.
#define ASSERT_CONTAINS(text, part)                                                                \
  do {                                                                                             \
    const char *whole_ = (text);                                                                   \
    ck_assert_msg(whole_ &&strstr(whole_, part), "\"%s\" is not in:\n%.2000s", part,               \
                  whole_ ? whole_ : "NULL");                                                       \
  } while (0)

/// Asserts that `call` succeeds, and shows the diagnostics if it does not.
#define ASSERT_OK(call) ck_assert_msg(call, "%s: %.2000s", #call, ox_context_take_diagnostics(ctx))

/// Asserts that `call` gives false or NULL, and reports a diagnostic that contains `message`.
#define ASSERT_REFUSED(call, message)                                                              \
  do {                                                                                             \
    ck_assert_msg(!(call), "%s succeeded", #call);                                                 \
    ASSERT_CONTAINS(ox_context_take_diagnostics(ctx), message);                                    \
  } while (0)

/// Parses and verifies a module.
static inline OxOp *unit_parse(const char *text) {
  OxOp *module = ox_parse_text(ctx, "test.oxir", text, strlen(text));
  ASSERT_OK(ox_verify(module));
  return module;
}

/// The op's text, which lives as long as `ctx`.
static inline const char *unit_print(OxOp *op) {
  OxBuffer text = {.ctx = ctx};
  ASSERT_OK(ox_print(&text, op, 0));
  return ox_buffer_string(&text);
}

/// The first op inside `root` that has this name.
static inline OxOp *unit_find(OxOp *root, const char *name) {
  OxOp *op = root;
  while (op && !ox_op_is(op, name))
    op = ox_walk_next(root, op);
  ck_assert_msg(op, "there is no '%s'", name);
  return op;
}

static inline void unit_begin(void) {
  ctx = ox_context_create();
  ASSERT_OK(ox_register_all(ctx));
}

static inline void unit_end(void) { ox_context_destroy(ctx); }

static inline int unit_run(const char *name, const TTest *const *tests, size_t count) {
  Suite *suite = suite_create(name);
  TCase *all = tcase_create("all");
  tcase_add_checked_fixture(all, unit_begin, unit_end);
  tcase_set_timeout(all, 300);
  for (size_t i = 0; i < count; i++)
    tcase_add_test(all, tests[i]);
  suite_add_tcase(suite, all);
  SRunner *runner = srunner_create(suite);
  srunner_run_all(runner, CK_ENV);
  int failed = srunner_ntests_failed(runner);
  srunner_free(runner);
  return failed != 0;
}

#define UNIT_MAIN(...)                                                                             \
  int main(void) {                                                                                 \
    const TTest *const tests[] = {__VA_ARGS__};                                                    \
    return unit_run(__FILE__, tests, sizeof tests / sizeof tests[0]);                              \
  }

#endif
