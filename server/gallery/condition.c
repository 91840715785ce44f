#include "server/gallery/condition.h"

#include <sodium.h>

static void clear_range(void *data) {
    TermRange *range = data;
    g_clear_pointer(&range->low, g_byte_array_unref);
    g_clear_pointer(&range->high, g_byte_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TermRange, clear_range)

static void free_condition(void *ranges) {
    g_array_unref(ranges);
}

static GArray *add_condition(GPtrArray *conditions) {
    GArray *ranges = g_array_new(false, false, sizeof(TermRange));
    g_array_set_clear_func(ranges, clear_range);
    g_ptr_array_add(conditions, ranges);
    return ranges;
}

/* The least string of bytes that is greater. */
static GByteArray *just_after(GByteArray *term) {
    return g_byte_array_append(term, (const uint8_t *)"", 1);
}

static bool refuse(const char *what, GError **error) {
    return cf_fail(error, CF_ERROR_INVALID, "filter: %s", what);
}

static bool add_equality(GArray *ranges, const char *path, const cJSON *value, GError **error) {
    if (cJSON_IsObject(value) || cJSON_IsArray(value))
        return refuse("a value must be a string, a number, true, false or null; for one of "
                      "several, write {\"in\": [...]}",
                      error);
    if (cJSON_IsNumber(value) && ABS(value->valuedouble) >= 0x1p53)
        return refuse("numbers of 2^53 and more cannot be told apart; keep such ids as strings",
                      error);
    TermRange range = {term_new(path, value), just_after(term_new(path, value))};
    g_array_append_val(ranges, range);
    return true;
}

static bool add_alternatives(GArray *ranges, const char *path, const cJSON *list, GError **error) {
    if (!cJSON_IsArray(list))
        return refuse("'in' takes an array", error);
    if (cJSON_GetArraySize(list) > MAX_ALTERNATIVES)
        return cf_fail(error, CF_ERROR_TOO_LARGE, "filter: 'in' takes at most %d values",
                       MAX_ALTERNATIVES);
    for (const cJSON *value = list->child; value; value = value->next)
        if (!add_equality(ranges, path, value, error))
            return false;
    return true;
}

/* Narrows `range`, which starts as all the values of the first bound's type. */
static bool add_bound(TermRange *range, const char *path, const cJSON *bound, GError **error) {
    if (!cJSON_IsNumber(bound) &&
        !(cJSON_IsString(bound) && strlen(bound->valuestring) < TERM_TEXT_BYTES))
        return refuse("a bound must be a number, or a string of under 256 bytes", error);
    g_autoptr(GByteArray) prefix = term_prefix(path, bound);
    if (!range->low) {
        *range = (TermRange){term_prefix(path, bound), term_prefix(path, bound)};
        range->high->data[prefix->len - 1]++;
    } else if (memcmp(range->low->data, prefix->data, prefix->len) != 0) {
        return refuse("the bounds of a range must be both numbers or both strings", error);
    }
    bool lower = bound->string[0] == 'g', inclusive = bound->string[2] == 'e';
    GByteArray *edge = term_new(path, bound), **side = lower ? &range->low : &range->high;
    if (lower != inclusive)
        just_after(edge);
    bool narrower = lower ? term_compare(edge, *side) > 0 : term_compare(edge, *side) < 0;
    g_byte_array_unref(narrower ? *side : edge);
    if (narrower)
        *side = edge;
    return true;
}

static bool add_operator(GPtrArray *conditions, TermRange *range, const char *path,
                         const cJSON *operand, GError **error) {
    static const char *const BOUNDS[] = {"gt", "gte", "lt", "lte", NULL};
    if (g_str_equal(operand->string, "eq"))
        return add_equality(add_condition(conditions), path, operand, error);
    if (g_str_equal(operand->string, "in"))
        return add_alternatives(add_condition(conditions), path, operand, error);
    if (g_strv_contains(BOUNDS, operand->string))
        return add_bound(range, path, operand, error);
    return refuse("the operators are eq, in, gt, gte, lt and lte; reach into an object with a "
                  "dotted name, such as \"badge.colour\"",
                  error);
}

static bool add_member(GPtrArray *conditions, const cJSON *member, GError **error) {
    if (!cJSON_IsObject(member))
        return add_equality(add_condition(conditions), member->string, member, error);
    if (!member->child)
        return refuse("a condition is empty", error);
    g_auto(TermRange) range = {0};
    for (const cJSON *operand = member->child; operand; operand = operand->next)
        if (!add_operator(conditions, &range, member->string, operand, error))
            return false;
    if (range.low)
        g_array_append_vals(add_condition(conditions), &range, 1);
    range = (TermRange){0};
    return true;
}

GPtrArray *conditions_parse(const cJSON *filter, GError **error) {
    if (!cJSON_IsObject(filter))
        return cf_fail_null(error, CF_ERROR_INVALID, "filter: must be a JSON object");
    g_autoptr(GPtrArray) conditions = g_ptr_array_new_with_free_func(free_condition);
    for (const cJSON *member = filter->child; member; member = member->next) {
        if (!add_member(conditions, member, error))
            return NULL;
        if (conditions->len > MAX_CONDITIONS)
            return cf_fail_null(error, CF_ERROR_TOO_LARGE,
                                "filter: more than the limit of %d conditions", MAX_CONDITIONS);
    }
    return g_steal_pointer(&conditions);
}

static bool condition_holds(const GArray *ranges, const GPtrArray *terms) {
    for (size_t r = 0; r < ranges->len; r++) {
        TermRange range = g_array_index(ranges, TermRange, r);
        for (size_t t = 0; t < terms->len; t++)
            if (term_compare(terms->pdata[t], range.low) >= 0 &&
                term_compare(terms->pdata[t], range.high) < 0)
                return true;
    }
    return false;
}

bool conditions_hold(const GPtrArray *conditions, const char *metadata) {
    g_autoptr(GPtrArray) terms = terms_of(metadata);
    for (size_t i = 0; i < conditions->len; i++)
        if (!condition_holds(conditions->pdata[i], terms))
            return false;
    return true;
}

static void hash_counted(crypto_generichash_state *state, unsigned count, const uint8_t *bytes) {
    crypto_generichash_update(state, (const uint8_t *)&count, sizeof count);
    if (bytes)
        crypto_generichash_update(state, bytes, count);
}

void conditions_hash(const GPtrArray *conditions, uint8_t hash[FILTER_HASH_SIZE]) {
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, FILTER_HASH_SIZE);
    for (size_t i = 0; i < conditions->len; i++) {
        const GArray *ranges = conditions->pdata[i];
        hash_counted(&state, ranges->len, NULL);
        for (size_t r = 0; r < ranges->len; r++) {
            TermRange range = g_array_index(ranges, TermRange, r);
            hash_counted(&state, range.low->len, range.low->data);
            hash_counted(&state, range.high->len, range.high->data);
        }
    }
    crypto_generichash_final(&state, hash, FILTER_HASH_SIZE);
}
