#include "server/gallery/duplicate_job.h"

#include "core/runtime/base/id.h"
#include "core/runtime/base/parallel.h"
#include "core/runtime/base/thread_pool.h"

/* Chances rest on the gallery's cohort, so they are worked out afresh once its size has doubled or
 * halved, and after every change while that costs next to nothing. */
enum { GROWTH = 2, SMALL_GALLERY = 256 };

/* The default limit on chances rises as a gallery shrinks, by this much before it has halved. */
enum { HEADROOM = GROWTH * GROWTH };

/* Fetching a template and reading its cohort take as long as this many comparisons. */
enum { WORK_PER_TEMPLATE = 8000 };

void duplicate_job_init(DuplicateJob *job, Store *store, const GalleryIndex *index,
                        const CfModel *model) {
    *job = (DuplicateJob){.search = {store, index, model},
                          .entries = g_array_new(false, false, sizeof(CfEntry)),
                          .pairs = g_array_new(false, false, sizeof(TemplatePair))};
}

void duplicate_job_clear(DuplicateJob *job) {
    g_array_unref(job->entries);
    g_array_unref(job->pairs);
    g_free(job->done);
}

static CfEntry *entry_at(const GArray *entries, size_t place) {
    return &g_array_index(entries, CfEntry, place);
}

static double work_for(size_t place) {
    return (double)(place + WORK_PER_TEMPLATE);
}

/* The set of subjects that have lost a template. Its keys point into `before`. */
static GHashTable *changed_subjects(const GArray *before, const GArray *now) {
    GHashTable *subjects = g_hash_table_new(cf_id_hash, g_int64_equal);
    for (size_t i = 0; i < before->len; i++) {
        CfEntry *old = entry_at(before, i);
        const CfEntry *present = entries_find(now, old->id);
        if (!present || present->subject != old->subject)
            g_hash_table_add(subjects, &old->subject);
    }
    return subjects;
}

static bool *done_flag(const DuplicateJob *job, int64_t id) {
    return &job->done[entries_find(job->entries, id) - entry_at(job->entries, 0)];
}

static void undo_subjects(DuplicateJob *job, GHashTable *subjects) {
    for (size_t i = 0; i < job->entries->len; i++)
        if (g_hash_table_contains(subjects, &entry_at(job->entries, i)->subject))
            job->done[i] = false;
    TemplatePair *pairs = (TemplatePair *)job->pairs->data;
    for (size_t i = 0; i < job->pairs->len; i++)
        if (g_hash_table_contains(subjects, &pairs[i].earlier.subject))
            *done_flag(job, pairs[i].later.id) = false;
    size_t kept = 0;
    for (size_t i = 0; i < job->pairs->len; i++)
        if (*done_flag(job, pairs[i].later.id))
            pairs[kept++] = pairs[i];
    g_array_set_size(job->pairs, kept);
}

static void take_entries(DuplicateJob *job, GArray *entries) {
    bool *done = g_new(bool, entries->len);
    job->next = 0;
    job->work = job->work_left = 0;
    for (size_t i = 0; i < entries->len; i++) {
        const CfEntry *old = entries_find(job->entries, entry_at(entries, i)->id);
        done[i] = old && job->done[old - entry_at(job->entries, 0)];
        job->work += work_for(i);
        job->work_left += done[i] ? 0 : work_for(i);
    }
    g_array_unref(job->entries);
    g_free(job->done);
    job->search.entries = job->entries = entries;
    job->done = done;
}

void duplicate_job_update(DuplicateJob *job, double max_chance) {
    GArray *entries = cf_index_entries(job->search.index->codes);
    size_t size = entries->len;
    if (max_chance > job->search.max_chance || size <= SMALL_GALLERY ||
        size > job->first_size * GROWTH || size * GROWTH < job->first_size) {
        g_array_set_size(job->entries, 0);
        g_array_set_size(job->pairs, 0);
        job->first_size = size;
        job->search.max_chance = MIN(max_chance * HEADROOM, (1 + max_chance) / 2);
    }
    g_autoptr(GHashTable) changed = changed_subjects(job->entries, entries);
    undo_subjects(job, changed);
    take_entries(job, entries);
}

typedef struct {
    const PairSearch *search;
    CfEntry entries[CF_RANGE_BATCH];
    size_t count;
    GArray *pairs;
} Batch;

static bool run_batch(size_t index, void *batches, GError **error) {
    Batch *batch = (Batch *)batches + index;
    return pairs_find(batch->search, batch->entries, batch->count, batch->pairs, error);
}

/* Takes the next entries to do from `place` on, and returns the place after them. */
static size_t fill_batch(const DuplicateJob *job, size_t place, Batch *batch) {
    *batch =
        (Batch){.search = &job->search, .pairs = g_array_new(false, false, sizeof(TemplatePair))};
    for (; place < job->entries->len && batch->count < CF_RANGE_BATCH; place++)
        if (!job->done[place])
            batch->entries[batch->count++] = *entry_at(job->entries, place);
    return place;
}

bool duplicate_job_step(DuplicateJob *job, GError **error) {
    size_t most = cf_core_count(), count = 0, end = job->next;
    g_autofree Batch *batches = g_new(Batch, most);
    while (count < most && end < job->entries->len)
        end = fill_batch(job, end, &batches[count++]);
    cf_cores_claim(1);
    bool ok = cf_parallel_until_failure(count, run_batch, batches, error) == count;
    cf_cores_release(1);
    for (size_t i = 0; i < count; i++) {
        if (ok)
            g_array_append_vals(job->pairs, batches[i].pairs->data, batches[i].pairs->len);
        g_array_unref(batches[i].pairs);
    }
    for (; ok && job->next < end; job->next++) {
        job->work_left -= job->done[job->next] ? 0 : work_for(job->next);
        job->done[job->next] = true;
    }
    return ok;
}
