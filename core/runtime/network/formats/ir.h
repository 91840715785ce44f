/* The operations of an OpenVINO IR's .xml, as the file lists them. */
#pragma once

#include "core/runtime/base/error.h"

enum { CF_IR_INPUTS = 2, CF_IR_RANK = 5 };

typedef struct CfOperation CfOperation;
struct CfOperation {
    char *type;
    GHashTable *attributes;                  /* of its <data> element */
    const CfOperation *inputs[CF_IR_INPUTS]; /* NULL where there is none */
    int rank, sides[CF_IR_RANK];             /* of its output */
    int readers;                             /* operations that take that output */
    int index;                               /* in the file */
};

/* An array of CfOperation, which the caller releases. */
GPtrArray *cf_ir_read(GBytes *xml, GError **error);

/* An attribute, or "" if it is absent. */
const char *cf_operation_text(const CfOperation *operation, const char *name);

/* An attribute that is one number, or a list of equal ones; else -1. */
long cf_operation_number(const CfOperation *operation, const char *name);

/* The number of values in its output. */
size_t cf_operation_size(const CfOperation *operation);
