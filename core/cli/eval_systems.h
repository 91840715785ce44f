/* What `crossface eval` compares: models, and methods with their features. */
#pragma once

#include "core/cli/command.h"
#include "core/trainer/eval/experiment.h"

typedef struct {
    GArray *all;      /* of CfSystem */
    GArray *features; /* of CfFeatures, one for each distinct recipe */
    GPtrArray *models, *names, *settings;
} Systems;

extern const GOptionEntry system_options[];
/* The caller clears `systems`, also on failure. */
bool systems_open(Systems *systems, char **models, GError **error);
void systems_clear(Systems *systems);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Systems, systems_clear)
bool systems_trains(const Systems *systems);
/* The bands that all the systems agree on; methods take theirs from `training`. */
bool systems_bands(const Systems *systems, const CfManifest *training, CfBands *bands,
                   GError **error);
bool systems_measure(Systems *systems, const CfDataset *dataset, GError **error);
