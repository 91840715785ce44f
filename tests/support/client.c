#include "tests/support/client.h"

#include "tests/support/test.h"

#include <stdlib.h>

Client *client_new(const char *url, const char *key) {
    Client *client = g_new(Client, 1);
    *client = (Client){.reply.body = g_string_new(NULL),
                       .curl = curl_easy_init(),
                       .url = g_strdup(url),
                       .key = key};
    return client;
}

void client_free(Client *client) {
    g_string_free(client->reply.body, true);
    cJSON_Delete(client->reply.json);
    curl_easy_cleanup(client->curl);
    g_free(client->url);
    g_free(client);
}

static size_t keep(char *data, size_t size, size_t count, void *body) {
    g_string_append_len(body, data, (gssize)(size * count));
    return size * count;
}

static struct curl_slist *request_headers(const Client *client) {
    g_autofree char *key =
        client->key ? g_strconcat("Authorization: Bearer ", client->key, NULL) : NULL;
    struct curl_slist *headers = key ? curl_slist_append(NULL, key) : NULL;
    return client->header ? curl_slist_append(headers, client->header) : headers;
}

static const Reply *perform(Client *client, long status, const char *method, const char *target) {
    g_autofree char *url = g_strconcat(client->url, target, NULL);
    g_autoptr(GString) body = g_string_new(NULL);
    struct curl_slist *headers = request_headers(client);
    CURL *curl = client->curl;
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, body);
    CURLcode outcome = curl_easy_perform(curl);
    curl_slist_free_all(headers);

    Reply *reply = &client->reply;
    cJSON_Delete(reply->json);
    g_string_free(reply->body, true);
    *reply = (Reply){.body = g_steal_pointer(&body)};
    if (outcome == CURLE_OK)
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply->status);
    if (g_strcmp0(reply_header(client, "Content-Type"), "application/json") == 0)
        reply->json = cJSON_Parse(reply->body->str);
    if (status != ANY_STATUS && reply->status != status)
        ck_abort_msg("%s %.200s: wanted %ld, got %ld (%s): %.400s", method, target, status,
                     reply->status, curl_easy_strerror(outcome), reply->body->str);
    return reply;
}

const Reply *ask(Client *client, long status, Span body, const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *line = g_strdup_vprintf(format, values);
    va_end(values);
    g_auto(GStrv) words = g_strsplit(line, " ", 2);
    curl_easy_setopt(client->curl, CURLOPT_HTTPGET, 1L);
    if (body.data) {
        curl_easy_setopt(client->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body.size);
        curl_easy_setopt(client->curl, CURLOPT_POSTFIELDS, body.data);
    }
    return perform(client, status, words[0], words[1]);
}

const Reply *ask_with_parts(Client *client, long status, const Part *parts, const char *target) {
    curl_mime *form = curl_mime_init(client->curl);
    for (; parts->name; parts++) {
        curl_mimepart *part = curl_mime_addpart(form);
        curl_mime_name(part, parts->name);
        curl_mime_data(part, parts->value.data, parts->value.size);
    }
    curl_easy_setopt(client->curl, CURLOPT_MIMEPOST, form);
    const Reply *reply = perform(client, status, "POST", target);
    curl_mime_free(form);
    return reply;
}

const char *reply_header(const Client *client, const char *name) {
    struct curl_header *header = NULL;
    bool found = curl_easy_header(client->curl, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK;
    return found ? header->value : NULL;
}

const cJSON *reply_item(const Reply *reply, const char *path) {
    g_auto(GStrv) steps = g_strsplit(path, ".", 0);
    const cJSON *item = reply->json;
    for (char **step = steps; *step; step++)
        item = cJSON_IsArray(item) ? cJSON_GetArrayItem(item, (int)strtol(*step, NULL, 10))
                                   : cJSON_GetObjectItemCaseSensitive(item, *step);
    return item;
}

static const cJSON *typed_item(const Reply *reply, const char *path, int types) {
    const cJSON *item = reply_item(reply, path);
    if (!item || !(item->type & types))
        ck_abort_msg("%s is absent or of another type in %.600s", path, reply->body->str);
    return item;
}

const char *reply_text(const Reply *reply, const char *path) {
    const cJSON *item = typed_item(reply, path, cJSON_String | cJSON_NULL);
    return item->valuestring ? item->valuestring : "(null)";
}

double reply_number(const Reply *reply, const char *path) {
    return typed_item(reply, path, cJSON_Number)->valuedouble;
}

bool reply_flag(const Reply *reply, const char *path) {
    return cJSON_IsTrue(typed_item(reply, path, cJSON_True | cJSON_False));
}

int reply_count(const Reply *reply, const char *path) {
    return cJSON_GetArraySize(typed_item(reply, path, cJSON_Array | cJSON_Object));
}

void assert_text(const Reply *reply, const char *path, const char *text) {
    ck_assert_msg(g_str_equal(reply_text(reply, path), text), "%s is not %s in %.600s", path, text,
                  reply->body->str);
}

void assert_error(const Reply *reply, const char *code, const char *words) {
    assert_text(reply, "error.code", code);
    ck_assert_msg(strstr(reply_text(reply, "error.message"), words), "no \"%s\" in %.600s", words,
                  reply->body->str);
}
