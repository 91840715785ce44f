#include "server/api/arguments.h"

#include "core/runtime/model/recipe.h"
#include "core/runtime/recogniser/probe.h"
#include "server/api/forms.h"
#include "server/text/base64.h"
#include "server/text/json_reader.h"

enum { SNIFFED_BYTES = 32 };

static Parameter first_of(ParameterSet set) {
    return (Parameter)__builtin_ctzll(set);
}

static Band *band_at(const Arguments *arguments, size_t index) {
    bool exists = arguments->bands && index < arguments->bands->len;
    return exists ? &g_array_index(arguments->bands, Band, index) : NULL;
}

void arguments_clear(Arguments *arguments) {
    for (ParameterSet left = arguments->given; left; left &= left - 1)
        value_clear(&PARAMETERS[first_of(left)], &arguments->values[first_of(left)]);
    Band *band;
    for (size_t i = 0; (band = band_at(arguments, i)); i++) {
        value_clear(&PARAMETERS[band->parameter], &band->value);
        g_free(band->name);
    }
    g_clear_pointer(&arguments->bands, g_array_unref);
    g_clear_pointer(&arguments->later_frames, g_ptr_array_unref);
    arguments->given = 0;
}

static bool refuse_unknown(const Arguments *arguments, Span name, GError **error) {
    g_autoptr(GString) known = g_string_new(NULL);
    for (ParameterSet left = arguments->accepted; left; left &= left - 1)
        g_string_append_printf(known, "%s%s", known->len ? ", " : "",
                               PARAMETERS[first_of(left)].name);
    return api_fail(error, API_UNKNOWN_PARAMETER, "unknown parameter \"%.*s\"; this route takes %s",
                    SPAN_SHOWN(name), known->len ? known->str : "none");
}

static bool add_band(Arguments *arguments, Parameter parameter, Span name, Span text, Origin origin,
                     GError **error) {
    if (name.size >= CF_NAME_SIZE || argument_band_count(arguments, parameter) == CF_MAX_BANDS)
        return cf_fail(error, CF_ERROR_INVALID, "no model has such a band, or so many");
    g_autofree char *copy = span_copy(name);
    if (argument_band(arguments, parameter, copy))
        return cf_fail(error, CF_ERROR_INVALID, "is given twice");
    Band band = {.parameter = parameter};
    if (!value_read(&PARAMETERS[parameter], text, origin, &band.value, error))
        return false;
    band.name = g_steal_pointer(&copy);
    if (!arguments->bands)
        arguments->bands = g_array_new(false, false, sizeof band);
    g_array_append_val(arguments->bands, band);
    return true;
}

static bool add_later_frame(Arguments *arguments, Span text, Origin origin, GError **error) {
    if (!arguments->later_frames)
        arguments->later_frames = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    if (arguments->later_frames->len + 1 == CF_MAX_FRAMES)
        return cf_fail(error, CF_ERROR_TOO_LARGE, "more than the limit of %d frames",
                       CF_MAX_FRAMES);
    Value frame;
    if (!value_read(&PARAMETERS[P_IMAGE], text, origin, &frame, error))
        return false;
    g_ptr_array_add(arguments->later_frames, frame.bytes);
    return true;
}

static bool add_value(Arguments *arguments, Parameter parameter, Span text, Origin origin,
                      GError **error) {
    if (argument_given(arguments, parameter) && parameter == P_IMAGE && arguments->takes_frames)
        return add_later_frame(arguments, text, origin, error);
    if (argument_given(arguments, parameter))
        return cf_fail(error, CF_ERROR_INVALID, "is given twice");
    if (!value_read(&PARAMETERS[parameter], text, origin, &arguments->values[parameter], error))
        return false;
    arguments->given |= PARAMETER_BIT(parameter);
    return true;
}

static bool is_empty(Span text, Origin origin) {
    return origin == ORIGIN_JSON ? span_is(text, "\"\"") : !text.size;
}

bool arguments_add(Arguments *arguments, Span name, Span text, Origin origin, GError **error) {
    if (arguments->rename && !(name = arguments->rename(arguments, name)).data)
        return true;
    Span band = name, stem = span_cut(&band, '.');
    ParameterSet left = arguments->accepted;
    while (left && !span_is(stem, PARAMETERS[first_of(left)].name))
        left &= left - 1;
    if (!left || (stem.size < name.size && !(band.size && PARAMETERS[first_of(left)].has_bands)))
        return refuse_unknown(arguments, name, error);
    if (origin == ORIGIN_JSON && span_is(text, "null"))
        return true;
    if (is_empty(text, origin)) /* a web form sends every field, filled or not */
        return !(arguments->never_empty & PARAMETER_BIT(first_of(left))) ||
               cf_fail(error, CF_ERROR_INVALID, "%.*s: is empty", SPAN_SHOWN(name));
    bool added = band.size ? add_band(arguments, first_of(left), band, text, origin, error)
                           : add_value(arguments, first_of(left), text, origin, error);
    if (!added)
        g_prefix_error(error, "%.*s: ", SPAN_SHOWN(name));
    return added;
}

static bool add_pair(Span name, Span value, void *arguments, GError **error) {
    return arguments_add(arguments, name, value, ORIGIN_TEXT, error);
}

static bool add_part(Span name, Span value, void *arguments, GError **error) {
    return arguments_add(arguments, name, value, ORIGIN_BODY, error);
}

static bool add_frame(G_GNUC_UNUSED Span name, Span frame, void *arguments, GError **error) {
    if (!span_starts(frame, "\""))
        return cf_fail(error, CF_ERROR_INVALID, "image: must hold only strings of base64");
    return arguments_add(arguments, span_of("image"), frame, ORIGIN_JSON, error);
}

static bool add_member(Span quoted, Span value, void *context, GError **error) {
    Arguments *arguments = context;
    g_autofree char *copy = NULL;
    Span name = json_string(quoted, &copy);
    if (arguments->takes_frames && span_is(name, "image") && span_starts(value, "["))
        return json_read_array(value, add_frame, arguments, error);
    return arguments_add(arguments, name, value, ORIGIN_JSON, error);
}

bool arguments_read_query(Arguments *arguments, Span query, GError **error) {
    return form_read_pairs(query, add_pair, arguments, error);
}

bool arguments_read_json(Arguments *arguments, Span json, GError **error) {
    return json_read_object(json, add_member, arguments, error);
}

/* Whether the body starts with "name=". A BMP or WebP file can too, but a zero byte follows. */
static bool looks_like_form(Span body) {
    size_t length = 0;
    while (length < body.size && (g_ascii_isalnum(body.data[length]) || body.data[length] == '_' ||
                                  body.data[length] == '.' || body.data[length] == '-'))
        length++;
    return length && span_starts(span_after(body, length), "=") &&
           !memchr(body.data, '\0', MIN(body.size, SNIFFED_BYTES));
}

/* Plain curl labels every body as a form, so the content decides, unless the label is specific. */
bool arguments_read_body(Arguments *arguments, const char *content_type, Span body,
                         GError **error) {
    if (!body.size)
        return true;
    Span attributes = span_of(content_type ? content_type : "");
    Span type = span_trim(span_cut(&attributes, ';'));
    if (span_is_any_case(type, "multipart/form-data"))
        return form_read_parts(content_type, body, add_part, arguments, error);
    if (span_is_any_case(type, "application/json") || span_starts(json_trim(body), "{") ||
        span_starts(body, "\xFF\xFE{"))
        return arguments_read_json(arguments, body, error);
    if (!base64_is_likely(body) && looks_like_form(body))
        return arguments_read_query(arguments, span_trim(body), error);
    ParameterSet raw = arguments->accepted & (TAKES(IMAGE) | TAKES(FILE));
    if (!raw)
        return api_fail(error, API_MALFORMED, "the body is neither a JSON object nor a form");
    return add_part(span_of(PARAMETERS[first_of(raw)].name), body, arguments, error);
}

bool arguments_require(const Arguments *arguments, ParameterSet required, GError **error) {
    ParameterSet absent = required & ~arguments->given;
    return !absent || api_fail(error, API_MISSING_PARAMETER, "%s: is required",
                               PARAMETERS[first_of(absent)].name);
}

const char *argument_text(const Arguments *arguments, Parameter parameter) {
    return argument_given(arguments, parameter) ? arguments->values[parameter].text : NULL;
}

GBytes *argument_bytes(const Arguments *arguments, Parameter parameter) {
    return argument_given(arguments, parameter) ? arguments->values[parameter].bytes : NULL;
}

double argument_number(const Arguments *arguments, Parameter parameter) {
    return argument_given(arguments, parameter) ? arguments->values[parameter].number
                                                : PARAMETERS[parameter].fallback;
}

bool argument_flag(const Arguments *arguments, Parameter parameter) {
    return argument_number(arguments, parameter) != 0;
}

bool argument_is(const Arguments *arguments, Parameter parameter, const char *choice) {
    return g_strcmp0(argument_text(arguments, parameter), choice) == 0;
}

bool arguments_any_picture(const Arguments *arguments, bool (*test)(GBytes *picture)) {
    bool any = false;
    for (ParameterSet left = arguments->given & (TAKES(IMAGE) | TAKES(REFERENCE)); left;
         left &= left - 1)
        any |= test(arguments->values[first_of(left)].bytes);
    const Band *band;
    for (size_t i = 0; (band = band_at(arguments, i)); i++)
        any |= test(band->value.bytes);
    for (size_t i = 0; arguments->later_frames && i < arguments->later_frames->len; i++)
        any |= test(arguments->later_frames->pdata[i]);
    return any;
}

GBytes *argument_band(const Arguments *arguments, Parameter parameter, const char *band) {
    const Band *sent;
    for (size_t i = 0; (sent = band_at(arguments, i)); i++)
        if (sent->parameter == parameter && g_ascii_strcasecmp(sent->name, band) == 0)
            return sent->value.bytes;
    return NULL;
}

int argument_band_count(const Arguments *arguments, Parameter parameter) {
    int count = 0;
    const Band *sent;
    for (size_t i = 0; (sent = band_at(arguments, i)); i++)
        count += sent->parameter == parameter;
    return count;
}
