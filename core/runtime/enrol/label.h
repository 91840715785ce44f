/* Who a picture shows and of what kind it is, in the one spelling that is stored and hashed. */
#pragma once

#include "core/runtime/base/error.h"

typedef struct {
    char *subject;  /* in Unicode's composed form */
    char *modality; /* the same, in lower case */
} CfLabel;

/* Checks the names, and gives a zeroed `label` its own copies. `path` is only for messages. A NULL
 * modality is CF_ERROR_UNKNOWN_MODALITY. */
bool cf_label_init(CfLabel *label, const char *subject, const char *modality, const char *path,
                   GError **error);

void cf_label_clear(CfLabel *label);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfLabel, cf_label_clear)
