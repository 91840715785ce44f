/* Named galleries. "default" always exists: deleting it leaves it empty. */
#pragma once

#include "server/gallery/subjects.h"

enum { MAX_GALLERIES = 10000 };

/* An unknown gallery is CF_ERROR_NOT_FOUND, here and in every call that names one. */
Gallery *gallery_get(Service *service, const char *name, GError **error);
/* Gallery pointers, by name: those among `names`, which ends with NULL, or (NULL) all. */
GPtrArray *gallery_list(Service *service, char *const *names, GError **error);

/* From memory: whether an enrolment there should bring a crop. True for an unknown gallery. */
bool gallery_keeps_crops(Service *service, const char *name);

/* One that exists is CF_ERROR_CONFLICT. */
bool gallery_create(Service *service, const char *name, bool keep_crops, Audit *audit,
                    GError **error);

/* Turning it off erases the crops that the gallery has. */
bool gallery_set_keep_crops(Service *service, const char *name, bool keep_crops, Audit *audit,
                            GError **error);

/* Erases the gallery and everyone in it. */
bool gallery_delete(Service *service, const char *name, Audit *audit, GError **error);

/* The same, and in the same write it is made again, with its settings. */
bool gallery_empty(Service *service, const char *name, Erased *erased, Audit *audit,
                   GError **error);

/* Inside a write: adds one, within the limit on their number. */
void gallery_add(Txn *txn, const char *name, bool keep_crops);
