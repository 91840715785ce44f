#include "core/cli/eval_data.h"

#include "core/cli/options.h"
#include "core/cli/terminal.h"
#include "core/trainer/data/source.h"

#include <math.h>

enum { USUAL_REPEATS = 10, MAX_PORTIONS = 100 };

static struct {
    char *gallery, *probe, *train, *data, *distractors;
    char *gallery_modality, *probe_modality;
    char *split, *train_share, *sweep;
    int repeats;
} chosen = {.repeats = USUAL_REPEATS};

const GOptionEntry data_options[] = {
    TEXT_OPTION("gallery", &chosen.gallery, "SET", "The pictures to enrol"),
    TEXT_OPTION("probe", &chosen.probe, "SET", "The pictures to search with"),
    TEXT_OPTION("distractors", &chosen.distractors, "SET", "Pictures of other people to enrol too"),
    TEXT_OPTION("train", &chosen.train, "SET", "The pictures to train --method on"),
    TEXT_OPTION("data", &chosen.data, "SET", "One set to split at random, instead of those three"),
    TEXT_OPTION("split", &chosen.split, "HOW", "by-person (default) or within-person"),
    TEXT_OPTION("train-share", &chosen.train_share, "SHARE", "Of --data, to train (default: 50%)"),
    TEXT_OPTION("sweep", &chosen.sweep, "10%,50%", "Train on these shares of the training people"),
    INT_OPTION("repeats", &chosen.repeats, "Runs of each split or share (default: 10)"),
    TEXT_OPTION("gallery-modality", &chosen.gallery_modality, "NAME",
                "Of an unlabelled gallery, or to enrol from --data (default: photo)"),
    TEXT_OPTION("probe-modality", &chosen.probe_modality, "NAME",
                "Of unlabelled probes, or to search with from --data"),
    {0}};

void list_test_data(GPtrArray *paths) {
    char *named[] = {chosen.gallery, chosen.probe, chosen.train, chosen.data, chosen.distractors};
    for (size_t i = 0; i < G_N_ELEMENTS(named); i++)
        if (named[i])
            g_ptr_array_add(paths, named[i]);
}

bool read_numbers(const char *option, const char *list, double most, GArray *numbers,
                  GError **error) {
    g_auto(GStrv) words = g_strsplit(list, ",", -1);
    for (char **word = words; *word; word++) {
        char *end = NULL;
        double number = g_ascii_strtod(g_strstrip(*word), &end);
        number /= g_str_equal(end, "%") ? 100 : 1;
        if ((*end && !g_str_equal(end, "%")) || !(number > 0 && number <= most) ||
            (most > 1 && number != floor(number)))
            return cf_fail(error, CF_ERROR_INVALID, "%s takes %s, not \"%s\"", option,
                           most > 1 ? "whole numbers from 1" : "shares such as 0.1 or 10%", *word);
        g_array_append_val(numbers, number);
    }
    return *words || cf_fail(error, CF_ERROR_INVALID, "%s is empty", option);
}

static const char *misuse(bool trains) {
    if (chosen.data && (chosen.gallery || chosen.probe || chosen.train))
        return "--data takes the place of --gallery, --probe and --train";
    if (!chosen.data && !(chosen.gallery && chosen.probe))
        return "give --gallery and --probe, or --data";
    if (!chosen.data && (chosen.split || chosen.train_share))
        return "--split and --train-share need --data";
    if (trains && !chosen.data && !chosen.train)
        return "--method and --features need --train or --data";
    if (!trains && (chosen.train || chosen.sweep))
        return "--train and --sweep need --method";
    return chosen.repeats < 1 ? "--repeats must be at least 1" : NULL;
}

static bool read_split(bool trains, CfProtocol *protocol, GError **error) {
    bool within = g_strcmp0(chosen.split, "within-person") == 0;
    if (chosen.split && !within && !g_str_equal(chosen.split, "by-person"))
        return cf_fail(error, CF_ERROR_INVALID, "--split is by-person or within-person, not %s",
                       chosen.split);
    protocol->kind = within ? CF_PROTOCOL_WITHIN_PERSON : CF_PROTOCOL_BY_PERSON;
    protocol->train_share = trains || within ? 0.5 : 0;
    if (!chosen.train_share)
        return true;
    g_autoptr(GArray) share = g_array_new(false, false, sizeof(double));
    if (!read_numbers("--train-share", chosen.train_share, 1, share, error))
        return false;
    protocol->train_share = g_array_index(share, double, 0);
    return (share->len == 1 && protocol->train_share < 1) ||
           cf_fail(error, CF_ERROR_INVALID, "--train-share takes one share below 100%%");
}

static int rising(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool read_protocol(bool trains, CfExperiment *experiment, GError **error) {
    if (misuse(trains))
        return cf_fail(error, CF_ERROR_INVALID, "%s", misuse(trains));
    experiment->protocol = (CfProtocol){.repeats = chosen.repeats, .seed = chosen_training().seed};
    if (!read_numbers("--sweep", chosen.sweep ? chosen.sweep : "1", 1, experiment->portions, error))
        return false;
    if (experiment->portions->len > MAX_PORTIONS)
        return cf_fail(error, CF_ERROR_TOO_LARGE, "--sweep takes at most %d shares", MAX_PORTIONS);
    g_array_sort(experiment->portions, rising);
    return !chosen.data || read_split(trains, &experiment->protocol, error);
}

/* A wrong guess at the probes' modality would give wrong figures, so it is made only where the
 * first model leaves no choice. */
static const char *probe_modality(const Systems *systems) {
    const CfModel *model = systems->models->len ? systems->models->pdata[0] : NULL;
    if (chosen.probe_modality)
        return chosen.probe_modality;
    return model && model->modality_count == 1 ? model->modalities[0].name : NULL;
}

static bool add_part(CfDataset *dataset, const char *source, const char *modality, int role,
                     GError **error) {
    GError *cause = NULL;
    CfManifest *manifest = cf_manifest_open(source, modality, &cause);
    if (manifest)
        return cf_dataset_add(dataset, manifest, role, error);
    cf_set_error(error, cause->code, "%s%s", cause->message,
                 cause->code == CF_ERROR_UNKNOWN_MODALITY ? "; name it with --probe-modality" : "");
    g_error_free(cause);
    return false;
}

static int find_modality(const CfDataset *dataset, const char *name, const char *option,
                         GError **error) {
    for (unsigned i = 0; i < dataset->modalities->len; i++)
        if (g_ascii_strcasecmp(dataset->modalities->pdata[i], name) == 0)
            return (int)i;
    cf_set_error(error, CF_ERROR_UNKNOWN_MODALITY, "%s has no %s pictures; choose others with %s",
                 chosen.data, name, option);
    return -1;
}

/* Unless the probes' modality is chosen, all but the gallery's search. */
static bool choose_modalities(const CfDataset *dataset, const char *gallery, CfProtocol *protocol,
                              GError **error) {
    if (dataset->modalities->len == 1)
        return true;
    int enrolled = protocol->gallery_modality =
        find_modality(dataset, gallery, "--gallery-modality", error);
    if (enrolled < 0)
        return false;
    protocol->idle_modalities = 1U << enrolled;
    if (!chosen.probe_modality)
        return true;
    int searching = find_modality(dataset, chosen.probe_modality, "--probe-modality", error);
    if (searching >= 0)
        protocol->idle_modalities = ~(1U << searching);
    return searching >= 0;
}

static bool add_given_parts(CfDataset *dataset, const char *gallery, const char *probes,
                            GError **error) {
    if (!add_part(dataset, chosen.gallery, gallery, CF_ROLE_GALLERY, error) ||
        !add_part(dataset, chosen.probe, probes, CF_ROLE_PROBE, error))
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    size_t repeated = 0;
    for (size_t i = 0; i < dataset->items->len; i++) {
        const CfItem *item = cf_dataset_item(dataset, i);
        if (item->part != CF_ROLE_PROBE)
            g_hash_table_add(seen, (void *)item->entry->path);
        repeated += item->part == CF_ROLE_PROBE && g_hash_table_contains(seen, item->entry->path);
    }
    if (repeated)
        print_line(stderr, "%zu probes are also enrolled or trained on, which flatters every rate.",
                   repeated);
    return true;
}

/* One under a test subject's name would count as that person. */
static bool add_distractors(CfDataset *dataset, const char *modality, GError **error) {
    size_t first = dataset->items->len;
    int people = (int)dataset->people->len;
    if (!add_part(dataset, chosen.distractors, modality, CF_ROLE_GALLERY, error))
        return false;
    for (size_t i = first; i < dataset->items->len; i++)
        if (cf_dataset_item(dataset, i)->person < people)
            return cf_fail(error, CF_ERROR_INVALID,
                           "--distractors must show other people, but %s is in another set too",
                           cf_dataset_item(dataset, i)->entry->subject);
    return true;
}

CfDataset *open_test_data(const Systems *systems, CfExperiment *experiment, GError **error) {
    if (!read_protocol(systems_trains(systems), experiment, error))
        return NULL;
    const char *modality = chosen.gallery_modality ? chosen.gallery_modality : "photo";
    const char *source = chosen.data ? chosen.data : chosen.train;
    g_autoptr(CfManifest) training = source ? cf_manifest_open(source, modality, error) : NULL;
    CfBands bands = {0};
    if ((source && !training) || !systems_bands(systems, training, &bands, error))
        return NULL;
    g_autoptr(CfDataset) dataset = cf_dataset_new(bands);
    if (source && !cf_dataset_add(dataset, g_steal_pointer(&training),
                                  chosen.data ? 0 : CF_ROLE_TRAIN, error))
        return NULL;
    bool ready = chosen.data ? choose_modalities(dataset, modality, &experiment->protocol, error)
                             : add_given_parts(dataset, modality, probe_modality(systems), error);
    ready = ready && (!chosen.distractors || add_distractors(dataset, modality, error));
    return ready ? g_steal_pointer(&dataset) : NULL;
}
