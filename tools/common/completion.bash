# Completion of the ox tools' flags for bash, read from their --help. Other words are files.
_ox_complete() {
  COMPREPLY=()
  [[ $2 == -* ]] || return 0
  local flags
  flags=$("$1" --help 2>/dev/null | sed -nE 's/^  (--?[[:alnum:]-]+=?).*/\1/p')
  mapfile -t COMPREPLY < <(compgen -W "$flags" -- "$2")
  [[ ${COMPREPLY[0]} != *= ]] || compopt -o nospace 2>/dev/null
  return 0
}
complete -o default -F _ox_complete ox-opt ox-translate ox-run ox-explore ox-reduce
