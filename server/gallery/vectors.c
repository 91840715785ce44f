#include "server/gallery/vectors.h"

#include "server/store/catalog.h"
#include "server/store/subjects.h"
#include "server/store/templates.h"
#include "server/store/vectors.h"

/* Inside a snapshot: the templates of these subjects in turn, up to `limit`. */
static void vectors_read(Db *db, int64_t generation, const CfModel *model, const int64_t *subjects,
                         size_t count, size_t limit, CfTemplates *vectors) {
    GArray *values = g_array_new(false, false, model->dimension * sizeof(float));
    GArray *owners = g_array_new(false, false, sizeof(int));
    GArray *modalities = g_array_new(false, false, sizeof(int));
    g_autofree float *unit = g_new(float, model->dimension);
    store_query_subject_vectors(db, generation, subjects, count);
    for (VectorRow row; values->len < limit && store_next_vector(db, &row) &&
                        store_copy_embedding(db, row.embedding, model->dimension, unit);) {
        cf_normalize(unit, model->dimension);
        g_array_append_vals(values, unit, 1);
        g_array_append_vals(owners, &(int){(int)row.position}, 1);
        g_array_append_vals(modalities, &(int){cf_model_modality(model, row.modality, NULL)}, 1);
    }
    vectors->values.rows = values->len;
    vectors->values.columns = model->dimension;
    vectors->values.values = (float *)g_array_free(values, false);
    vectors->owners = (int *)g_array_free(owners, false);
    vectors->modalities = (int *)g_array_free(modalities, false);
}

bool search_read_candidates(Service *service, Engine *engine, const CfCandidate *candidates,
                            size_t count, size_t limit, CfTemplates *vectors, GError **error) {
    g_autofree int64_t *subjects = g_new(int64_t, count);
    for (size_t i = 0; i < count; i++)
        subjects[i] = candidates[i].subject_ref;
    Db *db = service_read(service, DB_SNAPSHOT);
    int64_t generation = current_view_generation(service_view(service), db, engine);
    vectors_read(db, generation, engine->model, subjects, count, limit, vectors);
    return service_end_read(service, db, error);
}

bool search_read_template(Service *service, Engine *engine, const char *gallery, const char *id,
                          StoredProbe *probe, GError **error) {
    Db *db = service_read(service, DB_SNAPSHOT);
    int64_t generation = current_view_generation(service_view(service), db, engine);
    store_query_labelled(db, generation, store_gallery_id(db, gallery), &id, 1);
    TemplateRow template;
    if (store_next_template_row(db, &template) && db_reaches(db, template.subject_metadata)) {
        probe->subject_ref = template.subject;
        probe->modality = cf_model_modality(engine->model, template.modality, NULL);
        store_copy_embedding(db, template.embedding, engine->model->dimension, probe->values);
    } else {
        db_fail(db, CF_ERROR_NOT_FOUND, "there is no such template");
    }
    return service_end_read(service, db, error);
}

bool search_subject(Service *service, Engine *engine, const char *gallery, const char *name,
                    int64_t *subject_ref, CfTemplates *vectors, GError **error) {
    if (!service_check_health(service, error))
        return false;
    Db *db = service_read(service, DB_SNAPSHOT);
    int64_t generation = current_view_generation(service_view(service), db, engine);
    g_autoptr(Subject) subject = store_need_subject(db, store_gallery_id(db, gallery), name);
    if (subject) {
        *subject_ref = subject->ref;
        vectors_read(db, generation, engine->model, subject_ref, 1, SIZE_MAX, vectors);
    }
    return service_end_read(service, db, error);
}
