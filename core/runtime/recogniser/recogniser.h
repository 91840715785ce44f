/* Who a probe shows. A probe and a policy go in, and a decision comes out. The daemon's routes and
 * `crossface eval` all decide here, each with a gallery of its own behind CfGallery.
 *
 * A candidate matches if its false match chance (decision.h) is no higher than the policy's rate,
 * and nothing speaks against the probe. A passage is searched once, by the mean of its frames, so
 * the rate is that of the whole passage. Its frames then vote on whom the mean found, and by
 * night those that resemble that person must show the turn of the head.
 *
 * There is no state, so any thread may enter. */
#pragma once

#include "core/runtime/recogniser/decision.h"
#include "core/runtime/recogniser/probe.h"

typedef struct {
    double rate;       /* the chance that a stranger matches */
    bool by_threshold; /* then a score of `threshold` matches, whatever the rate */
    double threshold;
    bool live;    /* only a probe that is shown to be live matches */
    size_t top_k; /* how many candidates a search lists; at least 1 */
    bool sparse;  /* it ranks them by sparse representation */
} CfPolicy;

typedef struct {
    int64_t subject_ref;
    CfComparison comparison;
    /* What the gallery has on record, if anything. The candidate owns the last three. */
    const char *gallery;
    char *subject, *metadata, *template_id;
    /* Set by the recogniser. */
    double chance;  /* not a number where it is unknown */
    float residual; /* only if the policy is `sparse` */
} CfCandidate;

/* What a gallery finds. */
typedef struct {
    CfCandidate *candidates; /* one a person, best score first */
    size_t count;
    size_t people, templates[CF_MAX_MODALITIES]; /* that were searched */
    CfCohort cohort;                             /* without the first candidate */
} CfFound;

void cf_found_clear(CfFound *found);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfFound, cf_found_clear)

/* Templates of unit length, one a row. */
typedef struct {
    CfMatrix values;
    int *owners; /* for each row, an index among the candidates */
    int *modalities;
} CfTemplates;

void cf_templates_clear(CfTemplates *templates);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfTemplates, cf_templates_clear)

enum { CF_EVERY_MODALITY = -1 };

/* Results start zeroed, and the recogniser clears them whatever the outcome. */
typedef struct {
    /* Among the templates of every modality, or of one; the latter needs only its candidates. */
    bool (*search)(void *context, const float *probe, size_t top_k, int modality, CfFound *found,
                   GError **error);
    /* These candidates' templates in turn, up to `limit`. Only passages and `sparse` need it. */
    bool (*read)(void *context, const CfCandidate *candidates, size_t count, size_t limit,
                 CfTemplates *templates, GError **error);
    void *context;
} CfGallery;

/* It is about the first candidate. A verification has one, unless there are no templates. */
typedef struct {
    bool match;
    const char *reason;    /* why there is no match, where a score does not say; else NULL */
    bool is_not_live;      /* that reason is the test of liveness */
    CfThreshold threshold; /* not a number if no score would do */
    CfFound found;
} CfDecision;

void cf_decision_clear(CfDecision *decision);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CfDecision, cf_decision_clear)

/* As much of the reason as tells nothing of who is enrolled; or NULL. Whose head turns is known
 * only after the search, so any passage that needs a turn and has no match is told of it. */
const char *cf_refusal(const CfPolicy *policy, const CfProbe *probe, const CfDecision *decision);

static inline const CfCandidate *cf_match(const CfDecision *decision) {
    return decision->match ? decision->found.candidates : NULL;
}

/* Searches a gallery. `decision` starts zeroed, and is to be cleared whatever the outcome. */
bool cf_identify(const CfModel *model, const CfPolicy *policy, const CfProbe *probe,
                 const CfGallery *gallery, CfDecision *decision, GError **error);

/* Sets the chances of candidates that were found in another way, as a search would. */
void cf_weigh(const CfModel *model, const CfProbe *probe, CfFound *found);

/* The person whom a probe is said to show. All of it is borrowed. */
typedef struct {
    const CfTemplates *templates;
    CfCohort cohort; /* the rest of that person's gallery */
} CfClaim;

/* The caller clears the decision of either. */
CfDecision cf_verify(const CfModel *model, const CfPolicy *policy, const CfProbe *probe,
                     const CfClaim *claim);
CfDecision cf_compare(const CfModel *model, const CfPolicy *policy, const CfProbe *probe,
                      const CfProbe *reference);
