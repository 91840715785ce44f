#include "core/cli/upload.h"
#include "core/cli/terminal.h"
#include "core/runtime/base/file.h"
#include "core/runtime/base/thread_pool.h"
#include "core/runtime/enrol/template_id.h"

#include <sodium.h>

typedef struct {
    curl_mime *parts;
    char id[CF_TEMPLATE_ID_SIZE];
} Form;

static void add_part(Form *form, const char *name, const void *data, size_t size) {
    curl_mimepart *part = curl_mime_addpart(form->parts);
    curl_mime_name(part, name);
    curl_mime_data(part, size ? data : "", size);
}

static void add_text(Form *form, const char *name, const char *text) {
    add_part(form, name, text, strlen(text));
}

/* The caller releases the pictures, also on failure. */
static bool add_pictures(Form *form, const CfBands *bands, const CfItem *item,
                         CfTemplateSource *source, GError **error) {
    for (int band = 0; band < CF_MAX_BANDS; band++) {
        if (!item->pictures[band])
            continue;
        GBytes *bytes = cf_file_read(item->pictures[band]->path, CF_PICTURE_MAX_FILE, error);
        if (!bytes)
            return false;
        source->bands[band] = bands->names[band];
        source->pictures[band] = bytes;
        g_autofree char *name = g_strjoin(".", "image", bands->names[band], NULL);
        add_part(form, name, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    }
    return true;
}

static bool fill_form(Form *form, const Upload *upload, const CfItem *item, GError **error) {
    const CfManifestEntry *entry = item->entry;
    CfPoint eyes[2];
    bool marked = cf_item_eyes(item, eyes);
    CfTemplateSource source = {entry->subject, upload->dataset->modalities->pdata[item->modality],
                               marked ? eyes : NULL};
    bool whole = add_pictures(form, &upload->dataset->bands, item, &source, error);
    cf_template_id(&source, form->id);
    for (int band = 0; band < CF_MAX_BANDS; band++)
        g_bytes_unref(source.pictures[band]);
    if (!whole)
        return false;
    g_autofree char *eyes_text = marked ? cf_eyes_text(eyes) : NULL;
    if (marked)
        add_text(form, "eyes", eyes_text);
    add_text(form, "subject", source.subject);
    add_text(form, "modality", source.modality);
    add_text(form, "id", form->id);
    add_text(form, "gallery", upload->gallery);
    if (upload->with_metadata && entry->metadata)
        add_text(form, "metadata", entry->metadata);
    if (upload->take_largest && !marked)
        add_text(form, "face", "largest");
    return true;
}

static bool refuse(Upload *upload, const CfItem *item, const char *reason) {
    print_line(stdout, "refused: %s: %s", item->entry->path, reason);
    upload->refused++;
    return true;
}

static void note_duplicate(const CfItem *item, const cJSON *reply) {
    const cJSON *duplicate = cJSON_GetObjectItemCaseSensitive(reply, "duplicate_of");
    const char *other =
        cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(duplicate, "subject"));
    if (other)
        print_line(stdout, "enrolled, but also matches %s: %s", other, item->entry->path);
}

static bool send_form(Upload *upload, CURL *connection, const CfItem *item, const Form *form,
                      GError **error) {
    long status = 0;
    g_autoptr(cJSON) reply =
        server_call(upload->server, connection, "/enroll", form->parts, &status, error);
    if (!reply)
        return false;
    if (status == 400 || status == 409 || status == 413 || status == 415 || status == 422)
        return refuse(upload, item, reply_message(reply));
    if (status != 200 && status != 201)
        return cf_fail(error, CF_ERROR_IO, "the daemon answered %ld: %s", status,
                       reply_message(reply));
    ++*(status == 200 ? &upload->present : &upload->enrolled);
    note_duplicate(item, reply);
    return true;
}

static bool look_up(Upload *upload, CURL *connection, const char *id, long *status,
                    GError **error) {
    g_autofree char *gallery = g_uri_escape_string(upload->gallery, NULL, false);
    g_autofree char *path = g_strdup_printf("/templates/%s?gallery=%s", id, gallery);
    g_autoptr(cJSON) reply = server_call(upload->server, connection, path, NULL, status, error);
    return reply;
}

static bool enrol(Upload *upload, CURL *connection, const CfItem *item, GError **error) {
    g_autoptr(curl_mime) parts = curl_mime_init(connection);
    Form form = {.parts = parts};
    g_autoptr(GError) unreadable = NULL;
    if (!fill_form(&form, upload, item, &unreadable))
        return refuse(upload, item, unreadable->message);
    long status = 0;
    if (upload->resume && !look_up(upload, connection, form.id, &status, error))
        return false;
    upload->present += status == 200;
    return status == 200 || send_form(upload, connection, item, &form, error);
}

static void work(void *context) {
    Upload *upload = context;
    g_autoptr(CURL) connection = server_connection(upload->server);
    size_t count = upload->dataset->items->len;
    for (size_t i = upload->next++; i < count && !upload->failure; i = upload->next++) {
        GError *error = NULL, *none = NULL;
        if (!enrol(upload, connection, cf_dataset_item(upload->dataset, i), &error) &&
            !atomic_compare_exchange_strong(&upload->failure, &none, error))
            g_error_free(error);
        cf_progress(&terminal_progress, "enrolling",
                    upload->enrolled + upload->present + upload->refused, count);
    }
}

bool upload_run(Upload *upload, int jobs, GError **error) {
    if (sodium_init() < 0)
        return cf_fail(error, CF_ERROR_IO, "libsodium cannot start");
    cf_run_on_threads(jobs, work, upload);
    if (!upload->failure)
        return true;
    g_propagate_error(error, upload->failure);
    return false;
}
