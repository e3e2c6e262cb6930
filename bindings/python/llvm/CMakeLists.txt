# The wheel oxir-llvm: one library, linked from LLVM's static ones, with the X86 and NVPTX targets
# and the JIT. It exports only the functions that ox calls, and binds all else to its own copy. So
# it shares no registry and no option with another LLVM in the process.
cmake_minimum_required(VERSION 3.21)
project(oxir_llvm LANGUAGES CXX)

find_program(LLVM_CONFIG NAMES llvm-config-22 llvm-config REQUIRED)
execute_process(COMMAND "${LLVM_CONFIG}" --link-static --libfiles
  orcjit x86codegen x86asmparser nvptx passes irreader linker bitwriter
  OUTPUT_VARIABLE archives COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(archives UNIX_COMMAND "${archives}")

# ox lists what it calls in rows `X(result, name, (parameters))`.
file(GLOB_RECURSE sources ../../../lib/*.[ch])
foreach(source IN LISTS sources)
  file(READ "${source}" text)
  string(REGEX MATCHALL "X\\([^,()]*,[ \\\n]*LLVM[A-Z][A-Za-z0-9]*" rows "${text}")
  list(TRANSFORM rows REPLACE "^.*[ ,\n]" "")
  list(APPEND names ${rows})
endforeach()
foreach(part TargetInfo Target TargetMC AsmPrinter)
  list(APPEND names LLVMInitializeX86${part} LLVMInitializeNVPTX${part})
endforeach()
list(APPEND names LLVMInitializeX86AsmParser
  _ZN4llvm31install_bad_alloc_error_handlerEPFvPvPKcbES0_ _ZN4llvm30remove_bad_alloc_error_handlerEv)
list(JOIN names " " wanted)
file(WRITE "${PROJECT_BINARY_DIR}/wanted.ld" "EXTERN(${wanted})\n")
file(WRITE "${PROJECT_BINARY_DIR}/exports.ld" "OXIR_LLVM { global: ${names}; local: *; };\n")
file(WRITE "${PROJECT_BINARY_DIR}/empty.cpp" "")

# Without a soname, the loader never takes it for a libLLVM that another package asks for.
add_library(LLVM MODULE "${PROJECT_BINARY_DIR}/empty.cpp")
target_link_libraries(LLVM PRIVATE "${PROJECT_BINARY_DIR}/wanted.ld" ${archives} libzstd.a z)
target_link_options(LLVM PRIVATE -s
  "LINKER:--version-script=${PROJECT_BINARY_DIR}/exports.ld,-Bsymbolic,--gc-sections,--no-undefined")
install(TARGETS LLVM DESTINATION oxir_llvm/lib)
