/* detect_faces=false, for clients that send a face which they have cut out themselves.
 *
 * The face is still looked for, since its own eye points align it best. Where none is found, the
 * eyes are taken to be where they lie in a detector's box. */
#include "server/compreface/compreface.h"

static const CfPoint LEFT_EYE = {0.28f, 0.39f}; /* as shares of the box */

/* As if the request had it. It may have, from before a change of model. */
static bool imply(Call *call, Parameter parameter, const char *value, GError **error) {
    call->arguments.accepted |= PARAMETER_BIT(parameter);
    return call_has(call, parameter) ||
           arguments_add(&call->arguments, span_of(PARAMETERS[parameter].name), span_of(value),
                         ORIGIN_TEXT, error);
}

static bool read_size(const Call *call, CfPoint *size, GError **error) {
    g_autoptr(CfPicture) picture =
        cf_picture_open_until(argument_bytes(&call->arguments, P_IMAGE),
                              call->api->settings->max_pixels, call_deadline(call), error);
    if (picture)
        *size = (CfPoint){cf_picture_width(picture), cf_picture_height(picture)};
    return picture || blame(error, "image");
}

/* A key that may send no eye points gets none assumed. */
static bool embed_by_usual_eyes(Call *call, FaceInput *input, CfPoint size, GError **error) {
    if ((*error)->code != CF_ERROR_NO_FACE || !scope_allows(call->scope, PARAMETERS[P_EYES].scope))
        return false;
    g_clear_error(error);
    int x = (int)(LEFT_EYE.x * size.x), y = (int)(LEFT_EYE.y * size.y);
    g_autofree char *eyes = g_strdup_printf("%d,%d,%d,%d", x, y, (int)size.x - x, y);
    return imply(call, P_EYES, eyes, error) && input_embed(input, error);
}

bool compreface_embed(Call *call, FaceInput *input, GError **error) {
    if (call_flag(call, P_DETECT_FACES) || !call_has(call, P_IMAGE))
        return input_embed(input, error);
    CfPoint size = {0};
    input->all_faces = false;
    if (!imply(call, P_FACE, "largest", error) || !read_size(call, &size, error) ||
        !(input_embed(input, error) || embed_by_usual_eyes(call, input, size, error)))
        return false;
    CfFace *face = &input->faces->face;
    face->x = face->y = 0;
    face->width = size.x;
    face->height = size.y;
    face->confidence = 1;
    return true;
}
