#pragma once

/* Compiles a function for each x86 level, and picks one when the program loads. That choice runs
 * before ThreadSanitizer is ready, so it is left out there. GCC 11 can pick by an instruction set,
 * but not yet by a level. */
#if !defined(__x86_64__) || defined(__SANITIZE_THREAD__) || defined(__clang__)
#define CF_SIMD_CLONES
#elif __GNUC__ < 12
#define CF_SIMD_CLONES __attribute__((target_clones("avx2", "default")))
#else
#define CF_SIMD_CLONES __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#endif
