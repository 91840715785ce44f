/* What the daemon's `match` would say to each probe, in galleries of several sizes.
 *
 * A probe is searched with its own subject enrolled, and again as a stranger without it. Each
 * search goes through the daemon's rule (core/runtime/model/decision.h), and keeps the least false
 * match chance of any candidate. It matches at every rate from that chance up. */
#pragma once

#include "core/trainer/eval/trial.h"

enum { CF_MOST_DRAWS = 8 };

/* The false match chances of one probe's searches, in `draws` disjoint galleries of one size. */
struct CfSearches {
    int draws;
    float own[CF_MOST_DRAWS];      /* with its subject enrolled; infinite unless that is named */
    float stranger[CF_MOST_DRAWS]; /* without it */
};

/* One for each row of the trial's probes, for the caller to free. Galleries are drawn at random
 * from the trial's subjects, alike in every run; a size beyond those means all of them. */
CfSearches *cf_decisions_search(const CfTrial *trial, size_t size);

/* Of the probes for which `chosen` holds (NULL for all), when `rate` is asked for: mated probes
 * that are named, and strangers' searches that name anyone. */
CfRate cf_decisions_found(const CfTrial *trial, const CfSearches *searches, const bool *chosen,
                          double rate);
CfRate cf_decisions_false_alarms(const CfTrial *trial, const CfSearches *searches,
                                 const bool *chosen, double rate);
