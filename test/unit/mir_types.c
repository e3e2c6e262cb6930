// Making mir's types through the C API, and their layouts beside the C compiler's.
#include "unit.h"

#include <stdalign.h>

static OxType *unsigned_type(unsigned width) { return ox_int_type(ctx, width, OX_UNSIGNED); }
static OxAttr *field(OxType *type, int64_t offset) { return ox_mir_field(ctx, NULL, type, offset); }

static OxType *record(OxMirRecord kind, OxAttr *const *fields, size_t count, int64_t packed) {
  return ox_mir_record_type(ctx, kind, NULL, fields, count, OX_MIR_AUTO, OX_MIR_AUTO, packed);
}

#define ASSERT_LIKE(type, C)                                                                       \
  do {                                                                                             \
    ck_assert_int_eq(ox_mir_size_of(type), sizeof(C));                                             \
    ck_assert_int_eq(ox_mir_align_of(type), alignof(C));                                           \
  } while (0)

START_TEST(c_layout_is_the_compilers) {
  typedef struct {
    uint8_t a;
    uint64_t b;
    uint16_t c[3];
  } Plain;
#pragma pack(push, 2)
  typedef struct {
    uint8_t a;
    uint64_t b;
    uint16_t c[3];
  } Packed;
#pragma pack(pop)
  typedef union {
    uint8_t a;
    uint64_t b;
    uint16_t c[3];
  } Union;
  OxAttr *fields[] = {field(unsigned_type(8), OX_MIR_AUTO), field(unsigned_type(64), OX_MIR_AUTO),
                      field(ox_mir_array_type(ctx, unsigned_type(16), 3), OX_MIR_AUTO)};
  OxType *plain = record(OX_MIR_STRUCT, fields, 3, OX_MIR_AUTO);
  OxType *packed = record(OX_MIR_TUPLE, fields, 3, 2);
  ASSERT_LIKE(plain, Plain);
  ASSERT_LIKE(packed, Packed);
  ASSERT_LIKE(record(OX_MIR_UNION, fields, 3, OX_MIR_AUTO), Union);
  ck_assert_int_eq(ox_mir_offset_of(plain, 2), offsetof(Plain, c));
  ck_assert_int_eq(ox_mir_offset_of(packed, 2), offsetof(Packed, c));
  ck_assert_int_eq(ox_mir_offset_of(plain, 3), -1);
  ck_assert_str_eq(ox_type_str(packed), "!mir.tuple<(ui8, ui64, array<3 x ui16>), packed(2)>");
}

START_TEST(enums_lie_like_a_tag_and_a_union) {
  typedef struct {
    int8_t tag;
    union {
      struct {
        uint8_t a;
        uint32_t b;
      } first;
      uint64_t second;
    } payload;
  } Tagged;
  OxAttr *fields[] = {field(unsigned_type(8), OX_MIR_AUTO), field(unsigned_type(32), OX_MIR_AUTO),
                      field(unsigned_type(64), OX_MIR_AUTO)};
  OxAttr *variants[] = {ox_mir_variant(ctx, "First", fields, 2, ox_i32_attr(ctx, -5), NULL),
                        ox_mir_variant(ctx, "Second", fields + 2, 1, NULL, NULL)};
  OxType *tag, *type = ox_mir_enum_type(ctx, "E", variants, 2, NULL, OX_MIR_AUTO, OX_MIR_AUTO);
  ASSERT_LIKE(type, Tagged);
  ck_assert_int_eq(ox_mir_tag_offset_of(type, &tag), 0);
  ck_assert_str_eq(ox_type_str(tag), "si8");
  ck_assert_int_eq(ox_mir_payload_offset_of(type, 0, 1), offsetof(Tagged, payload.first.b));
  ck_assert_int_eq(ox_mir_payload_offset_of(type, 1, 1), -1);
  OxType *single = ox_mir_enum_type(ctx, NULL, variants, 1, NULL, OX_MIR_AUTO, OX_MIR_AUTO);
  ck_assert_int_eq(ox_mir_tag_offset_of(single, NULL), -1);
  ck_assert_int_eq(ox_mir_size_of(single), 8);
}

START_TEST(a_type_may_wait_for_a_definition) {
  OxType *node = ox_type_declare(ctx, "mir.struct", "Node");
  OxType *children = ox_mir_array_type(ctx, node, 2);
  ck_assert_int_eq(ox_mir_size_of(children), -1);
  OxAttr *fields[] = {field(ox_mir_ptr_type(ctx, children, true, OX_MIR_GENERIC), 8),
                      field(unsigned_type(8), 0)};
  ck_assert_ptr_eq(ox_mir_record_type(ctx, OX_MIR_STRUCT, "Node", fields, 2, 32, 16, OX_MIR_AUTO),
                   node);
  ck_assert_int_eq(ox_mir_size_of(children), 64);
  ck_assert_int_eq(ox_mir_offset_of(children, 1), 32);
}

START_TEST(pointers_and_slices_answer) {
  OxType *f32 = ox_float_type(ctx, OX_F32),
         *slice = ox_mir_slice_type(ctx, f32, false, OX_MIR_SHARED);
  ck_assert_str_eq(ox_type_str(slice), "!mir.slice<f32, shared>");
  ck_assert_ptr_eq(ox_mir_element(slice), f32);
  ck_assert_int_eq(ox_mir_space(slice), OX_MIR_SHARED);
  ck_assert(!ox_mir_is_mutable(slice) &&
            ox_mir_is_mutable(ox_mir_disjoint_slice_type(ctx, f32, 4)));
  ck_assert_int_eq(ox_mir_offset_of(slice, 1), 8);
  ck_assert_int_eq(ox_mir_size_of(ox_mir_ptr_type(ctx, f32, true, OX_MIR_TENSOR)), 4);
  ck_assert_int_eq(ox_mir_size_of(ox_mir_fn_type(ctx, ox_function_type(ctx, &f32, 1, NULL, 0))), 8);
  ck_assert_int_eq(ox_mir_align_of(ox_vector_type(ctx, f32, 3)), 16);
}

START_TEST(faulty_parts_are_refused) {
  ck_assert_int_eq(ox_mir_size_of(NULL), -1);
  ck_assert_int_eq(ox_mir_align_of(ox_index_type(ctx)), -1);
  ASSERT_REFUSED(ox_mir_ptr_type(ctx, NULL, false, OX_MIR_GENERIC), "element");
  ASSERT_REFUSED(ox_mir_ptr_type(ctx, unsigned_type(8), false, (OxMirSpace)2), "mir.space");
  ASSERT_REFUSED(record((OxMirRecord)3, NULL, 0, OX_MIR_AUTO), "is not an OxMirRecord");
  ASSERT_REFUSED(ox_mir_record_type(ctx, OX_MIR_TUPLE, "T", NULL, 0, 0, 1, 1),
                 "a tuple has no name");
  OxType *type = unsigned_type(8);
  for (int depth = 0; depth < 128; depth++)
    ASSERT_OK(type = ox_mir_array_type(ctx, type, 1));
  ASSERT_REFUSED(ox_mir_array_type(ctx, type, 1), "deeper than the limit of 128");
}

UNIT_MAIN(c_layout_is_the_compilers, enums_lie_like_a_tag_and_a_union,
          a_type_may_wait_for_a_definition, pointers_and_slices_answer, faulty_parts_are_refused)
