/* Netpbm's PBM, PGM, PPM and PAM. libvips reads no PAM, and makes up the end of a cut text file. */
#include "core/runtime/image/format.h"

#include <string.h>

enum { MOST_DIGITS = 12, LONGEST_PAM_HEADER = 4096 };

typedef struct {
    const CfEncoded *encoded;
    size_t offset;
    int64_t width, height, channels, maximum;
    bool is_text, is_bitmap;
} Reader;

static int peek(const Reader *reader) {
    return reader->offset < reader->encoded->size ? reader->encoded->data[reader->offset] : '\0';
}

static void skip_comment(Reader *reader) {
    if (peek(reader) == '#')
        while (peek(reader) && peek(reader) != '\n' && peek(reader) != '\r')
            reader->offset++;
}

/* The next number, after any space and comments; -1 if there is none. */
static int64_t read_number(Reader *reader, int most_digits) {
    for (skip_comment(reader); g_ascii_isspace(peek(reader)); skip_comment(reader))
        reader->offset++;
    int64_t value = -1;
    for (int i = 0; i < most_digits && g_ascii_isdigit(peek(reader)); i++, reader->offset++)
        value = 10 * MAX(value, 0) + peek(reader) - '0';
    return value;
}

/* The offset past `text` in a PAM's header, or the file's end. */
static size_t past(const CfEncoded *encoded, const char *text) {
    const uint8_t *found =
        memmem(encoded->data, MIN(encoded->size, LONGEST_PAM_HEADER), text, strlen(text));
    return found ? found - encoded->data + strlen(text) : encoded->size;
}

static void parse_pam_header(Reader *reader) {
    const char *names[] = {"\nWIDTH", "\nHEIGHT", "\nDEPTH", "\nMAXVAL"};
    int64_t *fields[] = {&reader->width, &reader->height, &reader->channels, &reader->maximum};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        reader->offset = past(reader->encoded, names[i]);
        *fields[i] = read_number(reader, MOST_DIGITS);
    }
    reader->offset = past(reader->encoded, "\nENDHDR");
}

static size_t row_size(const Reader *reader) {
    return reader->is_bitmap ? (reader->width + 7) / 8
                             : reader->width * reader->channels * (reader->maximum > 255 ? 2 : 1);
}

/* One space ends the header. Windows programs write CR LF there, which the file's length shows. */
static void skip_to_values(Reader *reader) {
    skip_comment(reader);
    bool is_return = peek(reader) == '\r';
    reader->offset++;
    if (is_return && peek(reader) == '\n' &&
        reader->encoded->size - reader->offset > row_size(reader) * reader->height)
        reader->offset++;
}

static bool parse_header(Reader *reader, GError **error) {
    char kind = (char)reader->encoded->data[1];
    reader->offset = 2;
    reader->is_text = kind <= '3';
    reader->is_bitmap = kind == '1' || kind == '4';
    if (kind == '7') {
        parse_pam_header(reader);
    } else {
        reader->channels = kind == '3' || kind == '6' ? 3 : 1;
        reader->width = read_number(reader, MOST_DIGITS);
        reader->height = read_number(reader, MOST_DIGITS);
        reader->maximum = reader->is_bitmap ? 1 : read_number(reader, MOST_DIGITS);
    }
    if (reader->width < 0 || reader->height < 0 || reader->channels < 1 || reader->channels > 4 ||
        reader->maximum < 1 || reader->maximum > G_MAXUINT16)
        return cf_fail_damaged(error, reader->encoded, "its header cannot be read");
    skip_to_values(reader);
    return true;
}

/* Value `index` of the row at the offset, where text is consumed as it is read. */
static int64_t read_value(Reader *reader, size_t index) {
    if (reader->is_text)
        return read_number(reader, reader->is_bitmap ? 1 : MOST_DIGITS);
    const uint8_t *row = reader->encoded->data + reader->offset;
    if (reader->is_bitmap)
        return row[index / 8] >> (7 - index % 8) & 1;
    return reader->maximum > 255 ? row[2 * index] << 8 | row[2 * index + 1] : row[index];
}

/* Deep values are left as they are, since the raster stretches the range that they use. */
static bool read_row(void *source, void *row, size_t size, GError **error) {
    Reader *reader = source;
    int64_t maximum = reader->maximum, length = reader->width * reader->channels;
    size_t stored = reader->is_text ? 0 : row_size(reader);
    if (reader->offset + stored > reader->encoded->size)
        return cf_fail_damaged(error, reader->encoded, "the file ends early");
    if (!reader->is_text && maximum == 255)
        return cf_encoded_read(reader->encoded, &reader->offset, row, size);
    for (int64_t i = 0; i < length; i++) {
        int64_t value = read_value(reader, i);
        if (value < 0)
            return cf_fail_damaged(error, reader->encoded, "a sample is missing");
        bool is_alpha = reader->channels % 2 == 0 && (i + 1) % reader->channels == 0;
        if (maximum > 255)
            ((uint16_t *)row)[i] =
                MIN(is_alpha ? value * G_MAXUINT16 / maximum : value, G_MAXUINT16);
        else
            ((uint8_t *)row)[i] = reader->is_bitmap
                                      ? (value ? 0 : 255)
                                      : (MIN(value, maximum) * 255 + maximum / 2) / maximum;
    }
    reader->offset += stored;
    return true;
}

static bool read_header(CfEncoded *encoded, GError **error) {
    Reader reader = {.encoded = encoded};
    if (!parse_header(&reader, error))
        return false;
    encoded->width = reader.width;
    encoded->height = reader.height;
    encoded->bytes_per_pixel = 3 + (reader.maximum > 255 ? 2 * (int)reader.channels : 0);
    return true;
}

static bool decode(const CfEncoded *encoded, G_GNUC_UNUSED int shrink, CfRaster *raster,
                   GError **error) {
    Reader reader = {.encoded = encoded};
    if (!parse_header(&reader, error))
        return false;
    CfPixelRows layout = {reader.width, reader.height, reader.channels,
                          reader.maximum > 255 ? 16 : 8};
    return cf_raster_read(raster, layout, read_row, &reader, error);
}

const CfDecoder cf_pnm_decoder = {read_header, decode};
