/* The comparison of every template in a gallery with every other, made in steps and kept up to
 * date.
 *
 * A template is done once it has been compared with all that have a lower id. So an enrolment adds
 * one template to do, and a merge or an erasure undoes only the templates of that subject and those
 * that were paired with them. Memory grows with the number of templates, whatever they hold.
 *
 * A job has no lock, and belongs to one thread. */
#pragma once

#include "server/gallery/duplicate_pairs.h"

typedef struct {
    PairSearch search;
    GArray *entries;        /* the search's */
    bool *done;             /* for each entry */
    size_t next;            /* all before it are done */
    GArray *pairs;          /* of TemplatePair */
    size_t first_size;      /* of the gallery, when the job last started from nothing */
    double work, work_left; /* in comparisons */
} DuplicateJob;

/* The job borrows its arguments, and has nothing to do until it is updated. */
void duplicate_job_init(DuplicateJob *job, Store *store, const GalleryIndex *index,
                        const CfModel *model);
void duplicate_job_clear(DuplicateJob *job);

/* Takes in the gallery's changes, and makes sure that pairs up to `max_chance` will be found. */
void duplicate_job_update(DuplicateJob *job, double max_chance);

/* Does a batch of templates on each free core. After a failure the same step can be made again. */
bool duplicate_job_step(DuplicateJob *job, GError **error);
