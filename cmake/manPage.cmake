# Writes the man page OUTPUT from the --help of TOOL.
execute_process(COMMAND "${TOOL}" --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
cmake_path(GET TOOL FILENAME name)
list(REMOVE_ITEM ALL_TOOLS ${name})
list(JOIN ALL_TOOLS "(1), " others)

string(REPLACE "\\" "\\e" help "${help}")
string(REGEX REPLACE "\n([.'])" "\n\\\\&\\1" help "${help}")
string(REGEX MATCH "^Usage: ([^\n]*)\n(.*)\nOptions:\n(.*)" help "${help}")
set(usage "${CMAKE_MATCH_1}")
string(STRIP "${CMAKE_MATCH_2}" description)
set(options "\n${CMAKE_MATCH_3}")
string(REGEX REPLACE "\\.([ \n].*)?$" "" summary "${description}")
string(REPLACE "\n" " " summary "${summary}")

# A flag's line becomes a tagged paragraph, and a deeply indented line continues it.
string(REGEX REPLACE "\n  (-[^ \n]*( [A-Z]+)?) +" "\n.TP\n.B \\1\n" options "${options}")
string(REGEX REPLACE "\n          +" "\n" options "${options}")
string(REGEX REPLACE "\n\n+" "\n.PP\n" options "${options}")
string(REPLACE "-" "\\-" options "${options}")
string(REPLACE "-" "\\-" description "${description}")

file(WRITE "${OUTPUT}" ".TH ${name} 1 \"\" \"ox ${VERSION}\"
.SH NAME
${name} \\- ${summary}
.SH SYNOPSIS
${usage}
.SH DESCRIPTION
${description}
.SH OPTIONS${options}.SH EXIT STATUS
0 on success, 1 for bad input or a failed check, 2 for wrong usage.
.SH SEE ALSO
${others}(1)
")
