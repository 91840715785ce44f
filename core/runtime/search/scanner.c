#include "core/runtime/search/scanner.h"

const CfScanner *cf_scanner_find(const char *name) {
    static const CfScanner *const best_first[] = {
#if defined(__x86_64__)
        &cf_scanner_avx512,
        &cf_scanner_avx2,
#elif defined(__aarch64__)
        &cf_scanner_neon,
#endif
        &cf_scanner_portable,
        NULL,
    };
    for (const CfScanner *const *scanner = best_first; *scanner; scanner++)
        if ((!name || strcmp(name, (*scanner)->name) == 0) &&
            (!(*scanner)->available || (*scanner)->available()))
            return *scanner;
    return NULL;
}
