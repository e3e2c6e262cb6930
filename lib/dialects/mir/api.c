// The public functions that make and measure mir's types.
#include "dialects/mir/mir.h"

static OxAttr *optional_int(OxContext *ctx, int64_t value) {
  return value == OX_MIR_AUTO ? NULL : ox_i64_attr(ctx, value);
}

static OxAttr *optional_string(OxContext *ctx, const char *text) {
  return text ? ox_string_attr(ctx, text) : NULL;
}

// A NULL parameter means "absent", so one that could not be made must stop the whole.
static bool lost(OxAttr *made, bool wanted) { return wanted && !made; }

static OxType *pointer_like(OxContext *ctx, const char *name, OxType *element, bool is_mutable,
                            OxMirSpace space) {
  OxAttr *params[] = {ox_type_attr(element), is_mutable ? ox_unit_attr(ctx) : NULL,
                      ox_enum_attr(ctx, "mir.space", space)};
  return params[MIR_P_SPACE] ? ox_type_get(ctx, name, params, OX_COUNT(params)) : NULL;
}

OxType *ox_mir_ptr_type(OxContext *ctx, OxType *pointee, bool is_mutable, OxMirSpace space) {
  return pointer_like(ctx, "mir.ptr", pointee, is_mutable, space);
}

OxType *ox_mir_slice_type(OxContext *ctx, OxType *element, bool is_mutable, OxMirSpace space) {
  return pointer_like(ctx, "mir.slice", element, is_mutable, space);
}

OxType *ox_mir_disjoint_slice_type(OxContext *ctx, OxType *element, int64_t stride) {
  OxAttr *params[] = {ox_type_attr(element), stride ? ox_i64_attr(ctx, stride) : NULL};
  return lost(params[MIR_P_STRIDE], stride)
             ? NULL
             : ox_type_get(ctx, "mir.disjoint_slice", params, OX_COUNT(params));
}

OxType *ox_mir_array_type(OxContext *ctx, OxType *element, int64_t length) {
  OxAttr *params[] = {ox_type_attr(element), ox_i64_attr(ctx, length)};
  return ox_type_get(ctx, "mir.array", params, OX_COUNT(params));
}

OxType *ox_mir_fn_type(OxContext *ctx, OxType *signature) {
  OxAttr *param = ox_type_attr(signature);
  return ox_type_get(ctx, "mir.fn", &param, 1);
}

OxAttr *ox_mir_field(OxContext *ctx, const char *name, OxType *type, int64_t offset) {
  OxAttr *params[] = {optional_string(ctx, name), ox_type_attr(type), optional_int(ctx, offset)};
  if (lost(params[MIR_P_NAME], name) || lost(params[MIR_P_OFFSET], offset != OX_MIR_AUTO))
    return NULL;
  return ox_attr_get(ctx, "mir.field", params, OX_COUNT(params));
}

static OxAttr *widened(OxContext *ctx, OxAttr *number) {
  if (ox_attr_class(number) != OX_ATTR_INTEGER || ox_type_width(ox_attr_type(number)) > 136)
    return number;
  uint64_t words[] = {ox_attr_word(number, 0), ox_attr_word(number, 1), ox_attr_word(number, 2)};
  return ox_bits_attr(ctx, ox_int_type(ctx, 136, OX_SIGNED), words, OX_COUNT(words));
}

OxAttr *ox_mir_variant(OxContext *ctx, const char *name, OxAttr *const *fields, size_t count,
                       OxAttr *discriminant, OxAttr *niche) {
  OxAttr *params[] = {optional_string(ctx, name), ox_array_attr(ctx, fields, count),
                      widened(ctx, discriminant), widened(ctx, niche)};
  if (!params[MIR_P_PARTS] || lost(params[MIR_P_DISCRIMINANT], discriminant) ||
      lost(params[MIR_P_NICHE], niche))
    return NULL;
  return ox_attr_get(ctx, "mir.variant", params, OX_COUNT(params));
}

static OxType *laid_out(OxContext *ctx, const char *kind, const char *name, OxAttr *parts,
                        int64_t size, int64_t align, OxAttr *last) {
  OxAttr *params[] = {optional_string(ctx, name), parts, optional_int(ctx, size),
                      optional_int(ctx, align), last};
  if (!parts || lost(params[MIR_P_NAME], name) || lost(params[MIR_P_SIZE], size != OX_MIR_AUTO) ||
      lost(params[MIR_P_ALIGN], align != OX_MIR_AUTO))
    return NULL;
  return ox_type_get(ctx, kind, params, OX_COUNT(params));
}

OxType *ox_mir_record_type(OxContext *ctx, OxMirRecord kind, const char *name,
                           OxAttr *const *fields, size_t count, int64_t size, int64_t align,
                           int64_t packed) {
  static const char *const kinds[] = {"mir.tuple", "mir.struct", "mir.union"};
  if ((size_t)kind >= OX_COUNT(kinds))
    return ox_error(ctx, OX_UNKNOWN_LOC, "%d is not an OxMirRecord", (int)kind), NULL;
  OxAttr *packing = optional_int(ctx, packed);
  if (lost(packing, packed != OX_MIR_AUTO))
    return NULL;
  return laid_out(ctx, kinds[kind], name, ox_array_attr(ctx, fields, count), size, align, packing);
}

OxType *ox_mir_enum_type(OxContext *ctx, const char *name, OxAttr *const *variants, size_t count,
                         OxAttr *tag, int64_t size, int64_t align) {
  return laid_out(ctx, "mir.enum", name, ox_array_attr(ctx, variants, count), size, align, tag);
}

OxType *ox_mir_element(const OxType *type) {
  if (mir_is_vector(type))
    return ox_type_element(type);
  MirTypeCode code = mir_type(type);
  return code && code != MIR_FN && code <= MIR_ARRAY
             ? ox_attr_as_type(ox_type_param(type, MIR_P_ELEMENT))
             : NULL;
}

static bool has_pointer_params(const OxType *type) {
  return mir_type(type) == MIR_PTR || mir_type(type) == MIR_SLICE;
}

bool ox_mir_is_mutable(const OxType *type) {
  return has_pointer_params(type) ? ox_type_param(type, MIR_P_MUT) != NULL
                                  : mir_type(type) == MIR_DISJOINT_SLICE;
}

OxMirSpace ox_mir_space(const OxType *type) {
  return has_pointer_params(type) ? (OxMirSpace)ox_attr_int(ox_type_param(type, MIR_P_SPACE))
                                  : OX_MIR_GENERIC;
}

int64_t ox_mir_size_of(const OxType *type) {
  return ox_mir_type_fault(type) ? -1 : (int64_t)ox_mir_size(type);
}

int64_t ox_mir_align_of(const OxType *type) {
  return ox_mir_type_fault(type) ? -1 : (int64_t)ox_mir_align(type);
}

int64_t ox_mir_offset_of(const OxType *type, size_t index) {
  if (ox_mir_type_fault(type) || index >= ox_mir_part_count(type))
    return -1;
  return (int64_t)ox_mir_part(type, index).offset;
}

int64_t ox_mir_payload_offset_of(const OxType *type, size_t variant, size_t index) {
  const MirLayout *layout = ox_mir_layout(type);
  if (!layout || variant >= layout->variant_count || index >= layout->variants[variant].count)
    return -1;
  return (int64_t)layout->variants[variant].fields[index].offset;
}

int64_t ox_mir_tag_offset_of(const OxType *type, OxType **tag_type) {
  const MirLayout *layout = ox_mir_layout(type);
  if (tag_type)
    *tag_type = layout ? layout->tag.type : NULL;
  return layout && layout->tag.type ? (int64_t)layout->tag.offset : -1;
}
