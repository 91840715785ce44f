#include "core/cli/options.h"
#include "core/cli/summary.h"
#include "core/cli/terminal.h"
#include "core/runtime/model/model_file.h"

static gboolean as_json;

static const GOptionEntry OPTIONS[] = {
    FLAG_OPTION("json", &as_json, "Print the whole description as JSON"), {0}};

static bool run(char **arguments, GError **error) {
    g_autoptr(CfModel) model = open_model(arguments[0], error);
    if (!model)
        return false;
    if (as_json) {
        g_autoptr(cJSON) description = cf_model_describe(model);
        cJSON_AddBoolToObject(description, "contains_training_faces", cf_model_holds_faces(model));
        print_json(description);
    } else {
        print_model(model);
        print_calibration(model);
        print_estimates(model);
    }
    return true;
}

const Command inspect_command = {.name = "inspect",
                                 .arguments = "MODEL",
                                 .summary = "Check a model file and describe it.",
                                 .details = "MODEL is a file, `built-in` or `basic`.\n",
                                 .options = {OPTIONS, network_options},
                                 .least_arguments = 1,
                                 .most_arguments = 1,
                                 .run = run};
