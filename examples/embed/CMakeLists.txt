# A program that carries PTX, compiled when it is built. It does not link ox.
cmake_minimum_required(VERSION 3.21)
project(embed LANGUAGES C)
find_package(ox REQUIRED)

add_executable(print-ptx print-ptx.c)
ox_embed(print-ptx vecadd_ptx ../vecadd.oxir FORMAT ptx OPTIONS --arch=sm_90)
