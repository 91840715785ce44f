/* CompreFace's subjects. It looks names up without regard to letter case. */
#include "server/gallery/subjects.h"
#include "server/api/call.h"
#include "server/compreface/compreface.h"
#include "server/gallery/galleries.h"

static char *spelling_of(const Call *call, Parameter parameter) {
    return subject_spelling(call->service, call->gallery, call_text(call, parameter));
}

static bool send_subject(Call *call, unsigned status, const char *name) {
    GString *json = reply_begin();
    json_put_text(json, "subject", name);
    return reply_send(call, status, json);
}

bool compreface_add_subject(Call *call, GError **error) {
    g_autofree char *name = spelling_of(call, P_SUBJECT);
    g_autoptr(Gallery) gallery = gallery_get(call->service, call->gallery, NULL);
    if (!gallery) /* as a first enrolment does; if it fails, so does the next call */
        gallery_create(call->service, call->gallery, true, NULL, NULL);
    return subject_add(call->service, call->gallery, name, &call->audit, error) &&
           send_subject(call, 201, name);
}

bool compreface_list_subjects(Call *call, GError **error) {
    g_autoptr(GPtrArray) subjects =
        subject_list(call->service, call->gallery, &(SubjectQuery){.limit = SIZE_MAX}, error);
    if (!subjects && !compreface_forgive_new_gallery(call, error))
        return false;
    GString *json = reply_begin();
    json_open(json, "subjects", '[');
    for (size_t i = 0; subjects && i < subjects->len; i++)
        json_put_text(json, NULL, ((const Subject *)subjects->pdata[i])->name);
    json_close(json, ']');
    return reply_send(call, 200, json);
}

/* A name that is taken merges the two. */
static bool rename_or_merge(Call *call, const char *from, GError **error) {
    g_autofree char *to = spelling_of(call, P_SUBJECT);
    g_autoptr(Subject) other =
        g_str_equal(from, to) ? NULL : subject_get(call->service, call->gallery, to, NULL);
    if (other)
        return subject_merge(call->service, call->gallery, from, to, &call->audit, error);
    SubjectEdit edit = {.name = call_text(call, P_SUBJECT)};
    return subject_edit(call->service, call->gallery, from, &edit, &call->audit, error);
}

bool compreface_rename_subject(Call *call, GError **error) {
    g_autofree char *from = spelling_of(call, P_NAME);
    if (!rename_or_merge(call, from, error))
        return false;
    GString *json = reply_begin();
    json_put_bool(json, "updated", true);
    return reply_send(call, 200, json);
}

bool compreface_delete_subject(Call *call, GError **error) {
    g_autofree char *name = spelling_of(call, P_NAME);
    return subject_erase(call->service, call->gallery, name, NULL, &call->audit, error) &&
           send_subject(call, 200, name);
}

bool compreface_delete_everyone(Call *call, Erased *erased, GError **error) {
    call->audit.action = "delete_gallery";
    if (!scope_allows(call->scope, SCOPE_ADMIN))
        return cf_fail(error, CF_ERROR_FORBIDDEN,
                       "subject: is absent, and deleting everyone needs the scope admin");
    return gallery_empty(call->service, call->gallery, erased, &call->audit, error) ||
           compreface_forgive_new_gallery(call, error);
}

bool compreface_delete_subjects(Call *call, GError **error) {
    Erased erased = {0};
    if (!compreface_delete_everyone(call, &erased, error))
        return false;
    GString *json = reply_begin();
    json_put_integer(json, "deleted", (int64_t)erased.subjects);
    return reply_send(call, 200, json);
}
