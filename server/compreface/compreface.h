/* CompreFace's API, over the same keys, limits, audit trail and service calls as our own. */
#pragma once

#include "server/api/route.h"
#include "server/compreface/translation.h"

Handler compreface_recognize, compreface_verify_example, compreface_verify, compreface_detect;
Handler compreface_add_example, compreface_list_examples, compreface_get_picture,
    compreface_delete_examples, compreface_delete_example, compreface_delete_listed;
Handler compreface_add_subject, compreface_list_subjects, compreface_rename_subject,
    compreface_delete_subject, compreface_delete_subjects;

/* Erases the call's gallery and makes it again, empty. Only an admin key may. The counts are of
 * what it held. */
bool compreface_delete_everyone(Call *call, size_t *subjects, size_t *examples, GError **error);
