// A hash map between pointers, with linear probing.
#include "ir/internal.h"

typedef struct Entry {
  const void *key;
  void *value;
} Entry;

struct OxMap {
  OxArena *arena;
  Entry *entries;
  size_t count, capacity;
};

OxMap *ox_map_create(OxArena *arena) {
  OxMap *map = OX_NEW(arena, OxMap, 1);
  if (map)
    map->arena = arena;
  return map;
}

static Entry *find(Entry *entries, size_t capacity, const void *key) {
  size_t i = ox_mix(0, (uintptr_t)key) & (capacity - 1);
  while (entries[i].key && entries[i].key != key)
    i = (i + 1) & (capacity - 1);
  return &entries[i];
}

void *ox_map_get(const OxMap *map, const void *key) {
  return map && map->count ? find(map->entries, map->capacity, key)->value : NULL;
}

bool ox_map_set(OxMap *map, const void *key, void *value) {
  if (!key)
    return false;
  if (map->count * 2 >= map->capacity) {
    size_t capacity = map->capacity ? map->capacity * 2 : 16;
    Entry *entries = OX_NEW(map->arena, Entry, capacity);
    if (!entries)
      return false;
    for (size_t i = 0; i < map->capacity; i++)
      if (map->entries[i].key)
        *find(entries, capacity, map->entries[i].key) = map->entries[i];
    map->entries = entries;
    map->capacity = capacity;
  }
  Entry *entry = find(map->entries, map->capacity, key);
  map->count += !entry->key;
  *entry = (Entry){key, value};
  return true;
}
