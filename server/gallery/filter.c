#include "server/gallery/filter.h"

#include "server/store/subjects.h"

#include <pthread.h>
#include <stdatomic.h>

enum { CACHED_FILTERS = 128, KEPT_TOUCHES = 4096 };

typedef struct {
    Selection selection;
    atomic_int references;
} CountedSelection;

typedef struct {
    uint8_t hash[FILTER_HASH_SIZE];
    int64_t gallery;
    Selection *selection;
    uint64_t version; /* it reflects at least this many touches */
    uint64_t used;
} CacheEntry;

struct FilterCache {
    pthread_mutex_t lock;
    CacheEntry filters[CACHED_FILTERS];
    uint64_t version, uses;
    struct {
        int64_t gallery, subject;
    } touches[KEPT_TOUCHES]; /* a ring, indexed by version */
};

FilterCache *filter_cache_new(void) {
    FilterCache *cache = g_new0(FilterCache, 1);
    pthread_mutex_init(&cache->lock, NULL);
    return cache;
}

void filter_cache_free(FilterCache *cache) {
    for (size_t i = 0; i < CACHED_FILTERS; i++)
        selection_unref(cache->filters[i].selection);
    pthread_mutex_destroy(&cache->lock);
    g_free(cache);
}

void filter_cache_touch(FilterCache *cache, int64_t gallery, int64_t subject) {
    pthread_mutex_lock(&cache->lock);
    size_t place = cache->version++ % KEPT_TOUCHES;
    cache->touches[place].gallery = gallery;
    cache->touches[place].subject = subject;
    pthread_mutex_unlock(&cache->lock);
}

void filter_cache_clear(FilterCache *cache) {
    pthread_mutex_lock(&cache->lock);
    cache->version += KEPT_TOUCHES + 1;
    pthread_mutex_unlock(&cache->lock);
}

static Selection *selection_ref(Selection *selection) {
    ((CountedSelection *)selection)->references++;
    return selection;
}

Selection *selection_new(void) {
    return selection_ref((Selection *)g_new0(CountedSelection, 1));
}

void selection_unref(Selection *selection) {
    if (!selection || --((CountedSelection *)selection)->references)
        return;
    subject_set_clear(&selection->members);
    g_free(selection);
}

static bool is_member(int64_t subject, const void *set) {
    return subject_set_has(set, subject);
}

CfFilter selection_filter(const Selection *selection) {
    return (CfFilter){is_member, &selection->members};
}

static void put_rows(Db *db, SubjectSet *set, bool are_members) {
    for (int64_t subject; (subject = store_next_subject_id(db));)
        subject_set_put(set, subject, are_members);
}

static SubjectSet meet_clause(Db *db, int64_t gallery, const Clause *clause) {
    SubjectSet set = {0};
    if (clause->negated) {
        store_query_subject_ids(db, gallery);
        put_rows(db, &set, true);
    }
    for (size_t r = 0; r < clause->ranges->len; r++) {
        store_query_terms(db, gallery, g_array_index(clause->ranges, TermRange, r));
        put_rows(db, &set, !clause->negated);
    }
    return set;
}

static SubjectSet meet_condition(Db *db, int64_t gallery, const Condition *condition) {
    SubjectSet set = meet_clause(db, gallery, condition->clauses);
    for (size_t i = 1; i < condition->count && set.size; i++) {
        g_auto(SubjectSet) other = meet_clause(db, gallery, &condition->clauses[i]);
        subject_set_intersect(&set, &other);
    }
    if (condition->or_missing) {
        g_auto(SubjectSet) missing = meet_clause(db, gallery, &condition->missing);
        subject_set_unite(&set, &missing);
    }
    return set;
}

static SubjectSet evaluate_all(Db *db, int64_t gallery, const Condition *conditions, size_t count) {
    SubjectSet set = meet_condition(db, gallery, conditions);
    for (size_t i = 1; i < count && set.size; i++) {
        g_auto(SubjectSet) other = meet_condition(db, gallery, &conditions[i]);
        subject_set_intersect(&set, &other);
    }
    return set;
}

static SubjectSet evaluate_touched(Db *db, const Selection *before, const GArray *touched,
                                   const Condition *conditions, size_t count) {
    SubjectSet set = {0};
    subject_set_unite(&set, &before->members);
    const int64_t *ids = (const int64_t *)touched->data;
    g_autofree Subject **subjects = g_new(Subject *, touched->len);
    store_get_subjects(db, ids, touched->len, subjects);
    for (size_t i = 0; i < touched->len; i++) {
        g_autoptr(Subject) subject = subjects[i];
        subject_set_put(&set, ids[i],
                        subject && conditions_hold(conditions, count, subject->metadata));
    }
    return set;
}

/* The filter's own place, or else the one that was used longest ago. */
static CacheEntry *entry_for(FilterCache *cache, const CacheEntry *wanted, bool *own) {
    CacheEntry *oldest = cache->filters;
    for (CacheEntry *place = oldest; place < cache->filters + CACHED_FILTERS; place++) {
        *own = place->gallery == wanted->gallery &&
               memcmp(place->hash, wanted->hash, FILTER_HASH_SIZE) == 0;
        if (*own)
            return place;
        if (place->used < oldest->used)
            oldest = place;
    }
    return oldest;
}

/* The last answer, if the subjects touched since are known. Sets `wanted->version`. */
static Selection *look_up(FilterCache *cache, CacheEntry *wanted, GArray *touched) {
    pthread_mutex_lock(&cache->lock);
    wanted->version = cache->version;
    bool own = false;
    const CacheEntry *place = entry_for(cache, wanted, &own);
    Selection *selection = NULL;
    if (own && cache->version - place->version <= KEPT_TOUCHES) {
        selection = selection_ref(place->selection);
        for (uint64_t version = place->version; version < cache->version; version++)
            if (cache->touches[version % KEPT_TOUCHES].gallery == wanted->gallery)
                g_array_append_val(touched, cache->touches[version % KEPT_TOUCHES].subject);
    }
    pthread_mutex_unlock(&cache->lock);
    return selection;
}

static void insert(FilterCache *cache, const CacheEntry *answer) {
    pthread_mutex_lock(&cache->lock);
    bool own = false;
    CacheEntry *place = entry_for(cache, answer, &own);
    if (!own || place->version <= answer->version) {
        selection_ref(answer->selection);
        selection_unref(place->selection);
        *place = *answer;
    }
    place->used = ++cache->uses;
    pthread_mutex_unlock(&cache->lock);
}

Selection *filter_select(const FilterTarget *from, const Condition *conditions, size_t count,
                         GError **error) {
    CacheEntry answer = {.gallery = from->index->id};
    conditions_hash(conditions, count, answer.hash);
    g_autoptr(GArray) touched = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(Selection) selection = look_up(from->cache, &answer, touched);
    if (!selection || touched->len) {
        g_autoptr(Selection) before = selection;
        selection = selection_new();
        Db *db = store_read(from->store, DB_SNAPSHOT);
        selection->members = before ? evaluate_touched(db, before, touched, conditions, count)
                                    : evaluate_all(db, from->index->id, conditions, count);
        if (!store_end_read(from->store, db, error))
            return NULL;
        selection->subjects = subject_set_count(&selection->members);
        selection->templates =
            cf_index_count(from->index->codes, selection_filter(selection), selection->by_modality);
    }
    answer.selection = selection;
    insert(from->cache, &answer);
    return g_steal_pointer(&selection);
}

/* Adds those who pass the condition or lack its field. The second takes a pass over the field, so
 * it is remembered apart, and serves whatever value is asked for next. */
static bool add_passing_or_missing(const FilterTarget *from, const Condition *condition,
                                   SubjectSet *set, GError **error) {
    Condition lack = {.clauses = (Clause *)&condition->missing, .count = 1};
    g_autoptr(Selection) passing = filter_select(from, condition, 1, error);
    g_autoptr(Selection) missing = passing ? filter_select(from, &lack, 1, error) : NULL;
    if (!missing)
        return false;
    subject_set_unite(set, &passing->members);
    subject_set_unite(set, &missing->members);
    return true;
}

static bool all_keep_missing(const Condition *conditions, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!conditions[i].or_missing)
            return false;
    return true;
}

bool filter_count_missing(const FilterTarget *from, const Condition *conditions, size_t count,
                          const Selection *chosen, const Selection *within, size_t *missing,
                          GError **error) {
    *missing = 0;
    if (all_keep_missing(conditions, count))
        return true;
    g_auto(SubjectSet) lenient = {0};
    for (size_t i = 0; i < count; i++) {
        g_auto(SubjectSet) one = {0};
        if (!add_passing_or_missing(from, &conditions[i], &one, error))
            return false;
        (i ? subject_set_intersect : subject_set_unite)(&lenient, &one);
    }
    if (within)
        subject_set_intersect(&lenient, &within->members);
    subject_set_subtract(&lenient, &chosen->members);
    *missing = subject_set_count(&lenient);
    return true;
}
