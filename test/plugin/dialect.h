// The `test` dialect and its passes, for unit tests and as a plug-in of ox-opt.
#ifndef OX_TEST_DIALECT_H
#define OX_TEST_DIALECT_H

#include "ox.h"

enum { TEST_ADD = 1, TEST_BOX, TEST_POINT };

/// An interface of some of the dialect's ops and types.
#define TEST_COST_INTERFACE "test.cost"
typedef struct TestCostMethods {
  int cost;
} TestCostMethods;

extern const OxDialectDef test_dialect;

/// Registers the dialect and its passes.
OX_API bool ox_plugin_register(OxContext *context);

#endif
