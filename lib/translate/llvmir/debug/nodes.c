// The `#llvm.di_*` attributes as LLVM's debug nodes: one row for each kind.
#include "translate/llvmir/writer.h"

// A field is LLVM's name, then `=` and the parameter's if that differs. A field that is not set is
// left out, unless LLVM requires it: then a `!` before it asks for null, and a `#` for 0. A `+`
// marks a field that LLVM 7 does not know.
static const struct Kind {
  const char *name, *fields;
} kinds[] = {
    [OX_LLVM_DI_GLOBAL_VARIABLE_EXPRESSION] = {"GlobalVariableExpression", "!var"},
    [OX_LLVM_DI_IMPORTED_ENTITY] = {"ImportedEntity",
                                    "#tag !scope entity file line name +elements"},
    [OX_LLVM_DI_LABEL] = {"Label", "!scope name !file #line"},
    [OX_LLVM_DI_SUBRANGE] = {"Subrange", "count lowerBound +upperBound +stride"},
    [OX_LLVM_DI_GLOBAL_VARIABLE] = {"GlobalVariable",
                                    "scope name linkageName file line type isLocal=isLocalToUnit "
                                    "isDefinition=isDefined align=alignInBits"},
    [OX_LLVM_DI_LOCAL_VARIABLE] = {"LocalVariable",
                                   "!scope name file line arg align=alignInBits type flags"},
    [OX_LLVM_DI_FILE] = {"File", "filename=name directory"},
    [OX_LLVM_DI_COMPILE_UNIT] = {"CompileUnit",
                                 "#language=sourceLanguage !file producer isOptimized emissionKind "
                                 "+nameTableKind splitDebugFilename"},
    [OX_LLVM_DI_MODULE] = {"Module", "!scope name +file configMacros includePath +apinotes +line "
                                     "+isDecl"},
    [OX_LLVM_DI_NAMESPACE] = {"Namespace", "!scope name exportSymbols"},
    [OX_LLVM_DI_SUBPROGRAM] = {"Subprogram",
                               "name linkageName scope file line type scopeLine unit=compileUnit "
                               "+spFlags=subprogramFlags +retainedNodes +annotations"},
    [OX_LLVM_DI_LEXICAL_BLOCK] = {"LexicalBlock", "!scope file line column"},
    [OX_LLVM_DI_LEXICAL_BLOCK_FILE] = {"LexicalBlockFile", "!scope file #discriminator"},
    [OX_LLVM_DI_BASIC_TYPE] = {"BasicType", "tag name size=sizeInBits encoding"},
    [OX_LLVM_DI_DERIVED_TYPE] = {"DerivedType", "name !baseType size=sizeInBits align=alignInBits "
                                                "offset=offsetInBits dwarfAddressSpace"},
    [OX_LLVM_DI_COMPOSITE_TYPE] = {"CompositeType",
                                   "#tag name file line scope baseType flags size=sizeInBits "
                                   "align=alignInBits +dataLocation +rank +allocated +associated"},
    [OX_LLVM_DI_SUBROUTINE_TYPE] = {"SubroutineType", "cc=callingConvention !types"},
};

/// One field of a row, worked out once.
typedef struct Field {
  Text name; // with its colon
  size_t param;
  char sign;
  bool keeps_zero, keeps_empty; // these say more with 0, or an empty list, than by their absence
} Field;

// The list ends with a field that has no name.
static const Field *fields_of(Writer *w, const OxAttr *attr) {
  const struct Kind *kind = &kinds[ox_llvm_attr(attr)];
  const CacheEntry *entry = cached(w, kind, ROLE_FIELDS);
  if (entry)
    return entry->pointer;
  Field *fields = OX_NEW(w->arena, Field, ox_attr_count(attr) + 1), *f = fields;
  for (const char *at = kind->fields; *at; at += *at == ' ', f++) {
    f->sign = strchr("!#+", *at) ? *at++ : ' ';
    OxSpan name = {at, strcspn(at, " =")}, param = name;
    at += name.size;
    if (*at == '=')
      param = (OxSpan){at + 1, strcspn(at + 1, " ")};
    at = ox_span_end(param);
    f->param = ox_param_index(attr, ox_arena_string(w->arena, param.data, param.size));
    f->keeps_zero =
        ox_word_index(" count lowerBound upperBound dwarfAddressSpace isDefinition ", name) >= 0;
    f->keeps_empty = ox_span_is(name, "types");
    size_t start = w->out.size;
    ox_put_span(&w->out, name);
    put(w, ": ");
    f->name = ox_ll_cut(w, start);
  }
  return ox_ll_cache_add(w, kind, ROLE_FIELDS)->pointer = fields;
}

static void put_field_value(Writer *w, const OxAttr *value) {
  OxClass cls = ox_attr_class(value);
  if (cls == OX_ATTR_STRING)
    ox_ll_quoted(w, value);
  else if (cls == OX_ATTR_INTEGER && ox_type_is_int(ox_attr_type(value), 1))
    put(w, ox_attr_int(value) ? "true" : "false");
  else if (cls == OX_ATTR_INTEGER)
    ox_buffer_int_attr(&w->out, value);
  else if (cls == OX_ATTR_DIALECT && !ox_llvm_attr(value))
    put_int(w, ox_attr_int(value));
  else
    ox_ll_metadata(w, value);
}

static bool is_blank(const OxAttr *value, const Field *field) {
  if (ox_attr_class(value) == OX_ATTR_ARRAY)
    return !ox_attr_count(value) && !field->keeps_empty;
  bool number = ox_attr_class(value) == OX_ATTR_INTEGER ||
                (ox_attr_class(value) == OX_ATTR_DIALECT && !ox_llvm_attr(value));
  return !value || (number && !ox_attr_int(value) && !ox_attr_word(value, 1) && !field->keeps_zero);
}

// Writes one field and a comma.
static void put_field(Writer *w, const OxAttr *attr, const Field *field) {
  const OxAttr *value = ox_attr_at(attr, field->param);
  bool blank = is_blank(value, field);
  if (blank ? field->sign != '!' && field->sign != '#' : field->sign == '+' && w->typed)
    return;
  put_text(w, field->name);
  if (blank)
    put(w, field->sign == '!' ? "null" : "0");
  else if (ox_llvm_attr(attr) == OX_LLVM_DI_FILE && ox_attr_class(value) == OX_ATTR_STRING)
    ox_ll_path(w, (OxSpan){ox_attr_bytes(value), ox_attr_size(value)});
  else
    put_field_value(w, value);
  put(w, ", ");
}

static void put_expression(Writer *w, const OxAttr *expression) {
  const OxAttr *operations = ox_attr_at(expression, 0);
  put(w, "!DIExpression(");
  for (size_t i = 0; i < ox_attr_count(operations); i++) {
    const OxAttr *operation = ox_attr_at(operations, i), *arguments = ox_attr_at(operation, 1);
    put_comma(w, i);
    put_int(w, ox_attr_int(ox_attr_at(operation, 0)));
    for (size_t k = 0; k < ox_attr_count(arguments); k++) {
      put(w, ", ");
      put_uint(w, (uint64_t)ox_attr_int(ox_attr_at(arguments, k)));
    }
  }
  put_char(w, ')');
}

bool ox_ll_is_old_expression(Writer *w, const OxAttr *expression) {
  static const char old[] = " LLVM_fragment stack_value swap constu plus_uconst plus minus mul div "
                            "mod or and xor shl shr shra deref xderef lit0 not dup ";
  const OxAttr *operations = ox_attr_at(expression, 0);
  for (size_t i = 0; i < ox_attr_count(operations); i++) {
    int64_t opcode = ox_attr_int(ox_attr_at(ox_attr_at(operations, i), 0));
    const char *name = ox_enum_keyword(w->ctx, "llvm.dw_op", opcode) + strlen("DW_OP_");
    if (!ox_has_word(old, name))
      return false;
  }
  return true;
}

const OxAttr *ox_ll_outer_scope(const OxAttr *scope, OxLlvmAttr kind) {
  while (scope && ox_llvm_attr(scope) != kind) {
    const OxAttr *unit = kind == OX_LLVM_DI_COMPILE_UNIT ? ox_attr_find(scope, "compileUnit") : 0;
    scope = unit ? unit : ox_attr_find(scope, "scope");
  }
  return scope;
}

// A unit lists its global variables, or they are not described.
static void put_unit_globals(Writer *w, const OxAttr *unit) {
  size_t count = 0;
  put(w, "globals: !{");
  OX_EACH_OP(op, ox_op_body(w->module->op)) {
    if (ox_llvm_op(op) != OX_LLVM_GLOBAL)
      continue;
    const OxAttr *list = ox_get(op, "dbg_exprs");
    for (size_t i = 0; i < ox_attr_count(list); i++) {
      const OxAttr *variable = ox_attr_find(ox_attr_at(list, i), "var");
      const OxAttr *own = ox_ll_outer_scope(variable, OX_LLVM_DI_COMPILE_UNIT);
      if (own && own != unit)
        continue;
      put_comma(w, count++);
      ox_ll_metadata(w, ox_attr_at(list, i));
    }
  }
  put(w, "}, ");
}

enum { LOCAL_TO_UNIT = 4, DEFINITION = 8, OPTIMIZED = 16 };
enum { TAG_MEMBER = 0xd, TAG_STRUCTURE = 0x13, TAG_VARIABLE = 0x34 };

static int64_t subprogram_flags(const OxAttr *attr) {
  return ox_llvm_attr(attr) == OX_LLVM_DI_SUBPROGRAM
             ? ox_attr_int(ox_attr_find(attr, "subprogramFlags"))
             : 0;
}

bool ox_ll_is_definition(const OxAttr *subprogram) {
  return subprogram_flags(subprogram) & DEFINITION;
}

static bool may_recur(const OxAttr *attr) {
  return ox_llvm_attr(attr) == OX_LLVM_DI_SUBPROGRAM ||
         ox_llvm_attr(attr) == OX_LLVM_DI_COMPOSITE_TYPE;
}

const OxAttr *ox_ll_recursion_id(const OxAttr *attr) {
  return may_recur(attr) ? ox_attr_find(attr, "recId") : NULL;
}

bool ox_ll_is_stub(const OxAttr *attr) {
  return may_recur(attr) && ox_attr_int(ox_attr_find(attr, "isRecSelf"));
}

// A stub whose node is nowhere in the module stands for a mere declaration.
static void put_stub(Writer *w, const OxAttr *attr) {
  const OxAttr *tag = ox_attr_find(attr, "tag");
  if (ox_llvm_attr(attr) == OX_LLVM_DI_SUBPROGRAM)
    put(w, "!DISubprogram(isDefinition: false, name: ");
  else
    PUT_FORMAT(w, "!DICompositeType(tag: %d, flags: DIFlagFwdDecl, name: ",
               ox_attr_int(tag) ? (int)ox_attr_int(tag) : TAG_STRUCTURE);
  ox_ll_quoted(w, ox_attr_find(attr, "name"));
  put_char(w, ')');
}

// ---- What MLIR has no parameter for, and the dialect carries in #llvm.di_annotation ----

static bool is_note(const OxAttr *attr, const char *name) {
  return ox_llvm_attr(attr) == OX_LLVM_DI_ANNOTATION &&
         !strcmp(ox_attr_bytes(ox_attr_at(attr, 0)), name);
}

static const char *number_in(Writer *w, const OxAttr *note) {
  const char *text = ox_attr_bytes(ox_attr_at(note, 1)), *digits = text + (*text == '-');
  if (*digits && !digits[strspn(digits, "0123456789")])
    return text;
  ox_ll_fail(w, "has debug info in which %s is not a decimal number", ox_attr_str(note));
  return "0";
}

static void put_extra_data(Writer *w, const OxAttr *data) {
  static const char most[] = "18446744073709551615";
  if (is_note(data, "discriminator")) {
    put(w, "flags: DIFlagArtificial, ");
  } else if (is_note(data, "bitfield")) {
    PUT_FORMAT(w, "flags: DIFlagBitField, extraData: i64 %s, ", number_in(w, data));
  } else if (is_note(data, "discriminant")) {
    const char *number = number_in(w, data);
    bool wide =
        strlen(number) == strlen(most) ? strcmp(number, most) > 0 : strlen(number) > strlen(most);
    PUT_FORMAT(w, "extraData: i%d %s, ", wide ? 128 : 64, number);
  } else if (data) {
    put(w, "extraData: ");
    ox_ll_metadata(w, data);
    put(w, ", ");
  }
}

static void put_elements(Writer *w, const OxAttr *composite) {
  const OxAttr *elements = ox_attr_find(composite, "elements"), *tag = NULL;
  put(w, "elements: !{");
  for (size_t i = 0, count = 0; i < ox_attr_count(elements); i++) {
    const OxAttr *element = ox_attr_at(elements, i);
    if (is_note(ox_attr_find(element, "extraData"), "discriminator")) {
      tag = element;
      continue;
    }
    put_comma(w, count++);
    if (ox_llvm_attr(element) != OX_LLVM_DI_ANNOTATION) {
      ox_ll_metadata(w, element);
      continue;
    }
    const char *value = number_in(w, element);
    put(w, "!DIEnumerator(name: ");
    ox_ll_quoted(w, ox_attr_at(element, 0));
    PUT_FORMAT(w, ", value: %s%s)", value, *value == '-' ? "" : ", isUnsigned: true");
  }
  put(w, "}, ");
  if (tag) {
    put(w, "discriminator: ");
    ox_ll_metadata(w, tag);
    put(w, ", ");
  }
}

static void put_derived_tag(Writer *w, int64_t tag) {
  if (tag == TAG_VARIABLE)
    put(w, "flags: DIFlagStaticMember, ");
  PUT_FORMAT(w, "tag: %d, ", tag == TAG_VARIABLE && w->typed ? TAG_MEMBER : (int)tag);
}

// The fields that are not one parameter each.
static void put_derived_fields(Writer *w, const OxAttr *attr) {
  int64_t flags = subprogram_flags(attr);
  switch (ox_llvm_attr(attr)) {
  case OX_LLVM_DI_COMPILE_UNIT:
    put_unit_globals(w, attr);
    break;
  case OX_LLVM_DI_GLOBAL_VARIABLE: // LLVM 7 wants a name even for a string literal
    if (w->typed && !ox_attr_find(attr, "name"))
      put(w, "name: \"unnamed\", ");
    break;
  case OX_LLVM_DI_SUBRANGE:
    if (w->typed && !ox_attr_find(attr, "count"))
      put(w, "count: -1, ");
    break;
  case OX_LLVM_DI_GLOBAL_VARIABLE_EXPRESSION:
    put(w, "expr: ");
    put_expression(w, ox_attr_find(attr, "expr"));
    put(w, ", ");
    break;
  case OX_LLVM_DI_DERIVED_TYPE:
    put_derived_tag(w, ox_attr_int(ox_attr_find(attr, "tag")));
    put_extra_data(w, ox_attr_find(attr, "extraData"));
    break;
  case OX_LLVM_DI_COMPOSITE_TYPE:
    put_elements(w, attr);
    break;
  case OX_LLVM_DI_SUBPROGRAM:
    if (w->typed || !flags)
      PUT_FORMAT(w, "isLocal: %s, isDefinition: %s, isOptimized: %s, ",
                 flags & LOCAL_TO_UNIT ? "true" : "false", flags & DEFINITION ? "true" : "false",
                 flags & OPTIMIZED ? "true" : "false");
    break;
  default:
    break;
  }
}

bool ox_ll_debug_node(Writer *w, const OxAttr *attr) {
  OxLlvmAttr code = ox_llvm_attr(attr);
  if (code == OX_LLVM_DI_EXPRESSION) {
    put_expression(w, attr);
    return true;
  }
  if (code == OX_LLVM_DI_ANNOTATION) {
    put(w, "!{");
    ox_ll_metadata(w, ox_attr_at(attr, 0));
    put(w, ", ");
    ox_ll_metadata(w, ox_attr_at(attr, 1));
    put_char(w, '}');
    return true;
  }
  if (code >= OX_COUNT(kinds) || !kinds[code].name)
    return false;
  if (ox_ll_is_stub(attr)) {
    put_stub(w, attr);
    return true;
  }
  if (code == OX_LLVM_DI_COMPILE_UNIT || code == OX_LLVM_DI_GLOBAL_VARIABLE ||
      ox_ll_is_definition(attr) ||
      (code == OX_LLVM_DI_COMPOSITE_TYPE && ox_attr_find(attr, "recId")))
    put(w, "distinct ");
  put(w, "!DI");
  put(w, kinds[code].name);
  put_char(w, '(');
  size_t start = w->out.size;
  for (const Field *field = fields_of(w, attr); field->name.size; field++)
    put_field(w, attr, field);
  put_derived_fields(w, attr);
  w->out.size -= w->out.size > start ? strlen(", ") : 0;
  put_char(w, ')');
  return true;
}
