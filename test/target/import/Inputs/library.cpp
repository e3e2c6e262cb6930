// Exercises what clang makes of C++'s library: templates, virtual calls, atomics and vectors.
#include <algorithm>
#include <atomic>
#include <complex>
#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <variant>
#include <vector>

struct Node {
  virtual ~Node() = default;
  virtual double value() const = 0;
};
struct Leaf : Node {
  double x;
  explicit Leaf(double x) : x(x) {}
  double value() const override { return x; }
};
struct Sum : Node {
  std::vector<std::unique_ptr<Node>> parts;
  double value() const override {
    return std::accumulate(parts.begin(), parts.end(), 0.0,
                           [](double sum, const auto &part) { return sum + part->value(); });
  }
};

static std::map<std::string, int> counts = {{"start", 1}};
thread_local std::atomic<unsigned> seed{1};
static unsigned next() { return seed.fetch_add(seed * 1103515244u + 12345u) >> 16; }

int main() {
  std::vector<int> numbers(1000);
  std::generate(numbers.begin(), numbers.end(), next);
  std::stable_sort(numbers.begin(), numbers.end(), std::greater<>());
  Sum sum;
  for (int n : numbers) {
    counts[std::to_string(n % 7)] += n & 3;
    sum.parts.push_back(std::make_unique<Leaf>(n / 8.0));
  }
  for (const auto &[name, count] : counts)
    std::printf("%s %d\n", name.c_str(), count);

  double (Node::*method)() const = &Node::value;
  std::function<std::optional<double>(bool)> maybe = [&](bool yes) {
    return yes ? std::optional((sum.*method)()) : std::nullopt;
  };
  std::variant<int, std::complex<long double>> z = std::complex<long double>(1.5L, next() % 5);
  auto square = std::get<1>(z) * std::get<1>(z);
  unsigned __int128 wide = (unsigned __int128)numbers[0] << 100;
  std::printf("%a %a %La %llx\n", *maybe(true), maybe(false).value_or(-1), square.real(),
              (unsigned long long)(wide / (next() + 3) >> 60));
}
