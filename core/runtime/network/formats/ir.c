#include "core/runtime/network/formats/ir.h"

#include <stdlib.h>

enum { LARGEST_SIDE = 4096 };

typedef struct {
    GPtrArray *operations;
    GHashTable *by_id;
} Reader;

static void free_operation(void *item) {
    CfOperation *operation = item;
    g_free(operation->type);
    g_hash_table_unref(operation->attributes);
    g_free(operation);
}

static const char *attribute(const char **names, const char **values, const char *name) {
    for (; *names; names++, values++)
        if (g_str_equal(*names, name))
            return *values;
    return "";
}

/* Whether the open elements, from the innermost outwards, are those of `path`. */
static bool is_at(GMarkupParseContext *context, const char *const *path) {
    const GSList *open = g_markup_parse_context_get_element_stack(context);
    for (; *path && open && g_str_equal(open->data, *path); open = open->next)
        path++;
    return !*path;
}
#define IS_AT(context, ...) is_at(context, (const char *[]){__VA_ARGS__, NULL})

static CfOperation *last_operation(const Reader *reader) {
    return reader->operations->pdata[reader->operations->len - 1];
}

static void add_operation(Reader *reader, const char **names, const char **values) {
    CfOperation *operation = g_new0(CfOperation, 1);
    operation->type = g_strdup(attribute(names, values, "type"));
    operation->attributes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    operation->index = (int)reader->operations->len;
    g_ptr_array_add(reader->operations, operation);
    g_hash_table_insert(reader->by_id, g_strdup(attribute(names, values, "id")), operation);
}

static void add_edge(Reader *reader, const char **names, const char **values, GError **error) {
    CfOperation *from = g_hash_table_lookup(reader->by_id, attribute(names, values, "from-layer"));
    CfOperation *to = g_hash_table_lookup(reader->by_id, attribute(names, values, "to-layer"));
    long port = strtol(attribute(names, values, "to-port"), NULL, 10);
    if (!from || !to || from->index >= to->index || port < 0 || port >= CF_IR_INPUTS) {
        cf_set_error(error, CF_ERROR_BAD_MODEL, "its layers are out of order, or have many inputs");
        return;
    }
    to->inputs[port] = from;
    from->readers++;
}

static void start_element(GMarkupParseContext *context, G_GNUC_UNUSED const char *element,
                          const char **names, const char **values, void *data, GError **error) {
    Reader *reader = data;
    if (IS_AT(context, "layer"))
        add_operation(reader, names, values);
    else if (IS_AT(context, "edge"))
        add_edge(reader, names, values, error);
    else if (IS_AT(context, "data", "layer"))
        for (; *names; names++, values++)
            g_hash_table_insert(last_operation(reader)->attributes, g_strdup(*names),
                                g_strdup(*values));
}

static void read_text(GMarkupParseContext *context, const char *text, gsize length, void *data,
                      GError **error) {
    if (!IS_AT(context, "dim", "port", "output", "layer"))
        return;
    CfOperation *operation = last_operation(data);
    g_autofree char *digits = g_strndup(text, length);
    long side = strtol(digits, NULL, 10);
    if (operation->rank == CF_IR_RANK || side < 1 || side > LARGEST_SIDE)
        cf_set_error(error, CF_ERROR_BAD_MODEL, "a %s layer has no fixed, small shape",
                     operation->type);
    else
        operation->sides[operation->rank++] = (int)side;
}

GPtrArray *cf_ir_read(GBytes *xml, GError **error) {
    static const GMarkupParser parser = {.start_element = start_element, .text = read_text};
    g_autoptr(GPtrArray) operations = g_ptr_array_new_with_free_func(free_operation);
    g_autoptr(GHashTable) by_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Reader reader = {operations, by_id};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, &reader, NULL);
    g_autoptr(GError) cause = NULL;
    if (!g_markup_parse_context_parse(context, g_bytes_get_data(xml, NULL),
                                      (gssize)g_bytes_get_size(xml), &cause) ||
        !g_markup_parse_context_end_parse(context, &cause))
        return cf_fail_null(error, CF_ERROR_BAD_MODEL, "%s", cause->message);
    return g_steal_pointer(&operations);
}

const char *cf_operation_text(const CfOperation *operation, const char *name) {
    const char *text = g_hash_table_lookup(operation->attributes, name);
    return text ? text : "";
}

long cf_operation_number(const CfOperation *operation, const char *name) {
    g_auto(GStrv) items = g_strsplit(cf_operation_text(operation, name), ",", -1);
    long first = *items ? strtol(*items, NULL, 10) : -1;
    for (char **item = items; *item; item++)
        if (strtol(*item, NULL, 10) != first)
            return -1;
    return first;
}

size_t cf_operation_size(const CfOperation *operation) {
    size_t size = 1;
    for (int i = 0; i < operation->rank; i++)
        size *= operation->sides[i];
    return size;
}
