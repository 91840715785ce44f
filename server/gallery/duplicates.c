/* The job finds pairs of templates; names and owners come from the database each time. So however
 * far the job lags, it cannot bring up someone who has been erased or merged. */
#include "server/gallery/duplicates.h"

#include "core/runtime/recogniser/decision.h"
#include "server/gallery/condition.h"
#include "server/gallery/duplicate_finder.h"
#include "server/store/templates.h"

#include <sodium.h>

#define MOST_DEFAULT_RATE 0.01

/* A page ends early once it holds this much metadata. */
enum { PAGE_BYTES = 16 << 20 };

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* A pair's place in the list. A cursor is one of these, so that merges between pages skip none. */
typedef struct {
    double chance;
    int64_t later, earlier;
} Rank;

static Rank rank_of(const TemplatePair *pair) {
    return (Rank){pair->chance, pair->later.id, pair->earlier.id};
}

static int compare_ranks(Rank a, Rank b) {
    if (a.chance != b.chance)
        return COMPARE(a.chance, b.chance);
    return a.later != b.later ? COMPARE(a.later, b.later) : COMPARE(a.earlier, b.earlier);
}

static int by_rank(const void *a, const void *b) {
    return compare_ranks(rank_of(a), rank_of(b));
}

static int by_subjects(const void *first, const void *second) {
    const TemplatePair *a = first, *b = second;
    int order = COMPARE(MIN(a->earlier.subject, a->later.subject),
                        MIN(b->earlier.subject, b->later.subject));
    return order ? order
                 : COMPARE(MAX(a->earlier.subject, a->later.subject),
                           MAX(b->earlier.subject, b->later.subject));
}

static bool read_cursor(const char *text, Rank *rank, GError **error) {
    *rank = (Rank){.chance = -1};
    size_t size = 0;
    return !text || !*text ||
           (sodium_hex2bin((uint8_t *)rank, sizeof *rank, text, strlen(text), NULL, &size, NULL) ==
                0 &&
            size == sizeof *rank) ||
           cf_fail(error, CF_ERROR_INVALID, "after: must be the `next` of the page before");
}

static char *write_cursor(Rank rank) {
    size_t size = 2 * sizeof rank + 1;
    return sodium_bin2hex(g_malloc(size), size, (const uint8_t *)&rank, sizeof rank);
}

static void keep_chosen(GArray *found, double max_chance, CfFilter filter) {
    TemplatePair *pairs = (TemplatePair *)found->data;
    size_t kept = 0;
    for (size_t i = 0; i < found->len; i++)
        if (pairs[i].chance <= max_chance && cf_filter_accepts(filter, pairs[i].earlier.subject) &&
            cf_filter_accepts(filter, pairs[i].later.subject))
            pairs[kept++] = pairs[i];
    g_array_set_size(found, kept);
}

/* Leaves the likeliest pair of each two subjects, in order. */
static void rank_pairs(GArray *chosen) {
    g_array_sort(chosen, by_subjects);
    TemplatePair *pairs = (TemplatePair *)chosen->data;
    size_t kept = 0;
    for (size_t i = 0; i < chosen->len; i++)
        if (!kept || by_subjects(&pairs[kept - 1], &pairs[i]) != 0)
            pairs[kept++] = pairs[i];
        else if (by_rank(&pairs[i], &pairs[kept - 1]) < 0)
            pairs[kept - 1] = pairs[i];
    g_array_set_size(chosen, kept);
    g_array_sort(chosen, by_rank);
}

static void duplicate_free(void *data) {
    Duplicate *duplicate = data;
    for (size_t side = 0; side < 2; side++) {
        g_clear_pointer(&duplicate->templates[side], template_free);
        g_free(duplicate->metadata[side]);
    }
    g_free(duplicate);
}

void duplicate_page_clear(DuplicatePage *page) {
    g_clear_pointer(&page->duplicates, g_ptr_array_unref);
    g_clear_pointer(&page->next, g_free);
}

/* Returns whether the template is still there, and still that subject's. */
static bool read_side(Db *db, int64_t gallery, CfEntry entry, Duplicate *duplicate, size_t side) {
    OwnerRow row;
    store_query_owners(db, &entry.id, 1);
    if (!store_next_owner(db, &row) || row.subject != entry.subject)
        return false;
    g_autofree char *label = g_strdup(row.label);
    duplicate->metadata[side] = g_strdup(row.subject_metadata);
    duplicate->templates[side] = store_need_template(db, gallery, label);
    return duplicate->templates[side];
}

/* Returns the bytes of metadata that it added. */
static size_t add_to_page(Db *db, int64_t gallery, const TemplatePair *pair, double people,
                          DuplicatePage *page) {
    Duplicate *duplicate = g_new0(Duplicate, 1);
    if (!read_side(db, gallery, pair->earlier, duplicate, 0) ||
        !read_side(db, gallery, pair->later, duplicate, 1)) {
        duplicate_free(duplicate);
        page->total--;
        return 0;
    }
    duplicate->score = pair->score;
    duplicate->false_match_chance = cf_chance_in(people, pair->chance);
    g_ptr_array_add(page->duplicates, duplicate);
    return strlen(duplicate->metadata[0]) + strlen(duplicate->metadata[1]);
}

static void read_page(Db *db, int64_t gallery, const GArray *ranked, Rank after, size_t limit,
                      double people, DuplicatePage *page) {
    const TemplatePair *pairs = (const TemplatePair *)ranked->data;
    page->duplicates = g_ptr_array_new_with_free_func(duplicate_free);
    page->total = ranked->len;
    size_t i = 0, bytes = 0;
    while (i < ranked->len && compare_ranks(rank_of(&pairs[i]), after) <= 0)
        i++;
    for (; i < ranked->len && page->duplicates->len < limit && bytes < PAGE_BYTES && db_ok(db); i++)
        bytes += add_to_page(db, gallery, &pairs[i], people, page);
    if (i > 0 && i < ranked->len)
        page->next = write_cursor(rank_of(&pairs[i - 1]));
}

static bool list_gallery(Service *service, GalleryIndex *index, const DuplicateQuery *query,
                         Rank after, DuplicatePage *page, GError **error) {
    double size = (double)MAX(cf_index_size(index->codes), 1), rate = query->false_match_rate;
    page->false_match_rate = rate > 0 ? rate : MIN(MOST_DEFAULT_RATE, 1 / size);
    double people = (double)MAX(cf_index_subjects(index->codes), 1);
    double max_chance = cf_chance_in(1 / people, page->false_match_rate);
    page->expected_false_pairs = max_chance * size * (people - 1) / 2;
    FoundPairs found;
    if (!duplicate_finder_ask(service_duplicate_finder(service), index, query->engine, max_chance,
                              &found, error))
        return false;
    g_autoptr(GArray) pairs = found.pairs;
    page->complete = found.complete;
    page->progress = found.progress;
    g_autoptr(Selection) selection = NULL;
    if (!service_select(service, query->gallery, &selection, error))
        return false;
    keep_chosen(pairs, max_chance, selection ? selection_filter(selection) : (CfFilter){0});
    rank_pairs(pairs);
    Db *db = service_read(service, DB_SNAPSHOT);
    read_page(db, index->id, pairs, after, query->limit, people, page);
    return service_end_read(service, db, error);
}

bool duplicates_list(Service *service, const DuplicateQuery *query, DuplicatePage *page,
                     GError **error) {
    Rank after;
    if (!read_cursor(query->after, &after, error) || !service_check_health(service, error))
        return false;
    g_autoptr(GalleryIndex) index = current_view_index(service_view(service), query->gallery);
    if (!index)
        return cf_fail(error, CF_ERROR_NOT_FOUND, "there is no such gallery");
    if (!g_str_equal(index->model_name, query->engine->model->id))
        return cf_fail(error, CF_ERROR_UNAVAILABLE, "the model has just been changed; try again");
    return list_gallery(service, index, query, after, page, error);
}
