/* The index finds templates; their values, names and metadata come from the database each time. So
 * however far an index lags, it cannot bring up someone who has been erased. */
#include "server/gallery/search.h"

#include "server/gallery/cohort.h"
#include "server/gallery/private.h"
#include "server/store/catalog.h"
#include "server/store/subjects.h"
#include "server/store/templates.h"
#include "server/store/vectors.h"

enum { ATTEMPTS = 8 };

void vectors_clear(Vectors *vectors) {
    cf_matrix_clear(&vectors->values);
    g_clear_pointer(&vectors->owners, g_free);
    g_clear_pointer(&vectors->modalities, g_free);
}

void search_result_clear(SearchResult *found) {
    for (size_t i = 0; i < found->count; i++) {
        g_free(found->candidates[i].subject);
        g_free(found->candidates[i].metadata);
        g_free(found->candidates[i].template_id);
    }
    g_free(found->candidates);
    g_free(found->cohort.scores);
    vectors_clear(&found->vectors);
    *found = (SearchResult){0};
}

void search_result_put_first(SearchResult *found, Candidate *candidate) {
    size_t place = 0;
    while (place + 1 < found->count &&
           found->candidates[place].subject_ref != candidate->subject_ref)
        place++;
    Candidate displaced = found->candidates[place];
    memmove(found->candidates + 1, found->candidates, place * sizeof displaced);
    found->candidates[0] = *candidate;
    *candidate = displaced;
}

static void read_vectors(Db *db, int64_t generation, const CfModel *model, const int64_t *subjects,
                         size_t count, size_t limit, Vectors *vectors) {
    GArray *values = g_array_new(false, false, model->dimension * sizeof(float));
    GArray *owners = g_array_new(false, false, sizeof(int));
    GArray *modalities = g_array_new(false, false, sizeof(int));
    g_autofree float *row = g_new(float, model->dimension);
    g_autofree DbValue *keys = db_integer_keys(subjects, count);
    store_query_subject_vectors(db, generation, keys, count);
    while (values->len < limit && db_next(db) &&
           store_copy_embedding(db, db_value(db, 1, DB_BLOB), model->dimension, row)) {
        cf_normalize(row, model->dimension);
        g_array_append_vals(values, row, 1);
        g_array_append_vals(owners, &(int){(int)db_key_index(db)}, 1);
        g_array_append_vals(modalities, &(int){cf_model_modality(model, db_text(db, 0), NULL)}, 1);
    }
    vectors->values.rows = values->len;
    vectors->values.columns = model->dimension;
    vectors->values.values = (float *)g_array_free(values, false);
    vectors->owners = (int *)g_array_free(owners, false);
    vectors->modalities = (int *)g_array_free(modalities, false);
}

typedef struct {
    int64_t id;
    CfDrift drift;
} Fetched;

/* One of the galleries that are searched. */
typedef struct {
    const char *name;
    Shelf *shelf;
    Selection *selection; /* NULL for everyone */
} Part;

typedef struct {
    CfHit hit;
    const char *gallery;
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
    bool overtaken;  /* by a write, so that another attempt is needed */
} Attempt;

static void attempt_clear(Attempt *attempt) {
    for (size_t i = 0; i < attempt->part_count; i++) {
        shelf_unref(attempt->parts[i].shelf);
        selection_unref(attempt->parts[i].selection);
    }
    g_array_unref(attempt->hits);
    g_array_unref(attempt->fetched);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attempt, attempt_clear)

static bool any_retired(const Attempt *attempt) {
    for (size_t i = 0; i < attempt->part_count; i++)
        if (attempt->parts[i].shelf->retired)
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
    Store *store = attempt->service->store;
    Db *db = store_read(store, DB_READ);
    store_fetch_vectors(db, attempt->parts->shelf->generation, ids, count,
                        attempt->model->dimension, values, found);
    if (!store_end_read(store, db, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!found[i])
            continue;
        Fetched one = {ids[i], cf_drift_of(attempt->model, values + i * attempt->model->dimension)};
        g_array_append_val(attempt->fetched, one);
    }
    /* One that is missing was deleted by a write that the index has yet to see. */
    return !memchr(found, false, count) || (service_catch_up(attempt->service, 0, error) &&
                                            (!any_retired(attempt) || overtaken(attempt, error)));
}

bool candidates_check_size(size_t bytes, GError **error) {
    return bytes <= MAX_CANDIDATE_BYTES ||
           cf_fail(error, CF_ERROR_TOO_LARGE,
                   "top_k: the candidates and their metadata exceed the limit of %d MiB for a "
                   "reply; ask for fewer",
                   MAX_CANDIDATE_BYTES >> 20);
}

/* Adds the size of a row of store_query_owners() to `*bytes`, within the limit. */
static bool count_candidate(Db *db, size_t *bytes) {
    *bytes += db_value(db, 0, DB_TEXT).size + db_value(db, 3, DB_TEXT).size +
              db_value(db, 4, DB_TEXT).size;
    GError *error = NULL;
    if (!candidates_check_size(*bytes, &error))
        db_take_error(db, error);
    return db_ok(db);
}

/* Returns whether the database still agrees with every hit. */
static bool read_candidates(Db *db, const CfModel *model, const GArray *hits, SearchResult *found) {
    g_autofree DbValue *keys = g_new(DbValue, hits->len + 1);
    for (size_t i = 0; i < hits->len; i++)
        keys[i] = as_integer(g_array_index(hits, Hit, i).hit.id);
    found->candidates = g_new0(Candidate, hits->len);
    store_query_owners(db, keys, hits->len);
    for (size_t bytes = 0; db_next(db) && count_candidate(db, &bytes);) {
        const Hit *one = &g_array_index(hits, Hit, db_key_index(db));
        if (db_integer(db, 2) == one->hit.subject)
            found->candidates[found->count++] = (Candidate){
                .subject_ref = one->hit.subject,
                .gallery = one->gallery,
                .subject = db_string(db, 3),
                .metadata = db_string(db, 4),
                .template_id = db_string(db, 0),
                .comparison = {one->hit.score, cf_model_modality(model, db_text(db, 1), NULL)}};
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

static void read_shortlist(Db *db, const Attempt *attempt, SearchResult *found) {
    size_t limit = attempt->search->vector_limit, count = MIN(found->count, limit);
    g_autofree int64_t *subjects = g_new(int64_t, count);
    for (size_t i = 0; i < count; i++)
        subjects[i] = found->candidates[i].subject_ref;
    int64_t generation = service_generation_of(attempt->service, db, attempt->search->engine);
    read_vectors(db, generation, attempt->model, subjects, count, limit, &found->vectors);
}

static bool describe_hits(Attempt *attempt, SearchResult *found, GError **error) {
    Store *store = attempt->service->store;
    Db *db = store_read(store, attempt->search->vector_limit ? DB_SNAPSHOT : DB_READ);
    bool agreed = read_candidates(db, attempt->model, attempt->hits, found);
    if (attempt->search->wants_counts && !attempt->key_conditions)
        count_enrolled(db, attempt, &found->counts);
    if (agreed && attempt->search->vector_limit)
        read_shortlist(db, attempt, found);
    return service_end_read(attempt->service, db, error) &&
           (agreed || (service_catch_up(attempt->service, 0, error) && overtaken(attempt, error)));
}

static int by_id(const void *first, const void *second) {
    int64_t a = ((const Fetched *)first)->id, b = ((const Fetched *)second)->id;
    return (a > b) - (a < b);
}

/* The index fetches only one of several exact copies, so a hit may still have to be read. */
static bool add_drifts(Attempt *attempt, SearchResult *found, GError **error) {
    GArray *fetched = attempt->fetched;
    g_array_sort(fetched, by_id);
    size_t sorted = fetched->len;
    for (size_t i = 0; i < found->count; i++) {
        Fetched wanted = {g_array_index(attempt->hits, Hit, i).hit.id};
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
        found->candidates[i].comparison.drift = known->drift;
    }
    return true;
}

static CfFilter filter_of(const Part *part) {
    return part->selection ? selection_filter(part->selection) : (CfFilter){0};
}

static bool scan_part(Attempt *attempt, const Part *part, SearchResult *found, GError **error) {
    const Search *search = attempt->search;
    CfIndex *index = part->shelf->index;
    g_autofree CfHit *hits = g_new(CfHit, search->top_k);
    CfSearch scan = {search->probe, search->top_k, filter_of(part), hits};
    scan.filter.skipped_kinds = search->skipped_modalities;
    if (!cf_index_search(index, &scan, 1, (CfSource){fetch, attempt}, error))
        return false;
    for (size_t i = 0; i < scan.hit_count; i++)
        g_array_append_vals(attempt->hits, &(Hit){hits[i], part->name}, 1);
    /* Counted after the scan, so that every hit is among them. */
    size_t counts[CF_INDEX_KINDS];
    const Selection *selection = part->selection;
    found->searched +=
        selection ? selection->templates : cf_index_count(index, scan.filter, counts);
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
        sources[i] = (CohortSource){attempt->parts[i].shelf->index, filter_of(&attempt->parts[i])};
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
    *part = (Part){name, service_shelf(service, name)};
    if (!part->shelf && attempt->search->galleries)
        return cf_fail(error, CF_ERROR_NOT_FOUND, "galleries: there is no gallery \"%s\"", name);
    if (!part->shelf)
        return cf_fail(error, CF_ERROR_NOT_FOUND, "there is no such gallery");
    if (!g_str_equal(part->shelf->model_name, attempt->model->id))
        return engine_fail_replaced(error);
    if (!attempt->conditions->len)
        return true;
    FilterTarget from = {service->filters, service->store, part->shelf->id, part->shelf->index};
    part->selection = filter_select(&from, (const Condition *)attempt->conditions->data,
                                    attempt->conditions->len, error);
    return part->selection && (!attempt->search->wants_counts ||
                               count_filtered(attempt, &from, part->selection, counts, error));
}

static bool attempt_search(Attempt *attempt, SearchResult *found, GError **error) {
    const Search *search = attempt->search;
    char *const one[] = {(char *)search->gallery, NULL};
    for (char *const *name = search->galleries ? search->galleries : one; *name; name++)
        if (!add_part(attempt, *name, &found->counts, error))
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
    return describe_hits(attempt, found, error) && add_drifts(attempt, found, error);
}

/* Parses the filter, if there is one, into `*parsed`, and lends its conditions to `all`. */
static bool add_conditions(const char *filter, GArray **parsed, GArray *all, GError **error) {
    if (filter && (*parsed = conditions_parse(filter, error)))
        g_array_append_vals(all, (*parsed)->data, (*parsed)->len);
    return !filter || *parsed;
}

bool search_gallery(Service *service, const Search *search, SearchResult *found, GError **error) {
    g_autoptr(GArray) of_key = NULL, asked = NULL;
    g_autoptr(GArray) conditions = g_array_new(false, false, sizeof(Condition));
    if (!service_check_health(service, error) ||
        !add_conditions(search->key_filter, &of_key, conditions, error) ||
        !add_conditions(search->filter, &asked, conditions, error))
        return false;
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
        search_result_clear(found);
    }
}

bool search_read_template(Service *service, Engine *engine, const char *gallery, const char *id,
                          const char *key_filter, StoredProbe *probe, GError **error) {
    Db *db = store_read(service->store, DB_SNAPSHOT);
    State state = {.generation = service_generation_of(service, db, engine)};
    DbValue label = as_text(id);
    store_query_labelled(db, &state, store_gallery_id(db, gallery), &label, 1);
    WholeTemplate template;
    if (store_next_whole(db, &template) && filter_passes(key_filter, template.subject_metadata)) {
        probe->subject_ref = template.subject;
        probe->modality = cf_model_modality(engine->model, template.modality, NULL);
        store_copy_embedding(db, template.embedding, engine->model->dimension, probe->values);
    } else {
        db_fail(db, CF_ERROR_NOT_FOUND, "there is no such template");
    }
    return service_end_read(service, db, error);
}

bool search_subject(Service *service, Engine *engine, const char *gallery, const char *name,
                    int64_t *subject_ref, Vectors *vectors, GError **error) {
    if (!service_check_health(service, error))
        return false;
    Db *db = store_read(service->store, DB_SNAPSHOT);
    int64_t generation = service_generation_of(service, db, engine);
    g_autoptr(Subject) subject = store_need_subject(db, store_gallery_id(db, gallery), name);
    if (subject) {
        *subject_ref = subject->ref;
        read_vectors(db, generation, engine->model, subject_ref, 1, SIZE_MAX, vectors);
    }
    return service_end_read(service, db, error);
}

CfCohort search_cohort(Service *service, Engine *engine, const char *gallery, const float *probe,
                       int64_t except_subject) {
    g_autoptr(Shelf) shelf = service_shelf(service, gallery);
    if (!shelf || !g_str_equal(shelf->model_name, engine->model->id))
        return (CfCohort){0};
    return cohort_draw(&(CohortSource){shelf->index}, 1, probe, except_subject);
}
