#pragma once

#include "core/learn/samples.h"
#include "core/model/model.h"

/* A gauge for the part of the `gallery` modality, given one part for each modality. It is empty if
 * the samples have no other modality. */
CfMatrix cf_gauge_learn(const CfSamples *samples, const CfPart *parts, int gallery);
