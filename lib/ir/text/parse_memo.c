// Remembering whole ops. Real files repeat the same line thousands of times with other values'
// names in it, and what a line means depends only on its text and on the token after it. So the
// second time that a line is seen, what it made is kept, and from then on the syntax is skipped.
#include "ir/text/parser.h"

typedef struct Hole {
  OxType *type;   // that the text gives this operand, or NULL
  uint32_t place; // among the op's operands
} Hole;

typedef struct Share {
  uint32_t first, count;
} Share;

struct OxLineMemo {
  const OxProps *props;
  uint32_t operand_count;
  const char *key;
  Hole *holes; // by operand, in the order of the text
  OxType **results;
  Share *shares;
};

// How many of the STRIDE bytes at `at` come before the first sigil or control character.
#ifdef __SSE2__
#include <emmintrin.h>
enum { STRIDE = 16 };
static inline size_t plain_bytes(const char *at) {
  __m128i bytes = _mm_loadu_si128((const __m128i *)at);
  __m128i sigils = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('%')),
                                _mm_cmpeq_epi8(bytes, _mm_set1_epi8('^')));
  __m128i controls = _mm_cmpeq_epi8(_mm_min_epu8(bytes, _mm_set1_epi8(' ' - 1)), bytes);
  return (size_t)__builtin_ctz((unsigned)_mm_movemask_epi8(_mm_or_si128(sigils, controls)) |
                               1U << STRIDE);
}
#else
enum { STRIDE = 1 };
static inline size_t plain_bytes(const char *at) {
  return *at != '%' && *at != '^' && (unsigned char)*at >= ' ';
}
#endif

// Stands for all tokens that no op's syntax could tell apart at its end; 0 if there is no such
// class.
static inline char class_of(const char *token) {
  if (!ox_is(*token, OX_CH_START))
    return (char)(*token == '%' || *token == '^' || *token == '}' || *token == '"' ? *token : 0);
  while (ox_is(*token, OX_CH_START))
    token++;
  return *token == '.' ? '.' : 0;
}

static inline char *find_loc(char *start, char *end) {
  for (char *at = start; (at = memchr(at, '(', (size_t)(end - at))); at++)
    if (at - start >= 4 && memcmp(at - 4, " loc", 4) == 0)
      return at - 4;
  return NULL;
}

bool ox_scan_line(OxParser *p, OxLine *line) {
  const char *at = p->cur;
  char *to = line->key;
  __builtin_prefetch(at + 2048);
  __builtin_prefetch(at + 2048 + 64);
  for (line->name_count = 0;;) {
    size_t plain = plain_bytes(at);
    memcpy(to, at, STRIDE);
    at += plain;
    if ((to += plain) > line->key + OX_MAX_LINE)
      return false;
    if (plain == STRIDE)
      continue;
    if ((unsigned char)*at < ' ')
      break;
    if (line->name_count == OX_MAX_LINE_NAMES)
      return false;
    line->names[line->name_count++] = at;
    at = ox_skip_class(ox_short_number(at + 1, &(uint32_t){0}), OX_CH_SUFFIX);
    to++;
  }
  // A location is read apart, since few lines share one.
  char *loc = to > line->key && to[-1] == ')' ? find_loc(line->key, to) : NULL;
  line->end = loc ? at - (to - loc) : at;
  if (loc && line->name_count && line->names[line->name_count - 1] >= line->end)
    return false;
  to = loc ? loc : to;
  line->next = loc ? line->end + 1 : ox_skip_blank(line->end);
  if (!(*to++ = (char)(loc ? 'l' : class_of(line->next))))
    return false;
  line->size = (uint32_t)(to - line->key);
  line->hash = (uint32_t)ox_hash_bytes(0, line->key, line->size);
  line->entry = &p->lines[line->hash & p->line_mask];
  return true;
}

OxOp *ox_recall_op(OxParser *p, const OxLine *line) {
  const OxLineMemo *memo = line->entry->memo;
  if (!memo || line->entry->hash != line->hash || line->entry->size != line->size ||
      memcmp(memo->key, line->key, line->size) != 0)
    return NULL;
  OxValue *operands[OX_MAX_LINE_NAMES];
  OxBlock *blocks[OX_MAX_LINE_NAMES];
  const Hole *hole = memo->holes;
  size_t edges = 0;
  for (size_t i = 0; i < line->name_count; i++) {
    const char *name = line->names[i];
    // Anything unusual, such as a value that comes later, is left to the op's own syntax.
    if (*name == '^') {
      if (!(blocks[edges++] = ox_block_at(p, name)))
        return NULL;
      continue;
    }
    OxValue *value = operands[hole->place] = ox_defined_value(p, name);
    if (!value || (hole->type && value->type != hole->type))
      return NULL;
    hole++;
  }
  OxOp *op = ox_op_alloc(p->ctx, memo->props, ox_loc_at(p, p->cur), memo->operand_count);
  for (size_t i = 0; i < memo->operand_count; i++)
    ox_operand_init(op, i, operands[i]);
  for (size_t i = 0; i < edges; i++)
    ox_edge_init(op, i, blocks[i], memo->shares[i].first, memo->shares[i].count);
  for (size_t i = 0; i < memo->props->result_count; i++)
    OX_RESULT(op, i)->type = memo->results[i];
  p->last_end = line->end;
  p->cur = line->next;
  return op;
}

// Whether the names in the line are exactly those that the op read: none was in a string, say.
static bool read_just_the_line(const OxParser *p, const OxLine *line, const OxOp *op) {
  if (p->last_end != line->end || op->props->region_count ||
      line->name_count != op->operand_count + op->props->edge_count)
    return false;
  size_t values = 0;
  for (size_t i = 0; i < line->name_count; i++)
    if (*line->names[i] == '%' &&
        (values == op->operand_count ||
         p->operands.items[p->operands.count + values++].at != line->names[i]))
      return false;
  return values == op->operand_count;
}

void ox_remember_op(OxParser *p, const OxLine *line, const OxOp *op) {
  OxLineEntry *entry = line->entry;
  if (entry->hash != line->hash) {
    // A line that is in use keeps its place against a few others.
    if (!entry->memo || ++entry->challenges == 4)
      *entry = (OxLineEntry){.hash = line->hash};
    return;
  }
  size_t cost = line->size + 256;
  if (entry->memo || cost > p->line_budget || !read_just_the_line(p, line, op))
    return;
  p->line_budget -= cost;
  OxLineMemo *memo = entry->memo = OX_NEW(p->arena, OxLineMemo, 1);
  entry->size = (uint16_t)line->size;
  *memo = (OxLineMemo){op->props,
                       op->operand_count,
                       ox_arena_string(p->arena, line->key, line->size),
                       OX_NEW(p->arena, Hole, op->operand_count),
                       OX_NEW(p->arena, OxType *, op->props->result_count),
                       OX_NEW(p->arena, Share, op->props->edge_count)};
  for (size_t i = 0; i < op->operand_count; i++) {
    const OxOperandRef *operand = &p->operands.items[p->operands.count + i];
    memo->holes[i] = (Hole){operand->stated, operand->place};
    // What passed for this type passes for it again.
    if (operand->stated && operand->value->index != (uint32_t)OX_FORWARD_INDEX)
      memo->holes[i].type = operand->value->type;
  }
  for (size_t i = 0; i < op->props->result_count; i++)
    memo->results[i] = OX_RESULT(op, i)->type;
  for (size_t i = 0; i < op->props->edge_count; i++)
    memo->shares[i] = (Share){OX_EDGES(op)[i].first, OX_EDGES(op)[i].count};
}
