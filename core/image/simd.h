#pragma once

/* Compiles a function's loops for each instruction set, to be chosen when the program loads.
 * ThreadSanitizer is not yet running at that time. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define CF_PIXEL_LOOPS __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define CF_PIXEL_LOOPS
#endif
