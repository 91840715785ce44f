#include "server/gallery/subjects.h"

#include "server/gallery/crop.h"
#include "server/store/catalog.h"
#include "server/store/changes.h"
#include "server/store/erase.h"
#include "server/store/subjects.h"
#include "server/store/templates.h"

enum { NAMES_PER_READ = 16384, TEMPLATES_PER_READ = 1024 };

Subject *subject_get(Service *service, const char *gallery, const char *name, GError **error) {
    Db *db = service_read(service, DB_SNAPSHOT);
    g_autoptr(Subject) subject = store_need_subject(db, store_gallery_id(db, gallery), name);
    store_count_templates(db, &subject, subject != NULL);
    return service_end_read(service, db, error) ? g_steal_pointer(&subject) : NULL;
}

static char *fold(const char *text) {
    g_autofree char *folded = g_utf8_casefold(text, -1);
    return g_utf8_normalize(folded, -1, G_NORMALIZE_DEFAULT_COMPOSE);
}

/* Here and not in SQL, where neither database folds more than ASCII. */
static bool contains(const char *name, const char *folded_part) {
    if (g_str_is_ascii(name))
        return strcasestr(name, folded_part) != NULL;
    g_autofree char *folded = fold(name);
    return folded && strstr(folded, folded_part);
}

/* Who is listed. Either may be NULL. */
typedef struct {
    const char *part; /* of the name, folded */
    const Selection *allowed;
} Listed;

/* Reads some names after `after`, and advances it. Returns whether there may be more. */
static bool list_some(Db *db, int64_t gallery, GString *after, Listed listed, size_t limit,
                      GPtrArray *subjects) {
    bool skips = listed.part || listed.allowed;
    size_t wanted = skips ? NAMES_PER_READ : MIN(limit - subjects->len, NAMES_PER_READ), read = 0;
    g_autofree char *start = g_strdup(after->str);
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(int64_t));
    store_query_names(db, gallery, start, wanted);
    for (NameRow row; subjects->len + ids->len < limit && store_next_name(db, &row); read++) {
        g_string_assign(after, row.name);
        if (selection_has(listed.allowed, row.id) &&
            (!listed.part || contains(after->str, listed.part)))
            g_array_append_val(ids, row.id);
    }
    g_autofree Subject **found = g_new(Subject *, ids->len);
    store_get_subjects(db, (const int64_t *)ids->data, ids->len, found);
    size_t first = subjects->len;
    for (size_t i = 0; i < ids->len; i++)
        if (found[i])
            g_ptr_array_add(subjects, found[i]);
    if (subjects->len > first)
        store_count_templates(db, (Subject **)subjects->pdata + first, subjects->len - first);
    return read == wanted && subjects->len < limit;
}

/* In several short reads, since a long one would hold erasures up. */
GPtrArray *subject_list(Service *service, const char *gallery, const SubjectQuery *query,
                        GError **error) {
    g_autoptr(GPtrArray) subjects = g_ptr_array_new_with_free_func(subject_free);
    g_autoptr(GString) after = g_string_new(query->after);
    g_autofree char *part = query->contains ? fold(query->contains) : NULL;
    g_autoptr(Selection) allowed = NULL;
    if (!service_select(service, gallery, &allowed, error))
        return NULL;
    for (bool more = true; more;) {
        Db *db = service_read(service, DB_SNAPSHOT);
        more = list_some(db, store_gallery_id(db, gallery), after, (Listed){part, allowed},
                         query->limit, subjects);
        if (!service_end_read(service, db, error))
            return NULL;
    }
    return g_steal_pointer(&subjects);
}

char *subject_spelling(Service *service, const char *gallery, const char *name) {
    g_autoptr(Subject) exact = subject_get(service, gallery, name, NULL);
    SubjectQuery query = {.contains = name, .limit = SIZE_MAX};
    g_autoptr(GPtrArray) similar = exact ? NULL : subject_list(service, gallery, &query, NULL);
    g_autofree char *wanted = fold(name);
    for (size_t i = 0; similar && i < similar->len; i++) {
        const Subject *subject = similar->pdata[i];
        g_autofree char *folded = fold(subject->name);
        if (g_strcmp0(folded, wanted) == 0)
            return g_strdup(subject->name);
    }
    return g_strdup(name);
}

/* What a write is about: a subject or a template, by name, and what is to become of it. */
typedef struct {
    const char *gallery, *name;
    const char *new_name, *metadata;
    bool replace;
    Erased erased;
    bool keeps_subject; /* when its last template is erased */
} SubjectWrite;

static char *edited_metadata(Db *db, const char *metadata, const SubjectWrite *write) {
    return write->replace && write->metadata ? g_strdup(write->metadata)
                                             : metadata_patch(db, metadata, write->metadata);
}

static void edit_subject(Txn *txn, void *context) {
    const SubjectWrite *write = context;
    Db *db = txn->db;
    int64_t gallery = store_gallery_id(db, write->gallery);
    g_autoptr(Subject) subject = store_need_subject(db, gallery, write->name);
    if (!subject)
        return;
    txn->subject = subject->ref;
    g_autofree char *metadata = edited_metadata(db, subject->metadata, write);
    if (write->new_name && !g_str_equal(write->new_name, write->name)) {
        g_autoptr(Subject) other = store_find_subject(db, gallery, write->new_name);
        if (other)
            db_fail(db, CF_ERROR_CONFLICT,
                    "another subject has that name; merge the two if they are one person");
        store_rename_subject(txn, gallery, subject->ref, write->new_name);
    }
    store_set_subject_metadata(txn, gallery, subject, metadata);
}

static bool write_edit(Service *service, Work work, SubjectWrite *write, Audit *audit,
                       GError **error) {
    return name_check("subject", write->new_name, error) &&
           metadata_check(write->metadata, error) &&
           service_write(service, work, write, audit, error);
}

bool subject_edit(Service *service, const char *gallery, const char *name, const SubjectEdit *edit,
                  Audit *audit, GError **error) {
    SubjectWrite write = {gallery, name, edit->name, edit->metadata, edit->replace, {0}};
    return write_edit(service, edit_subject, &write, audit, error);
}

static void merge_subjects(Txn *txn, void *context) {
    const SubjectWrite *write = context;
    Db *db = txn->db;
    int64_t gallery = store_gallery_id(db, write->gallery);
    g_autoptr(Subject) from = store_need_subject(db, gallery, write->name);
    g_autoptr(Subject) into = store_need_subject(db, gallery, write->new_name);
    if (!from || !into)
        return;
    txn->subject = into->ref;
    g_autofree char *metadata = metadata_complete(db, into->metadata, from->metadata);
    store_set_subject_metadata(txn, gallery, into, metadata);
    g_autoptr(GArray) templates = store_template_ids(db, from->ref);
    for (size_t i = 0; i < templates->len; i++)
        store_move_template(txn, g_array_index(templates, int64_t, i), into->ref);
    store_drop_if_empty(txn, gallery, from->ref);
    store_add_alias(db, from->ref, into->ref);
    store_log_change(txn, (Change){CHANGE_MERGED, gallery, from->ref, into->ref});
}

bool subject_merge(Service *service, const char *gallery, const char *from, const char *into,
                   Audit *audit, GError **error) {
    if (g_str_equal(from, into))
        return cf_fail(error, CF_ERROR_INVALID, "a subject cannot be merged into itself");
    SubjectWrite write = {.gallery = gallery, .name = from, .new_name = into};
    return service_write(service, merge_subjects, &write, audit, error);
}

static void erase_subject(Txn *txn, void *context) {
    SubjectWrite *write = context;
    int64_t gallery = write->gallery ? store_gallery_id(txn->db, write->gallery) : 0;
    g_autoptr(GArray) ids = store_subjects_named(txn->db, gallery, write->name);
    write->erased = (Erased){.subjects = ids->len};
    for (size_t i = 0; i < ids->len; i++) {
        txn->subject = g_array_index(ids, int64_t, i);
        write->erased.templates += store_erase(txn, ERASED_SUBJECT, txn->subject);
    }
    if (!ids->len)
        db_fail(txn->db, CF_ERROR_NOT_FOUND, "there is no such subject");
}

bool subject_erase(Service *service, const char *gallery, const char *name, Erased *erased,
                   Audit *audit, GError **error) {
    SubjectWrite write = {.gallery = gallery, .name = name};
    bool done = service_write(service, erase_subject, &write, audit, error);
    if (erased)
        *erased = write.erased;
    return done;
}

static void erase_examples(Txn *txn, void *context) {
    SubjectWrite *write = context;
    g_autoptr(Subject) subject =
        store_need_subject(txn->db, store_gallery_id(txn->db, write->gallery), write->name);
    if (!subject)
        return;
    txn->subject = subject->ref;
    g_autoptr(GArray) ids = store_template_ids(txn->db, subject->ref);
    write->erased.templates = ids->len;
    for (size_t i = 0; i < ids->len; i++)
        store_erase(txn, ERASED_EXAMPLE, g_array_index(ids, int64_t, i));
}

bool subject_erase_examples(Service *service, const char *gallery, const char *name, size_t *count,
                            Audit *audit, GError **error) {
    SubjectWrite write = {.gallery = gallery, .name = name};
    bool done = service_write(service, erase_examples, &write, audit, error);
    *count = write.erased.templates;
    return done;
}

Template *template_get(Service *service, const char *gallery, const char *id, GError **error) {
    Db *db = service_read(service, DB_READ);
    g_autoptr(Template) template = store_need_template(db, store_gallery_id(db, gallery), id);
    return service_end_read(service, db, error) ? g_steal_pointer(&template) : NULL;
}

Template *template_get_by_ref(Service *service, const char *gallery, int64_t ref, GError **error) {
    Db *db = service_read(service, DB_SNAPSHOT);
    int64_t gallery_id = store_gallery_id(db, gallery);
    g_autofree char *id = store_template_label(db, gallery_id, ref);
    g_autoptr(Template) template = store_need_template(db, gallery_id, id);
    return service_end_read(service, db, error) ? g_steal_pointer(&template) : NULL;
}

static GPtrArray *read_templates(Service *service, const char *gallery, const char *subject,
                                 int64_t after, size_t limit, GError **error) {
    Db *db = service_read(service, DB_READ);
    int64_t gallery_id = store_gallery_id(db, gallery);
    g_autoptr(Subject) owner = subject ? store_need_subject(db, gallery_id, subject) : NULL;
    g_autoptr(GPtrArray) templates =
        store_templates(db, gallery_id, owner ? owner->ref : 0, after, limit);
    return service_end_read(service, db, error) ? g_steal_pointer(&templates) : NULL;
}

GPtrArray *template_list(Service *service, const char *gallery, const char *subject, int64_t after,
                         size_t limit, GError **error) {
    g_autoptr(Selection) allowed = NULL;
    if (!subject && !service_select(service, gallery, &allowed, error))
        return NULL;
    if (!allowed)
        return read_templates(service, gallery, subject, after, limit, error);
    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func(template_free);
    for (bool more = true; more && kept->len < limit;) {
        g_autoptr(GPtrArray) some =
            read_templates(service, gallery, NULL, after, TEMPLATES_PER_READ, error);
        if (!some)
            return NULL;
        for (size_t i = 0; i < some->len && kept->len < limit; i++) {
            const Template *template = some->pdata[i];
            after = template->ref;
            if (selection_has(allowed, template->subject_ref))
                g_ptr_array_add(kept, g_steal_pointer(&some->pdata[i]));
        }
        more = some->len == TEMPLATES_PER_READ;
    }
    return g_steal_pointer(&kept);
}

GBytes *template_crop(Service *service, const char *gallery, const char *id, const char *band,
                      CropDetails *details, GError **error) {
    Db *db = service_read(service, DB_READ);
    g_autoptr(Template) template = store_need_template(db, store_gallery_id(db, gallery), id);
    g_autoptr(GBytes) crop = template ? store_crop(db, template->ref) : NULL;
    if (template && details)
        details->subject_ref = template->subject_ref;
    if (!crop)
        db_fail(db, CF_ERROR_NOT_FOUND, "the template has no crop");
    return service_end_read(service, db, error)
               ? crop_picture(crop, band, details ? details->eyes : NULL, error)
               : NULL;
}

static int64_t find_or_add_subject(Txn *txn, int64_t gallery, const char *name) {
    g_autoptr(Subject) found = store_find_subject(txn->db, gallery, name);
    if (found)
        return found->ref;
    Subject added = {.name = (char *)name, .metadata = NO_METADATA, .created = g_get_real_time()};
    store_add_subject(txn, gallery, &added);
    store_add_to_counts(txn->db, gallery, 1, 0);
    store_log_change(txn, (Change){CHANGE_METADATA, gallery, 0, added.ref});
    return added.ref;
}

static void add_subject(Txn *txn, void *context) {
    const SubjectWrite *write = context;
    int64_t gallery = store_gallery_id(txn->db, write->gallery);
    g_autoptr(Subject) other = store_find_subject(txn->db, gallery, write->new_name);
    if (other)
        db_fail(txn->db, CF_ERROR_CONFLICT, "a subject of that name exists already");
    txn->subject = find_or_add_subject(txn, gallery, write->new_name);
}

bool subject_add(Service *service, const char *gallery, const char *name, Audit *audit,
                 GError **error) {
    return write_edit(service, add_subject, &(SubjectWrite){.gallery = gallery, .new_name = name},
                      audit, error);
}

static void edit_template(Txn *txn, void *context) {
    const SubjectWrite *write = context;
    Db *db = txn->db;
    int64_t gallery = store_gallery_id(db, write->gallery);
    g_autoptr(Template) template = store_need_template(db, gallery, write->name);
    if (!template)
        return;
    g_autofree char *metadata = edited_metadata(db, template->metadata, write);
    if (!g_str_equal(metadata, template->metadata)) {
        store_set_template_metadata(db, template->ref, metadata);
        store_log_change(txn,
                         (Change){CHANGE_EDITED, gallery, template->ref, template->subject_ref});
    }
    txn->subject = write->new_name ? find_or_add_subject(txn, gallery, write->new_name)
                                   : template->subject_ref;
    if (txn->subject == template->subject_ref)
        return;
    store_move_template(txn, template->ref, txn->subject);
    store_record_move(txn, template->ref);
    if (store_drop_if_empty(txn, gallery, template->subject_ref))
        store_add_alias(db, template->subject_ref, txn->subject);
    store_log_change(txn, (Change){CHANGE_MOVED, gallery, template->ref, txn->subject});
}

bool template_edit(Service *service, const char *gallery, const char *id, const TemplateEdit *edit,
                   Audit *audit, GError **error) {
    SubjectWrite write = {gallery, id, edit->subject, edit->metadata, edit->replace, {0}};
    return write_edit(service, edit_template, &write, audit, error);
}

static void erase_template(Txn *txn, void *context) {
    const SubjectWrite *write = context;
    g_autoptr(Template) template =
        store_need_template(txn->db, store_gallery_id(txn->db, write->gallery), write->name);
    if (!template)
        return;
    txn->subject = template->subject_ref;
    store_erase(txn, write->keeps_subject ? ERASED_EXAMPLE : ERASED_TEMPLATE, template->ref);
}

bool template_erase(Service *service, const char *gallery, const char *id, Audit *audit,
                    GError **error) {
    return service_write(service, erase_template, &(SubjectWrite){.gallery = gallery, .name = id},
                         audit, error);
}

bool template_erase_example(Service *service, const char *gallery, const char *id, Audit *audit,
                            GError **error) {
    SubjectWrite write = {.gallery = gallery, .name = id, .keeps_subject = true};
    return service_write(service, erase_template, &write, audit, error);
}
