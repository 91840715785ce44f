/* Pairs of subjects who may be one person, likeliest first.
 *
 * Rates and chances mean what they do in a search: that a stranger stands out so much against any
 * of the gallery's subjects. Each of its n templates is such a probe, so a rate r gives about
 * r n / 2 false pairs. The default rate is therefore 1 / n, or 1% if that is less. */
#pragma once

#include "server/gallery/service.h"

typedef struct {
    Engine *engine;
    const char *gallery;
    double false_match_rate; /* 0 for the default */
    const char *after;       /* the `next` of the page before, or NULL */
    size_t limit;
} DuplicateQuery;

typedef struct {
    Template *templates[2]; /* the two subjects' likeliest pair; the one enrolled earlier first */
    char *metadata[2];      /* the subjects' */
    float score;
    double false_match_chance;
} Duplicate;

typedef struct {
    GPtrArray *duplicates;
    size_t total; /* on all pages */
    char *next;   /* NULL on the last page */
    bool complete;
    double progress; /* from 0 to 1 */
    double false_match_rate, expected_false_pairs;
} DuplicatePage;

void duplicate_page_clear(DuplicatePage *page);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DuplicatePage, duplicate_page_clear)

/* Lists what has been found so far; a large gallery is searched in the background. `page` starts
 * zeroed, and is to be cleared whatever the outcome. */
bool duplicates_list(Service *service, const DuplicateQuery *query, DuplicatePage *page,
                     GError **error);
