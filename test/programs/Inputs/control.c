// The corners of C's control flow and linkage: jumps, stack growth, threads, assembly, symbols.
#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

__asm__(".data\n.globl from_assembly\nfrom_assembly: .long 42\n.text");
extern int from_assembly;
extern int missing(void) __attribute__((weak));
extern int absent __attribute__((weak));
__attribute__((weak, visibility("hidden"))) int soft = 5;
__attribute__((section("mine"), used, aligned(64))) static int placed = 6;
__attribute__((common)) int tentative;
extern int other_name __attribute__((alias("soft")));

int target(int x) { return x + 1; }
int renamed(int x) __attribute__((alias("target")));
static void *choose(void) { return target; }
int chosen(int x) __attribute__((ifunc("choose")));

__attribute__((constructor(200))) static void second(void) { puts("second"); }
__attribute__((constructor(101))) static void first(void) { puts("first"); }
__attribute__((destructor)) static void last(void) { puts("last"); }
__attribute__((ms_abi, noinline)) static int windows(int a, double b) { return a * b; }
__attribute__((cold, noreturn)) static void finish(void) { exit(0); }
__attribute__((malloc, alloc_size(1, 2))) static void *get(size_t n, size_t m) {
  return calloc(n, m);
}

static int interpret(const char *code) {
  static void *const labels[] = {&&add, &&twice, &&stop};
  static const int offsets[] = {&&add - &&add, &&twice - &&add, &&stop - &&add};
  int value = 1;
  goto *labels[*code++ - '0'];
add:
  value += 3;
  goto *(&&add + offsets[*code++ - '0']);
twice:
  value *= 2;
  goto *labels[*code++ - '0'];
stop:
  return value;
}

static int duff(int count) {
  int sum = 0, n = (count + 3) / 4;
  switch (count % 4) {
  case 0:
    do {
      sum += 1;
    case 3:
      sum += 10;
    case 2:
      sum += 100;
    case 1:
      sum += 1000;
    } while (--n > 0);
  }
  return sum;
}

static int classify(long x, __int128 y) {
  int kind = 7;
  switch (x) {
  case -1:
  case 1L << 40:
    break;
  case 2 ... 9:
    kind = 1;
  }
  switch (y) {
  case 5:
    return kind + 10;
  case -7:
    return kind + 20;
  }
  return kind;
never:
  kind++;
  goto never;
}

static long matrices(int n) {
  long sum = 0;
  for (int size = 1; size <= n; size++) {
    int m[size][size + 1];
    char *extra = alloca(size);
#pragma clang loop unroll_count(2) vectorize(disable)
    for (int i = 0; i < size * (size + 1); i++)
      m[i / (size + 1)][i % (size + 1)] = extra[i % size] = i;
    sum += m[size - 1][size] + sizeof m + extra[0];
  }
  return sum;
}

static jmp_buf escape;
static void leave(int depth) { depth ? leave(depth - 1) : longjmp(escape, 9); }
static void done(int *value) { printf("cleanup %d\n", *value); }

static int count_down(int n, int sum) {
  if (!n)
    return sum;
  __attribute__((musttail)) return count_down(n - 1, sum + n % 7);
}

static void scale(float *restrict to, const float *restrict from, int n) {
  for (int i = 0; i < n; i++)
    to[i] += 2 * from[i];
}

static _Thread_local int own = 100;
static atomic_long counter;
static _Atomic float amount;
static atomic_flag lock = ATOMIC_FLAG_INIT;
static int guarded, highest;

static void *worker(void *argument) {
  for (int i = 0; i < 1000; i++) {
    own++;
    amount += 0.5f;
    long seen = atomic_load_explicit(&counter, memory_order_acquire);
    while (!atomic_compare_exchange_weak(&counter, &seen, seen + 2))
      ;
    atomic_fetch_sub_explicit(&counter, 1, memory_order_relaxed);
    __atomic_fetch_max(&highest, i, __ATOMIC_RELAXED);
    while (atomic_flag_test_and_set(&lock))
      atomic_signal_fence(memory_order_seq_cst);
    guarded++;
    atomic_thread_fence(memory_order_release);
    atomic_flag_clear(&lock);
  }
  return (void *)(long)own;
}

static void assembly(int x) {
  int low, high, memory = 5;
  __asm__ volatile("mull %3" : "=a"(low), "=d"(high) : "0"(x), "r"(0x7fffffff) : "cc");
  __asm__("addl $7, %0\n\taddl %1, %0" : "+m"(memory) : "ir"(x));
  printf("%d %d %d %d\n", low, high, memory, from_assembly);
}

int main(int argc, char **argv) {
  printf("%d %d %d %ld\n", interpret("0110102"), duff(argc + 9), count_down(1000000, 0),
         matrices(6));
  printf("%d %d %d\n", classify(argc << 2, 5), classify(1L << 40, -7), classify(0, argc));
  printf("%d %d %d %d %d\n", !missing, !&absent, other_name, placed + tentative, (int)&placed % 64);
  printf("%d %d %d\n", renamed(1), chosen(2), windows(3, 2.5));
  volatile int tries = 0;
  if (setjmp(escape) != 9) {
    __attribute__((cleanup(done))) int scoped = ++tries;
  }
  if (tries++ < 2)
    leave(5);
  pthread_t threads[2];
  void *result;
  for (int i = 0; i < 2; i++)
    pthread_create(&threads[i], NULL, worker, NULL);
  for (int i = 0; i < 2; i++)
    pthread_join(threads[i], &result);
  printf("%d %ld %ld %a %d %d %d\n", own, (long)result, counter, amount, guarded, highest, tries);
  float *to = get(99, sizeof *to), *from = __builtin_assume_aligned(get(99, sizeof *to), 8);
  __builtin_prefetch(from);
  from[argc + 40] = 4;
  scale(to, from, 98 + argc);
  printf("%a\n", to[41]);
  assembly(argc + 6);
  if (__builtin_expect(argc > 5, 0))
    __builtin_trap();
  finish();
}
