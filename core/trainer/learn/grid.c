#include "core/trainer/learn/grid.h"

#include <math.h>

enum { MOST_COMBINATIONS = 1000 };

static int find_parameter(const CfMethod *method, const char *name, GError **error) {
    g_autoptr(GString) known = g_string_new(NULL);
    for (int p = 0; p < method->parameter_count; p++) {
        if (g_ascii_strcasecmp(name, method->parameters[p].name) == 0)
            return p;
        g_string_append_printf(known, "%s%s", p ? ", " : "", method->parameters[p].name);
    }
    cf_set_error(error, CF_ERROR_INVALID, "%s has no parameter '%s'; it has %s", method->name, name,
                 known->len ? known->str : "none");
    return -1;
}

static void offer_candidates(const CfParameter *parameter, CfChoices *choices) {
    choices->count = parameter->candidate_count;
    memcpy(choices->values, parameter->candidates, sizeof choices->values);
}

static bool read_value(const CfParameter *parameter, const char *text, double *value,
                       GError **error) {
    char *end;
    *value = g_ascii_strtod(text, &end);
    if (end == text || *end || !(*value >= parameter->minimum && *value <= parameter->maximum) ||
        (parameter->integer && *value != floor(*value)))
        return cf_fail(error, CF_ERROR_INVALID, "%s must be a %s from %g to %g, not '%s'",
                       parameter->name, parameter->integer ? "whole number" : "number",
                       parameter->minimum, parameter->maximum, text);
    return true;
}

static bool read_choices(const CfParameter *parameter, const char *text, CfChoices *choices,
                         GError **error) {
    if (g_ascii_strcasecmp(text, "cv") == 0) {
        offer_candidates(parameter, choices);
        return choices->count ||
               cf_fail(error, CF_ERROR_INVALID,
                       "%s has no usual candidates; list the values to try, with commas",
                       parameter->name);
    }
    if (g_regex_match_simple(",0\\d", text, 0, 0))
        return cf_fail(error, CF_ERROR_INVALID,
                       "%s is '%s', but a comma separates values; write decimals with a point",
                       parameter->name, text);
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    choices->count = (int)g_strv_length(items);
    if (choices->count < 1 || choices->count > CF_MAX_CANDIDATES)
        return cf_fail(error, CF_ERROR_INVALID, "%s takes 1 to %d values", parameter->name,
                       CF_MAX_CANDIDATES);
    for (int i = 0; i < choices->count; i++)
        if (!read_value(parameter, g_strstrip(items[i]), &choices->values[i], error))
            return false;
    return true;
}

static bool read_setting(const CfMethod *method, const char *setting, CfGrid *grid,
                         GError **error) {
    g_auto(GStrv) sides = g_strsplit(setting, "=", 2);
    if (g_strv_length(sides) != 2)
        return cf_fail(error, CF_ERROR_INVALID, "the setting '%s' is not NAME=VALUE", setting);
    int p = find_parameter(method, g_strstrip(sides[0]), error);
    if (p < 0)
        return false;
    grid->of[p].chosen = true;
    return read_choices(&method->parameters[p], g_strstrip(sides[1]), &grid->of[p], error);
}

bool cf_grid_read(const CfMethod *method, const CfTrainOptions *options, CfGrid *grid,
                  GError **error) {
    *grid = (CfGrid){.parameter_count = method->parameter_count, .size = 1};
    for (int p = 0; p < method->parameter_count; p++) {
        grid->of[p] = (CfChoices){1, {method->parameters[p].default_value}, false};
        if (options->cross_validate && method->parameters[p].candidate_count)
            offer_candidates(&method->parameters[p], &grid->of[p]);
    }
    for (const char *const *setting = options->settings; setting && *setting; setting++)
        if (!read_setting(method, *setting, grid, error))
            return false;
    for (int p = 0; p < method->parameter_count; p++)
        grid->size *= grid->of[p].count;
    if (grid->size > MOST_COMBINATIONS)
        return cf_fail(error, CF_ERROR_TOO_LARGE,
                       "%zu combinations of settings pass the limit of %d", grid->size,
                       MOST_COMBINATIONS);
    return true;
}

CfSettings cf_grid_point(const CfGrid *grid, size_t index) {
    CfSettings settings = {0};
    for (int p = 0; p < grid->parameter_count; p++) {
        settings.values[p] = grid->of[p].values[index % grid->of[p].count];
        settings.chosen[p] = grid->of[p].chosen;
        index /= grid->of[p].count;
    }
    return settings;
}
