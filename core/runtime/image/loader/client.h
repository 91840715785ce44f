#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether a loader process would read this file. That can take seconds, whatever its size. */
bool cf_loader_reads(GBytes *file);
