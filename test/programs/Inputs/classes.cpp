// C++ without exceptions: templates in comdats, virtual tables, static constructors, closures.
#include <cstdio>

struct Shape {
  virtual ~Shape() { std::puts("gone"); }
  virtual double area() const = 0;
};
struct Named {
  virtual const char *name() const { return "nameless"; }
};
template <class T> struct Square : Shape, virtual Named {
  T side;
  static inline int made = 0;
  explicit Square(T s) : side(s) { made++; }
  double area() const override { return side * side; }
  const char *name() const override { return "square"; }
};

namespace colours {
enum class Colour : signed char { red = -1, green, blue };
}

template <class F> static int repeat(int n, F f) {
  static int calls = std::puts("once") * 0;
  while (n--)
    calls += f(n);
  return calls;
}

static Square<int> early(3);

int main(int argc, char **) {
  Shape *shapes[] = {&early, new Square<float>(1.5f)};
  double (Shape::*method)() const = &Shape::area;
  for (Shape *shape : shapes)
    std::printf("%a %s\n", (shape->*method)(), dynamic_cast<Named *>(shape)->name());
  delete shapes[1];
  auto colour = colours::Colour::red;
  std::printf("%d %d\n", repeat(5, [&](int i) { return i * argc + int(colour); }), early.made);
}
