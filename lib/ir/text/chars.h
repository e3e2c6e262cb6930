// The classes of characters in .oxir text.
#ifndef OX_IR_TEXT_CHARS_H
#define OX_IR_TEXT_CHARS_H

#include <stdbool.h>

enum {
  OX_CH_START = 1,  // begins a bare identifier
  OX_CH_NAME = 2,   // continues one
  OX_CH_SUFFIX = 4, // belongs to the name after %, ^, # or !
  OX_CH_DIGIT = 8,
  OX_CH_HEX = 16,
};
extern const unsigned char ox_char_classes[256];

static inline bool ox_is(char c, unsigned classes) {
  return ox_char_classes[(unsigned char)c] & classes;
}

static inline const char *ox_span(const char *at, unsigned classes) {
  while (ox_is(*at, classes))
    at++;
  return at;
}

#endif
