/* What is read from the database, as plain values. Times are microseconds since 1970. */
#pragma once

#include "core/runtime/model/model.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define DEFAULT_GALLERY "default"

typedef struct {
    int64_t id;
    char *name;
    bool keep_crops;
    int64_t created;
    size_t subjects, templates;
} Gallery;

typedef struct {
    int64_t ref; /* for the audit trail */
    char *name, *metadata;
    int64_t created;
    size_t templates;
} Subject;

typedef struct {
    int64_t ref; /* for paging */
    int64_t subject_ref;
    char *id, *subject, *modality, *metadata;
    int64_t created;
    bool has_crop;
} Template;

enum { KEY_HASH_SIZE = 32 };

typedef struct {
    int64_t id, created;
    int64_t revoked;         /* when, or 0 */
    char *name;              /* unique among the keys in force */
    char *scope;             /* not interpreted here */
    char **galleries;        /* ends with NULL; NULL itself means all */
    char *modality;          /* the default for probes, or NULL */
    double rate;             /* requests a second; 0 means no limit */
    bool live;               /* only a live face may match */
    bool live_at_night;      /* and frames with no colour must show a turn of the head */
    char *filter;            /* on the metadata of the subjects that may match, as JSON; or NULL */
    int64_t expires;         /* when, or 0 */
    double false_match_rate; /* of its decisions; 0 means the daemon's */
    uint8_t hash[KEY_HASH_SIZE];
} Key;

typedef struct {
    int64_t id, time;
    char *key, *action, *request, *outcome, *liveness_test; /* NULL where the Audit had none */
    int64_t subject_ref, gallery_ref;                       /* 0 if there was none */
    char *subject, *gallery; /* the present names; NULL if there was none, or it is erased */
    bool beyond_reach;       /* its subject; set only by store_audit_after() */
} AuditEntry;

typedef struct {
    int64_t before; /* an entry's id, for the next page; 0 starts at the newest */
    size_t limit;
    const char *key, *action, *gallery; /* each narrows the list unless NULL */
    int64_t subject;                    /* a Subject's `ref`, or 0 */
} AuditQuery;

/* A template that cannot be carried over to another model. */
typedef struct {
    char *gallery, *subject, *id, *reason;
} Obstacle;

typedef struct {
    size_t subjects, templates;
    size_t left_out; /* templates in the backup that have been erased since */
} Restored;

/* What a restore would do, in templates. */
typedef struct {
    size_t templates, left_out; /* as in Restored */
    size_t added;               /* only the backup has them */
    size_t lost;                /* only the database has them */
    size_t reverted;            /* their subject, its name or any metadata would be put back */
    char model[CF_MODEL_ID_SIZE], model_now[CF_MODEL_ID_SIZE]; /* the second may be empty */
} RestorePreview;

/* Each accepts NULL, and suits a GPtrArray. */
void gallery_free(void *gallery);
void subject_free(void *subject);
void template_free(void *template);
void key_unref(void *key);
void audit_entry_free(void *entry);
void obstacle_free(void *obstacle);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gallery, gallery_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Subject, subject_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Template, template_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Key, key_unref)

Key *key_new(void);
Key *key_ref(Key *key);
