#include "server/gallery/export.h"

#include "server/gallery/metadata.h"
#include "server/store/catalog.h"
#include "server/store/changes.h"
#include "server/store/subjects.h"
#include "server/store/templates.h"
#include "server/store/vectors.h"

/* A page ends early once its crops and metadata are this large. */
enum { PAGE_BYTES = 8 << 20 };

static const char *unless_empty(const char *metadata) {
    return g_strcmp0(metadata, NO_METADATA) == 0 ? NULL : metadata;
}

static Record as_record(const CfModel *model, const TemplateRow *template, const float *embedding,
                        GBytes *crop) {
    bool has_fingerprint = template->fingerprint.size == FINGERPRINT_SIZE;
    return (Record){.id = template->label,
                    .subject = template->subject_name,
                    .modality = cf_model_modality(model, template->modality, NULL),
                    .embedding = embedding,
                    .metadata = unless_empty(template->subject_metadata),
                    .template_metadata = unless_empty(template->metadata),
                    .crop = crop,
                    .fingerprint = has_fingerprint ? template->fingerprint.data : NULL,
                    .created = template->created,
                    .subject_created = template->subject_created};
}

/* Whether the changes alter the record of any template whose id is from `first` to `last`. */
static bool changes_touch(Db *db, const GArray *changes, int64_t gallery, int64_t first,
                          int64_t last) {
    g_autoptr(GArray) subjects = g_array_new(false, false, sizeof(int64_t));
    for (size_t i = 0; i < changes->len; i++) {
        const Change *change = &g_array_index(changes, Change, i);
        if (change->gallery != gallery)
            continue;
        if (change->kind == CHANGE_METADATA || change->kind == CHANGE_MERGED)
            g_array_append_val(subjects, change->subject);
        else if (change->target >= first && change->target <= last)
            return true;
    }
    return store_any_owns_between(db, subjects, first, last);
}

/* Takes in the writes since the last page; false if no one moment fits any longer. */
static bool follow_writes(Db *db, const State *state, Export *export) {
    if (state->last_change != export->last_change) {
        g_autoptr(GArray) changes = store_changes_after(db, export->last_change);
        if (!changes)
            return false;
        export->moment_fixed =
            export->moment_fixed || changes_touch(db, changes, export->gallery, 0, export->cursor);
        if (export->moment_fixed &&
            changes_touch(db, changes, export->gallery, export->cursor + 1, export->end))
            return false;
    }
    export->last_change = state->last_change;
    if (!export->moment_fixed)
        export->end = state->last_id;
    return true;
}

static void begin_page(Db *db, const State *state, const char *name, Export *export) {
    g_autoptr(Gallery) gallery = store_need_gallery(db, name);
    if (gallery && !export->gallery)
        *export = (Export){.gallery = gallery->id,
                           .last_change = state->last_change,
                           .keep_crops = gallery->keep_crops};
    if (gallery && (gallery->id != export->gallery || gallery->keep_crops != export->keep_crops ||
                    !follow_writes(db, state, export)))
        db_fail(db, CF_ERROR_CONFLICT,
                "the gallery changed on both sides of where the export stood; export it again");
}

bool export_page(Service *service, Engine *engine, const char *gallery, Export *export,
                 size_t limit, void (*visit)(const Record *record, void *context), void *context,
                 GError **error) {
    const CfModel *model = engine->model;
    g_autofree float *embedding = g_new(float, model->dimension);
    maintenance_note_bulk_work(service_maintenance(service));
    Db *db = service_read(service, DB_SNAPSHOT);
    State state = store_state(db);
    engine_require(db, &state, engine);
    begin_page(db, &state, gallery, export);
    store_query_template_rows(db, state.generation, export->gallery, export->cursor, limit);
    size_t count = 0, bytes = 0;
    for (TemplateRow template;
         bytes < PAGE_BYTES && store_next_template_row(db, &template) &&
         template.id <= export->end &&
         store_copy_embedding(db, template.embedding, model->dimension, embedding);
         count++) {
        bool has_crop = template.crop.data && export->keep_crops; /* else it is being erased */
        g_autoptr(GBytes) crop =
            has_crop ? g_bytes_new_static(template.crop.data, template.crop.size) : NULL;
        Record record = as_record(model, &template, embedding, crop);
        if (db_reaches(db, template.subject_metadata))
            visit(&record, context);
        export->cursor = template.id;
        bytes += template.crop.size + strlen(template.metadata) + strlen(template.subject_metadata);
    }
    export->done = count < limit && bytes < PAGE_BYTES && db_ok(db);
    return service_end_read(service, db, error);
}
