#include "core/runtime/search/options.h"

#include "core/runtime/base/cores.h"
#include "core/runtime/search/scanner.h"

#include <stdatomic.h>

static const CfScanner *_Atomic chosen_scanner;
static atomic_size_t most_threads;

void cf_search_set_threads(size_t threads) {
    most_threads = threads;
}

size_t cf_search_threads(void) {
    return most_threads ? most_threads : cf_core_count();
}

bool cf_search_set_scanner(const char *name, GError **error) {
    const CfScanner *scanner = cf_scanner_find(name);
    if (!scanner)
        return cf_fail(error, CF_ERROR_INVALID,
                       "\"%s\" does not run here; the choices are avx512, avx2, neon and portable, "
                       "and the best for this processor is %s",
                       name, cf_scanner_find(NULL)->name);
    chosen_scanner = scanner;
    return true;
}

const CfScanner *cf_search_scanner(void) {
    if (!chosen_scanner)
        chosen_scanner = cf_scanner_find(NULL);
    return chosen_scanner;
}
