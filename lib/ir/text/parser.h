// The parser's state and its quick steps. There is no token stream: `cur` always stands on the
// first character of the next token, and nothing is copied out of the text.
#ifndef OX_IR_TEXT_PARSER_H
#define OX_IR_TEXT_PARSER_H

#include "ir/implied.h"
#include "ir/internal.h"
#include "ir/text/chars.h"

/// A value that is used before its definition.
typedef struct OxForward {
  OxValue value; // its type is NULL while no use has stated one
  struct OxForward *next;
  const char *at;
  uint32_t number;
  bool loose; // only the plain form of its type is known
  bool resolved;
} OxForward;
enum { OX_FORWARD_INDEX = -1 };

/// What a `%name` or `^name` stands for. It counts only while the region `serial` is open.
typedef struct OxBinding {
  void *target; // the first value, a list of OxForward, or a block
  uint32_t serial;
  uint32_t count : 24; // of values; 0 while it is only used; 1 for a block that is defined
  uint32_t depth : 8;
} OxBinding;

/// A name that is not a number. `key` is its bytes if they fit, else a hash with the top bit set;
/// only then does its text follow its binding.
typedef struct OxNamed {
  uint64_t key;
  OxBinding *binding;
} OxNamed;

typedef struct OxShadowed {
  OxBinding *place, old;
} OxShadowed;

typedef struct OxBlockUse {
  OxBlock *block;
  const char *at;
} OxBlockUse;

typedef struct OxScopes {
  OX_VEC(OxBinding *) pages[2]; // for %123 and ^bb123
  OxNamed *named;
  size_t named_count, named_capacity;
  OX_VEC(OxShadowed) shadowed;
  OX_VEC(OxForward *) forwards;
  OX_VEC(OxBlockUse) block_uses;
  uint32_t open[OX_MAX_REGION_DEPTH + 3];
  bool in_module;
  uint32_t depth, isolated_depth, last_serial;
} OxScopes;

/// What a region restores when it closes.
typedef struct OxScopeMark {
  size_t shadowed, forwards, block_uses;
  uint32_t isolated_depth;
} OxScopeMark;

typedef struct OxOperandRef {
  OxValue *value;
  const char *at;
  OxType *stated; // the type that it was checked against, if any
  uint32_t place; // among the operands of the op that was made
} OxOperandRef;

typedef struct OxEdgeRef {
  OxBlock *block;
  uint32_t first, count;
} OxEdgeRef;

typedef struct OxArgumentRef {
  const char *at;
  OxType *type;
  OxLoc loc;
  bool loc_pending;
} OxArgumentRef;

/// What the parsers of one text share. Only the leader defines aliases; distincts need the lock.
typedef struct OxParserShare {
  OxArena *arena;
  OxMap *aliases, *distincts;
  OxAttr ***locations; // pages for `#loc1` and so on, up to a number that suits the text's size
  size_t location_limit;
} OxParserShare;

typedef struct OxRun {
  uint32_t first, count;
} OxRun;

/// The op being read. Its parts lie on the parser's stacks, from the marks here on.
typedef struct OxDraft {
  const OxOpKind *kind;
  const struct OxDraft *outer;
  const char *at;
  uint32_t filled, typed; // a bit for each group that has a run below
  OxRun operands[OX_MAX_GROUPS + 2], types[OX_MAX_GROUPS + 2];
  size_t operand_mark, type_mark, attr_mark, extra_mark, edge_mark, region_mark, argument_mark;
  size_t typed_arguments;
} OxDraft;

/// A type or attribute that was read before, with its text.
typedef struct OxSpelling {
  const char *text;
  size_t size;
  OxAttr *attr;
} OxSpelling;

/// The start of some aliases' names, from the sigil to the number, with zeros after it.
typedef struct OxStem {
  uint64_t words[3];
  uint64_t id; // of its string, as the high half of an OxAliasName
} OxStem;

typedef struct OxAliasPage {
  uint64_t key;
  OxAttr **values;
} OxAliasPage;

/// What one named parameter of an attribute was last, with its text from the `=` on.
typedef struct OxField {
  const OxSlot *slot;
  OxSpelling spelling;
} OxField;

typedef struct OxLineMemo OxLineMemo;
typedef struct OxLineEntry {
  uint32_t hash;
  uint16_t size, challenges;
  OxLineMemo *memo; // NULL until the line has been seen twice
} OxLineEntry;

enum { OX_MAX_LINE = 500, OX_MAX_LINE_NAMES = 16 };

/// The rest of a line, from an op's name on. `key` is its text without the names of values and
/// blocks.
typedef struct OxLine {
  const char *end, *next;
  OxLineEntry *entry;
  uint32_t hash, size;
  size_t name_count;
  const char *names[OX_MAX_LINE_NAMES];
  char key[OX_MAX_LINE + 32];
} OxLine;

struct OxParser {
  const char *cur, *last_end, *text, *end;
  OxContext *ctx;
  OxWorker *worker;
  OxArena *arena;
  OxSource *source; // NULL for a string that is not kept
  size_t source_index;
  size_t errors_before;
  const char *released; // pages of a mapped file before this were given back
  unsigned nesting, memref_depth;
  OxDraft *draft;
  OX_VEC(OxOperandRef) operands;
  OX_VEC(OxType *) types;
  OX_VEC(OxSlotValue) attrs;
  OX_VEC(OxAttr *) extras;
  OX_VEC(OxEdgeRef) edges;
  OX_VEC(OxRegion *) regions;
  OX_VEC(OxArgumentRef) arguments;
  OX_VEC(OxAttr *) items;       // the parts of lists under way
  OX_VEC(OxLoc *) pending_locs; // each holds the name of an alias that is defined later
  OxParserShare shared;
  bool tried_threads;
  OxAttr *recent[64]; // strings, by their size
  OxStem stems[64];
  OxAliasPage alias_pages[64]; // some that were used lately
  size_t alias_count;
  OxField fields[64];
  OxSpelling *spellings;
  size_t spelling_mask;
  OxLineEntry *lines; // NULL for a string that is not kept
  size_t line_mask, line_budget;
  OxLine line; // of the op being read, until another starts
  OxScopes scopes;
  OX_APART(from_the_next);
};

const char *ox_skip_blank(const char *at);

/// Ends the current token at `end`, and moves to the next.
static inline void ox_advance(OxParser *p, const char *end) {
  p->last_end = end;
  end += *end == ' ';
  p->cur = (unsigned char)*end <= ' ' || *end == '/' ? ox_skip_blank(end) : end;
}

static inline bool ox_accept(OxParser *p, char c) {
  if (*p->cur != c)
    return false;
  ox_advance(p, p->cur + 1);
  return true;
}

/// Reports "expected `what`", with what was found instead. Returns false.
bool ox_expected(OxParser *p, const char *what);
bool ox_expected_token(OxParser *p, const char *token, size_t size);

static inline bool ox_expect(OxParser *p, char c) {
  return ox_accept(p, c) || ox_expected_token(p, &c, 1);
}

static inline bool ox_text_starts(const char *at, const char *text, size_t size) {
  for (size_t i = 0; i < size; i++)
    if (at[i] != text[i])
      return false;
  return true;
}

OX_QUICK bool ox_accept_text(OxParser *p, const char *text, size_t size, bool word) {
  if (__builtin_constant_p(size) ? memcmp(p->cur, text, size) != 0
                                 : !ox_text_starts(p->cur, text, size))
    return false;
  if (word && ox_is(p->cur[size], OX_CH_NAME))
    return false;
  ox_advance(p, p->cur + size);
  return true;
}

#define OX_ACCEPT_WORD(p, literal) ox_accept_text(p, literal, sizeof(literal) - 1, true)

static inline OxLoc ox_loc_at(const OxParser *p, const char *at) {
  return p->source ? ox_source_loc(p->source_index, (size_t)(at - p->text)) : p->worker->loc;
}

/// Makes constructors report their errors at `at`.
static inline void ox_blame(OxParser *p, const char *at) { p->worker->loc = ox_loc_at(p, at); }

static inline bool ox_failed(const OxParser *p) { return p->worker->errors != p->errors_before; }

#define OX_FAIL_AT(p, at, ...) ox_parse_error_at(p, ox_loc_at(p, at), __VA_ARGS__)

/// The length of a name for "%.*s", kept short.
static inline int ox_shown(const char *start, const char *end) {
  return (int)OX_MIN(end - start, 100);
}

// lexer.c
typedef struct OxNumber {
  const char *start, *digits;
  size_t count;
  unsigned base;
  bool negative, fraction;
} OxNumber;
/// ox_bytes_attr() for text that is likely to come again soon: a file's name, the stem of an alias.
static inline OxAttr *ox_recent_string(OxParser *p, const char *text, size_t size) {
  OxAttr **recent = &p->recent[size % OX_COUNT(p->recent)];
  if (!*recent || (*recent)->size != size || memcmp((*recent)->data, text, size) != 0)
    *recent = ox_bytes_attr(p->ctx, text, size);
  return *recent;
}
bool ox_lex_number(OxParser *p, OxNumber *number);
OxAttr *ox_number_attr(OxParser *p, const OxNumber *number, OxType *type);
/// The end of the bracketed text that opens at `at`, or NULL after an error.
const char *ox_skip_brackets(OxParser *p, const char *at);
/// Counts one more level of nesting, which the caller takes back from `p->nesting`.
/// This only bounds the recursion. Interning applies the limit, whatever the spelling.
static inline bool ox_nest(OxParser *p) {
  return OX_LIKELY(++p->nesting <= OX_MAX_ATTR_DEPTH + 4) ||
         ox_parse_error(p, "types and attributes nest deeper than the limit of %d",
                        OX_MAX_ATTR_DEPTH);
}
/// The two entries where text like that at `cur` is remembered. It ends with `closer`.
OxSpelling *ox_spelling_for(OxParser *p, char closer);
OxSpelling *ox_spelling_for_name(OxParser *p, const char *end);
OxAttr *ox_recall(OxParser *p, OxSpelling *entries, size_t exact_size);
void ox_remember(OxParser *p, OxSpelling *entries, const char *start, OxAttr *attr);

// parse_type.c
bool ox_starts_type(const OxParser *p);
/// Reads `!name...` or `#name...`: an alias, or a dialect's type or attribute.
OxAttr *ox_parse_extended(OxParser *p);
/// Reads what follows the mnemonic of a dialect's type or attribute.
OxAttr *ox_parse_body(OxParser *p, const OxAttrKind *kind);
/// Reads `(a, b)` onto `p->items`.
bool ox_parse_type_list(OxParser *p);

// parse_attr.c
OxAttr *ox_parse_dict(OxParser *p);
/// Reads `loc(...)`, if it is next. For an alias that is not yet defined, it gives its name.
bool ox_parse_trailing_loc(OxParser *p, OxLoc *loc, bool *pending);
bool ox_parse_items(OxParser *p, char closer, OxAttr *(*item)(OxParser *p));
OxAttr *ox_parse_dense(OxParser *p);
OxAttr *ox_parse_dense_array(OxParser *p);

// memref.c
OxAttr *ox_parse_memref(OxParser *p);
/// Reads what stands between the angle brackets.
OxAttr *ox_parse_strided(OxParser *p);

// parse_syntax.c
/// Follows a syntax for the draft op or, given `params`, for a type or attribute.
bool ox_parse_syntax(OxParser *p, const OxElement *list, const OxSlot *slots, OxAttr **params);
OxAttr *ox_parse_slot(OxParser *p, const OxSlot *slot);
OxAttr *ox_parse_enum_case(OxParser *p, const OxAttrKind *kind, bool optional);

// scopes.c
bool ox_scope_open(OxParser *p, bool isolated, OxScopeMark *mark);
bool ox_scope_close(OxParser *p, const OxScopeMark *mark);
/// Reads `%name` or `%name#1`.
OxValue *ox_use_value(OxParser *p);
/// The value that the plain `%name` at `at` stands for, if it is defined by now; else NULL.
OxValue *ox_defined_value(OxParser *p, const char *at);
/// ox_use_block() for the `^name` at `at`, which leaves the parser where it is.
OxBlock *ox_block_at(OxParser *p, const char *at);
/// Binds the `%name` at `at` to `count` values.
bool ox_define_value(OxParser *p, const char *at, OxValue *first, size_t count);
bool ox_check_operand_slowly(OxParser *p, const OxOperandRef *operand, OxType *type, bool loose);
/// Reads `^name`.
OxBlock *ox_use_block(OxParser *p, bool define);

// draft.c
void ox_draft_begin(OxParser *p, OxDraft *draft, const OxOpKind *kind, const char *at);
/// Sets one attribute of the draft; setting it twice is an error.
bool ox_draft_attr(OxParser *p, OxAttr *name, OxAttr *value);
bool ox_draft_dict(OxParser *p, const OxAttr *dict);
OxOp *ox_draft_finish(OxParser *p, bool generic);

// parse_memo.c
/// Fills in `line` from `cur` on, and says whether the line is one that can be remembered.
bool ox_scan_line(OxParser *p, OxLine *line);
/// Makes the op that the line made before and moves past it, or returns NULL.
OxOp *ox_recall_op(OxParser *p, const OxLine *line);
/// Notes what the line made, just after ox_draft_finish().
void ox_remember_op(OxParser *p, const OxLine *line, const OxOp *op);

// parse_file.c
void ox_parser_start(OxParser *p, OxContext *ctx, OxSource *source, size_t index);
void ox_parser_end(OxParser *p);
/// Gives back the pages of a mapped file that were read; a diagnostic would fault them in again.
void ox_release_text(const OxParser *p, const char *end);
static inline void ox_release_behind(OxParser *p) {
  enum { STEP = 1 << 19 };
  if (p->cur - p->released > STEP && !p->ctx->parallel) {
    ox_release_text(p, p->cur);
    p->released = p->cur;
  }
}

// parse_aliases.c
/// The id of a name's stem, sigil and all, above the number that ends it. For `#loc` the id is 0.
typedef uint64_t OxAliasName;
enum { OX_LOCATION_PAGE = 512 };
OxAliasName ox_other_alias_name(OxParser *p, const char *start, const char **end);
OxAttr *ox_find_other_alias(OxParser *p, OxAliasName name);

static inline OxAliasName ox_alias_name(OxParser *p, const char *start, const char **end) {
  uint32_t number;
  if (memcmp(start, "#loc", 4) != 0 || start[4] < '1' || start[4] > '9' ||
      ox_is(*(*end = ox_short_number(start + 4, &number)), OX_CH_SUFFIX))
    return ox_other_alias_name(p, start, end);
  return number;
}

/// The alias's value, or NULL.
static inline OxAttr *ox_find_alias(OxParser *p, OxAliasName name) {
  if (name >= p->shared.location_limit)
    return ox_find_other_alias(p, name);
  OxAttr **page = p->shared.locations[name / OX_LOCATION_PAGE];
  return page ? page[name % OX_LOCATION_PAGE] : NULL;
}

/// Where the alias's value is kept; it is NULL there until the alias is defined.
OxAttr **ox_alias_place(OxParser *p, OxAliasName name);
bool ox_parse_alias_definition(OxParser *p);
bool ox_resolve_locations(OxParser *p);

// parse_locations.c
/// Reads some definitions of locations, if they are next and have the usual forms. Returns how
/// many.
size_t ox_parse_plain_locations(OxParser *p);

// parse_parallel.c
/// Reads as many of a module's ops as threads can, which may be none.
void ox_parse_symbols(OxParser *p, OxBlock *block);

// parse_op.c
bool ox_parse_op(OxParser *p, OxBlock *block);

#endif
