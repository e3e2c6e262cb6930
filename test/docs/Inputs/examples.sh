#!/bin/bash
# examples.sh FILE: each part of FILE parses, though it may leave operands and blocks undefined, and
# may need a function around it to verify.
errors=$(ox-opt --split-input-file "$1" 2>&1 >/dev/null)
[ $? -le 1 ] && ! grep -A2 -P "error: (?!use of undefined|'[\w.]+' op )" <<<"$errors"
