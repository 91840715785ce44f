#include "server/gallery/condition.h"

#include <sodium.h>

static void clear_range(void *data) {
    TermRange *range = data;
    g_clear_pointer(&range->low, g_byte_array_unref);
    g_clear_pointer(&range->high, g_byte_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TermRange, clear_range)

static void clear_condition(void *data) {
    Condition *condition = data;
    for (size_t i = 0; i < condition->count; i++)
        g_array_unref(condition->clauses[i].ranges);
    g_free(condition->clauses);
    g_clear_pointer(&condition->missing.ranges, g_array_unref);
}

static GArray *ranges_new(void) {
    GArray *ranges = g_array_new(false, false, sizeof(TermRange));
    g_array_set_clear_func(ranges, clear_range);
    return ranges;
}

static void add_range(GArray *ranges, TermRange range) {
    g_array_append_val(ranges, range);
}

/* Gives the new clause's ranges, to be filled. */
static GArray *add_clause(Condition *condition, bool negated) {
    condition->clauses = g_renew(Clause, condition->clauses, condition->count + 1);
    condition->clauses[condition->count] = (Clause){ranges_new(), negated};
    return condition->clauses[condition->count++].ranges;
}

/* The least string of bytes that is greater. */
static GByteArray *just_after(GByteArray *term) {
    return g_byte_array_append(term, (const uint8_t *)"", 1);
}

/* All text but "", which is how a spreadsheet leaves a value out. */
static TermRange filled_text(const char *path) {
    TermRange range = term_range_of_types(path, TERM_TEXT, TERM_TEXT);
    just_after(range.low);
    return range;
}

static void add_any_value(GArray *ranges, const char *path) {
    add_range(ranges, term_range_of_types(path, TERM_FALSE, TERM_NUMBER));
    add_range(ranges, filled_text(path));
    add_range(ranges, term_range_of_types(path, TERM_TRUE, TERM_TRUE));
    add_range(ranges, term_range_inside(path));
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
    add_range(ranges, (TermRange){term_new(path, value), just_after(term_new(path, value))});
    return true;
}

static bool add_alternatives(GArray *ranges, const char *path, const cJSON *list, GError **error) {
    if (!cJSON_IsArray(list))
        return refuse("'in' takes an array", error);
    if (cJSON_GetArraySize(list) > MAX_ALTERNATIVES)
        return cf_fail(error, CF_ERROR_TOO_LARGE, "filter: '%s' takes at most %d values",
                       list->string, MAX_ALTERNATIVES);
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

static bool add_inequality(Condition *condition, const char *path, const cJSON *operand,
                           GError **error) {
    add_any_value(add_clause(condition, false), path);
    return (cJSON_IsArray(operand) ? add_alternatives : add_equality)(add_clause(condition, true),
                                                                      path, operand, error);
}

static bool add_operator(Condition *condition, TermRange *range, const char *path,
                         const cJSON *operand, GError **error) {
    static const char *const BOUNDS[] = {"gt", "gte", "lt", "lte", NULL};
    const char *name = operand->string;
    if (g_str_equal(name, "eq"))
        return add_equality(add_clause(condition, false), path, operand, error);
    if (g_str_equal(name, "ne"))
        return add_inequality(condition, path, operand, error);
    if (g_str_equal(name, "in"))
        return add_alternatives(add_clause(condition, false), path, operand, error);
    if (g_strv_contains(BOUNDS, name))
        return add_bound(range, path, operand, error);
    if (g_str_equal(name, "exists"))
        add_any_value(add_clause(condition, cJSON_IsFalse(operand)), path);
    else if (g_str_equal(name, "or_missing"))
        condition->or_missing = cJSON_IsTrue(operand);
    else
        return refuse("the operators are eq, ne, in, gt, gte, lt, lte, exists and or_missing; "
                      "reach into an object with a dotted name, such as \"badge.colour\"",
                      error);
    return cJSON_IsBool(operand) || refuse("'exists' and 'or_missing' take true or false", error);
}

/* The values that a condition can judge: those of its range's type, or any if it has no range. */
static void add_comparable(GArray *ranges, const char *path, const TermRange *range) {
    if (!range->low)
        add_any_value(ranges, path);
    else if (term_parts(range->low->data, range->low->len).type == TERM_TEXT)
        add_range(ranges, filled_text(path));
    else
        add_range(ranges, term_range_of_types(path, TERM_NUMBER, TERM_NUMBER));
}

static bool read_condition(Condition *condition, const cJSON *member, GError **error) {
    const char *path = member->string;
    g_auto(TermRange) range = {0};
    if (!cJSON_IsObject(member) && !add_equality(add_clause(condition, false), path, member, error))
        return false;
    for (const cJSON *operand = member->child; operand; operand = operand->next)
        if (!add_operator(condition, &range, path, operand, error))
            return false;
    condition->missing = (Clause){ranges_new(), true};
    add_comparable(condition->missing.ranges, path, &range);
    if (range.low)
        add_range(add_clause(condition, false), range);
    range = (TermRange){0};
    return condition->count ||
           refuse(member->child ? "'or_missing' needs another operator beside it; to choose only "
                                  "those without the field, write {\"exists\": false}"
                                : "a condition is empty",
                  error);
}

GArray *conditions_parse(const char *filter, GError **error) {
    g_autoptr(cJSON) object = cJSON_Parse(filter);
    if (!cJSON_IsObject(object))
        return cf_fail_null(error, CF_ERROR_INVALID, "filter: must be a JSON object");
    int count = cJSON_GetArraySize(object);
    if (count > MAX_CONDITIONS)
        return cf_fail_null(error, CF_ERROR_TOO_LARGE,
                            "filter: more than the limit of %d conditions", MAX_CONDITIONS);
    g_autoptr(GArray) conditions = g_array_new(false, true, sizeof(Condition));
    g_array_set_clear_func(conditions, clear_condition);
    Condition *next = (Condition *)g_array_set_size(conditions, count)->data;
    for (const cJSON *member = object->child; member; member = member->next)
        if (!read_condition(next++, member, error))
            return NULL;
    return g_steal_pointer(&conditions);
}

static bool clause_holds(const Clause *clause, const GPtrArray *terms) {
    for (size_t r = 0; r < clause->ranges->len; r++) {
        TermRange range = g_array_index(clause->ranges, TermRange, r);
        for (size_t t = 0; t < terms->len; t++)
            if (term_compare(terms->pdata[t], range.low) >= 0 &&
                term_compare(terms->pdata[t], range.high) < 0)
                return !clause->negated;
    }
    return clause->negated;
}

static bool condition_holds(const Condition *condition, const GPtrArray *terms) {
    for (size_t i = 0; i < condition->count; i++)
        if (!clause_holds(&condition->clauses[i], terms))
            return condition->or_missing && clause_holds(&condition->missing, terms);
    return true;
}

bool conditions_hold(const Condition *conditions, size_t count, const char *metadata) {
    g_autoptr(GPtrArray) terms = terms_of(metadata);
    for (size_t i = 0; i < count; i++)
        if (!condition_holds(&conditions[i], terms))
            return false;
    return true;
}

static void hash_number(crypto_generichash_state *state, uint64_t number) {
    crypto_generichash_update(state, (const uint8_t *)&number, sizeof number);
}

static void hash_term(crypto_generichash_state *state, const GByteArray *term) {
    hash_number(state, term->len);
    crypto_generichash_update(state, term->data, term->len);
}

static void hash_clause(crypto_generichash_state *state, const Clause *clause) {
    hash_number(state, 2 * (uint64_t)clause->ranges->len + clause->negated);
    for (size_t r = 0; r < clause->ranges->len; r++) {
        hash_term(state, g_array_index(clause->ranges, TermRange, r).low);
        hash_term(state, g_array_index(clause->ranges, TermRange, r).high);
    }
}

void conditions_hash(const Condition *conditions, size_t count, uint8_t hash[FILTER_HASH_SIZE]) {
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, FILTER_HASH_SIZE);
    for (size_t c = 0; c < count; c++) {
        hash_number(&state, 2 * conditions[c].count + conditions[c].or_missing);
        for (size_t i = 0; i < conditions[c].count; i++)
            hash_clause(&state, &conditions[c].clauses[i]);
        if (conditions[c].or_missing)
            hash_clause(&state, &conditions[c].missing);
    }
    crypto_generichash_final(&state, hash, FILTER_HASH_SIZE);
}
