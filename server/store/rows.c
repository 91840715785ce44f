#include "server/store/rows.h"

#include <stdatomic.h>

#define FREE_ALL(...)                                                                              \
    free_all((void *[]){__VA_ARGS__}, sizeof((void *[]){__VA_ARGS__}) / sizeof(void *))

static void free_all(void *const *blocks, size_t count) {
    for (size_t i = 0; i < count; i++)
        g_free(blocks[i]);
}

void gallery_free(void *gallery) {
    Gallery *row = gallery;
    if (row)
        FREE_ALL(row->name, row);
}

void subject_free(void *subject) {
    Subject *row = subject;
    if (row)
        FREE_ALL(row->name, row->metadata, row);
}

void template_free(void *template) {
    Template *row = template;
    if (row)
        FREE_ALL(row->id, row->subject, row->modality, row->metadata, row);
}

void audit_entry_free(void *entry) {
    AuditEntry *row = entry;
    if (row)
        FREE_ALL(row->key, row->action, row->request, row->gallery, row->outcome, row->subject,
                 row->liveness_test, row);
}

void obstacle_free(void *obstacle) {
    Obstacle *row = obstacle;
    if (row)
        FREE_ALL(row->gallery, row->subject, row->id, row->reason, row);
}

typedef struct {
    Key key;
    atomic_int references;
} CountedKey;

Key *key_new(void) {
    CountedKey *counted = g_new0(CountedKey, 1);
    return key_ref(&counted->key);
}

Key *key_ref(Key *key) {
    ((CountedKey *)key)->references++;
    return key;
}

void key_unref(void *key) {
    Key *row = key;
    if (!row || --((CountedKey *)row)->references)
        return;
    g_strfreev(row->galleries);
    FREE_ALL(row->name, row->scope, row->modality, row->filter, row);
}
