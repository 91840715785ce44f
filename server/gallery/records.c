#include "server/gallery/records.h"

#include "core/runtime/base/parallel.h"
#include "server/gallery/crop.h"
#include "server/gallery/galleries.h"
#include "server/gallery/metadata.h"
#include "server/gallery/reembed.h"
#include "server/store/catalog.h"
#include "server/store/changes.h"
#include "server/store/subjects.h"
#include "server/store/templates.h"
#include "server/store/vectors.h"
#include "server/text/message.h"

#include <inttypes.h>

enum { MADE_ID_SIZE = 24 };

/* Records on their way in, and what became of them. */
typedef struct {
    const Destination *to;
    const CfModel *model;
    const Record *records;
    size_t count;
    uint8_t *codes;
    /* While a switch runs: its engine and model's row, and a Reembedding for each record. */
    const Engine *next;
    int64_t next_model;
    GArray *reembeddings;

    bool *repeated;
    Imported outcome;
    char made_id[MADE_ID_SIZE]; /* the last one */
    int64_t subject;            /* the last record's */
} Batch;

static const char *or_empty(const char *metadata) {
    return metadata ? metadata : NO_METADATA;
}

static TemplateRow as_stored(const CfModel *model, const Record *record) {
    return (TemplateRow){.label = record->id,
                         .modality = model->modalities[record->modality].name,
                         .metadata = or_empty(record->template_metadata),
                         .fingerprint = (Blob){record->fingerprint, FINGERPRINT_SIZE},
                         .embedding = (Blob){record->embedding, model->dimension * sizeof(float)},
                         .crop = blob_of(record->crop),
                         .created = record->created,
                         .subject_name = record->subject};
}

static bool same_blob(Blob a, Blob b) {
    return a.size == b.size && (a.data && b.data ? memcmp(a.data, b.data, a.size) == 0 : !a.size);
}

static bool same_template(const TemplateRow *a, const TemplateRow *b) {
    if (g_strcmp0(a->subject_name, b->subject_name) != 0 || !g_str_equal(a->modality, b->modality))
        return false;
    if (a->fingerprint.data && b->fingerprint.data)
        return same_blob(a->fingerprint, b->fingerprint);
    return same_blob(a->embedding, b->embedding) && g_str_equal(a->metadata, b->metadata);
}

static void note_repeat(Db *db, Batch *batch, size_t i, const TemplateRow *earlier) {
    TemplateRow offered = as_stored(batch->model, &batch->records[i]);
    batch->repeated[i] = true;
    batch->subject = earlier->subject;
    if (!db_ok(db) || same_template(&offered, earlier))
        return;
    batch->outcome.failed = i;
    db_fail(db, CF_ERROR_CONFLICT, "id: a different template has this id already");
}

static void find_repeats(Txn *txn, Batch *batch, int64_t gallery) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree const char **labels = g_new(const char *, batch->count);
    g_autofree size_t *places = g_new(size_t, batch->count);
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const Record *record = &batch->records[i];
        batch->repeated[i] = false;
        if (batch->next) /* a run that was rolled back may have given it an id */
            g_array_index(batch->reembeddings, Reembedding, i).template = 0;
        const Record *twin = record->id ? g_hash_table_lookup(seen, record->id) : NULL;
        if (twin) {
            TemplateRow earlier = as_stored(batch->model, twin);
            note_repeat(txn->db, batch, i, &earlier);
        } else if (record->id) {
            g_hash_table_insert(seen, (void *)record->id, (void *)record);
            labels[count] = record->id;
            places[count++] = i;
        }
    }
    store_query_labelled(txn->db, txn->state.generation, gallery, labels, count);
    for (TemplateRow earlier; store_next_template_row(txn->db, &earlier);)
        note_repeat(txn->db, batch, places[earlier.position], &earlier);
}

/* From the name of each of the batch's subjects that exists to its Subject. */
static GHashTable *find_subjects(Db *db, const Batch *batch, int64_t gallery) {
    g_autofree const char **names = g_new(const char *, batch->count);
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++)
        if (!batch->repeated[i] &&
            !(count && g_str_equal(names[count - 1], batch->records[i].subject)))
            names[count++] = batch->records[i].subject;
    g_autofree Subject **found = g_new(Subject *, count);
    store_find_subjects(db, gallery, names, count, found);
    GHashTable *subjects = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, subject_free);
    for (size_t i = 0; i < count; i++)
        if (found[i])
            g_hash_table_insert(subjects, (void *)names[i], found[i]);
    return subjects;
}

static int64_t place_subject(Txn *txn, int64_t gallery, GHashTable *subjects, const Record *record,
                             int64_t now) {
    Subject *subject = g_hash_table_lookup(subjects, record->subject);
    if (!subject) {
        subject = g_new0(Subject, 1);
        subject->name = g_strdup(record->subject);
        subject->metadata = g_strdup(or_empty(record->metadata));
        subject->created = record->subject_created ? record->subject_created : now;
        store_add_subject(txn, gallery, subject);
        g_hash_table_insert(subjects, (void *)record->subject, subject);
        return subject->ref;
    }
    store_check_holder(txn->db, subject);
    if (record->metadata) {
        char *metadata = metadata_patch(txn->db, subject->metadata, record->metadata);
        store_set_subject_metadata(txn, gallery, subject, metadata);
        g_free(subject->metadata);
        subject->metadata = metadata;
    }
    return subject->ref;
}

/* Made ids rise, which keeps the index of them cheap to add to. */
static void add_template(Txn *txn, Batch *batch, const Gallery *gallery, size_t i, int64_t now) {
    const Record *record = &batch->records[i];
    TemplateRow template = as_stored(batch->model, record);
    template.id = txn_new_id(txn);
    template.subject = batch->subject;
    if (batch->next)
        g_array_index(batch->reembeddings, Reembedding, i).template = template.id;
    if (!template.label) {
        g_snprintf(batch->made_id, MADE_ID_SIZE, "%014" PRIx64 "%06" PRIx32, template.id, txn->tag);
        template.label = batch->made_id;
    }
    if (!template.created)
        template.created = now;
    if (!gallery->keep_crops)
        template.crop = (Blob){0};
    size_t code_size = cf_code_size(batch->model->dimension);
    store_add_template(txn, gallery->id, &template, record->modality,
                       (Blob){batch->codes + i * code_size, code_size});
}

static void add_records(Txn *txn, Batch *batch, const Gallery *gallery) {
    g_autoptr(GHashTable) subjects = find_subjects(txn->db, batch, gallery->id);
    int64_t known_subjects = g_hash_table_size(subjects), now = g_get_real_time();
    for (size_t i = 0; i < batch->count && db_ok(txn->db); i++) {
        if (batch->repeated[i])
            continue;
        batch->subject = place_subject(txn, gallery->id, subjects, &batch->records[i], now);
        if (db_status(txn->db) == CF_ERROR_TOO_LARGE || db_status(txn->db) == CF_ERROR_FORBIDDEN)
            batch->outcome.failed = i;
        add_template(txn, batch, gallery, i, now);
        batch->outcome.added++;
    }
    batch->outcome.repeated = batch->count - batch->outcome.added;
    if (!batch->outcome.added)
        return;
    store_add_to_counts(txn->db, gallery->id, g_hash_table_size(subjects) - known_subjects,
                        (int64_t)batch->outcome.added);
    store_log_change(txn, (Change){.kind = CHANGE_ADDED});
}

static Gallery *destination(Txn *txn, const Destination *to) {
    Gallery *gallery = store_find_gallery(txn->db, to->gallery);
    if (!gallery && to->create_gallery)
        gallery_add(txn, to->gallery, true);
    return gallery ? gallery : store_need_gallery(txn->db, to->gallery);
}

static void write_batch(Txn *txn, void *context) {
    Batch *batch = context;
    batch->outcome = (Imported){.failed = batch->count};
    engine_require(txn->db, &txn->state, batch->to->engine);
    g_autoptr(Gallery) gallery = destination(txn, batch->to);
    if (!gallery)
        return;
    find_repeats(txn, batch, gallery->id);
    add_records(txn, batch, gallery);
    if (batch->next && switch_is_running(&txn->state, batch->next_model))
        reembeddings_store(txn, batch->reembeddings, batch->next);
    if (batch->count == 1)
        txn->subject = batch->subject;
}

static bool check_and_encode(size_t index, void *context, GError **error) {
    const Batch *batch = context;
    const CfModel *model = batch->model;
    const Record *record = &batch->records[index];
    uint8_t *code = batch->codes + index * cf_code_size(model->dimension);
    if (record->modality < 0 || record->modality >= model->modality_count)
        return cf_fail(error, CF_ERROR_UNKNOWN_MODALITY, "modality: not one of the model's");
    return name_check("subject", record->subject ? record->subject : "", error) &&
           name_check("id", record->id, error) && metadata_check(record->metadata, error) &&
           metadata_check(record->template_metadata, error) &&
           (!record->crop || crop_check(record->crop, error)) &&
           (cf_code_encode(record->embedding, model->dimension, code) ||
            cf_fail(error, CF_ERROR_INVALID, "embedding: must be finite and not all zero"));
}

static GArray *embed_for_next_model(const Batch *batch) {
    GArray *items = reembeddings_new();
    for (const Record *record = batch->records; record < batch->records + batch->count; record++)
        reembeddings_add(items, batch->next, 0, batch->model->modalities[record->modality].name,
                         record->crop ? g_bytes_ref(record->crop) : NULL);
    reembeddings_compute(items, batch->next);
    return items;
}

/* All that needs no database is done first, so that other writers do not wait for it. */
static bool ingest(Service *service, Batch *batch, Audit *audit, GError **error) {
    batch->model = batch->to->engine->model;
    batch->outcome.failed = batch->count;
    size_t code_size = cf_code_size(batch->model->dimension);
    g_autofree uint8_t *codes = batch->codes = g_try_malloc_n(batch->count + 1, code_size);
    g_autofree bool *repeated = batch->repeated = g_try_new(bool, batch->count + 1);
    if (!codes || !repeated)
        return cf_fail(error, CF_ERROR_NO_MEMORY, "there is no memory for so many templates");
    batch->outcome.failed = cf_parallel_until_failure(batch->count, check_and_encode, batch, error);
    if (batch->outcome.failed < batch->count)
        return false;
    NextModel *next_model = service_next_model(service);
    batch->next_model = next_model->running;
    g_autoptr(Engine) next =
        batch->next_model ? next_model_open(next_model, batch->next_model, NULL) : NULL;
    batch->next = next;
    G_GNUC_UNUSED g_autoptr(GArray) reembeddings = batch->reembeddings =
        next ? embed_for_next_model(batch) : NULL;
    return service_write(service, write_batch, batch, audit, error);
}

/* Under the id that it was given, the record can be sent again whether it is there or not. */
static void advise_on_retry(const Batch *batch, GError *error) {
    if (!error || !store_is_in_doubt(error) || !*batch->made_id)
        return;
    g_autofree char *advice = g_strconcat("to retry safely, add id=", batch->made_id, NULL);
    append_advice(error, advice);
}

bool record_enrol(Service *service, const Destination *to, const Record *record, Enrolled *enrolled,
                  Audit *audit, GError **error) {
    Batch batch = {.to = to, .records = record, .count = 1};
    if (!ingest(service, &batch, audit, error)) {
        advise_on_retry(&batch, error ? *error : NULL);
        return false;
    }
    *enrolled = (Enrolled){g_strdup(record->id ? record->id : batch.made_id), batch.subject,
                           batch.outcome.repeated > 0};
    return true;
}

bool record_import(Service *service, const Destination *to, const Record *records, size_t count,
                   Imported *imported, Audit *audit, GError **error) {
    Batch batch = {.to = to, .records = records, .count = count};
    bool written = ingest(service, &batch, audit, error);
    maintenance_note_bulk_work(service_maintenance(service));
    *imported = written ? batch.outcome : (Imported){.failed = batch.outcome.failed};
    return written;
}
