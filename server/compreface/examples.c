/* CompreFace's examples, which are our templates. */
#include "server/api/handlers.h"
#include "server/compreface/compreface.h"
#include "server/gallery/galleries.h"
#include "server/gallery/records.h"

#include <inttypes.h>

enum { SKIPPED_PER_READ = 4096 };

/* Clients parse an id as a UUID. Any other is shown as one of version 8 that holds the template's
 * `ref`, which is below 2^53. */
#define REF_PREFIX "63726f73-7366-8000-80"

static char *image_id(const Template *template) {
    if (g_uuid_string_is_valid(template->id) && !strpbrk(template->id, "ABCDEF"))
        return g_strdup(template->id);
    return g_strdup_printf(REF_PREFIX "%02" PRIx64 "-%012" PRIx64, template->ref >> 48,
                           template->ref & ((INT64_C(1) << 48) - 1));
}

Template *compreface_example(const Call *call, const char *id, GError **error) {
    Template *template = template_get(call->service, call->gallery, id, error);
    if (template || !g_uuid_string_is_valid(id) || !g_str_has_prefix(id, REF_PREFIX) ||
        !compreface_forgive_absence(error))
        return template;
    const char *high = id + strlen(REF_PREFIX), *low = high + strlen("00-");
    int64_t ref = g_ascii_strtoll(high, NULL, 16) << 48 | g_ascii_strtoll(low, NULL, 16);
    return template_get_by_ref(call->service, call->gallery, ref, error);
}

bool compreface_forgive_absence(GError **error) {
    bool is_absent = g_error_matches(*error, CF_ERROR, CF_ERROR_NOT_FOUND);
    if (is_absent)
        g_clear_error(error);
    return is_absent;
}

bool compreface_forgive_new_gallery(const Call *call, GError **error) {
    return !call_has(call, P_GALLERY) && compreface_forgive_absence(error);
}

static void put_example(GString *json, const void *item) {
    const Template *template = item;
    g_autofree char *id = image_id(template);
    json_put_text(json, "image_id", id);
    json_put_text(json, "subject", template->subject);
}

static bool send_example(Call *call, unsigned status, const Template *template) {
    GString *json = reply_begin();
    put_example(json, template);
    return reply_send(call, status, json);
}

/* NULL if the request names none. */
static char *named_subject(const Call *call) {
    const char *name = call_text(call, P_SUBJECT);
    return name ? subject_spelling(call->service, call->gallery, name) : NULL;
}

/* Double Take trains on night frames too, so an example's modality is told from the picture. */
bool compreface_add_example(Call *call, GError **error) {
    g_auto(FaceInput) input = {.call = call,
                               .parameters = &MAIN_PARAMETERS,
                               .purpose = CF_PURPOSE_ENROLMENT,
                               .wants_crop = gallery_keeps_crops(call->service, call->gallery)};
    if (!compreface_embed(call, &input, error))
        return false;
    g_autofree char *id = g_uuid_string_random(), *subject = named_subject(call);
    Record record = {id, subject, input.faces->modality, input.faces->values, .crop = input.crop};
    Destination to = {call->engine, call->gallery, .create_gallery = true};
    Enrolled enrolled = {0};
    if (!record_enrol(call->service, &to, &record, &enrolled, &call->audit, error))
        return false;
    g_free(enrolled.id);
    return send_example(call, 201, &(Template){.id = id, .subject = subject});
}

/* A subject who is unknown has none. */
static bool count_examples(Call *call, const char *name, size_t *count, GError **error) {
    g_autoptr(Gallery) gallery = gallery_get(call->service, call->gallery, error);
    g_autoptr(Subject) subject =
        name ? subject_get(call->service, call->gallery, name, NULL) : NULL;
    *count = subject ? subject->templates : gallery && !name ? gallery->templates : 0;
    call->audit.subject = subject ? subject->ref : 0;
    return gallery || compreface_forgive_new_gallery(call, error);
}

static GPtrArray *read_page(const Call *call, const char *subject, size_t skipped, size_t size,
                            GError **error) {
    int64_t after = 0;
    while (skipped) {
        g_autoptr(GPtrArray) earlier = template_list(call->service, call->gallery, subject, after,
                                                     MIN(skipped, SKIPPED_PER_READ), error);
        if (!earlier || !earlier->len)
            return g_steal_pointer(&earlier);
        after = ((const Template *)earlier->pdata[earlier->len - 1])->ref;
        skipped -= earlier->len;
    }
    return template_list(call->service, call->gallery, subject, after, size, error);
}

bool compreface_list_examples(Call *call, GError **error) {
    size_t page = (size_t)call_number(call, P_PAGE), size = (size_t)call_number(call, P_SIZE),
           total;
    g_autofree char *subject = named_subject(call);
    g_autoptr(GPtrArray) examples = NULL;
    if (!count_examples(call, subject, &total, error) ||
        (page * size < total && !(examples = read_page(call, subject, page * size, size, error))))
        return false;
    GString *json = reply_begin();
    reply_put_list(json, "faces", examples, put_example);
    json_put_integer(json, "page_number", (int64_t)page);
    json_put_integer(json, "page_size", (int64_t)size);
    json_put_integer(json, "total_pages", (int64_t)((total + size - 1) / size));
    json_put_integer(json, "total_elements", (int64_t)total);
    return reply_send(call, 200, json);
}

bool compreface_get_picture(Call *call, GError **error) {
    g_autoptr(Template) example = compreface_example(call, call_text(call, P_ID), error);
    return example && send_crop(call, example->id, error);
}

bool compreface_get_static_picture(Call *call, GError **error) {
    return compreface_get_picture(call, error);
}

/* Clients retrain a person by deleting the examples and adding them again, so the subject stays. */
bool compreface_delete_examples(Call *call, GError **error) {
    g_autofree char *subject = named_subject(call);
    Erased erased = {0};
    if (subject ? !subject_erase_examples(call->service, call->gallery, subject, &erased.templates,
                                          &call->audit, error) &&
                      !compreface_forgive_absence(error)
                : !compreface_delete_everyone(call, &erased, error))
        return false;
    GString *json = reply_begin();
    json_put_integer(json, "deleted", (int64_t)erased.templates);
    return reply_send(call, 200, json);
}

static Template *erase_example(const Call *call, const char *id, Audit *audit, GError **error) {
    g_autoptr(Template) template = compreface_example(call, id, error);
    return template &&
                   template_erase_example(call->service, call->gallery, template->id, audit, error)
               ? g_steal_pointer(&template)
               : NULL;
}

bool compreface_delete_example(Call *call, GError **error) {
    g_autoptr(Template) template = erase_example(call, call_text(call, P_ID), &call->audit, error);
    return template && send_example(call, 200, template);
}

/* Each has its own entry in the audit trail. */
bool compreface_delete_listed(Call *call, GError **error) {
    if (!arguments_require(&call->arguments, TAKES(IMAGE_IDS), error))
        return false;
    g_autoptr(GPtrArray) erased = g_ptr_array_new_with_free_func(template_free);
    for (char **id = call->arguments.values[P_IMAGE_IDS].names; *id; id++) {
        Audit audit = call->audit;
        Template *template = erase_example(call, *id, &audit, error);
        if (template)
            g_ptr_array_add(erased, template);
        else if (!compreface_forgive_absence(error))
            return false;
    }
    call->audit.recorded = erased->len;
    GString *json = g_string_new(NULL);
    reply_put_list(json, NULL, erased, put_example);
    http_reply_set(&call->exchange->reply, 200, "application/json", g_string_free_to_bytes(json));
    return true;
}
