// A type that refers to itself, globals, and an inlined call.
typedef struct Node {
  struct Node *next;
  float value;
} Node;

Node ring[2] = {{&ring[1], 1.5f}, {&ring[0], 2.5f}};
short grid[2][2] = {{1, 2}, {3, 4}};

static int leaf(Node *node) {
  return (&node)[grid[0][0] - 1]->value > 2; // the index keeps the slot
}

__attribute__((always_inline)) static int middle(Node *node) { return leaf(node); }

int main(void) {
  static int calls = 7;
  return middle(ring) + calls;
}
