/* A gallery as NDJSON, made a piece at a time as the client takes it. */
#include "server/api/call.h"
#include "server/api/handlers.h"

enum { PAGE_RECORDS = 128, PIECE_BYTES = 1 << 20 };

typedef struct {
    const Call *call;
    GString *lines;
} Piece;

static void put_optional(GString *json, const Call *call, const Record *record) {
    if (record->metadata)
        json_put_raw(json, "metadata", record->metadata);
    if (record->template_metadata)
        json_put_raw(json, "template_metadata", record->template_metadata);
    if (record->fingerprint)
        json_put_base64(json, "fingerprint", record->fingerprint, FINGERPRINT_SIZE);
    if (record->crop && call_flag(call, P_CROPS))
        json_put_base64(json, "crop", g_bytes_get_data(record->crop, NULL),
                        g_bytes_get_size(record->crop));
}

static void put_line(const Record *record, void *context) {
    const Piece *piece = context;
    const CfModel *model = piece->call->engine->model;
    GString *json = piece->lines;
    json_open(json, NULL, '{');
    json_put_text(json, "id", record->id);
    json_put_text(json, "subject", record->subject);
    json_put_text(json, "modality", model->modalities[record->modality].name);
    json_put_text(json, "model", model->id);
    json_put_time(json, "created", record->created);
    json_put_time(json, "subject_created", record->subject_created);
    json_put_base64(json, "embedding", record->embedding, model->dimension * sizeof(float));
    put_optional(json, piece->call, record);
    g_string_append(json, "}\n");
}

HttpPiece export_piece(Call *call, GBytes **piece, GError **error) {
    g_autoptr(GString) lines = g_string_sized_new(PIECE_BYTES);
    while (!call->export.done && lines->len < PIECE_BYTES)
        if (!export_page(call->service, call->engine, call->gallery, &call->export, PAGE_RECORDS,
                         put_line, &(Piece){call, lines}, error))
            return HTTP_PIECE_FAILED;
    *piece = g_string_free_to_bytes(g_steal_pointer(&lines));
    return call->export.done ? HTTP_PIECE_LAST : HTTP_PIECE_MORE;
}

/* The first piece is made before the status is sent, so that most failures are proper errors. */
bool handle_export(Call *call, GError **error) {
    GBytes *piece = NULL;
    HttpPiece outcome = export_piece(call, &piece, error);
    if (outcome == HTTP_PIECE_FAILED)
        return false;
    http_reply_set(&call->exchange->reply, 200, "application/x-ndjson", piece);
    call->exchange->reply.streamed = outcome == HTTP_PIECE_MORE;
    return true;
}
