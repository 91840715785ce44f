#include "server/gallery/duplicates.h"
#include "server/api/call.h"
#include "server/api/handlers.h"

static void put_texts(GString *json, const char *name, const char *first, const char *second) {
    json_open(json, name, '[');
    json_put_text(json, NULL, first);
    json_put_text(json, NULL, second);
    json_close(json, ']');
}

static void put_duplicate(GString *json, const void *item) {
    const Duplicate *duplicate = item;
    const Template *first = duplicate->templates[0], *second = duplicate->templates[1];
    put_texts(json, "subjects", first->subject, second->subject);
    json_put_number(json, "score", duplicate->score);
    json_put_number(json, "false_match_chance", duplicate->false_match_chance);
    put_texts(json, "templates", first->id, second->id);
    put_texts(json, "modalities", first->modality, second->modality);
    json_open(json, "has_crop", '[');
    json_put_bool(json, NULL, first->has_crop);
    json_put_bool(json, NULL, second->has_crop);
    json_close(json, ']');
    json_open(json, "metadata", '[');
    json_put_raw(json, NULL, duplicate->metadata[0]);
    json_put_raw(json, NULL, duplicate->metadata[1]);
    json_close(json, ']');
}

bool handle_list_duplicates(Call *call, GError **error) {
    DuplicateQuery query = {.engine = call->engine,
                            .gallery = call->gallery,
                            .false_match_rate = call_number(call, P_FALSE_MATCH_RATE),
                            .after = call_text(call, P_AFTER),
                            .limit = (size_t)call_number(call, P_LIMIT)};
    g_auto(DuplicatePage) page = {0};
    if (!duplicates_list(call->service, &query, &page, error))
        return false;
    GString *json = reply_begin();
    reply_put_list(json, "pairs", page.duplicates, put_duplicate);
    json_put_integer(json, "total", (int64_t)page.total);
    json_put_text(json, "next", page.next);
    json_put_bool(json, "complete", page.complete);
    json_put_number(json, "progress", page.progress);
    json_put_number(json, "false_match_rate", page.false_match_rate);
    json_put_rounded(json, "expected_false_pairs", page.expected_false_pairs);
    return reply_send(call, page.complete ? 200 : 202, json);
}
