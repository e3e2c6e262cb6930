// LLVM's parser rewrites calls of retired intrinsics without checking their types, and crashes on
// wrong ones. So a module that has such a call is first parsed in a child process.
#include "backends/llvm/api.h"
#include "support/process.h"

// For a missing operand LLVM reads stray memory, which the child may survive by luck.
static bool lacks_operands(const char *name, const char *parameters) {
  static const struct {
    const char *start;
    int count;
  } rows[] = {
      {"max.", 2},   {"min.", 2},  {"rotate.", 2},  {"atomic.load.", 2}, {"barrier.sync.cnt", 2},
      {"abs.", 1},   {"fabs.", 1}, {"brev", 1},     {"clz.", 1},         {"popc.", 1},
      {"h2f", 1},    {"ex2.", 1},  {"bitcast.", 1}, {"ptr.", 1},         {"ldg.", 1},
      {"swap.", 1},  {"bar.", 1},  {"barrier.", 1}, {"barrier0.", 1},    {"barrier0", 0},
      {"barrier", 2}};
  int count = (*parameters != ')') + (parameters[strcspn(parameters, ",\n")] == ',');
  for (size_t i = 0; i < OX_COUNT(rows) && ox_starts_with(name, "llvm.nvvm."); i++)
    if (ox_starts_with(name + strlen("llvm.nvvm."), rows[i].start))
      return count < rows[i].count;
  return false;
}

static int parse_in_child(void *data) {
  OxLlvmRun *run = data;
  bool parsed = ox_llvm_parse(run->llvm, "<LLVM IR>", run->job->ir.data, run->job->ir.size);
  ox_child_write(OX_CHILD_LOG, run->llvm->error, strlen(run->llvm->error));
  return !parsed;
}

bool ox_llvm_check_retired(OxLlvmRun *run) {
  OxJob *job = run->job;
  const char *first = NULL, *names = "";
  for (const char *at = job->ir.data; (at = strstr(at, "\ndeclare ")) && (at = strchr(at, '@'));) {
    const char *name = ox_starts_with(at, "@llvm.") ? ox_name_at(job, at + 1) : NULL;
    if (!name || run->LLVMLookupIntrinsicID(name, strlen(name)))
      continue;
    if (lacks_operands(name, strchr(at, '(') + 1))
      return ox_error(job->ctx, ox_place_of(job, name),
                      "a call of the intrinsic '%s' has too few operands", name);
    if (strlen(names) > 200)
      continue;
    names = first ? ox_arena_format(job->arena, "%s or '%s'", names, name)
                  : ox_arena_format(job->arena, "'%s'", name);
    first = first ? first : name;
  }
  job->log.size = 0;
  OxProcess child = {(const char *[]){"LLVM"}, .log = &job->log, .body = parse_in_child,
                     .data = run, .may_crash = true};
  if (first && !ox_run_process(job->ctx, &child))
    return false;
  const char *complaint = child.status > 0 ? ox_buffer_string(&job->log) : NULL;
  if (complaint && !strstr(complaint, "address of an intrinsic"))
    return ox_blame(job, "LLVM refuses this", complaint);
  return !child.status || ox_error(job->ctx, ox_place_of(job, first),
                                   "a call of the intrinsic %s has the wrong types", names);
}
