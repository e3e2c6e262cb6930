// The collectives on matrices that are spread over a warp's registers: ldmatrix, stmatrix,
// movmatrix and mma.sync. In the PTX ISA's layouts, a lane's *group* is lane / 4 and its *quarter*
// lane % 4.
#include "runtime/cpu/run/run.h"

#include <math.h>

typedef struct Tile {
  uint16_t at[8][8];
} Tile;

static Tile transposed(const Tile *tile) {
  Tile result;
  for (int i = 0; i < 64; i++)
    result.at[i / 8][i % 8] = tile->at[i % 8][i / 8];
  return result;
}

// A register of each lane holds a tile in row-major order, just as memory would.
static Tile tile_in(const OxCpuBlock *block, uint32_t word, uint32_t base, bool transpose) {
  Tile tile;
  memcpy(&tile, ox_mail(block, word, base), sizeof tile);
  return transpose ? transposed(&tile) : tile;
}

static void *row_address(OxCpuBlock *block, const OxSite *stop, uint32_t thread, uint32_t mode) {
  uint64_t address = *ox_mail(block, 0, thread) | (uint64_t)*ox_mail(block, 1, thread) << 32;
  if (block->races)
    ox_check_access(block, thread, stop, mode | OX_ACCESS_SHARED, address, 16, 0);
  return ox_address(address);
}

static void load_matrices(OxCpuBlock *block, const OxSite *stop, uint32_t base) {
  Tile tiles[4];
  for (uint32_t i = 0; i < 8 * stop->size; i++)
    memcpy(tiles[i / 8].at[i % 8], row_address(block, stop, base + i, OX_ACCESS_READ), 16);
  for (uint32_t i = 0; i < stop->size; i++) {
    Tile tile = stop->mode ? transposed(&tiles[i]) : tiles[i];
    memcpy(ox_mail(block, i, base), &tile, sizeof tile);
  }
}

static void store_matrices(OxCpuBlock *block, const OxSite *stop, uint32_t base) {
  for (uint32_t i = 0; i < stop->size; i++) {
    Tile tile = tile_in(block, 2 + i, base, stop->mode);
    for (uint32_t r = 0; r < 8; r++)
      memcpy(row_address(block, stop, base + 8 * i + r, OX_ACCESS_WRITE), tile.at[r], 16);
  }
}

// ---- mma.sync ----

enum { MOST_K = 32 };

typedef struct Registers {
  const OxCpuBlock *block;
  uint32_t base, word; // the first word of the fragment
} Registers;

static uint32_t bits_of(OxNumber type) {
  static const uint8_t bits[] = {
      [OX_NUMBER_F16] = 16, [OX_NUMBER_BF16] = 16, [OX_NUMBER_TF32] = 32, [OX_NUMBER_F32] = 32,
      [OX_NUMBER_E4M3] = 8, [OX_NUMBER_E5M2] = 8,  [OX_NUMBER_F64] = 64,  [OX_NUMBER_S8] = 8,
      [OX_NUMBER_U8] = 8,   [OX_NUMBER_S32] = 32};
  return bits[type];
}

static double get(Registers r, OxNumber type, uint32_t lane, uint32_t element) {
  uint32_t bit = element * bits_of(type);
  const uint32_t *word = ox_mail(r.block, r.word + bit / 32, r.base + lane);
  if (type != OX_NUMBER_F64)
    return ox_decode(*word >> bit % 32, type);
  double value;
  memcpy(&value, (uint32_t[]){word[0], word[OX_ROW]}, sizeof value);
  return value;
}

static void put(Registers r, const OxMma *mma, uint32_t lane, uint32_t element, double value) {
  uint32_t bit = element * bits_of(mma->d), *word = ox_mail(r.block, bit / 32, r.base + lane);
  if (mma->d == OX_NUMBER_F64) {
    uint64_t bits = ox_load64(&value);
    word[0] = (uint32_t)bits;
    word[OX_ROW] = (uint32_t)(bits >> 32);
  } else if (mma->d == OX_NUMBER_S32) {
    *word = (uint32_t)(int64_t)(mma->saturate ? fmin(fmax(value, INT32_MIN), INT32_MAX) : value);
  } else {
    uint32_t bits = ox_encode(value, mma->d, OX_ROUND_NEAREST);
    *word = bit % 32 ? *word | bits << 16 : bits;
  }
}

// Reads A, or B transposed, and moves past its registers. Each register holds neighbours along k;
// the next lies eight rows down, if there are such, and then further along k.
static void gather(Registers *r, OxNumber type, uint32_t rows, uint32_t k, double (*to)[MOST_K]) {
  uint32_t packed = OX_MAX(1, 32 / bits_of(type)), halves = rows / 8, count = rows * k / OX_WARP;
  for (uint32_t i = 0; i < count; i++) {
    uint32_t reg = i / packed, down = reg % halves * 8,
             along = reg / halves * 4 * packed + i % packed;
    for (uint32_t lane = 0; lane < OX_WARP; lane++)
      to[lane / 4 + down][along + lane % 4 * packed] = get(*r, type, lane, i);
  }
  r->word += count * bits_of(type) / 32;
}

// Products of narrow types are exact in f64, so only the result is rounded.
static void multiply(OxCpuBlock *block, const OxMma *mma, uint32_t base) {
  double a[16][MOST_K], b[8][MOST_K], d[4];
  Registers r = {block, base, 0};
  gather(&r, mma->a, mma->m, mma->k, a);
  gather(&r, mma->b, 8, mma->k, b);
  for (uint32_t lane = 0; lane < OX_WARP; lane++) {
    for (uint32_t i = 0; i < mma->m / 4U; i++) {
      const double *row = a[lane / 4 + i / 2 * 8], *column = b[lane % 4 * 2 + i % 2];
      double sum = get(r, mma->c, lane, i);
      for (uint32_t k = 0; k < mma->k; k++)
        sum = mma->a == OX_NUMBER_F64 ? fma(row[k], column[k], sum) : sum + row[k] * column[k];
      d[i] = sum;
    }
    for (uint32_t i = 0; i < mma->m / 4U; i++)
      put(r, mma, lane, i, d[i]);
  }
}

void ox_matrix_collective(OxCpuBlock *block, const OxSite *stop, uint32_t base) {
  if (stop->kind == OX_STOP_MMA) {
    multiply(block, &stop->mma, base);
  } else if (stop->kind == OX_STOP_MOVMATRIX) {
    Tile tile = tile_in(block, 0, base, true);
    memcpy(ox_mail(block, 0, base), &tile, sizeof tile);
  } else {
    (stop->kind == OX_STOP_LDMATRIX ? load_matrices : store_matrices)(block, stop, base);
    if (block->races)
      ox_races_join_lanes(block->races, base, UINT32_MAX);
  }
}
