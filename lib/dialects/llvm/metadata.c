// Attributes that stand for LLVM's metadata on accesses and loops: alias scopes, type-based
// aliasing and loop hints.
#include "dialects/llvm/internal.h"

static bool is_groups(OxAttr *attr) { return ox_llvm_is_list_of(attr, OX_LLVM_ACCESS_GROUP); }
static bool is_scopes(OxAttr *attr) { return ox_llvm_is_list_of(attr, OX_LLVM_ALIAS_SCOPE); }
static bool is_tags(OxAttr *attr) { return ox_llvm_is_list_of(attr, OX_LLVM_TBAA_TAG); }
static bool is_members(OxAttr *attr) { return ox_llvm_is_list_of(attr, OX_LLVM_TBAA_MEMBER); }

// Reads `{<#type, offset>, ...}`.
static OxAttr *parse_members(OxParser *p) {
  OxContext *ctx = ox_parser_context(p);
  OX_VEC(OxAttr *) members = {0};
  if (!ox_parse_token(p, "{"))
    return NULL;
  for (bool more = ox_parser_peek(p) != '}'; more; more = ox_parse_optional_token(p, ",")) {
    OxAttr *pair[2], *member;
    if (!ox_parse_token(p, "<") || !(pair[0] = ox_parse_attr(p)) || !ox_parse_token(p, ",") ||
        !(pair[1] = ox_parse_number(p, ox_int_type(ctx, 64, OX_SIGNLESS))) ||
        !ox_parse_token(p, ">") || !(member = ox_attr_get(ctx, "llvm.tbaa_member", pair, 2)))
      return NULL;
    OX_PUSH(ox_parser_arena(p), members, member);
  }
  return ox_parse_token(p, "}") ? ox_array_attr(ctx, members.items, members.count) : NULL;
}

static void print_members(OxPrinter *p, OxAttr *members) {
  ox_print_text(p, "{");
  for (size_t i = 0; i < ox_attr_count(members); i++) {
    ox_print_text(p, i ? ", <" : "<");
    ox_print_attr(p, ox_attr_at(ox_attr_at(members, i), 0));
    ox_print_text(p, ", ");
    ox_print_number(p, ox_attr_at(ox_attr_at(members, i), 1));
    ox_print_text(p, ">");
  }
  ox_print_text(p, "}");
}

static const char *init_type_desc(OxContext *ctx, OxAttr *const *params, OxArena *arena,
                                  const void **data) {
  int64_t last = 0;
  for (size_t i = 0; i < ox_attr_count(params[1]); i++) {
    int64_t offset = ox_attr_int(ox_attr_at(ox_attr_at(params[1], i), 1));
    if (offset < last)
      return "the members' offsets start from 0 and never fall";
    last = offset;
  }
  return NULL;
}

// The type of the member that holds `*offset`, which becomes an offset into that; NULL if none
// does.
static const OxAttr *member_at(const OxAttr *type, int64_t *offset) {
  const OxAttr *members = ox_llvm_attr(type) == OX_LLVM_TBAA_TYPE_DESC ? ox_attr_at(type, 1) : NULL;
  for (size_t i = ox_attr_count(members); i--;) {
    const OxAttr *member = ox_attr_at(members, i);
    if (ox_attr_int(ox_attr_at(member, 1)) <= *offset) {
      *offset -= ox_attr_int(ox_attr_at(member, 1));
      return ox_attr_at(member, 0);
    }
  }
  return NULL;
}

static const char *init_tag(OxContext *ctx, OxAttr *const *params, OxArena *arena,
                            const void **data) {
  const OxAttr *type = params[0];
  int64_t offset = ox_attr_int(params[2]);
  while (type && type != params[1])
    type = member_at(type, &offset);
  if (!type || offset)
    return "the base type does not have the access type at this offset";
  while (type && ox_attr_count(ox_attr_at(type, 1)) == 1)
    type = member_at(type, &offset);
  return type && !ox_attr_count(ox_attr_at(type, 1))
             ? NULL
             : "the access type and those above it each have one member, at offset 0";
}

static const OxConstraintDef constraints[] = {
    {"access_groups", "an array of #llvm.access_group", .accepts_attr = is_groups},
    {"alias_scopes", "an array of #llvm.alias_scope", .accepts_attr = is_scopes},
    {"tbaa_tags", "an array of #llvm.tbaa_tag", .accepts_attr = is_tags},
    {"tbaa_members", "a list of #llvm.tbaa_member", .accepts_attr = is_members,
     .parse = parse_members, .print = print_members},
};

static const OxAttrDef attrs[] = {
    NODE("access_group", ACCESS_GROUP, "A set of accesses that a loop can call parallel.",
         "id: distinct"),
    NODE("alias_scope_domain", ALIAS_SCOPE_DOMAIN, "A set of alias scopes that belong together.",
         "id: distinct|string, description: string?"),
    NODE("alias_scope", ALIAS_SCOPE, "A set of accesses that others can promise not to alias.",
         "id: distinct|string, domain: llvm.alias_scope_domain, description: string?"),
    {"llvm.tbaa_root", "The root of a tree of types, for type-based aliasing.",
     .params = "id: string?", .syntax = "(`<` `id` `=` $id^ `>`)?", .alias = "tbaa_root",
     .code = OX_LLVM_TBAA_ROOT},
    {"llvm.tbaa_member", "A type's parent, or a field and its offset.",
     .params = "typeDesc: llvm.tbaa_root|llvm.tbaa_type_desc, offset: i64",
     .code = OX_LLVM_TBAA_MEMBER},
    {"llvm.tbaa_type_desc", "A type of the source language, for type-based aliasing.",
     .params = "id: string, members: tbaa_members", .syntax = NAMED_PARAMS,
     .alias = "tbaa_type_desc", .code = OX_LLVM_TBAA_TYPE_DESC, .init = init_type_desc},
    {"llvm.tbaa_tag", "The type that an access has, and its place in an outer type.",
     .params = "base_type: llvm.tbaa_type_desc, access_type: llvm.tbaa_type_desc, offset: i64, "
               "constant: bool = false",
     .syntax = NAMED_PARAMS, .alias = "tbaa_tag", .code = OX_LLVM_TBAA_TAG, .init = init_tag},

    NODE("loop_annotation", LOOP_ANNOTATION, "Hints for the loop whose back edge has them.",
         "disableNonforced: bool?, vectorize: llvm.loop_vectorize?, "
         "interleave: llvm.loop_interleave?, unroll: llvm.loop_unroll?, "
         "unrollAndJam: llvm.loop_unroll_and_jam?, licm: llvm.loop_licm?, "
         "distribute: llvm.loop_distribute?, pipeline: llvm.loop_pipeline?, "
         "peeled: llvm.loop_peeled?, unswitch: llvm.loop_unswitch?, mustProgress: bool?, "
         "isVectorized: bool?, startLoc: location?, endLoc: location?, "
         "parallelAccesses: llvm.access_group*"),
    NODE("loop_vectorize", LOOP_VECTORIZE, "How to vectorise a loop.",
         "disable: bool?, predicateEnable: bool?, scalableEnable: bool?, width: int_attr?, "
         "followupVectorized: llvm.loop_annotation?, "
         "followupEpilogue: llvm.loop_annotation?, "
         "followupAll: llvm.loop_annotation?"),
    NODE("loop_interleave", LOOP_INTERLEAVE, "How many iterations to interleave.",
         "count: int_attr"),
    NODE("loop_unroll", LOOP_UNROLL, "How to unroll a loop.",
         "disable: bool?, count: int_attr?, runtimeDisable: bool?, full: bool?, "
         "followupUnrolled: llvm.loop_annotation?, "
         "followupRemainder: llvm.loop_annotation?, "
         "followupAll: llvm.loop_annotation?"),
    NODE("loop_unroll_and_jam", LOOP_UNROLL_AND_JAM, "How to unroll a loop and fuse those in it.",
         "disable: bool?, count: int_attr?, "
         "followupOuter: llvm.loop_annotation?, "
         "followupInner: llvm.loop_annotation?, "
         "followupRemainderOuter: llvm.loop_annotation?, "
         "followupRemainderInner: llvm.loop_annotation?, "
         "followupAll: llvm.loop_annotation?"),
    NODE("loop_licm", LOOP_LICM, "Whether to hoist what a loop does not change.",
         "disable: bool?, versioningDisable: bool?"),
    NODE("loop_distribute", LOOP_DISTRIBUTE, "Whether to split a loop into several.",
         "disable: bool?, "
         "followupCoincident: llvm.loop_annotation?, "
         "followupSequential: llvm.loop_annotation?, "
         "followupFallback: llvm.loop_annotation?, "
         "followupAll: llvm.loop_annotation?"),
    NODE("loop_pipeline", LOOP_PIPELINE, "How to overlap a loop's iterations.",
         "disable: bool?, initiationinterval: int_attr?"),
    NODE("loop_peeled", LOOP_PEELED, "How many iterations were peeled off.", "count: int_attr?"),
    NODE("loop_unswitch", LOOP_UNSWITCH, "Whether to hoist a loop's branches.",
         "partialDisable: bool?"),
};

bool ox_llvm_add_metadata(OxDialect *d) {
  return ox_dialect_add_constraints(d, OX_TABLE(constraints)) &&
         ox_dialect_add_attrs(d, OX_TABLE(attrs));
}
