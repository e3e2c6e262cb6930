// The exported copies of the accessors that inline.h inlines.
#define OX_ACCESSOR
#include "ir/inline.h"
