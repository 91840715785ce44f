#include "server/api/errors.h"

const ErrorSpec ERRORS[API_ERROR_COUNT] = {
    [API_MALFORMED] = {"malformed_request", 400, "The URL, JSON or form cannot be parsed."},
    [API_UNKNOWN_PARAMETER] = {"unknown_parameter", 400, "The route has no such parameter."},
    [API_MISSING_PARAMETER] = {"missing_parameter", 400, "A required parameter is absent."},
    [CF_ERROR_INVALID] = {"invalid_parameter", 400, "A parameter's value is wrong."},
    [CF_ERROR_UNKNOWN_MODALITY] = {"unknown_modality", 400, "The model has no such modality."},
    [CF_ERROR_MISSING_BAND] = {"missing_band", 400, "The model needs a band that was not sent."},
    [API_UNAUTHORIZED] = {"unauthorized", 401, "The key is absent, unknown, revoked or expired."},
    [CF_ERROR_FORBIDDEN] = {"forbidden", 403,
                            "The key's scope, galleries or filter do not allow this."},
    [CF_ERROR_NOT_FOUND] = {"not_found", 404, "No such subject, template, gallery or key."},
    [API_UNKNOWN_ROUTE] = {"unknown_route", 404, "No route has this path."},
    [API_WRONG_METHOD] = {"method_not_allowed", 405, "The path takes other methods."},
    [CF_ERROR_CONFLICT] = {"conflict", 409, "The name or id is taken, or the state forbids it."},
    [CF_ERROR_WRONG_MODEL] = {"wrong_model", 409, "The embedding belongs to another model."},
    [CF_ERROR_TOO_LARGE] = {"too_large", 413, "A stated limit is exceeded."},
    [CF_ERROR_UNSUPPORTED_FORMAT] = {"unsupported_format", 415,
                                     "The picture is in a format that is not read."},
    [API_UNSUPPORTED_ENCODING] = {"unsupported_encoding", 415, "The body is compressed."},
    [CF_ERROR_BAD_PICTURE] = {"bad_picture", 422, "The picture is empty, broken or not a picture."},
    [CF_ERROR_NO_FACE] = {"no_face", 422, "No face was found."},
    [CF_ERROR_SEVERAL_FACES] = {"several_faces", 422, "One of several faces must be chosen."},
    [CF_ERROR_POOR_FACE] = {"poor_face", 422, "The face is too poor to enrol."},
    [CF_ERROR_BAD_MODEL] = {"bad_model", 422, "A model or network is damaged, missing or too new."},
    [API_RATE_LIMITED] = {"rate_limited", 429, "The key is over its rate; see Retry-After."},
    [CF_ERROR_NUMERIC] = {"internal", 500, "The daemon failed; its log has the cause."},
    [CF_ERROR_IO] = {"storage_failure", 500,
                     "The disk or database failed; a write may still have been made."},
    [API_BUSY] = {"busy", 503, "The queue or the memory for requests is full; see Retry-After."},
    [CF_ERROR_NO_MEMORY] = {"out_of_memory", 503, "The machine has too little memory left."},
    [CF_ERROR_UNAVAILABLE] =
        {"unavailable", 503,
         "The daemon is stopping, has lost its database or loader, or ran out of time."},
    [CF_ERROR_DISK_FULL] = {"disk_full", 507,
                            "The disk is full; nothing was changed, unless the message says so."},
};

const ErrorSpec *error_spec(const GError *error) {
    return &ERRORS[error->domain == CF_ERROR ? error->code : CF_ERROR_NUMERIC];
}
