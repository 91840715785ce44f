/* What the daemon's `match` would say to each probe.
 *
 * A probe is tried with its own subject enrolled, and again as a stranger without it. Each try goes
 * through the daemon's recogniser, and keeps the false match chance of the first candidate. It
 * matches at every rate from that chance up. */
#pragma once

#include "core/trainer/eval/trial.h"

enum { CF_MOST_DRAWS = 8, CF_MOST_CLAIMS = 100 };

/* The false match chances of one probe's tries, in `draws` disjoint galleries of one size. */
struct CfSearches {
    int draws;
    float own[CF_MOST_CLAIMS];      /* with its subject enrolled; infinite unless that is named */
    float stranger[CF_MOST_CLAIMS]; /* without it */
};

/* The group of each probe and of each subject, as interned strings. */
typedef struct {
    const char **probes, **subjects;
} CfGroups;

/* One for each row of the trial's probes, for the caller to free. Galleries are drawn at random
 * from the trial's subjects, alike in every run; a size beyond those means all of them. With
 * `groups`, they are drawn from the probe's own group. */
CfSearches *cf_decisions_search(const CfTrial *trial, size_t size, const CfGroups *groups);

/* The same where each probe claims to be subjects of its own group, with everyone enrolled. */
CfSearches *cf_decisions_verify(const CfTrial *trial, const CfGroups *groups);

/* Of the probes for which `chosen` holds (NULL for all), when `rate` is asked for: mated probes
 * that are named, and strangers' tries that name anyone. */
CfRate cf_decisions_found(const CfTrial *trial, const CfSearches *searches, const bool *chosen,
                          double rate);
CfRate cf_decisions_false_alarms(const CfTrial *trial, const CfSearches *searches,
                                 const bool *chosen, double rate);
