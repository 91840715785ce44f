/* Subjects and their templates. A subject goes with its last template, unless that is erased as
 * an example, in the way of CompreFace's clients.
 *
 * Names and ids are UTF-8, compared byte for byte. Metadata is the text of a JSON object, "{}"
 * when empty. A patch is the text of a JSON merge patch (RFC 7386): its members replace those of
 * the same name, and null removes one. The limits of metadata.h are CF_ERROR_TOO_LARGE. */
#pragma once

#include "server/gallery/audit.h"
#include "server/gallery/metadata.h"

Subject *subject_get(Service *service, const char *gallery, const char *name, GError **error);

typedef struct {
    const char *after;    /* the last name of the page before, or NULL */
    const char *contains; /* part of the name, in any letter case, or NULL */
    size_t limit;
} SubjectQuery;

/* Subject pointers, by name. A page shorter than the limit is the last. */
GPtrArray *subject_list(Service *service, const char *gallery, const SubjectQuery *query,
                        GError **error);

/* A subject with no template yet. A name that is taken is CF_ERROR_CONFLICT. */
bool subject_add(Service *service, const char *gallery, const char *name, Audit *audit,
                 GError **error);

/* The subject's name as it is stored: `name` itself, or else the first that differs from it only in
 * letter case, or else `name` again. The caller frees it. */
char *subject_spelling(Service *service, const char *gallery, const char *name);

typedef struct {
    const char *name;     /* a new name, or NULL; one that is taken is CF_ERROR_CONFLICT */
    const char *metadata; /* a patch, or NULL */
    bool replace;         /* `metadata` takes the place of all that there was */
} SubjectEdit;

bool subject_edit(Service *service, const char *gallery, const char *name, const SubjectEdit *edit,
                  Audit *audit, GError **error);

/* Gives `into` the templates of `from`, and the members of its metadata that `into` lacks. */
bool subject_merge(Service *service, const char *gallery, const char *from, const char *into,
                   Audit *audit, GError **error);

typedef struct {
    size_t subjects, templates;
} Erased;

/* Leaves no trace in SQLite's files. A NULL gallery means every gallery; `erased` may be NULL. */
bool subject_erase(Service *service, const char *gallery, const char *name, Erased *erased,
                   Audit *audit, GError **error);

/* Erases only its templates. It keeps its metadata and its entries in the audit trail. */
bool subject_erase_examples(Service *service, const char *gallery, const char *name, size_t *count,
                            Audit *audit, GError **error);

Template *template_get(Service *service, const char *gallery, const char *id, GError **error);
Template *template_get_by_ref(Service *service, const char *gallery, int64_t ref, GError **error);

/* Template pointers, oldest first, of one subject or (NULL) of the gallery. `after` is the last
 * `ref` of the page before, or 0. */
GPtrArray *template_list(Service *service, const char *gallery, const char *subject, int64_t after,
                         size_t limit, GError **error);

typedef struct {
    int64_t subject_ref;
    CfPoint eyes[2]; /* in the crop's pixels */
} CropDetails;

/* The JPEG of a template's face; a NULL band means the first. `details` may be NULL. */
GBytes *template_crop(Service *service, const char *gallery, const char *id, const char *band,
                      CropDetails *details, GError **error);

typedef struct {
    const char *subject;  /* moves the template to this subject, new or not; or NULL */
    const char *metadata; /* as in SubjectEdit */
    bool replace;
} TemplateEdit;

bool template_edit(Service *service, const char *gallery, const char *id, const TemplateEdit *edit,
                   Audit *audit, GError **error);

bool template_erase(Service *service, const char *gallery, const char *id, Audit *audit,
                    GError **error);
/* The same, but its subject stays. */
bool template_erase_example(Service *service, const char *gallery, const char *id, Audit *audit,
                            GError **error);
