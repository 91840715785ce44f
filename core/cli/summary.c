#include "core/cli/summary.h"
#include "core/cli/terminal.h"

static const cJSON *member(const cJSON *object, const char *name) {
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

static double number(const cJSON *object, const char *name) {
    return cJSON_GetNumberValue(member(object, name));
}

static const char *text(const cJSON *object, const char *name) {
    const char *value = cJSON_GetStringValue(member(object, name));
    return value ? value : "?";
}

static void list_add(GString *list, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void list_add(GString *list, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_string_append(list, list->len ? ", " : "");
    g_string_append_vprintf(list, format, arguments);
    va_end(arguments);
}

static void print_list(const char *title, GString *list) {
    if (list->len)
        print_line(stdout, "%-12s%s", title, list->str);
    g_string_truncate(list, 0);
}

static void print_note(const CfModel *model, const char *title, const char *name) {
    g_autoptr(GString) list = g_string_new(NULL);
    const cJSON *note = member(model->notes, name), *item = NULL;
    if (cJSON_IsNumber(note))
        list_add(list, "%g", note->valuedouble);
    cJSON_ArrayForEach(item, note) {
        if (item->string && cJSON_IsNumber(item))
            list_add(list, "%s %g", item->string, item->valuedouble);
        else if (item->string && cJSON_IsString(item))
            list_add(list, "%s %s", item->string, item->valuestring);
        else if (cJSON_IsString(item))
            list_add(list, "%s", item->valuestring);
    }
    print_list(title, list);
}

void print_model(const CfModel *model) {
    print_line(stdout, "%-12s%s", "id", model->id);
    print_line(stdout, "%-12s%s", "method", model->method);
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; i < model->recipe.block_count; i++) {
        const CfFeature *block = &model->recipe.blocks[i];
        bool network = block->kind == CF_FEATURE_NETWORK;
        list_add(list, "%s (%zu values%s%s)", cf_feature_names[block->kind],
                 cf_feature_length(block), network ? ", " : "", network ? block->network.file : "");
    }
    print_list("features", list);
    for (int i = 0; i < model->modality_count; i++)
        list_add(list, "%s", model->modalities[i].name);
    print_list("modalities", list);
    print_line(stdout, "%-12s%zu values", "embedding", model->dimension);
    print_note(model, "people", "people");
    print_note(model, "samples", "samples");
    print_note(model, "settings", "settings");
    print_note(model, "tuned", "tuned");
    if (number(model->notes, "aliases") > 0)
        print_line(stdout,
                   "%-12s%g subject(s) look like another in the photos, and counted as that person",
                   "aliases", number(model->notes, "aliases"));
    for (int i = 0; i < model->recipe.block_count; i++)
        if (cf_model_block_is_raw(model, i))
            print_line(stdout, "%-12s%s is not calibrated; see `crossface calibrate --help`",
                       "warning", model->recipe.blocks[i].network.file);
    if (cf_model_holds_faces(model))
        print_line(stdout, "%-12s%s", "privacy",
                   "the model contains its training faces: guard it as biometric data");
}

static void add_estimate(Table *table, const cJSON *estimate) {
    static const char *const rates[] = {"rank1", "built_in_rank1", "verified", "built_in_verified"};
    table_row(table);
    table_cell(table, "%s in %s%s", text(estimate, "probe"), text(estimate, "gallery"),
               cJSON_IsTrue(member(estimate, "traced")) ? " *" : "");
    table_cell(table, "%g", number(estimate, "people"));
    for (size_t i = 0; i < G_N_ELEMENTS(rates); i++) {
        if (cJSON_IsNumber(member(estimate, rates[i])))
            table_cell(table, "%.1f%%", 100 * number(estimate, rates[i]));
        else
            table_cell(table, "-");
    }
}

static void explain_traced(const cJSON *estimates) {
    const cJSON *estimate = NULL;
    bool traced = false;
    cJSON_ArrayForEach(estimate, estimates) traced |= cJSON_IsTrue(member(estimate, "traced"));
    if (traced)
        puts("* People have one photo each. If the other pictures were drawn from it or taken with "
             "it,\n  expect far less against another photo.");
}

void print_estimates(const CfModel *model) {
    const cJSON *estimates = member(model->notes, "estimates"), *estimate = NULL;
    const cJSON *held_out = member(model->notes, "held_out");
    if (cJSON_GetArraySize(estimates) > 0) {
        printf("\nEstimated on held-out training people:\n");
        Table *table = table_titled((const char *[]){"search", "people", "rank-1", "built-in",
                                                     "verified at 0.1%", "built-in", NULL});
        cJSON_ArrayForEach(estimate, estimates) add_estimate(table, estimate);
        table_finish(table);
        explain_traced(estimates);
    } else if (cJSON_IsNumber(member(held_out, "rank1"))) {
        printf("\nEstimated on held-out training people: rank-1 %.1f%% in galleries of %.0f.\n",
               100 * number(held_out, "rank1"), number(held_out, "people"));
    }
}

void print_calibration(const CfModel *model) {
    putchar('\n');
    Table *table = table_titled((const char *[]){"calibration", "impostor pairs", NULL});
    for (int a = 0; a < model->modality_count; a++)
        for (int b = a; b < model->modality_count; b++) {
            table_row(table);
            table_cell(table, "%s with %s", model->modalities[a].name, model->modalities[b].name);
            if (model->calibration[a][b].pairs > 0)
                table_cell(table, "%.0f", model->calibration[a][b].pairs);
            else
                table_cell(table, "none");
        }
    table_finish(table);
}
