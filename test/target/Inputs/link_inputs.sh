#!/bin/bash
# Makes, in this folder, each kind of input that --link takes. All define `cube`.
set -eu
echo 'extern "C" __device__ int cube(int x) { return x * x * x; }' >cube.cu
nvcc -arch=sm_90 -rdc=true -ptx cube.cu
ptxas -arch=sm_90 -c cube.ptx -o cube.cubin
nvcc -arch=sm_90 -rdc=true -dlto -ltoir cube.cu
fatbinary --create=cube.fatbin --device-c --image3=kind=elf,sm=90,file=cube.cubin
nvcc -arch=sm_90 -dc cube.cu -o cube.o
nvcc -arch=lto_90 -dc cube.cu -o cube.lto.o
nvcc -arch=lto_90 -rdc=true -fatbin cube.cu -o cube.lto.fatbin
ar rc cube.a cube.o
ar rc cube.lto.a cube.lto.o
