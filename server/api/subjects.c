/* Subjects and their templates. */
#include "server/gallery/subjects.h"
#include "server/api/call.h"
#include "server/api/handlers.h"

/* A subject's reply lists this many templates; /templates pages through more. */
enum { LISTED_TEMPLATES = 1000 };

static void put_subject(GString *json, const void *item) {
    const Subject *subject = item;
    json_put_text(json, "subject", subject->name);
    json_put_raw(json, "metadata", subject->metadata);
    json_put_time(json, "created", subject->created);
    json_put_integer(json, "template_count", (int64_t)subject->templates);
}

static void put_template(GString *json, const void *item) {
    const Template *template = item;
    json_put_text(json, "id", template->id);
    json_put_text(json, "subject", template->subject);
    json_put_text(json, "modality", template->modality);
    json_put_raw(json, "metadata", template->metadata);
    json_put_time(json, "created", template->created);
    json_put_bool(json, "has_crop", template->has_crop);
}

static bool send_subject(Call *call, const char *name, GError **error) {
    g_autoptr(Subject) subject = subject_get(call->service, call->gallery, name, error);
    g_autoptr(GPtrArray) templates =
        subject ? template_list(call->service, call->gallery, name, 0, LISTED_TEMPLATES, error)
                : NULL;
    if (!templates)
        return false;
    call->audit.subject = subject->ref;
    GString *json = reply_begin();
    put_subject(json, subject);
    reply_put_list(json, "templates", templates, put_template);
    return reply_send(call, 200, json);
}

static bool send_erased(Call *call, Erased erased) {
    GString *json = reply_begin();
    json_put_integer(json, "deleted_subjects", (int64_t)erased.subjects);
    json_put_integer(json, "deleted_templates", (int64_t)erased.templates);
    return reply_send(call, 200, json);
}

static bool check_edit(const Call *call, Parameter other, GError **error) {
    if (call_flag(call, P_REPLACE))
        return arguments_require(&call->arguments, TAKES(METADATA), error);
    return call_has(call, other) || call_has(call, P_METADATA) ||
           api_fail(error, API_MISSING_PARAMETER, "%s or metadata is required",
                    PARAMETERS[other].name);
}

bool handle_list_subjects(Call *call, GError **error) {
    SubjectQuery query = {call_text(call, P_AFTER), call_text(call, P_CONTAINS),
                          (size_t)call_number(call, P_LIMIT)};
    g_autoptr(GPtrArray) page = subject_list(call->service, call->gallery, &query, error);
    if (!page)
        return false;
    const Subject *last = reply_page_end(call, page);
    GString *json = reply_begin();
    reply_put_list(json, "subjects", page, put_subject);
    json_put_text(json, "next", last ? last->name : NULL);
    return reply_send(call, 200, json);
}

bool handle_get_subject(Call *call, GError **error) {
    return send_subject(call, call_text(call, P_NAME), error);
}

bool handle_edit_subject(Call *call, GError **error) {
    const char *name = call_text(call, P_NAME);
    SubjectEdit edit = {call_text(call, P_NEW_NAME), call_text(call, P_METADATA),
                        call_flag(call, P_REPLACE)};
    return check_edit(call, P_NEW_NAME, error) &&
           subject_edit(call->service, call->gallery, name, &edit, &call->audit, error) &&
           send_subject(call, edit.name ? edit.name : name, error);
}

bool handle_merge_subject(Call *call, GError **error) {
    const char *into = call_text(call, P_INTO);
    return subject_merge(call->service, call->gallery, call_text(call, P_NAME), into, &call->audit,
                         error) &&
           send_subject(call, into, error);
}

bool handle_delete_subject(Call *call, GError **error) {
    bool everywhere = call_flag(call, P_ALL_GALLERIES);
    if (everywhere && call->key->galleries)
        return cf_fail(error, CF_ERROR_FORBIDDEN,
                       "all_galleries: this key is limited to some galleries");
    if (everywhere && call_has(call, P_GALLERY))
        return cf_fail(error, CF_ERROR_INVALID,
                       "all_galleries: send either it or gallery, not both");
    Erased erased;
    return subject_erase(call->service, everywhere ? NULL : call->gallery, call_text(call, P_NAME),
                         &erased, &call->audit, error) &&
           send_erased(call, erased);
}

bool handle_list_templates(Call *call, GError **error) {
    int64_t after;
    if (!call_cursor(call, &after, error))
        return false;
    g_autoptr(GPtrArray) page =
        template_list(call->service, call->gallery, call_text(call, P_SUBJECT), after,
                      (size_t)call_number(call, P_LIMIT), error);
    if (!page)
        return false;
    if (call_has(call, P_SUBJECT) && page->len)
        call->audit.subject = ((const Template *)page->pdata[0])->subject_ref;
    const Template *last = reply_page_end(call, page);
    GString *json = reply_begin();
    reply_put_list(json, "templates", page, put_template);
    reply_put_cursor(json, last ? last->ref : 0);
    return reply_send(call, 200, json);
}

bool handle_get_template(Call *call, GError **error) {
    g_autoptr(Template) template =
        template_get(call->service, call->gallery, call_text(call, P_ID), error);
    if (!template)
        return false;
    call->audit.subject = template->subject_ref;
    GString *json = reply_begin();
    put_template(json, template);
    return reply_send(call, 200, json);
}

bool send_crop(Call *call, const char *id, GError **error) {
    CropDetails details = {0};
    GBytes *jpeg =
        template_crop(call->service, call->gallery, id, call_text(call, P_BAND), &details, error);
    call->audit.subject = details.subject_ref;
    if (!jpeg)
        return false;
    g_autofree char *eyes =
        g_strdup_printf("%.2f,%.2f,%.2f,%.2f", details.eyes[0].x, details.eyes[0].y,
                        details.eyes[1].x, details.eyes[1].y);
    http_reply_add_header(&call->exchange->reply, "X-Eyes", eyes);
    http_reply_set(&call->exchange->reply, 200, "image/jpeg", jpeg);
    return true;
}

bool handle_get_crop(Call *call, GError **error) {
    return send_crop(call, call_text(call, P_ID), error);
}

bool handle_edit_template(Call *call, GError **error) {
    TemplateEdit edit = {call_text(call, P_SUBJECT), call_text(call, P_METADATA),
                         call_flag(call, P_REPLACE)};
    return check_edit(call, P_SUBJECT, error) &&
           template_edit(call->service, call->gallery, call_text(call, P_ID), &edit, &call->audit,
                         error) &&
           handle_get_template(call, error);
}

bool handle_delete_template(Call *call, GError **error) {
    return template_erase(call->service, call->gallery, call_text(call, P_ID), &call->audit,
                          error) &&
           reply_send_nothing(call);
}
