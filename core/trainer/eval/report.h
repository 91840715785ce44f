/* An experiment's results, an array of CfResult, for programs and for people. The caller
 * releases each report. */
#pragma once

#include "core/runtime/base/json.h"
#include "core/trainer/eval/experiment.h"

/* The first system's figures also stand at the top level. */
cJSON *cf_report_json(const CfExperiment *experiment, const GArray *results);

/* One page that loads nothing. It shows the faces of each system's `mistakes` worst. */
GString *cf_report_html(const CfExperiment *experiment, const GArray *results, size_t mistakes);
