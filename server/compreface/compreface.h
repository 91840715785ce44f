/* CompreFace's API, over the same keys, limits, audit trail and service calls as our own. */
#pragma once

#include "server/api/handlers.h"

#define COMPREFACE_PREFIX "/api/v1/"

Handler compreface_recognize, compreface_verify_example, compreface_verify, compreface_detect;
Handler compreface_add_example, compreface_list_examples, compreface_get_picture,
    compreface_delete_examples, compreface_delete_example, compreface_delete_listed;
Handler compreface_add_subject, compreface_list_subjects, compreface_rename_subject,
    compreface_delete_subject, compreface_delete_subjects;

/* Sets `arguments` up to read CompreFace's names. Where the body is a bare array, `body` becomes an
 * object that holds it, which is returned for the caller to free; else the result is NULL. */
GString *compreface_adapt(const Route *route, Arguments *arguments, Span *body);

/* {"message", "code"}, with CompreFace's code and status for the error. */
void compreface_reply_error(Call *call, const GError *error);

/* Erases the call's gallery and makes it again, empty. Only an admin key may. The counts are of
 * what it held. */
bool compreface_delete_everyone(Call *call, size_t *subjects, size_t *examples, GError **error);
