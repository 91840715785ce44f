/* Built for 64-bit Arm by neon_test.sh. */
#include "tests/search/kernel_checks.h"

#include <stdio.h>

int main(void) {
    const CfKernel *kernel = cf_kernel_find(NULL);
    const char *fault = strcmp(kernel->name, "neon") == 0 ? NULL : "NEON is not the best kernel";
    for (Shape shape = 0; !fault && shape < SHAPE_COUNT; shape++)
        fault = check_kernel(kernel, shape);
    puts(fault ? fault : "the NEON kernel agrees with brute force");
    return fault != NULL;
}
