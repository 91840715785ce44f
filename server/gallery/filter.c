#include "server/gallery/filter.h"

#include "server/gallery/condition.h"
#include "server/store/subjects.h"

#include <pthread.h>
#include <stdatomic.h>

enum { REMEMBERED_FILTERS = 64, REMEMBERED_TOUCHES = 4096, WORD_BITS = 64 };

/* Never changed once others can see it. */
struct Selection {
    atomic_int references;
    GArray *bits; /* uint64_t words, by subject_number() */
    size_t total, counts[CF_INDEX_KINDS];
};

typedef struct {
    uint8_t hash[FILTER_HASH_SIZE];
    int64_t gallery;
    Selection *selection;
    uint64_t version; /* it reflects at least this many touches */
    uint64_t used;
} Remembered;

struct FilterCache {
    pthread_mutex_t lock;
    Remembered filters[REMEMBERED_FILTERS];
    uint64_t version, uses;
    struct {
        int64_t gallery, subject;
    } touches[REMEMBERED_TOUCHES]; /* a ring, indexed by version */
};

FilterCache *filter_cache_new(void) {
    FilterCache *cache = g_new0(FilterCache, 1);
    pthread_mutex_init(&cache->lock, NULL);
    return cache;
}

void filter_cache_free(FilterCache *cache) {
    for (size_t i = 0; i < REMEMBERED_FILTERS; i++)
        selection_unref(cache->filters[i].selection);
    pthread_mutex_destroy(&cache->lock);
    g_free(cache);
}

void filter_cache_touch(FilterCache *cache, int64_t gallery, int64_t subject) {
    pthread_mutex_lock(&cache->lock);
    size_t place = cache->version++ % REMEMBERED_TOUCHES;
    cache->touches[place].gallery = gallery;
    cache->touches[place].subject = subject;
    pthread_mutex_unlock(&cache->lock);
}

void filter_cache_clear(FilterCache *cache) {
    pthread_mutex_lock(&cache->lock);
    cache->version += REMEMBERED_TOUCHES + 1;
    pthread_mutex_unlock(&cache->lock);
}

static Selection *selection_ref(Selection *selection) {
    selection->references++;
    return selection;
}

void selection_unref(Selection *selection) {
    if (!selection || --selection->references)
        return;
    g_array_unref(selection->bits);
    g_free(selection);
}

static bool is_selected(int64_t subject, const void *context) {
    const GArray *bits = context;
    size_t number = subject_number(subject);
    return number / WORD_BITS < bits->len &&
           g_array_index(bits, uint64_t, number / WORD_BITS) >> number % WORD_BITS & 1;
}

CfFilter selection_filter(const Selection *selection) {
    return (CfFilter){is_selected, selection->bits};
}

size_t selection_count(const Selection *selection, size_t counts[CF_INDEX_KINDS]) {
    memcpy(counts, selection->counts, sizeof selection->counts);
    return selection->total;
}

static GArray *bits_new(void) {
    return g_array_new(false, true, sizeof(uint64_t));
}

static void set_bit(GArray *bits, int64_t subject, bool value) {
    size_t number = subject_number(subject);
    if (number / WORD_BITS >= bits->len)
        g_array_set_size(bits, number / WORD_BITS + 1);
    uint64_t *word = &g_array_index(bits, uint64_t, number / WORD_BITS);
    *word = (*word & ~(UINT64_C(1) << number % WORD_BITS)) | (uint64_t)value << number % WORD_BITS;
}

/* Those who meet the condition, among `so_far` if that is given. */
static GArray *meet_condition(Db *db, int64_t gallery, const GArray *ranges, const GArray *so_far) {
    GArray *bits = bits_new();
    for (size_t r = 0; r < ranges->len; r++) {
        store_query_terms(db, gallery, g_array_index(ranges, TermRange, r));
        for (int64_t subject; (subject = db_next_integer(db));)
            if (!so_far || is_selected(subject, so_far))
                set_bit(bits, subject, true);
    }
    return bits;
}

static GArray *evaluate_all(Db *db, int64_t gallery, const GPtrArray *conditions) {
    GArray *bits = meet_condition(db, gallery, conditions->pdata[0], NULL);
    for (size_t i = 1; i < conditions->len && bits->len; i++) {
        g_autoptr(GArray) so_far = bits;
        bits = meet_condition(db, gallery, conditions->pdata[i], so_far);
    }
    return bits;
}

static GArray *evaluate_touched(Db *db, const Selection *before, const GArray *touched,
                                const GPtrArray *conditions) {
    GArray *bits = g_array_append_vals(bits_new(), before->bits->data, before->bits->len);
    const int64_t *ids = (const int64_t *)touched->data;
    g_autofree Subject **subjects = g_new(Subject *, touched->len);
    store_get_subjects(db, ids, touched->len, subjects);
    for (size_t i = 0; i < touched->len; i++) {
        g_autoptr(Subject) subject = subjects[i];
        set_bit(bits, ids[i], subject && conditions_hold(conditions, subject->metadata));
    }
    return bits;
}

/* The filter's own place, or else the one that was used longest ago. */
static Remembered *place_of(FilterCache *cache, const Remembered *wanted, bool *own) {
    Remembered *oldest = cache->filters;
    for (Remembered *place = oldest; place < cache->filters + REMEMBERED_FILTERS; place++) {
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
static Selection *recall(FilterCache *cache, Remembered *wanted, GArray *touched) {
    pthread_mutex_lock(&cache->lock);
    wanted->version = cache->version;
    bool own = false;
    const Remembered *place = place_of(cache, wanted, &own);
    Selection *selection = NULL;
    if (own && cache->version - place->version <= REMEMBERED_TOUCHES) {
        selection = selection_ref(place->selection);
        for (uint64_t version = place->version; version < cache->version; version++)
            if (cache->touches[version % REMEMBERED_TOUCHES].gallery == wanted->gallery)
                g_array_append_val(touched, cache->touches[version % REMEMBERED_TOUCHES].subject);
    }
    pthread_mutex_unlock(&cache->lock);
    return selection;
}

static void remember(FilterCache *cache, const Remembered *answer) {
    pthread_mutex_lock(&cache->lock);
    bool own = false;
    Remembered *place = place_of(cache, answer, &own);
    if (!own || place->version <= answer->version) {
        selection_ref(answer->selection);
        selection_unref(place->selection);
        *place = *answer;
    }
    place->used = ++cache->uses;
    pthread_mutex_unlock(&cache->lock);
}

Selection *filter_select(FilterCache *cache, Store *store, int64_t gallery, CfIndex *index,
                         const GPtrArray *conditions, GError **error) {
    Remembered answer = {.gallery = gallery};
    conditions_hash(conditions, answer.hash);
    g_autoptr(GArray) touched = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(Selection) selection = recall(cache, &answer, touched);
    if (!selection || touched->len) {
        g_autoptr(Selection) before = selection;
        selection = selection_ref(g_new0(Selection, 1));
        Db *db = store_read(store, DB_SNAPSHOT);
        selection->bits = before ? evaluate_touched(db, before, touched, conditions)
                                 : evaluate_all(db, gallery, conditions);
        if (!store_end_read(store, db, error))
            return NULL;
        selection->total = cf_index_count(index, selection_filter(selection), selection->counts);
    }
    answer.selection = selection;
    remember(cache, &answer);
    return g_steal_pointer(&selection);
}
