/* Scores on a model's own training pictures are far better than on anyone else's. So a model notes
 * a few of their hashes, by which they are known again under any name. */
#pragma once

#include "core/runtime/model/model.h"
#include "core/trainer/data/dataset.h"

void note_training_pictures(CfModel *model, const CfDataset *dataset);

/* The path of a picture in `part` that the model is known to have been trained on, or NULL. */
const char *find_training_picture(const CfModel *model, const CfDataset *dataset, int part);
