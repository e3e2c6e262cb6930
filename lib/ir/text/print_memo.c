// Remembering the text of whole ops. Ops that agree in their attributes and types are spelt alike
// but for the names of values and blocks, so the second one printed leaves a text with holes.
#include "ir/text/printer.h"

enum { MAX_NAMES = 12, MAX_TEXT = 1000, MAX_KEPT = 4 << 20 };

// It lies in the printer's `memo_store`, followed by its text.
typedef struct Memo {
  const OxProps *props;
  uint32_t shape;
  uint16_t ends[MAX_NAMES + 1]; // of the text before each hole, and after the last
  uint8_t holes[MAX_NAMES];     // an operand, or after those a successor
  uint8_t hole_count;
  OxType *types[]; // the operands', then the results'
} Memo;

// The counts of the op's parts, or 0 if it is too complex to be remembered.
static inline uint32_t shape_of(const OxOp *op) {
  if (op->props->region_count || op->props->edge_count > 2 ||
      op->operand_count + op->props->edge_count > MAX_NAMES || op->props->result_count > 4)
    return 0;
  uint32_t shape =
      1 | op->operand_count << 4 | op->props->result_count << 8 | op->props->edge_count << 12;
  for (size_t i = 0; i < op->props->edge_count; i++)
    shape |= OX_EDGES(op)[i].count << (16 + 4 * i);
  return shape;
}

static inline void print_from(OxPrinter *p, const OxOp *op, const Memo *memo, const char *text) {
  char *to = ox_room(&p->out, MAX_TEXT + 32 * (MAX_NAMES + 1));
  for (size_t i = 0, start = 0;; start = memo->ends[i++]) {
    size_t size = memo->ends[i] - start;
    for (size_t done = 0; done < size; done += 32)
      memcpy(to + done, text + start + done, 32);
    to += size;
    if (i == memo->hole_count)
      break;
    size_t hole = memo->holes[i];
    to = hole < op->operand_count
             ? ox_write_value(to, OX_USES(op)[hole].value)
             : ox_write_label(to, OX_EDGES(op)[hole - op->operand_count].block);
  }
  p->out.size = (size_t)(to - p->out.data);
}

// Which of the op's operands or successors is spelt at `at`, if exactly one is; else -1.
static int hole_at(const OxOp *op, const char *at, size_t *size) {
  int found = -1;
  for (size_t i = 0; i < op->operand_count + op->props->edge_count; i++) {
    char name[32];
    size_t length =
        (size_t)((i < op->operand_count
                      ? ox_write_value(name, OX_USES(op)[i].value)
                      : ox_write_label(name, OX_EDGES(op)[i - op->operand_count].block)) -
                 name);
    if (strncmp(at, name, length) != 0 || ox_is(at[length], OX_CH_DIGIT))
      continue;
    if (found >= 0)
      return -1;
    found = (int)i;
    *size = length;
  }
  return found;
}

// Keeps the text from `start` on, unless it has a sigil that is not plainly one name of the op's.
static uint32_t keep(OxPrinter *p, const OxOp *op, size_t start, OxType *const *types) {
  size_t count = op->operand_count + op->props->result_count, size = 0;
  if (p->out.size - start > MAX_TEXT || p->memo_store.size > MAX_KEPT)
    return 0;
  Memo *memo =
      (Memo *)ox_room(&p->memo_store, sizeof *memo + count * sizeof *types + MAX_TEXT + 64);
  *memo = (Memo){op->props, shape_of(op)};
  char *text = mempcpy(memo->types, types, count * sizeof *types);
  *ox_room(&p->out, 1) = 0;
  for (const char *at = p->out.data + start; at < p->out.data + p->out.size;) {
    size_t length = 1;
    if (*at == '%' || *at == '^') {
      int hole = memo->hole_count < MAX_NAMES ? hole_at(op, at, &length) : -1;
      if (hole < 0)
        return 0;
      memo->ends[memo->hole_count] = (uint16_t)size;
      memo->holes[memo->hole_count++] = (uint8_t)hole;
    } else if ((text[size++] = *at) == '\n') {
      return 0;
    }
    at += length;
  }
  // Each name is printed once, so any more would be in a string.
  if (memo->hole_count != op->operand_count + op->props->edge_count)
    return 0;
  memo->ends[memo->hole_count] = (uint16_t)size;
  uint32_t offset = (uint32_t)p->memo_store.size;
  p->memo_store.size = ox_align_up((size_t)(text + size - p->memo_store.data), 8);
  return offset + 1;
}

void ox_print_remembered(OxPrinter *p, OxOp *op, void (*spell)(OxPrinter *p, OxOp *op)) {
  OxType *types[MAX_NAMES + 4];
  uint32_t shape = p->memos ? shape_of(op) : 0;
  if (!shape) {
    spell(p, op);
    return;
  }
  size_t count = 0;
  uint64_t sum = shape;
  for (size_t i = 0; i < op->operand_count; i++)
    sum = sum * 31 + (uintptr_t)(types[count++] = ox_value_type(OX_USES(op)[i].value));
  for (size_t i = 0; i < op->props->result_count; i++)
    sum = sum * 31 + (uintptr_t)(types[count++] = OX_RESULT(op, i)->type);
  uint32_t hash = (uint32_t)ox_mix((uintptr_t)op->props << 20, sum);
  OxMemoEntry *entry = &p->memos[hash % OX_MEMO_ENTRIES];
  if (entry->hash == hash && entry->place) {
    const Memo *memo = (const Memo *)(p->memo_store.data + entry->place - 1);
    bool same = memo->props == op->props && memo->shape == shape;
    for (size_t i = 0; same && i < count; i++)
      same = memo->types[i] == types[i];
    if (same) {
      print_from(p, op, memo, (const char *)(memo->types + count));
      return;
    }
  }
  size_t start = p->out.size;
  spell(p, op);
  if (entry->hash == hash)
    entry->place = keep(p, op, start, types);
  else if (!entry->place || ++entry->challenges == 4)
    *entry = (OxMemoEntry){.hash = hash};
}
