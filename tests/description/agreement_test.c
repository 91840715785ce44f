/* /openapi.json against the tables that the daemon runs on. */
#include "core/runtime/base/json.h"
#include "server/api/errors.h"
#include "server/api/routes.h"
#include "server/console/console.h"
#include "tests/support/test.h"

static cJSON *description;

static void parse(void) {
    const ConsoleFile *file = console_find("/openapi.json");
    description = cJSON_ParseWithLength(file->bytes, file->size);
    ck_assert_ptr_nonnull(description);
}

static void release(void) {
    cJSON_Delete(description);
}

/* The value at the end of some member names, through any $ref; NULL if there is none. */
#define at(value, ...) follow(value, (const char *[]){__VA_ARGS__, NULL})

static const cJSON *follow(const cJSON *value, const char *const *names) {
    for (; *names; names++)
        value = cJSON_GetObjectItemCaseSensitive(value, *names);
    const char *target = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(value, "$ref"));
    if (!target)
        return value;
    g_auto(GStrv) steps = g_strsplit(target + strlen("#/"), "/", 0);
    return follow(description, (const char *const *)steps);
}

static const char *text_at(const cJSON *value, const char *name) {
    const char *text = cJSON_GetStringValue(at(value, name));
    return text ? text : "";
}

static bool lists(const cJSON *array, const char *text) {
    const cJSON *item;
    cJSON_ArrayForEach(item, array) {
        if (g_str_equal(item->valuestring, text))
            return true;
    }
    return false;
}

static const cJSON *operation_of(const Route *route) {
    g_autofree char *method = g_ascii_strdown(route->method, -1);
    const cJSON *operation = at(description, "paths", route->path, method);
    ck_assert_msg(operation, "%s %s is not described", route->method, route->path);
    return operation;
}

static void check_schema(const ParameterSpec *spec, const cJSON *schema) {
    if (spec->type == TYPE_INTEGER || spec->type == TYPE_NUMBER)
        ck_assert_msg(cJSON_GetNumberValue(at(schema, "minimum")) == spec->minimum &&
                          cJSON_GetNumberValue(at(schema, "maximum")) == spec->maximum,
                      "%s has another range", spec->name);
    int choices = 0;
    for (; spec->choices && spec->choices[choices]; choices++)
        ck_assert_msg(lists(at(schema, "enum"), spec->choices[choices]), "%s lacks %s", spec->name,
                      spec->choices[choices]);
    if (choices)
        ck_assert_int_eq(cJSON_GetArraySize(at(schema, "enum")), choices);
    ck_assert_msg(scope_named(text_at(schema, "x-scope")) == spec->scope, "%s has another scope",
                  spec->name);
}

/* Checks one described parameter, or a band of one, and returns its bit. */
static ParameterSet check_parameter(const char *name, const cJSON *schema) {
    size_t stem = strcspn(name, ".");
    for (Parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++) {
        const ParameterSpec *spec = &PARAMETERS[parameter];
        if (span_is((Span){name, stem}, spec->name) && (!name[stem] || spec->has_bands)) {
            check_schema(spec, schema);
            return PARAMETER_BIT(parameter);
        }
    }
    ck_abort_msg("the daemon has no parameter %s", name);
    return 0;
}

typedef struct {
    ParameterSet all, required;
} Described;

static void add_members(Described *described, const cJSON *schema) {
    const cJSON *member;
    cJSON_ArrayForEach(member, at(schema, "properties")) {
        const char *name = member->string;
        ParameterSet bit = check_parameter(name, at(schema, "properties", name));
        described->all |= bit;
        described->required |= lists(at(schema, "required"), name) ? bit : 0;
    }
}

static void check_same(const char *place, const char *what, ParameterSet ours,
                       ParameterSet theirs) {
    for (Parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++)
        ck_assert_msg(!((ours ^ theirs) & PARAMETER_BIT(parameter)), "%s: is %s %s?", place,
                      PARAMETERS[parameter].name, what);
}

START_TEST(each_route_is_described) {
    const Route *route = &ROUTES[_i];
    if (route->native_action)
        return; /* CompreFace describes these */
    const cJSON *operation = operation_of(route), *item;
    ck_assert_str_eq(text_at(operation, "operationId"), route->action);
    ck_assert_str_eq(text_at(operation, "x-scope"), SCOPE_NAMES[route->scope]);
    ck_assert((route->scope == SCOPE_PUBLIC) == (at(operation, "security") != NULL));
    if (route->scope == SCOPE_PUBLIC)
        return; /* these read no parameters */
    Described described = {0};
    cJSON_ArrayForEach(item, at(operation, "parameters")) {
        described.all |= check_parameter(text_at(item, "name"), at(item, "schema"));
    }
    cJSON_ArrayForEach(item, at(at(operation, "requestBody"), "content")) {
        add_members(&described, at(item, "schema"));
    }
    check_same(route->action, "taken", described.all, route->parameters);
    check_same(route->action, "required", described.required, route->required);
}
END_TEST

START_TEST(nothing_else_is_described) {
    size_t operations = 0;
    const cJSON *path;
    cJSON_ArrayForEach(path, at(description, "paths")) {
        operations += cJSON_GetArraySize(path);
    }
    for (size_t i = 0; i < ROUTE_COUNT; i++)
        operations += ROUTES[i].native_action != NULL;
    ck_assert_uint_eq(operations, ROUTE_COUNT);
}
END_TEST

START_TEST(export_lines_are_described) {
    Described described = {0};
    add_members(&described, at(description, "components", "schemas", "Line"));
    check_same("Line", "taken", described.all, LINE_PARAMETERS);
    check_same("Line", "required", described.required, LINE_REQUIRED);
}
END_TEST

START_TEST(each_error_is_described_and_documented) {
    const cJSON *codes = at(description, "components", "schemas", "Error", "properties", "error",
                            "properties", "code", "enum");
    ck_assert_int_eq(cJSON_GetArraySize(codes), API_ERROR_COUNT);
    g_autofree char *page = NULL;
    ck_assert(g_file_get_contents(test_source_path("docs/api.md"), &page, NULL, NULL));
    for (const ErrorSpec *spec = ERRORS; spec < ERRORS + API_ERROR_COUNT; spec++) {
        g_autofree char *name = g_strdup_printf("Error%u", spec->status);
        g_autofree char *entry = g_strdup_printf("`%s`:", spec->code);
        g_autofree char *row = g_strdup_printf("| %u | `%s` |", spec->status, spec->code);
        const cJSON *response = at(description, "components", "responses", name);
        ck_assert_msg(lists(codes, spec->code) && strstr(text_at(response, "description"), entry),
                      "%s is not described under %u", spec->code, spec->status);
        ck_assert_msg(strstr(page, row), "docs/api.md lacks %s", row);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_unchecked_fixture(tests, parse, release);
    tcase_add_loop_test(tests, each_route_is_described, 0, (int)ROUTE_COUNT);
    tcase_add_test(tests, nothing_else_is_described);
    tcase_add_test(tests, export_lines_are_described);
    tcase_add_test(tests, each_error_is_described_and_documented);
}
