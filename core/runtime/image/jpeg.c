/* JPEG through libjpeg, which unlike TurboJPEG tells harmless warnings from lost pixels. */
#include "core/runtime/image/format.h"
#include "core/runtime/image/picture.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jerror.h>
#include <jpeglib.h>
#include <turbojpeg.h>

/* Encoders write about ten scans; each one costs a pass over the whole picture. */
enum { MAX_SCANS = 100 };
enum { LOSABLE_SHARE = 8 }; /* a file may lack this fraction of its rows, if no face is there */

typedef struct {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    CfEncoded encoded;
    int shrink;
    CfRaster *raster;
    GError **error;
} Reader;

static void give_up(j_common_ptr jpeg) {
    Reader *reader = jpeg->client_data;
    char cause[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, cause);
    int code = jpeg->err->msg_code;
    if (code == JERR_OUT_OF_MEMORY)
        (void)cf_fail_decoding_memory(reader->error);
    else if (code == JERR_BAD_PRECISION || code == JERR_SOF_UNSUPPORTED)
        cf_set_error(reader->error, CF_ERROR_UNSUPPORTED_FORMAT,
                     "12-bit and lossless JPEG are not supported: save the picture as PNG");
    else
        (void)cf_fail_damaged(reader->error, &reader->encoded, cause);
    longjmp(reader->escape, 1);
}

static bool has_all_scans(j_decompress_ptr jpeg) {
    for (int i = 0; i < jpeg->num_components; i++) {
        if (!jpeg->comp_info[i].quant_table)
            return false;
        for (int k = 0; jpeg->progressive_mode && k < DCTSIZE2; k++)
            if (jpeg->coef_bits[i][k] != 0)
                return false;
    }
    return true;
}

/* Arithmetic decoding gives no warning when it runs out of data, so it may not end early. */
static bool is_in_last_scan(const Reader *reader, j_decompress_ptr jpeg) {
    return reader->raster && jpeg->output_width > 0 && !jpeg->arith_code && has_all_scans(jpeg);
}

/* The data has run out. libjpeg makes up the remaining rows, which is borne if they are few. */
static bool note_lost_rows(Reader *reader, j_decompress_ptr jpeg) {
    int unit = jpeg->max_v_samp_factor * DCTSIZE, height = (int)jpeg->image_height;
    int lost = height - unit * (int)jpeg->input_iMCU_row;
    reader->raster->lost_rows = MAX(reader->raster->lost_rows, lost);
    return lost <= height / LOSABLE_SHARE;
}

/* Cameras leave stray bytes between markers, and some drop the last bytes of a frame. At the end
 * of the file libjpeg supplies an end marker. */
static bool is_bearable(Reader *reader, int warning) {
    j_decompress_ptr jpeg = &reader->jpeg;
    if (warning == JWRN_JPEG_EOF)
        return is_in_last_scan(reader, jpeg);
    if (warning == JWRN_HIT_MARKER || warning == JWRN_MUST_RESYNC || warning == JWRN_HUFF_BAD_CODE)
        return jpeg->unread_marker == JPEG_EOI && is_in_last_scan(reader, jpeg) &&
               note_lost_rows(reader, jpeg);
    return warning == JWRN_EXTRANEOUS_DATA || warning == JWRN_JFIF_MAJOR ||
           warning == JWRN_ADOBE_XFORM || warning == JWRN_NOT_SEQUENTIAL;
}

static void judge_message(j_common_ptr jpeg, int level) {
    if (level < 0 && !is_bearable(jpeg->client_data, jpeg->err->msg_code))
        give_up(jpeg);
}

static void limit_scans(j_common_ptr jpeg) {
    Reader *reader = jpeg->client_data;
    if (reader->jpeg.input_scan_number <= MAX_SCANS)
        return;
    cf_set_error(reader->error, CF_ERROR_TOO_LARGE,
                 "the JPEG picture has more than the limit of %d scans", MAX_SCANS);
    longjmp(reader->escape, 1);
}

/* Runs `work` on the opened file. libjpeg reports failure by a jump, which ends here. */
static bool with_reader(Reader *reader, bool (*work)(Reader *)) {
    reader->jpeg.err = jpeg_std_error(&reader->errors);
    reader->jpeg.client_data = reader;
    reader->errors.error_exit = give_up;
    reader->errors.emit_message = judge_message;
    reader->progress.progress_monitor = limit_scans;
    volatile bool done = false;
    if (setjmp(reader->escape) == 0) {
        jpeg_create_decompress(&reader->jpeg);
        reader->jpeg.progress = &reader->progress;
        jpeg_mem_src(&reader->jpeg, reader->encoded.data, reader->encoded.size);
        done = work(reader);
    }
    jpeg_destroy_decompress(&reader->jpeg);
    return done;
}

/* Notes the orientation in an APP1 segment without copying it, as jpeg_save_markers would. */
static boolean read_exif(j_decompress_ptr jpeg) {
    Reader *reader = jpeg->client_data;
    const uint8_t *segment = jpeg->src->next_input_byte;
    size_t length = jpeg->src->bytes_in_buffer < 2 ? 0 : segment[0] << 8 | segment[1];
    if (length < 2 || length > jpeg->src->bytes_in_buffer)
        ERREXIT(jpeg, JERR_BAD_LENGTH);
    if (reader->encoded.orientation == 1 && length > 8 && memcmp(segment + 2, "Exif", 4) == 0)
        reader->encoded.orientation = cf_exif_orientation(segment + 2, length - 2);
    jpeg->src->skip_input_data(jpeg, (long)length);
    return TRUE;
}

/* With no unit, the two numbers are the pixel's own width and height, as FFmpeg writes them. */
static CfPoint stated_resolution(j_decompress_ptr jpeg) {
    return jpeg->density_unit ? (CfPoint){jpeg->X_density, jpeg->Y_density}
                              : (CfPoint){jpeg->Y_density, jpeg->X_density};
}

static bool describe(Reader *reader) {
    j_decompress_ptr jpeg = &reader->jpeg;
    jpeg_set_marker_processor(jpeg, JPEG_APP0 + 1, read_exif);
    jpeg_read_header(jpeg, TRUE);
    reader->encoded.width = jpeg->image_width;
    reader->encoded.height = jpeg->image_height;
    reader->encoded.resolution = stated_resolution(jpeg);
    int coefficients = jpeg_has_multiple_scans(jpeg) ? sizeof(JCOEF) : 0;
    reader->encoded.bytes_per_pixel = jpeg->num_components * (1 + coefficients);
    return true;
}

static int block_side(const jpeg_component_info *part) {
#if JPEG_LIB_VERSION >= 70
    return part->DCT_h_scaled_size;
#else
    return part->DCT_scaled_size;
#endif
}

static bool allocate_planes(Reader *reader) {
    j_decompress_ptr jpeg = &reader->jpeg;
    reader->raster->colours = jpeg->num_components == 1 ? CF_GREY : CF_YCBCR;
    for (int i = 0; i < jpeg->num_components; i++) {
        const jpeg_component_info *part = &jpeg->comp_info[i];
        CfPlane *plane = reader->raster->planes[i] =
            cf_plane_new(part->downsampled_width, part->downsampled_height);
        if (!plane)
            return cf_fail_decoding_memory(reader->error);
        float side = block_side(part);
        plane->pitch.x = (float)jpeg->max_h_samp_factor * DCTSIZE / part->h_samp_factor / side;
        plane->pitch.y = (float)jpeg->max_v_samp_factor * DCTSIZE / (part->v_samp_factor * side);
    }
    return true;
}

/* Each component at the size it has in the file, with no upsampling or colour conversion. */
static bool read_planes(Reader *reader) {
    j_decompress_ptr jpeg = &reader->jpeg;
    jpeg->raw_data_out = TRUE;
    jpeg_start_decompress(jpeg);
    if (!allocate_planes(reader))
        return false;
    JSAMPROW lines[3][MAX_SAMP_FACTOR * DCTSIZE];
    for (size_t row = 0; row < jpeg->total_iMCU_rows; row++) {
        for (int i = 0; i < jpeg->num_components; i++) {
            int height = jpeg->comp_info[i].v_samp_factor * block_side(&jpeg->comp_info[i]);
            for (int y = 0; y < height; y++)
                lines[i][y] = cf_plane_row(reader->raster->planes[i], (int)row * height + y);
        }
        jpeg_read_raw_data(jpeg, (JSAMPARRAY[]){lines[0], lines[1], lines[2]},
                           G_N_ELEMENTS(*lines));
    }
    return true;
}

/* In place. Adobe's files, which are nearly all, store each ink inverted. */
static void cmyk_to_rgb(uint8_t *row, int width, bool inverted) {
    int flip = inverted ? 0 : 255;
    for (int x = 0; x < width; x++)
        for (int i = 0; i < 3; i++)
            row[3 * x + i] = ((row[4 * x + i] ^ flip) * (row[4 * x + 3] ^ flip) + 127) / 255;
}

static bool read_rgb(Reader *reader) {
    j_decompress_ptr jpeg = &reader->jpeg;
    bool inks = jpeg->num_components == 4;
    jpeg->out_color_space = inks ? JCS_CMYK : JCS_RGB;
    jpeg_start_decompress(jpeg);
    int width = jpeg->output_width, height = jpeg->output_height;
    if (!cf_raster_allocate(reader->raster, width, height, 3, reader->error))
        return false;
    for (int i = 0; i < 3; i++)
        reader->raster->planes[i]->pitch = (CfPoint){reader->shrink, reader->shrink};
    JSAMPARRAY row = jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE, 4 * width, 1);
    for (int y = 0; y < height; y++) {
        jpeg_read_scanlines(jpeg, row, 1);
        if (inks)
            cmyk_to_rgb(*row, width, jpeg->saw_Adobe_marker);
        cf_raster_set_row(reader->raster, y, *row, 3);
    }
    return true;
}

static bool read_pixels(Reader *reader) {
    j_decompress_ptr jpeg = &reader->jpeg;
    jpeg_read_header(jpeg, TRUE);
    jpeg->scale_num = 1;
    jpeg->scale_denom = reader->shrink;
    bool planar = jpeg->jpeg_color_space == JCS_GRAYSCALE || jpeg->jpeg_color_space == JCS_YCbCr;
    return planar ? read_planes(reader) : read_rgb(reader);
}

static bool read_header(CfEncoded *encoded, GError **error) {
    Reader reader = {.encoded = *encoded, .error = error};
    bool done = with_reader(&reader, describe);
    *encoded = reader.encoded;
    return done;
}

static bool decode(const CfEncoded *encoded, int shrink, CfRaster *raster, GError **error) {
    Reader reader = {.encoded = *encoded, .shrink = shrink, .raster = raster, .error = error};
    return with_reader(&reader, read_pixels);
}

const CfDecoder cf_jpeg_decoder = {read_header, decode, .shrinks = true};

GBytes *cf_image_encode_jpeg(const CfImage *image, int quality, GError **error) {
    bool grey = image->channels == 1;
    int sampling = grey ? TJSAMP_GRAY : TJSAMP_420;
    unsigned long size = tjBufSize(image->width, image->height, sampling);
    g_autofree uint8_t *data = g_malloc(size);
    tjhandle encoder = tjInitCompress();
    int status =
        tjCompress2(encoder, image->pixels, image->width, 0, image->height,
                    grey ? TJPF_GRAY : TJPF_RGB, &data, &size, sampling, quality, TJFLAG_NOREALLOC);
    if (status != 0)
        cf_set_error(error, CF_ERROR_INVALID, "cannot write a JPEG: %s", tjGetErrorStr2(encoder));
    tjDestroy(encoder);
    return status == 0 ? g_bytes_new(data, size) : NULL;
}
