/* Every score as CSV, a row for each probe and subject. The caller checks the stream for errors. */
#pragma once

#include "core/trainer/eval/trial.h"

#include <stdio.h>

void cf_score_file_start(FILE *file);

/* A refused probe has one row, with no candidate and no score. */
void cf_score_file_add(FILE *file, const CfTrial *trial, const char *name, int run);
