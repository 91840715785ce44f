#include "core/runtime/search/kernel.h"

const CfKernel *cf_kernel_find(const char *name) {
    static const CfKernel *const best_first[] = {
#if defined(__x86_64__)
        &cf_kernel_avx512,
        &cf_kernel_avx2,
#elif defined(__aarch64__)
        &cf_kernel_neon,
#endif
        &cf_kernel_portable,
        NULL,
    };
    for (const CfKernel *const *kernel = best_first; *kernel; kernel++)
        if ((!name || strcmp(name, (*kernel)->name) == 0) &&
            (!(*kernel)->available || (*kernel)->available()))
            return *kernel;
    return NULL;
}
