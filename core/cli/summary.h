/* A model in words. */
#pragma once

#include "core/runtime/model/model.h"

void print_model(const CfModel *model);
void print_estimates(const CfModel *model);
void print_calibration(const CfModel *model);
