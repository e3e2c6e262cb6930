// The other side of interop.oxir. It needs no headers, so clang and nvcc both compile it.
#define DEVICE extern "C" __attribute__((device, noinline))

struct Three {
  unsigned char a, b, c;
};
struct Mixed {
  signed char tag;
  double value;
};
struct alignas(16) Quad {
  float x, y, z, w;
};
struct Many {
  int items[80];
};

DEVICE int from_mir(Three t, signed char n);

DEVICE Three rotate(Three t) { return {t.b, t.c, t.a}; }
DEVICE long long widen(signed char n, unsigned short m) { return n * 100000LL + m; }
DEVICE Mixed scale(Mixed m, Quad q) { return {(signed char)-m.tag, m.value * q.w}; }
DEVICE Quad spread(const int *items, unsigned long count) {
  return {0, 1, 2, (float)items[count - 1]};
}
DEVICE Many bump(Many m, int i) {
  m.items[i] += from_mir({1, 2, 3}, -1);
  return m;
}
