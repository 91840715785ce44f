#include "server/gallery/metadata.h"

#include "server/text/json_reader.h"

bool name_check(const char *field, const char *name, GError **error) {
    if (!name)
        return true;
    size_t size = strlen(name);
    if (size > MAX_NAME_BYTES)
        return cf_fail(error, CF_ERROR_TOO_LARGE, "%s: longer than the limit of %d bytes", field,
                       MAX_NAME_BYTES);
    return (size && g_utf8_validate(name, -1, NULL)) ||
           cf_fail(error, CF_ERROR_INVALID, "%s: must be UTF-8 text, and not empty", field);
}

static size_t count_values(const cJSON *json) {
    size_t count = 0;
    for (const cJSON *child = json->child; child; child = child->next)
        count += 1 + count_values(child);
    return count;
}

bool metadata_check(const char *metadata, GError **error) {
    if (!metadata)
        return true;
    if (strlen(metadata) > MAX_METADATA_BYTES)
        return cf_fail(error, CF_ERROR_TOO_LARGE, "metadata: larger than the limit of %d bytes",
                       MAX_METADATA_BYTES);
    g_autoptr(cJSON) object = cJSON_ParseWithOpts(metadata, NULL, true);
    if (!cJSON_IsObject(object) || !g_utf8_validate(metadata, -1, NULL))
        return cf_fail(error, CF_ERROR_INVALID, "metadata: must be a JSON object");
    return count_values(object) <= MAX_METADATA_VALUES ||
           cf_fail(error, CF_ERROR_TOO_LARGE, "metadata: more than the limit of %d values",
                   MAX_METADATA_VALUES);
}

static void set_member(cJSON *object, const char *name, cJSON *value) {
    if (cJSON_GetObjectItemCaseSensitive(object, name))
        cJSON_ReplaceItemInObjectCaseSensitive(object, name, value);
    else
        cJSON_AddItemToObject(object, name, value);
}

static void apply_patch(cJSON *object, const cJSON *patch) {
    for (const cJSON *member = patch->child; member; member = member->next) {
        const char *name = member->string;
        if (cJSON_IsNull(member)) {
            cJSON_DeleteItemFromObjectCaseSensitive(object, name);
        } else if (cJSON_IsObject(member)) {
            if (!cJSON_IsObject(cJSON_GetObjectItemCaseSensitive(object, name)))
                set_member(object, name, cJSON_CreateObject());
            apply_patch(cJSON_GetObjectItemCaseSensitive(object, name), member);
        } else {
            set_member(object, name, cJSON_Duplicate(member, true));
        }
    }
}

static void add_missing(cJSON *object, const cJSON *other) {
    for (const cJSON *member = other->child; member; member = member->next)
        if (!cJSON_GetObjectItemCaseSensitive(object, member->string))
            cJSON_AddItemToObject(object, member->string, cJSON_Duplicate(member, true));
}

static char *combine(Db *db, const char *metadata, const char *other,
                     void (*merge)(cJSON *object, const cJSON *other)) {
    /* An import gives each of a subject's templates the same text, nulls and all. */
    if (!other || g_str_equal(metadata, other))
        return g_strdup(metadata);
    g_autoptr(cJSON) object = json_parse_exactly(metadata), addition = json_parse_exactly(other);
    if (object && addition)
        merge(object, addition);
    char *text = object ? cJSON_PrintUnformatted(object) : g_strdup(other);
    GError *error = NULL;
    if (!metadata_check(text, &error))
        db_take_error(db, error);
    return text;
}

char *metadata_patch(Db *db, const char *metadata, const char *patch) {
    return combine(db, metadata, patch, apply_patch);
}

char *metadata_complete(Db *db, const char *metadata, const char *other) {
    return combine(db, metadata, other, add_missing);
}
