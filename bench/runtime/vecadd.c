// The plain loop that cpu.py holds the executor against.
#include <stddef.h>

void vecadd(const float *a, const float *b, float *c, size_t n);

void vecadd(const float *a, const float *b, float *c, size_t n) {
  for (size_t i = 0; i < n; i++)
    c[i] = a[i] + b[i];
}
