/* Measures the descriptions by which a model tells its modalities from a picture. */
#pragma once

#include "core/runtime/model/model.h"
#include "core/trainer/learn/samples.h"

/* The samples' modalities are numbered as the model's. Where the usual descriptions already tell
 * all of them apart, it reads no picture and changes nothing. */
bool cf_describe_modalities(CfModel *model, const CfSamples *samples, GError **error);
