# A compiler for a small kernel language, and a program that runs one of its kernels.
cmake_minimum_required(VERSION 3.21)
project(kern LANGUAGES C)
find_package(ox REQUIRED)

add_library(kern STATIC lexer.c types.c expressions.c calls.c statements.c program.c)
target_link_libraries(kern PUBLIC ox::ox)

add_executable(kernc kernc.c)
target_link_libraries(kernc PRIVATE kern)

add_executable(shapes shapes.c)
target_link_libraries(shapes PRIVATE kern m)
