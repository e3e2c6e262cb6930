// Reading and writing .oxir, which is MLIR's text format.
#ifndef OX_IR_TEXT_H
#define OX_IR_TEXT_H

#include "operation.h"

OX_BEGIN_DECLS

/// Parses a module, wrapping the ops in one if the text does not. It does not verify. The caller
/// owns the result. The context keeps a copy of the text for diagnostics, under `name`, until
/// some time after the module is erased.
OX_API OxOp *ox_parse_text(OxContext *ctx, const char *OX_OR_NULL name, const char *text,
                           size_t size);
/// The same for text that starts at line `first_line` of the file `name`.
OX_API OxOp *ox_parse_fragment(OxContext *ctx, const char *OX_OR_NULL name, unsigned first_line,
                               const char *text, size_t size);
/// The same for a file; "-" is standard input.
OX_API OxOp *ox_parse_file(OxContext *ctx, const char *path);
/// Lets ox_parse_file() map a file above a megabyte, which saves time and memory. It is for
/// short-lived tools: if the file is cut short while its module lives, the process gets SIGBUS.
OX_API void ox_context_map_files(OxContext *ctx, bool map);
/// Parses one type, such as "!llvm.ptr<3>".
OX_API OxType *ox_type_from_text(OxContext *ctx, const char *text);
/// Parses one attribute.
OX_API OxAttr *ox_attr_from_text(OxContext *ctx, const char *text);

typedef enum OxPrintFlag {
  OX_PRINT_GENERIC = 1 << 0,       ///< the generic form, which serves for invalid IR too
  OX_PRINT_ALL_LOCATIONS = 1 << 1, ///< places in parsed text too, not just explicit locations
  OX_PRINT_NO_LOCATIONS = 1 << 2,
} OxPrintFlag;

/// Appends the op's text to `out`. The custom form needs verified IR. `flags` has OxPrintFlag bits.
OX_API bool ox_print(OxBuffer *out, OxOp *op, unsigned flags);
/// Appends a type or an attribute, which ox_attr_str() would shorten. A named type appears as its
/// name. It fails if the text would take more than 256 MiB.
OX_API bool ox_buffer_attr(OxBuffer *out, const OxAttr *OX_NOT_NULL attr);
/// Writes the op's text to a file as ox_write_file() does, without holding it all in memory.
OX_API bool ox_print_to_file(const char *path, OxOp *op, unsigned flags);

OX_END_DECLS
#endif
