// Looking at text: prefixes, pieces that end without a NUL, and lists of words.
#ifndef OX_SUPPORT_TEXT_H
#define OX_SUPPORT_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/// A piece of some other text.
typedef struct OxSpan {
  const char *data;
  size_t size;
} OxSpan;

/// The two arguments for "%.*s".
#define OX_SPAN(span) (int)(span).size, (span).data

static inline OxSpan ox_span(const char *text) { return (OxSpan){text, strlen(text)}; }

static inline OxSpan ox_span_between(const char *start, const char *end) {
  return (OxSpan){start, (size_t)(end - start)};
}

static inline const char *ox_span_end(OxSpan span) { return span.data + span.size; }

static inline bool ox_spans_equal(OxSpan a, OxSpan b) {
  return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool ox_span_is(OxSpan span, const char *text) {
  return ox_spans_equal(span, ox_span(text));
}

static inline bool ox_span_starts(OxSpan span, const char *prefix) {
  return span.size >= strlen(prefix) && memcmp(span.data, prefix, strlen(prefix)) == 0;
}

static inline bool ox_span_ends(OxSpan span, const char *suffix) {
  size_t size = strlen(suffix);
  return span.size >= size && memcmp(ox_span_end(span) - size, suffix, size) == 0;
}

static inline bool ox_starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

/// What follows `prefix` in `text`, or NULL if it does not start so.
static inline const char *ox_after(const char *text, const char *prefix) {
  return ox_starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

/// Takes the first word off a list of words with spaces between them. It is empty at the end.
static inline OxSpan ox_next_word(const char **list) {
  const char *start = *list;
  while (*start == ' ')
    start++;
  for (*list = start; **list && **list != ' ';)
    ++*list;
  return ox_span_between(start, *list);
}

/// The position of a word in such a list, or -1.
static inline int ox_word_index(const char *list, OxSpan word) {
  for (int index = 0; *list; index++) {
    OxSpan next = ox_next_word(&list);
    if (next.size == word.size && word.size && *next.data == *word.data &&
        ox_spans_equal(next, word))
      return index;
  }
  return -1;
}

/// One of 64 bits for a word, and those for all words of a list. Testing them is a quick way to
/// learn that the list lacks the word.
static inline uint64_t ox_word_mark(OxSpan word) {
  return word.size ? 1ULL << (word.size + 5U * (unsigned char)word.data[0] +
                              11U * (unsigned char)word.data[word.size / 2]) %
                                 64
                   : 0;
}

static inline uint64_t ox_word_marks(const char *list) {
  uint64_t marks = 0;
  while (*list)
    marks |= ox_word_mark(ox_next_word(&list));
  return marks;
}

static inline bool ox_has_word(const char *list, const char *word) {
  return ox_word_index(list, ox_span(word)) >= 0;
}

#endif
