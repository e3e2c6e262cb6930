// Reading a large module's symbols on several threads.
//
// Each piece of the text starts at its first line that is indented like the first symbol. That is
// only a guess, so a piece counts only if the one before it ended just there. At the first piece
// that is in doubt, or has anything to report, the rest is dropped and the caller reads on alone.
// So the result and the diagnostics are those of one thread.
#include "ir/text/parser.h"

enum { PIECE_SIZE = 128 << 10, LEAST_PIECES = 4, MOST_INDENT = 256 };

typedef struct Piece {
  const char *start, *end, *last_end; // `start` is NULL if no symbol starts in it
  OxRegion region;                    // holds its ops
  unsigned worker;
  size_t first_pending, end_pending;
  bool read;
} Piece;

typedef struct Team {
  OxParser *leader, *parsers;
  Piece *pieces;
  size_t indent;
  bool given_up;
} Team;

static bool starts_op(const char *at) { return ox_is(*at, OX_CH_START) || *at == '"'; }

static const char *first_symbol(const char *at, const char *limit, size_t indent) {
  for (at -= indent + 1; at < limit && (at = memchr(at, '\n', (size_t)(limit - at)));)
    if (strspn(++at, " ") == indent && starts_op(at + indent))
      return at + indent < limit ? at + indent : NULL;
  return NULL;
}

static bool read_ops(OxParser *p, Piece *piece, const char *limit) {
  OxScopeMark mark;
  OxBlock *block = ox_block_alloc(p->ctx);
  ox_block_move(block, &piece->region, NULL);
  p->cur = piece->start;
  bool ok = ox_scope_open(p, true, &mark);
  while (ok && p->cur < limit && starts_op(p->cur))
    ok = ox_parse_op(p, block);
  piece->end = p->cur;
  piece->last_end = p->last_end;
  return ok && ox_scope_close(p, &mark);
}

static bool read_piece(void *data, size_t index, unsigned worker) {
  Team *team = data;
  const OxParser *leader = team->leader;
  OxParser *p = &team->parsers[worker];
  Piece *piece = &team->pieces[index];
  const char *from = leader->cur + index * PIECE_SIZE;
  const char *limit = from + OX_MIN(leader->end - from, PIECE_SIZE);
  if (OX_ACQUIRE(team->given_up))
    return true;
  piece->start = index ? first_symbol(from, limit, team->indent) : from;
  if (!piece->start) {
    piece->read = true;
    ox_release_text(leader, limit);
    return true;
  }
  if (!p->ctx) {
    ox_parser_start(p, leader->ctx, leader->source, leader->source_index);
    p->shared = leader->shared;
    p->scopes.depth = leader->scopes.depth - 1;
  }
  OxWorker *w = p->worker;
  OxHeldDiagnostic *held = NULL, **outer = w->held_end;
  w->held_end = &held;
  w->guessing = true;
  piece->worker = worker;
  piece->first_pending = p->pending_locs.count;
  piece->read = read_ops(p, piece, limit) && !held;
  piece->end_pending = p->pending_locs.count;
  w->held_end = outer;
  w->guessing = false;
  w->errors = p->errors_before;
  if (!piece->read || piece->end < limit)
    OX_RELEASE(team->given_up, true);
  ox_release_text(p, limit);
  return true;
}

void ox_parse_symbols(OxParser *p, OxBlock *block) {
  OxContext *ctx = p->ctx;
  if (ctx->threads < 2 || ctx->parallel || p->tried_threads || !starts_op(p->cur) ||
      p->end - p->cur < (ptrdiff_t)LEAST_PIECES * PIECE_SIZE ||
      strncmp(p->cur + (*p->cur == '"'), "builtin.module", 14) == 0 ||
      strncmp(p->cur, "module", 6) == 0)
    return;
  p->tried_threads = true;
  size_t count = (size_t)(p->end - p->cur - 1) / PIECE_SIZE + 1;
  Team team = {p, OX_NEW(p->arena, OxParser, ctx->threads), OX_NEW(p->arena, Piece, count)};
  while (team.indent < MOST_INDENT && p->cur - team.indent > p->text &&
         p->cur[-1 - (ptrdiff_t)team.indent] == ' ')
    team.indent++;
  ox_parallel_for(ctx, count, read_piece, &team);
  for (Piece *piece = team.pieces; piece < team.pieces + count && piece->read; piece++) {
    if (!piece->start)
      continue;
    if (piece->start != p->cur)
      break;
    while (piece->region.first->first)
      ox_op_move(piece->region.first->first, block, NULL);
    ox_block_free(ctx, piece->region.first);
    for (size_t i = piece->first_pending; i < piece->end_pending; i++)
      OX_PUSH(p->arena, p->pending_locs, team.parsers[piece->worker].pending_locs.items[i]);
    p->last_end = piece->last_end;
    p->cur = piece->end;
  }
  for (size_t i = 0; i < ctx->threads; i++)
    if (team.parsers[i].ctx)
      ox_parser_end(&team.parsers[i]);
}
