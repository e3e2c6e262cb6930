// Prints the embedded PTX. A CUDA program would hand it to cuModuleLoadData().
#include <stddef.h>
#include <stdio.h>

// The generated header "vecadd_ptx.h" declares these too.
extern const unsigned char vecadd_ptx[];
extern const size_t vecadd_ptx_size;

int main(void) { return fwrite(vecadd_ptx, 1, vecadd_ptx_size, stdout) != vecadd_ptx_size; }
