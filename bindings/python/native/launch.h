// A launch's arguments, between the Python objects that they come from (arrays.c), the parameters
// that they fill (parameters.c) and the launch itself (launch.c).
#ifndef OXIR_LAUNCH_H
#define OXIR_LAUNCH_H

#include "binding.h"

enum { ON_HOST = 1, ON_GPU = 2, PINNED = 3, MANAGED = 13 };
enum { INTEGER, UNSIGNED, FLOAT, RECORD, BFLOAT, COMPLEX, BOOLEAN, FIRST_SMALL_FLOAT };

/// DLPack's description of an array.
typedef struct Tensor {
  char *data;
  int32_t place, ordinal;
  int32_t rank;
  uint8_t code, bits;
  uint16_t lanes;
  const int64_t *sizes, *strides; ///< in elements; without strides, there are no gaps
  uint64_t offset;
} Tensor;

/// A number, None, bytes or an array. A tuple among the arguments gives one for each of its items.
typedef struct Leaf {
  PyObject *object;
  size_t argument;
  bool is_array, read_only;
  bool unchecked;     ///< only its address counts
  bool is_foreign;    ///< its owner will not wait for the launch before it reads or frees it
  bool has_stream;    ///< its library works on it in `stream`
  OxFloatFormat half; ///< of a number that knows which 16-bit float it is
  void *stream;
  Tensor array;
  size_t item; ///< the bytes of an element
  void *managed;
  void (*deleter)(void *managed);
} Leaf;

typedef struct Leaves {
  Leaf *items;
  size_t count, capacity;
  bool is_given;   ///< the caller has chosen the stream
  bool has_stream; ///< the caller or an array has
  void *stream;
  PyObject *asked; ///< the reader whose library has last told its current stream
  Leaf few[12];
} Leaves;

bool read_leaves(Leaves *leaves, PyObject *args);
void free_leaves(Leaves *leaves);
bool is_contiguous(const Leaf *leaf);
/// The addresses that an array spans. False if it has no elements.
bool find_span(const Leaf *leaf, char **low, char **high);

/// Checks the leaves against the parameters, and writes each of those to a multiple of 8 in
/// `bytes`.
bool fill_parameters(PyObject *owner, const OxKernel *kernel, bool on_gpu, const Leaves *leaves,
                     char *bytes);

#endif
