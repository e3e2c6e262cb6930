// Builds the module that build_ops.h describes through MLIR's C API.
#include "build_ops.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Dialect/LLVM.h>
#include <stdio.h>

static MlirContext ctx;
static MlirLocation loc;

static MlirNamedAttribute named(const char *name, MlirAttribute value) {
  return mlirNamedAttributeGet(mlirIdentifierGet(ctx, mlirStringRefCreateFromCString(name)), value);
}

static MlirValue build(MlirBlock block, const char *name, const MlirValue *operands, int count,
                       const MlirNamedAttribute *attribute, const MlirType *type) {
  MlirOperationState state = mlirOperationStateGet(mlirStringRefCreateFromCString(name), loc);
  if (count)
    mlirOperationStateAddOperands(&state, count, operands);
  if (attribute)
    mlirOperationStateAddAttributes(&state, 1, attribute);
  if (type)
    mlirOperationStateAddResults(&state, 1, type);
  MlirOperation op = mlirOperationCreate(&state);
  mlirBlockAppendOwnedOperation(block, op);
  return type ? mlirOperationGetResult(op, 0) : (MlirValue){0};
}

static void build_body(MlirBlock block, MlirValue x) {
  MlirType i32 = mlirValueGetType(x), i1 = mlirIntegerTypeGet(ctx, 1);
  MlirType i64 = mlirIntegerTypeGet(ctx, 64);
  for (int round = 0; round < ROUNDS; round++) {
    MlirNamedAttribute value = named("value", mlirIntegerAttrGet(i32, round));
    MlirValue constant = build(block, "llvm.mlir.constant", NULL, 0, &value, &i32);
    MlirValue sum = build(block, "llvm.add", (MlirValue[]){x, constant}, 2, NULL, &i32);
    MlirValue product = build(block, "llvm.mul", (MlirValue[]){sum, x}, 2, NULL, &i32);
    MlirNamedAttribute predicate = named("predicate", mlirIntegerAttrGet(i64, SIGNED_LESS));
    MlirValue less = build(block, "llvm.icmp", (MlirValue[]){sum, product}, 2, &predicate, &i1);
    x = build(block, "llvm.select", (MlirValue[]){less, sum, product}, 3, NULL, &i32);
  }
  build(block, "llvm.return", &x, 1, NULL, NULL);
}

static void put(MlirStringRef text, void *file) { fwrite(text.data, 1, text.length, file); }

int main(int argc, char **argv) {
  ctx = mlirContextCreate();
  loc = mlirLocationUnknownGet(ctx);
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__llvm__(), ctx);
  MlirModule module = mlirModuleCreateEmpty(loc);
  MlirType i32 = mlirIntegerTypeGet(ctx, 32);
  MlirType signature = mlirLLVMFunctionTypeGet(i32, 1, &i32, false);
  for (int i = 0; i < FUNCTIONS; i++) {
    char name[16];
    snprintf(name, sizeof name, "f%d", i);
    MlirNamedAttribute attributes[] = {
        named("sym_name", mlirStringAttrGet(ctx, mlirStringRefCreateFromCString(name))),
        named("function_type", mlirTypeAttrGet(signature))};
    MlirRegion body = mlirRegionCreate();
    MlirBlock entry = mlirBlockCreate(1, &i32, &loc);
    mlirRegionAppendOwnedBlock(body, entry);
    MlirOperationState state =
        mlirOperationStateGet(mlirStringRefCreateFromCString("llvm.func"), loc);
    mlirOperationStateAddAttributes(&state, 2, attributes);
    mlirOperationStateAddOwnedRegions(&state, 1, &body);
    mlirBlockAppendOwnedOperation(mlirModuleGetBody(module), mlirOperationCreate(&state));
    build_body(entry, mlirBlockGetArgument(entry, 0));
  }
  if (argc > 1)
    mlirOperationPrint(mlirModuleGetOperation(module), put, stdout);
  return !mlirOperationVerify(mlirModuleGetOperation(module));
}
