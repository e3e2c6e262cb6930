// Runs the functions of hoist.oxir beside plain C, on all small arguments and those about to wrap.
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>

typedef uint64_t Word;
typedef Word Function(const Word *s, Word length, Word a, Word b, Word c);
Function straight, guarded_division, across_effects, strided, scaled, narrow, search, implied;

static sigjmp_buf trapped;
static Word observed;
static const Word TRAPPED = 1000000;

void observe(Word x) { observed += x + 1; }
static void trap(int signal) { siglongjmp(trapped, 1); }

#define ORACLE(name) static Word name##_in_c(const Word *s, Word length, Word a, Word b, Word c)
#define REQUIRE(condition) ((condition) ? (void)0 : trap(0))
#define AT(i) (REQUIRE((Word)(i) < length), s[i])

ORACLE(straight) {
  REQUIRE(b != c);
  return AT(a) + AT(a + b) + AT(AT((int8_t)c));
}

ORACLE(guarded_division) {
  REQUIRE(b > c);
  return AT(a / b);
}

ORACLE(across_effects) {
  AT(a);
  observe(a);
  AT(c);
  return AT(b);
}

ORACLE(strided) {
  Word sum = 0;
  for (Word i = a; i < b; i += 4)
    sum += AT(i + c);
  return sum;
}

ORACLE(scaled) {
  Word sum = 0;
  for (uint8_t i = 1; i < (uint8_t)a; i += 3)
    sum += AT(i / 2 * b - c);
  return sum;
}

ORACLE(narrow) {
  Word sum = 0;
  for (uint8_t i = a; i < (uint8_t)b; i++)
    sum += AT(i) < c ? AT(i + c) : AT(i);
  return sum;
}

ORACLE(search) {
  while (a < b && AT(a) != c)
    a++;
  return a;
}

ORACLE(implied) {
  Word sum = 0;
  REQUIRE(a <= a + b && a + b <= length);
  for (Word i = c; i < b; i++)
    sum += s[a + i] * AT(i);
  return sum;
}

static Word outcome(Function *function, Word length, Word a, Word b, Word c) {
  static const Word data[] = {3, 9, 0, 6, 1, 12, 4, 2, 7, 5};
  observed = 0;
  if (sigsetjmp(trapped, 0))
    return TRAPPED + observed;
  Word result = function(data, length, a, b, c);
  return result + observed;
}

static int compare(const char *name, Function *compiled, Function *oracle) {
  int traps = 0, cases = 0;
  for (Word length = 0; length <= 10; length += 5)
    for (int a = -5; a < 12; a++)
      for (int b = -5; b < 13; b++)
        for (int c = -5; c < 9; c++, cases++) {
          Word want = outcome(oracle, length, a, b, c);
          traps += want - TRAPPED < 100;
          if (outcome(compiled, length, a, b, c) != want)
            return printf("%s differs for length %d and %d, %d, %d\n", name, (int)length, a, b, c);
        }
  return traps && traps < cases ? 0 : printf("%s was not tried both ways\n", name);
}

#define COMPARE(name) compare(#name, name, name##_in_c)

int main(void) {
  struct sigaction action = {.sa_handler = trap, .sa_flags = SA_NODEFER};
  sigaction(SIGILL, &action, NULL);
  sigaction(SIGTRAP, &action, NULL);
  return COMPARE(straight) || COMPARE(guarded_division) || COMPARE(across_effects) ||
         COMPARE(strided) || COMPARE(scaled) || COMPARE(narrow) || COMPARE(search) ||
         COMPARE(implied);
}
