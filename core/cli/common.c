#include "core/cli/common.h"
#include "core/cli/terminal.h"
#include "core/runtime/model/model_file.h"
#include "core/trainer/eval/protocol.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static const double LEAST_USABLE_SHARE = 0.1;

static struct {
    char *network, *provider, *detector;
    char **settings;
    gboolean tune;
    int seed;
} chosen;

const GOptionEntry network_options[] = {
    TEXT_OPTION("network", &chosen.network, "FILE",
                "Description of your own network, or sface or retail-0095"),
    TEXT_OPTION("provider", &chosen.provider, "NAME", "auto, or cpu to run networks in float32"),
    {0}};

const GOptionEntry training_options[] = {
    LIST_OPTION("set", &chosen.settings, "NAME=VALUE",
                "Set a parameter; NAME=A,B,C or NAME=cv cross-validates it"),
    FLAG_OPTION("tune", &chosen.tune, "Cross-validate every parameter that is not set"),
    INT_OPTION("seed", &chosen.seed, "Seed of the random folds and splits (default: 0)"),
    TEXT_OPTION("detector", &chosen.detector, "NAME", "yunet (default), dlib or none"),
    {0}};

CfModel *open_model(const char *name, GError **error) {
    return cf_model_open(name, chosen.network, error);
}

CfTrainOptions chosen_training(void) {
    return (CfTrainOptions){.network = chosen.network,
                            .provider = chosen.provider,
                            .settings = (const char *const *)chosen.settings,
                            .tune = chosen.tune,
                            .seed = chosen.seed,
                            .progress = &terminal_progress};
}

bool training_is_chosen(void) {
    return chosen.settings || chosen.tune || chosen.detector;
}

static bool choose_detector(CfRecipe *recipe, GError **error) {
    static const char *const names[] = {
        [CF_DETECTOR_NONE] = "none", [CF_DETECTOR_YUNET] = "yunet", [CF_DETECTOR_DLIB] = "dlib"};
    for (size_t kind = 0; kind < G_N_ELEMENTS(names); kind++)
        if (g_ascii_strcasecmp(chosen.detector, names[kind]) == 0) {
            recipe->detector = kind;
            return true;
        }
    return cf_fail(error, CF_ERROR_INVALID, "--detector is yunet, dlib or none, not %s",
                   chosen.detector);
}

bool training_recipe(const CfTrainOptions *options, const CfBands *bands, CfRecipe *recipe,
                     GError **error) {
    return cf_train_recipe(options, bands->names, bands->count, recipe, error) &&
           (!chosen.detector || choose_detector(recipe, error));
}

bool bands_for_method(const char *method, const CfManifest *manifest, CfBands *bands,
                      GError **error) {
    const CfMethod *named = cf_method_named(method, error);
    *bands = (CfBands){0};
    if (!named || named->takes_bands)
        return named && cf_bands_of_manifest(manifest, bands, error);
    const CfManifestEntry *first = cf_manifest_entry(manifest, 0);
    if (first->line && first->capture)
        say(stderr, "This method takes each picture by itself; rtpp fuses the bands of a capture.");
    return true;
}

static const GError *first_refusal(const CfFeatures *features, size_t count, size_t item) {
    for (size_t i = 0; i < count; i++)
        if (features[i].refusals[item])
            return features[i].refusals[item];
    return NULL;
}

/* So that a given gallery's poor faces are listed with the other refusals. */
static void refuse_poor_faces(const CfDataset *dataset, CfFeatures *features) {
    for (size_t i = 0; i < dataset->items->len; i++)
        if (cf_dataset_item(dataset, i)->part == CF_ROLE_GALLERY && !features->refusals[i])
            features->refused += !cf_face_check_usable(&features->faces[i], &features->refusals[i]);
}

typedef struct {
    size_t pictures, refused;
    const CfItem *example;
    const GError *reason;
} Losses;

/* In a gallery or among probes a refusal is a result, and not a loss. */
static Losses losses_in(const CfDataset *dataset, const CfFeatures *features, size_t count,
                        int modality) {
    Losses losses = {0};
    for (size_t i = 0; i < dataset->items->len; i++) {
        const CfItem *item = cf_dataset_item(dataset, i);
        if (item->modality != modality || item->part & (CF_ROLE_GALLERY | CF_ROLE_PROBE))
            continue;
        losses.pictures++;
        const GError *refusal = first_refusal(features, count, i);
        if (refusal && losses.refused++ == 0) {
            losses.example = item;
            losses.reason = refusal;
        }
    }
    return losses;
}

/* The few faces that a detector finds in depth maps are mistakes. A model made from them, or
 * without the modality, would fail only when it is first used. */
static bool check_losses(Losses losses, const char *modality, GError **error) {
    size_t usable = losses.pictures - losses.refused;
    if (!losses.reason || usable >= LEAST_USABLE_SHARE * losses.pictures)
        return true;
    g_autofree char *few = usable ? g_strdup_printf("only %zu", usable) : g_strdup("none");
    return cf_fail(error, CF_ERROR_INVALID, "%s of the %zu %s pictures can be used; %s: %s%s", few,
                   losses.pictures, modality, losses.example->entry->path, losses.reason->message,
                   losses.reason->code != CF_ERROR_NO_FACE
                       ? ""
                       : ". Give their eye points (eye1_x,eye1_y,eye2_x,eye2_y), or a capture "
                         "column that pairs each with a registered picture whose face is found");
}

static bool list_refusals(const CfDataset *dataset, const CfFeatures *features, size_t count,
                          GError **error) {
    size_t refused = 0;
    for (size_t i = 0; i < dataset->items->len; i++) {
        const GError *refusal = first_refusal(features, count, i);
        if (refusal)
            say(stderr, "not used: %s: %s", cf_dataset_item(dataset, i)->entry->path,
                refusal->message);
        refused += refusal != NULL;
    }
    if (refused == dataset->items->len)
        return cf_fail(error, CF_ERROR_INVALID, "none of the pictures can be used");
    if (refused)
        say(stderr, "%zu of %u %s could not be used.", refused, dataset->items->len,
            dataset->bands.count ? "captures" : "pictures");
    return true;
}

bool measure_dataset(const CfDataset *dataset, CfFeatures *features, size_t count, GError **error) {
    if (!cf_features_measure(dataset, features, count, chosen.provider, &terminal_progress, error))
        return false;
    for (size_t i = 0; i < count; i++)
        refuse_poor_faces(dataset, &features[i]);
    for (unsigned m = 0; m < dataset->modalities->len; m++)
        if (!check_losses(losses_in(dataset, features, count, (int)m),
                          dataset->modalities->pdata[m], error))
            return false;
    return list_refusals(dataset, features, count, error);
}

FILE *open_beside(const char *path, char **temporary, GError **error) {
    *temporary = g_strconcat(path, ".XXXXXX", NULL);
    int descriptor = g_mkstemp(*temporary);
    if (descriptor < 0)
        return cf_fail_null(error, CF_ERROR_IO, "cannot write %s: %s", path, g_strerror(errno));
    return fdopen(descriptor, "w");
}

static bool may_replace(const char *path, const char *const *inputs, GError **error) {
    struct stat output, input;
    if (stat(path, &output) != 0)
        return true;
    if (!S_ISREG(output.st_mode))
        return cf_fail(error, CF_ERROR_INVALID, "cannot write %s: it is not a regular file", path);
    for (; *inputs; inputs++)
        if (stat(*inputs, &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            return cf_fail(error, CF_ERROR_INVALID, "will not overwrite %s, which is an input",
                           path);
    return true;
}

bool check_output(const char *path, const char *const *inputs, GError **error) {
    if (!path)
        return true;
    if (!*path)
        return cf_fail(error, CF_ERROR_INVALID, "an output file's name is empty");
    g_autofree char *temporary = NULL;
    FILE *trial = may_replace(path, inputs, error) ? open_beside(path, &temporary, error) : NULL;
    if (!trial)
        return false;
    fclose(trial);
    unlink(temporary);
    return true;
}

bool check_model_output(const char *path, const char *source, GError **error) {
    return path ? check_output(path, (const char *[]){source, NULL}, error)
                : cf_fail(error, CF_ERROR_INVALID, "name the model file to write with -o MODEL");
}
