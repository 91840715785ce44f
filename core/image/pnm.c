/* PBM, PGM and PPM, as text (P1 to P3) or bytes (P4 to P6), with any maximum up to 65,535:
 * cameras write 10, 12 and 14 bits this way. */
#include "core/image/format.h"

typedef struct {
    const uint8_t *next, *end;
    int64_t width, height, maximum;
    int channels;
    bool bitmap, text;
} Reader;

/* The next number of at most `digits` digits, or -1. */
static int64_t read_number(Reader *reader, int digits) {
    for (bool comment = false; reader->next < reader->end; reader->next++) {
        uint8_t letter = *reader->next;
        comment = letter == '#' || (comment && letter != '\n' && letter != '\r');
        if (!comment && !g_ascii_isspace(letter))
            break;
    }
    int64_t number = -1;
    for (; digits > 0 && reader->next < reader->end && g_ascii_isdigit(*reader->next); digits--)
        number = 10 * MAX(number, 0) + (*reader->next++ - '0');
    return number;
}

static bool open_reader(const CfEncoded *encoded, Reader *reader) {
    int kind = encoded->data[1] - '1';
    *reader = (Reader){.next = encoded->data + 2,
                       .end = encoded->data + encoded->size,
                       .channels = kind % 3 == 2 ? 3 : 1,
                       .bitmap = kind % 3 == 0,
                       .text = kind < 3};
    reader->width = read_number(reader, 12);
    reader->height = read_number(reader, 12);
    reader->maximum = reader->bitmap ? 1 : read_number(reader, 12);
    return reader->maximum >= 1 && reader->maximum <= G_MAXUINT16 && reader->next < reader->end &&
           g_ascii_isspace(*reader->next++);
}

static bool read_header(CfEncoded *encoded, GError **error) {
    Reader reader;
    if (!open_reader(encoded, &reader))
        return cf_fail_damaged(error, encoded, "its header cannot be read");
    encoded->width = reader.width;
    encoded->height = reader.height;
    encoded->bytes_per_pixel = 3 * reader.channels;
    return true;
}

/* Exact for bytes, and the least for text. */
static size_t row_size(const Reader *reader) {
    if (reader->bitmap && !reader->text)
        return (reader->width + 7) / 8;
    return reader->width * reader->channels * (reader->maximum > 255 && !reader->text ? 2 : 1);
}

static int64_t read_sample(Reader *reader, int y, size_t i) {
    if (reader->text)
        return read_number(reader, reader->bitmap ? 1 : 12);
    const uint8_t *row = reader->next + y * row_size(reader);
    if (reader->bitmap)
        return row[i / 8] >> (7 - i % 8) & 1;
    return reader->maximum > 255 ? row[2 * i] << 8 | row[2 * i + 1] : row[i];
}

/* Scaled to fill 8 or 16 bits. In a bitmap, 1 is black. */
static bool read_samples(Reader *reader, void *out) {
    size_t length = reader->width * reader->channels;
    float gain = (reader->maximum > 255 ? 65535.f : 255.f) / reader->maximum;
    for (int y = 0; y < reader->height; y++)
        for (size_t i = 0; i < length; i++) {
            int64_t value = read_sample(reader, y, i);
            if (value < 0 || value > reader->maximum)
                return false;
            int scaled = (reader->bitmap ? !value : value) * gain + 0.5f;
            if (reader->maximum > 255)
                ((uint16_t *)out)[y * length + i] = scaled;
            else
                ((uint8_t *)out)[y * length + i] = scaled;
        }
    return true;
}

static bool decode(const CfEncoded *encoded, G_GNUC_UNUSED int shrink, CfRaster *raster,
                   GError **error) {
    Reader reader;
    if (!open_reader(encoded, &reader) ||
        (size_t)(reader.end - reader.next) < row_size(&reader) * reader.height)
        return cf_fail_damaged(error, encoded, "the file ends early");
    CfSamples samples = {reader.width, reader.height, reader.channels,
                         reader.maximum > 255 ? 16 : 8, reader.next};
    if (reader.maximum == 255 && !reader.text)
        return cf_raster_fill(raster, samples, error);
    g_autofree void *data =
        g_try_malloc_n(reader.width * reader.height, reader.channels * samples.bits / 8);
    if (!data)
        return cf_fail_decoding_memory(error);
    if (!read_samples(&reader, data))
        return cf_fail_damaged(error, encoded, "a sample is missing or above the maximum");
    samples.data = data;
    return cf_raster_fill(raster, samples, error);
}

const CfDecoder cf_pnm_decoder = {read_header, decode, .shrinks = false};
