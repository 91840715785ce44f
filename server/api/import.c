/* NDJSON of any length, stored a few megabytes at a time. Each batch is all or nothing. A line
 * of another model is embedded again from its crop. */
#include "core/runtime/base/parallel.h"
#include "core/runtime/base/thread_pool.h"
#include "server/api/embed.h"
#include "server/api/handlers.h"
#include "server/gallery/crop.h"
#include "server/gallery/records.h"
#include "server/gallery/switch.h"
#include "server/store/txn.h"
#include "server/text/json_reader.h"

/* Lines get their memory this many at a time, so that a mass of bad ones costs little. */
enum { LINES_AT_ONCE = 256 };

typedef struct {
    Span text;
    size_t number;
    Arguments arguments;
    float *embedding; /* from its crop, or NULL */
} Line;

/* Each record points into the line of the same index. */
typedef struct {
    const Engine *engine;
    GArray *lines, *records;
    size_t read; /* the lines before those now being read */
} Batch;

static void line_clear(void *line) {
    arguments_clear(&((Line *)line)->arguments);
    g_free(((Line *)line)->embedding);
}

static int64_t time_of(const Arguments *line, Parameter parameter) {
    return argument_given(line, parameter) ? line->values[parameter].time : 0;
}

static bool read_record(const CfModel *model, const Arguments *line, Record *record,
                        GError **error) {
    GBytes *fingerprint = argument_bytes(line, P_FINGERPRINT);
    if (fingerprint && g_bytes_get_size(fingerprint) != FINGERPRINT_SIZE)
        return cf_fail(error, CF_ERROR_INVALID, "fingerprint: must be %d bytes", FINGERPRINT_SIZE);
    *record = (Record){
        .id = argument_text(line, P_ID),
        .subject = argument_text(line, P_SUBJECT),
        .metadata = argument_text(line, P_METADATA),
        .template_metadata = argument_text(line, P_TEMPLATE_METADATA),
        .crop = argument_bytes(line, P_CROP),
        .fingerprint = fingerprint ? g_bytes_get_data(fingerprint, NULL) : NULL,
        .created = time_of(line, P_CREATED),
        .subject_created = time_of(line, P_SUBJECT_CREATED),
    };
    record->modality = cf_model_modality(model, argument_text(line, P_MODALITY), error);
    return record->modality >= 0 || blame(error, "modality");
}

static bool find_embedding(const Engine *engine, Line *line, Record *record, GError **error) {
    const CfModel *model = engine->model;
    const char *made_by = argument_text(&line->arguments, P_MODEL);
    if (record->crop && !g_str_equal(made_by, model->id)) {
        record->embedding = line->embedding = g_new(float, model->dimension);
        return crop_embed(record->crop, model, engine->extractor, record->modality, line->embedding,
                          error) ||
               blame(error, "crop");
    }
    record->embedding =
        embedding_check(model, made_by, argument_bytes(&line->arguments, P_EMBEDDING), error);
    if (!record->embedding && (*error)->code == CF_ERROR_WRONG_MODEL)
        append_advice(*error, "the line has no crop to embed again");
    return record->embedding || blame(error, "embedding");
}

static bool read_line(size_t offset, void *context, GError **error) {
    const Batch *batch = context;
    Line *line = &g_array_index(batch->lines, Line, batch->read + offset);
    Record *record = &g_array_index(batch->records, Record, batch->read + offset);
    if (arguments_read_json(&line->arguments, line->text, error) &&
        arguments_require(&line->arguments, LINE_REQUIRED, error) &&
        read_record(batch->engine->model, &line->arguments, record, error) &&
        find_embedding(batch->engine, line, record, error))
        return true;
    if ((*error)->code == API_MALFORMED && memmem(line->text.data, line->text.size, "}{", 2))
        append_advice(*error, "curl -d drops line breaks, so use -X POST -T FILE");
    g_prefix_error(error, "line %zu: ", line->number);
    return false;
}

/* Takes some lines off `text`, counting them in `number`. */
static bool read_lines(Batch *batch, Span *text, size_t *number, GError **error) {
    batch->read = batch->lines->len;
    while (text->size && batch->lines->len < batch->read + LINES_AT_ONCE) {
        Span line = span_cut(text, '\n');
        ++*number;
        if (json_trim(line).size)
            g_array_append_vals(batch->lines, &(Line){line, *number, {.accepted = LINE_PARAMETERS}},
                                1);
    }
    g_array_set_size(batch->records, batch->lines->len);
    size_t count = batch->lines->len - batch->read;
    return cf_parallel_until_failure(count, read_line, batch, error) == count;
}

static bool store(Call *call, const GArray *lines, const GArray *records, GError **error) {
    Destination to = {call->engine, call->gallery, .create_gallery = true};
    Imported imported = {0};
    cf_cores_release(1); /* this worker's, which the switch may use meanwhile */
    switch_throttle_import(call->service, records->len);
    cf_cores_claim(1);
    if (!record_import(call->service, &to, (const Record *)records->data, records->len, &imported,
                       &call->audit, error)) {
        if (imported.failed < lines->len)
            g_prefix_error(error, "line %zu: ", g_array_index(lines, Line, imported.failed).number);
        return false;
    }
    call->stream.added += imported.added;
    call->stream.repeated += imported.repeated;
    return true;
}

static bool import_batch(Call *call, Span text, GError **error) {
    g_autoptr(GArray) lines = g_array_new(false, true, sizeof(Line));
    g_autoptr(GArray) records = g_array_new(false, false, sizeof(Record));
    g_array_set_clear_func(lines, line_clear);
    size_t number = call->stream.lines;
    Batch batch = {call->engine, lines, records, 0};
    while (text.size)
        if (!read_lines(&batch, &text, &number, error))
            return false;
    if (records->len && !store(call, lines, records, error)) {
        call->stream.lines_in_doubt = store_is_in_doubt(*error) ? number : 0;
        return false;
    }
    call->stream.lines = number;
    return true;
}

/* A batch that meets a change of model is read again for the new one. */
static bool import_text(Call *call, Span text, GError **error) {
    while (!import_batch(call, text, error)) {
        if ((*error)->code != CF_ERROR_WRONG_MODEL || !call_renew_engine(call))
            return false;
        g_clear_error(error);
    }
    return true;
}

static bool check_type(const HttpRequest *request, GError **error) {
    return !request->content_type || !g_str_has_prefix(request->content_type, "multipart/") ||
           api_fail(error, API_MALFORMED,
                    "send the lines as the body itself: curl -X POST -T FILE");
}

bool import_lines(Call *call, size_t *used, GError **error) {
    const HttpRequest *request = &call->exchange->request;
    const char *last = memrchr(request->body, '\n', request->body_size);
    *used = last ? last + 1 - request->body : 0;
    return check_type(request, error) && import_text(call, (Span){request->body, *used}, error);
}

bool handle_import(Call *call, GError **error) {
    const HttpRequest *request = &call->exchange->request;
    if (!check_type(request, error) ||
        !import_text(call, (Span){request->body, request->body_size}, error))
        return false;
    GString *json = reply_begin();
    json_put_integer(json, "imported", (int64_t)call->stream.added);
    json_put_integer(json, "repeated", (int64_t)call->stream.repeated);
    return reply_send(call, 200, json);
}
