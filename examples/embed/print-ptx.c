// Prints the embedded PTX. A CUDA program would hand it to cuModuleLoadData().
#include "vecadd_ptx.h"

#include <stdio.h>

int main(void) { return fwrite(vecadd_ptx, 1, vecadd_ptx_size, stdout) != vecadd_ptx_size; }
