#include "core/cli/command.h"
#include "core/cli/terminal.h"
#include "core/trainer/synthetic/synthetic.h"

static struct { int people, captures, seed; } chosen = {.people = 40, .captures = 3, .seed = 1};

static const GOptionEntry OPTIONS[] = {
    INT_OPTION("people", &chosen.people, "Half to train on and half to test (default: 40)"),
    INT_OPTION("captures", &chosen.captures, "Pictures of a person in each modality (default: 3)"),
    INT_OPTION("seed", &chosen.seed, "Another seed draws other people (default: 1)"),
    {0}};

static bool run(char **arguments, GError **error) {
    CfSyntheticSet set = {chosen.seed, MAX(chosen.people, 0), MAX(chosen.captures, 0)};
    if (!cf_synthetic_write(arguments[0], set, &terminal_progress, error))
        return false;
    print_line(stdout, "Drew %u synthetic pictures of %u people in %s.",
               set.people * set.captures * CF_SYNTHETIC_MODALITIES, set.people, arguments[0]);
    print_line(stdout,
               "They are for trying Crossface, and say nothing about accuracy on real faces.");
    return true;
}

const Command synth_command = {
    .name = "synth",
    .arguments = "FOLDER",
    .summary = "Draw synthetic faces to try Crossface on.",
    .details = "Writes photo/, sketch/ and nir/, and manifests with eye points: train.csv,\n"
               "gallery.csv, probe.csv (sketches), probe-nir.csv, and bands-train.csv,\n"
               "bands-gallery.csv and bands-probe.csv (photo + nir captures).\n",
    .options = {OPTIONS},
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run};
