// The corners of C's data: bit-fields, every float type, initialisers, vectors, aggregates by
// value.
#include <complex.h>
#include <math.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

static void bytes(const char *what, const void *data, size_t size) {
  printf("%s:", what);
  for (size_t i = 0; i < size; i++)
    printf(" %02x", ((const unsigned char *)data)[i]);
  puts("");
}
#define BYTES(x) bytes(#x, &(x), sizeof(x))

struct bits {
  int a : 3;
  unsigned b : 13;
  long c : 41;
  _Bool d : 1;
} bits = {-2, 8000, -5, 1};
struct __attribute__((packed)) packed {
  char a;
  long b;
  short c;
} packed = {1, -2, 3};
struct node {
  struct node *next;
  const char *name;
  int (*print)(const char *);
  int tail[3];
} ring[2] = {{ring + 1, "tab\t\"quote\"\\\1\377", puts, {1}},
             {ring, &"second" [2], puts, { [2] = 9 }}};
struct flexible {
  int count;
  short items[];
} flexible = {3, {4, 5, 6}};
union either {
  char c;
  double d;
} either[] = {{.c = 1}, {.d = -0.0}};
struct empty {
} nothing[2];

float floats[] = {-0.0f, 1e-45f, 1.1754942e-38f, 0.1f, __builtin_nansf("0x123"), -INFINITY};
double doubles[] = {4.9e-324, __builtin_nan("0xabc"), __builtin_nans("1"), 1.0 / 3};
long double longs[] = {1.0L / 3, -1e4000L};
__float128 quad = 1.0Q / 3;
_Float16 halves[] = {0.1f16, -65504.0f16};
__bf16 brain = (__bf16)1.5f;
unsigned __int128 huge[] = {(unsigned __int128)1 << 127 | 5, 7};
_BitInt(77) odd = -3;
_Bool truths[] = {1, 0, 1};
double complex root = 1.5 - 2.0 * I;
int grid[3][2][2] = {{{1, 2}, {3, 4}}, {{5}}, {{0}, {7, 8}}};
int sparse[1000] = {[3] = 1, [998] = 2};
int sevens[20] = {[0 ... 19] = 7};
char words[3][5] = {"one", "two", "three"};
int *inside = &grid[2][1][1];
uintptr_t as_number = (uintptr_t)&sparse[998];
void *fixed = (void *)0x1234;
const wchar_t *wide = L"wide \u00e9";
int quoted __asm__("a name+1") = 11;
int caf\u00e9 = 12;

typedef int four __attribute__((vector_size(16)));
typedef float pair __attribute__((vector_size(8)));
four lanes[2] = {{1, 2, 3, 4}, {-1, -1, -1, -1}};

struct big {
  long a[5];
};
struct mixed {
  float x, y;
  char c;
};

static struct big twice(struct big value) {
  for (int i = 0; i < 5; i++)
    value.a[i] *= 2;
  return value;
}

static struct mixed swap(struct mixed m, signed char c) {
  return (struct mixed){m.y, m.x, m.c + c};
}

static long double total(int count, ...) {
  va_list args, again;
  va_start(args, count);
  va_copy(again, args);
  long double sum = va_arg(again, int);
  while (count--) {
    sum += va_arg(args, int);
    sum += va_arg(args, double);
    sum += va_arg(args, long double);
    sum += va_arg(args, struct big).a[4];
  }
  va_end(again);
  va_end(args);
  return sum;
}

static void arithmetic(volatile int n) {
  bits.a += n, bits.b += 500 * n, bits.c *= 1L << 36, bits.d ^= 1;
  printf("%d %u %ld %d\n", bits.a, bits.b, (long)bits.c, bits.d);
  double complex z = root * root / (n + I);
  long double complex y = z * longs[0];
  printf("%a %a %La %La\n", creal(z), cimag(z), creall(y), fmodl(longs[0] * 100, n));
  huge[1] = huge[0] / (n * 1000003) + (huge[0] >> n);
  quad = quad * n + 1;
  halves[0] += n;
  odd = odd * n << 60;
  printf("%ld\n", (long)(odd >> 40));
  int out;
  printf("%d %d %d %d %x %x\n", __builtin_mul_overflow(n, 1 << 30, &out), __builtin_clz(n),
         __builtin_popcountll(-n), __builtin_ctz(n * 8), __builtin_bswap32(n),
         __builtin_rotateleft32(0x80000001, n));
  printf("%a %a %a %ld %d %d\n", fmax(NAN, n), copysign(n, -0.0), fma(n, 0.1, -0.3),
         lround(n / 2.0), isnan(doubles[1]), fpclassify(floats[1]));
  four v = lanes[0] * n + (lanes[1] < lanes[0]);
  v = __builtin_shufflevector(v, lanes[1], 3, 4, 0, 1);
  v[n & 3] = __builtin_reduce_add(v);
  pair p = __builtin_convertvector(__builtin_shufflevector(v, v, 0, 3), pair) / 4;
  BYTES(v), BYTES(p), BYTES(huge), BYTES(quad), BYTES(halves);
}

int main(void) {
  BYTES(packed), BYTES(floats), BYTES(doubles), BYTES(quad), BYTES(halves), BYTES(brain);
  BYTES(huge), BYTES(truths), BYTES(root), BYTES(grid), BYTES(sevens), BYTES(words), BYTES(lanes);
  bytes("long", &longs[0], 10), bytes("long", &longs[1], 10), BYTES(either[1].d);
  for (struct node *n = ring->next, *end = n; n->print(n->name), (n = n->next) != end;)
    BYTES(n->tail);
  printf("%d %d %p %zu %d %d %d\n", *inside, *(int *)as_number, fixed, wcslen(wide), quoted,
         caf\u00e9, flexible.items[2]);
  struct big b = {{1, 2, 3, 4, 5}}, c = twice(b);
  struct mixed m = swap((struct mixed){1, 2, 3}, -5);
  printf("%ld %ld %a %d %La\n", b.a[4], c.a[4], m.x, m.c,
         total(2, 1, 2.0, 3.0L, b, 4, 5.0, 6.0L, c));
  arithmetic(3);
}
