/* Settings for every search in the process. Make them while none runs. */
#pragma once

#include "core/runtime/base/error.h"

/* The most threads that work on one scan; 0, the default, is one for each core. */
void cf_search_set_threads(size_t threads);
size_t cf_search_threads(void);

/* Forces "avx512", "avx2", "neon" or "portable"; NULL, the default, is the best one here. */
bool cf_search_set_scanner(const char *name, GError **error);
const struct CfScanner *cf_search_scanner(void);
