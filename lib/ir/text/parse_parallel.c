// Reading a large module's symbols on several threads.
//
// The text is cut where a line is indented like the first symbol. That is only a guess, so a piece
// counts only if the one before it ended just there. At the first piece that is in doubt, or has
// anything to report, the rest is dropped and the caller reads on alone. So the result and the
// diagnostics are those of one thread.
#include "ir/text/parser.h"

enum { PIECE_SIZE = 128 << 10, LEAST_PIECES = 4 };

typedef struct Piece {
  const char *start, *end, *last_end;
  OxRegion region; // holds its ops
  unsigned worker;
  size_t first_pending, end_pending;
  bool read;
} Piece;

typedef struct Team {
  OxParser *leader, *parsers;
  OX_VEC(Piece) pieces;
  bool given_up;
} Team;

static bool starts_op(const char *at) { return ox_is(*at, OX_CH_START) || *at == '"'; }

static void cut(Team *team) {
  OxParser *p = team->leader;
  size_t indent = 0;
  while (p->cur - indent > p->text && p->cur[-1 - (ptrdiff_t)indent] == ' ')
    indent++;
  for (const char *at = p->cur; at;) {
    OX_PUSH(p->arena, team->pieces, (Piece){at});
    at += OX_MIN(p->end - at, PIECE_SIZE);
    while ((at = memchr(at, '\n', (size_t)(p->end - at))) && *++at != '}' &&
           !(strspn(at, " ") == indent && starts_op(at + indent)))
      continue;
    // A module closes at the margin, unless its symbols stand there and this closes one of them.
    if (at && *at == '}')
      at = indent ? NULL : ox_skip_blank(at + 1);
    else if (at)
      at += indent;
  }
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
  Piece *piece = &team->pieces.items[index];
  if (OX_ACQUIRE(team->given_up))
    return true;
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
  const char *limit = index + 1 < team->pieces.count ? piece[1].start : p->end;
  piece->read = read_ops(p, piece, limit) && !held;
  piece->end_pending = p->pending_locs.count;
  w->held_end = outer;
  w->guessing = false;
  w->errors = p->errors_before;
  if (!piece->read || piece->end != limit)
    OX_RELEASE(team->given_up, true);
  ox_release_text(p, piece->start, piece->end);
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
  Team team = {p, OX_NEW(p->arena, OxParser, ctx->threads)};
  cut(&team);
  if (team.pieces.count < 2)
    return;
  ox_parallel_for(ctx, team.pieces.count, read_piece, &team);
  for (Piece *piece = team.pieces.items;
       piece < team.pieces.items + team.pieces.count && piece->read && piece->start == p->cur;
       piece++) {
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
