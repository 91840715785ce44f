#include "server/gallery/search.h"

#include "server/gallery/cohort.h"
#include "server/store/catalog.h"
#include "server/store/templates.h"
#include "server/store/vectors.h"

enum { ATTEMPTS = 8 };

typedef struct {
    int64_t id;
    CfDrift drift;
} Fetched;

/* One of the galleries that are searched. */
typedef struct {
    const char *name;
    GalleryIndex *index;
    Selection *selection; /* NULL for everyone */
} Part;

typedef struct {
    CfHit hit;
    const Part *part;
} Hit;

typedef struct {
    Service *service;
    const Search *search;
    const CfModel *model;
    const GArray *conditions; /* the key's and then the request's; it borrows their insides */
    size_t key_conditions;
    Part parts[MAX_SEARCHED_GALLERIES];
    size_t part_count;
    GArray *hits;    /* of Hit */
    GArray *fetched; /* of Fetched, so that no candidate's values are read twice */
    SearchCounts counts;
    bool overtaken; /* by a write, so that another attempt is needed */
} Attempt;

static void attempt_clear(Attempt *attempt) {
    for (size_t i = 0; i < attempt->part_count; i++) {
        gallery_index_unref(attempt->parts[i].index);
        selection_unref(attempt->parts[i].selection);
    }
    g_array_unref(attempt->hits);
    g_array_unref(attempt->fetched);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attempt, attempt_clear)

static bool any_retired(const Attempt *attempt) {
    for (size_t i = 0; i < attempt->part_count; i++)
        if (attempt->parts[i].index->retired)
            return true;
    return false;
}

static bool overtaken(Attempt *attempt, GError **error) {
    attempt->overtaken = true;
    return cf_fail(error, CF_ERROR_UNAVAILABLE, "the gallery kept changing under the search");
}

static bool fetch(const int64_t *ids, size_t count, float *values, bool *found, void *context,
                  GError **error) {
    Attempt *attempt = context;
    g_assert(attempt->parts->index); /* there are ids only if a gallery was searched */
    Db *db = service_read(attempt->service, DB_READ);
    store_fetch_vectors(db, attempt->parts->index->generation, ids, count,
                        attempt->model->dimension, values, found);
    if (!service_end_read(attempt->service, db, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!found[i])
            continue;
        Fetched one = {ids[i], cf_drift_of(attempt->model, values + i * attempt->model->dimension)};
        g_array_append_val(attempt->fetched, one);
    }
    /* One that is missing was deleted by a write that the index has yet to see. */
    return !memchr(found, false, count) ||
           (follower_catch_up(service_follower(attempt->service), 0, error) &&
            (!any_retired(attempt) || overtaken(attempt, error)));
}

bool candidates_check_size(size_t bytes, GError **error) {
    return bytes <= MAX_CANDIDATE_BYTES ||
           cf_fail(error, CF_ERROR_TOO_LARGE,
                   "top_k: the candidates and their metadata exceed the limit of %d MiB for a "
                   "reply; ask for fewer",
                   MAX_CANDIDATE_BYTES >> 20);
}

/* Adds the size of the row's text to `*bytes`, within the limit. */
static bool count_candidate(Db *db, const OwnerRow *row, size_t *bytes) {
    *bytes += strlen(row->label) + strlen(row->subject_name) + strlen(row->subject_metadata);
    GError *error = NULL;
    if (!candidates_check_size(*bytes, &error))
        db_take_error(db, error);
    return db_ok(db);
}

/* Returns whether the database still agrees with every hit. */
static bool read_candidates(Db *db, const CfModel *model, const GArray *hits, CfFound *found) {
    g_autofree int64_t *ids = g_new(int64_t, hits->len);
    for (size_t i = 0; i < hits->len; i++)
        ids[i] = g_array_index(hits, Hit, i).hit.id;
    found->candidates = g_new0(CfCandidate, hits->len);
    store_query_owners(db, ids, hits->len);
    size_t bytes = 0;
    for (OwnerRow row; store_next_owner(db, &row);) {
        const Hit *one = &g_array_index(hits, Hit, row.position);
        int modality = cf_model_modality(model, row.modality, NULL);
        if (row.subject == one->hit.subject && count_candidate(db, &row, &bytes))
            found->candidates[found->count++] =
                (CfCandidate){.subject_ref = row.subject,
                              .gallery = one->part->name,
                              .subject = g_strdup(row.subject_name),
                              .metadata = g_strdup(row.subject_metadata),
                              .template_id = g_strdup(row.label),
                              .comparison = {one->hit.score, modality}};
    }
    return found->count == hits->len;
}

/* The counts that no filter gives. */
static void count_enrolled(Db *db, const Attempt *attempt, SearchCounts *counts) {
    for (size_t i = 0; i < attempt->part_count; i++) {
        g_autoptr(Gallery) gallery = store_find_gallery(db, attempt->parts[i].name);
        counts->enrolled += gallery ? gallery->subjects : 0;
    }
    if (!attempt->conditions->len)
        counts->searched = counts->enrolled;
}

static bool describe_hits(Attempt *attempt, CfFound *found, GError **error) {
    Db *db = service_read(attempt->service, DB_READ);
    bool agreed = read_candidates(db, attempt->model, attempt->hits, found);
    if (attempt->search->counts && !attempt->key_conditions)
        count_enrolled(db, attempt, &attempt->counts);
    return service_end_read(attempt->service, db, error) &&
           (agreed || (follower_catch_up(service_follower(attempt->service), 0, error) &&
                       overtaken(attempt, error)));
}

static int by_id(const void *first, const void *second) {
    int64_t a = ((const Fetched *)first)->id, b = ((const Fetched *)second)->id;
    return (a > b) - (a < b);
}

/* The index fetches only one of several exact copies, so a hit may still have to be read. */
static bool complete_comparisons(Attempt *attempt, CfFound *found, GError **error) {
    GArray *fetched = attempt->fetched;
    g_array_sort(fetched, by_id);
    size_t sorted = fetched->len;
    for (size_t i = 0; i < found->count; i++) {
        const Hit *one = &g_array_index(attempt->hits, Hit, i);
        Fetched wanted = {one->hit.id};
        const Fetched *known = bsearch(&wanted, fetched->data, sorted, sizeof wanted, by_id);
        if (!known) {
            g_autofree float *values = g_new(float, attempt->model->dimension);
            bool present = false;
            if (!fetch(&wanted.id, 1, values, &present, attempt, error))
                return false;
            if (!present)
                return overtaken(attempt, error);
            known = &g_array_index(fetched, Fetched, fetched->len - 1);
        }
        CfComparison *comparison = &found->candidates[i].comparison;
        comparison->drift = known->drift;
        comparison->templates =
            cf_index_holding(one->part->index->codes, one->hit.subject, comparison->modality);
    }
    return true;
}

static CfFilter filter_of(const Part *part) {
    return part->selection ? selection_filter(part->selection) : (CfFilter){0};
}

static bool scan_part(Attempt *attempt, const Part *part, CfFound *found, GError **error) {
    const Search *search = attempt->search;
    CfIndex *codes = part->index->codes;
    size_t top_k = search->top_k + (search->skipped_subject != 0);
    g_autofree CfHit *hits = g_new(CfHit, top_k);
    CfSearch scan = {search->probe, top_k, filter_of(part), hits};
    scan.filter.skipped_kinds = search->skipped_modalities;
    if (!cf_index_search(codes, &scan, 1, (CfSource){fetch, attempt}, error))
        return false;
    for (size_t i = 0; i < scan.hit_count; i++)
        if (hits[i].subject != search->skipped_subject)
            g_array_append_vals(attempt->hits, &(Hit){hits[i], part}, 1);
    /* Counted after the scan, so that every hit is among them. */
    size_t counts[CF_INDEX_KINDS];
    const Selection *selection = part->selection;
    found->people += selection ? selection->subjects : cf_index_subjects(codes);
    attempt->counts.templates +=
        selection ? selection->templates : cf_index_count(codes, scan.filter, counts);
    for (int m = 0; m < CF_MAX_MODALITIES; m++)
        found->templates[m] += selection ? selection->by_modality[m] : counts[m];
    return true;
}

/* The order of one index's hits. */
static int best_first(const void *first, const void *second) {
    const CfHit *a = first, *b = second;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return (a->subject > b->subject) - (a->subject < b->subject);
}

static CfCohort draw_cohort(const Attempt *attempt) {
    CohortSource sources[MAX_SEARCHED_GALLERIES];
    for (size_t i = 0; i < attempt->part_count; i++)
        sources[i] = (CohortSource){attempt->parts[i].index->codes, filter_of(&attempt->parts[i])};
    return cohort_draw(sources, attempt->part_count, attempt->search->probe,
                       g_array_index(attempt->hits, Hit, 0).hit.subject);
}

static bool count_filtered(const Attempt *attempt, const FilterTarget *from,
                           const Selection *chosen, SearchCounts *counts, GError **error) {
    const Condition *conditions = (const Condition *)attempt->conditions->data;
    size_t of_key = attempt->key_conditions, asked = attempt->conditions->len - of_key, missing = 0;
    g_autoptr(Selection) allowed = of_key ? filter_select(from, conditions, of_key, error) : NULL;
    if ((of_key && !allowed) || (asked && !filter_count_missing(from, conditions + of_key, asked,
                                                                chosen, allowed, &missing, error)))
        return false;
    counts->enrolled += allowed ? allowed->subjects : 0;
    counts->searched += chosen->subjects;
    counts->missing += missing;
    return true;
}

static bool add_part(Attempt *attempt, const char *name, SearchCounts *counts, GError **error) {
    Service *service = attempt->service;
    Part *part = &attempt->parts[attempt->part_count++];
    *part = (Part){name, current_view_index(service_view(service), name)};
    if (!part->index && attempt->search->galleries)
        return cf_fail(error, CF_ERROR_NOT_FOUND, "galleries: there is no gallery \"%s\"", name);
    if (!part->index)
        return cf_fail(error, CF_ERROR_NOT_FOUND, "there is no such gallery");
    if (!g_str_equal(part->index->model_name, attempt->model->id))
        return engine_fail_replaced(error);
    if (!attempt->conditions->len)
        return true;
    FilterTarget from = {service_filters(service), service_store(service), part->index};
    part->selection = filter_select(&from, (const Condition *)attempt->conditions->data,
                                    attempt->conditions->len, error);
    return part->selection && (!attempt->search->counts ||
                               count_filtered(attempt, &from, part->selection, counts, error));
}

static bool attempt_search(Attempt *attempt, CfFound *found, GError **error) {
    const Search *search = attempt->search;
    char *const one[] = {(char *)search->gallery, NULL};
    for (char *const *name = search->galleries ? search->galleries : one; *name; name++)
        if (!add_part(attempt, *name, &attempt->counts, error))
            return false;
    for (size_t i = 0; i < attempt->part_count; i++) {
        if (!scan_part(attempt, &attempt->parts[i], found, error))
            return false;
        if (i > 0)
            g_array_sort(attempt->hits, best_first);
        g_array_set_size(attempt->hits, MIN(attempt->hits->len, search->top_k));
    }
    if (search->wants_cohort && attempt->hits->len)
        found->cohort = draw_cohort(attempt);
    if (!describe_hits(attempt, found, error))
        return false;
    if (search->counts)
        *search->counts = attempt->counts;
    return complete_comparisons(attempt, found, error);
}

/* `all` only borrows them. */
static void add_conditions(GArray *all, const GArray *more) {
    if (more)
        g_array_append_vals(all, more->data, more->len);
}

bool search_gallery(Service *service, const Search *search, CfFound *found, GError **error) {
    g_autoptr(GArray) asked = NULL;
    if (!service_check_health(service, error) ||
        (search->filter && !(asked = conditions_parse(search->filter, error))))
        return false;
    const GArray *of_key = service_conditions(service);
    g_autoptr(GArray) conditions = g_array_new(false, false, sizeof(Condition));
    add_conditions(conditions, of_key);
    add_conditions(conditions, asked);
    for (int attempts = 1;; attempts++) {
        g_auto(Attempt) attempt = {.service = service,
                                   .search = search,
                                   .model = search->engine->model,
                                   .conditions = conditions,
                                   .key_conditions = of_key ? of_key->len : 0,
                                   .hits = g_array_new(false, false, sizeof(Hit)),
                                   .fetched = g_array_new(false, false, sizeof(Fetched))};
        if (attempt_search(&attempt, found, error))
            return true;
        if (!attempt.overtaken || attempts == ATTEMPTS)
            return false;
        g_clear_error(error);
        cf_found_clear(found);
    }
}

CfCohort search_cohort(Service *service, Engine *engine, const char *gallery, const float *probe,
                       int64_t except_subject) {
    g_autoptr(GalleryIndex) index = current_view_index(service_view(service), gallery);
    if (!index || !g_str_equal(index->model_name, engine->model->id))
        return (CfCohort){0};
    return cohort_draw(&(CohortSource){index->codes}, 1, probe, except_subject);
}
