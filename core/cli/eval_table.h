/* The results of `crossface eval` as text. */
#pragma once

#include "core/trainer/eval/experiment.h"

void print_results(const CfExperiment *experiment, const GArray *results);
