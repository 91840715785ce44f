/* A stored template in place of a picture: `template` and `reference_template`. */
#pragma once

#include "server/api/call.h"
#include "server/gallery/search.h"

/* Finds the template that `parameter` names, among the call's galleries or in `template_gallery`,
 * and audits the use of it. `modality` is the parameter that must agree with it, if it was sent. */
bool stored_probe_read(const Call *call, Parameter parameter, Parameter modality,
                       StoredProbe *probe, GError **error);
