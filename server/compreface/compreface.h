/* CompreFace's API, over the same keys, limits, audit trail and service calls as our own. */
#pragma once

#include "server/api/embed.h"
#include "server/compreface/translation.h"
#include "server/gallery/subjects.h"

Handler compreface_recognize, compreface_verify_example, compreface_verify, compreface_detect;
Handler compreface_add_example, compreface_list_examples, compreface_get_picture,
    compreface_get_static_picture, compreface_delete_examples, compreface_delete_example,
    compreface_delete_listed;
Handler compreface_add_subject, compreface_list_subjects, compreface_rename_subject,
    compreface_delete_subject, compreface_delete_subjects;

/* Empties the call's gallery. Only an admin key may. */
bool compreface_delete_everyone(Call *call, Erased *erased, GError **error);

/* As input_embed(), but with detect_faces=false the picture is one face. `input` is of `call`. */
bool compreface_embed(Call *call, FaceInput *input, GError **error);

/* The example that `id` names: as these routes show it, or by its own id. */
Template *compreface_example(const Call *call, const char *id, GError **error);

/* Clears a CF_ERROR_NOT_FOUND, and says whether it did. */
bool compreface_forgive_absence(GError **error);

/* The same unless the request named its gallery. A key's own is made by its first example, and is
 * an empty collection until then. */
bool compreface_forgive_new_gallery(const Call *call, GError **error);
