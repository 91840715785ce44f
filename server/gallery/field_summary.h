/* The fields of a gallery's metadata, for building a filter. It is one pass over the gallery's
 * terms, in short reads, and its memory does not grow with the number of fields or values. */
#pragma once

#include "core/runtime/base/json.h"
#include "server/gallery/service.h"

enum { MAX_LISTED_FIELDS = 256, MAX_LISTED_VALUES = 50 };

typedef enum { FIELD_NUMBER, FIELD_STRING, FIELD_BOOLEAN, FIELD_TYPES } FieldType;

typedef struct {
    cJSON *value;
    size_t subjects;
} ValueCount;

/* Missing values (see condition.h) are in no count. */
typedef struct {
    char *name;     /* dotted, as a filter takes it */
    FieldType type; /* the commonest */
    size_t subjects, distinct;
    cJSON *min, *max;                     /* of its numbers, or NULL */
    ValueCount values[MAX_LISTED_VALUES]; /* commonest first, without text too long to index */
    size_t value_count;
} FieldSummary;

typedef struct {
    size_t subjects;
    GPtrArray *fields; /* of FieldSummary, commonest first */
    bool fields_left_out;
} FieldList;

void field_list_clear(FieldList *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FieldList, field_list_clear)

/* `list` starts zeroed, and is the caller's to clear whatever the outcome. */
bool field_list_read(Service *service, const char *gallery, FieldList *list, GError **error);
