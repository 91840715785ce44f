#include "tests/tune/small_ir.h"

#include "core/runtime/base/file.h"
#include "tests/support/test.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    GString *layers, *edges;
    GByteArray *bin;
    GRand *random;
    bool half;
    int count;
} Writer;

/* A layer's output: its shape is like "1,3,8,8". */
typedef struct {
    int id, port, channels, side;
    char shape[32];
} Value;

static void add_port(Writer *writer, int port, const char *precision, const char *shape) {
    g_auto(GStrv) sides = g_strsplit(shape, ",", -1);
    g_string_append_printf(writer->layers, "<port id='%d' precision='%s'>", port, precision);
    for (char **side = sides; *side; side++)
        g_string_append_printf(writer->layers, "<dim>%s</dim>", *side);
    g_string_append(writer->layers, "</port>");
}

static Value add(Writer *writer, const char *type, const char *data, Value out, const Value *first,
                 const Value *second) {
    out.id = writer->count++;
    out.port = !!first + !!second;
    g_string_append_printf(writer->layers,
                           "<layer id='%d' name='n%d' type='%s' version='opset1'><data %s/><input>",
                           out.id, out.id, type, data);
    for (int port = 0; port < out.port; port++) {
        const Value *input = port ? second : first;
        add_port(writer, port, "FP32", input->shape);
        g_string_append_printf(writer->edges,
                               "<edge from-layer='%d' from-port='%d' to-layer='%d' to-port='%d'/>",
                               input->id, input->port, out.id, port);
    }
    g_string_append(writer->layers, "</input>");
    if (!g_str_equal(type, "Result")) {
        g_string_append(writer->layers, "<output>");
        add_port(writer, out.port, strstr(data, "'f16'") ? "FP16" : "FP32", out.shape);
        g_string_append(writer->layers, "</output>");
    }
    g_string_append(writer->layers, "</layer>\n");
    return out;
}

static Value picture_of(int channels, int side) {
    Value value = {.channels = channels, .side = side};
    g_snprintf(value.shape, sizeof value.shape, "1,%d,%d,%d", channels, side, side);
    return value;
}

/* In 16 bits it keeps the upper ten of the fraction, and is at least 2^-14. */
static void append_number(Writer *writer, float value) {
    value = copysignf(fmaxf(fabsf(value), 1e-4f), value);
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint16_t half = (bits >> 16 & 0x8000) | (((bits & 0x7fffffff) >> 13) - ((127 - 15) << 10));
    g_byte_array_append(writer->bin, writer->half ? (uint8_t *)&half : (uint8_t *)&bits,
                        writer->half ? sizeof half : sizeof bits);
}

static Value constant(Writer *writer, const char *shape, float low, float high) {
    g_auto(GStrv) sides = g_strsplit(shape, ",", -1);
    guint count = 1, offset = writer->bin->len;
    for (char **side = sides; *side; side++)
        count *= atoi(*side);
    while (count-- > 0)
        append_number(writer, low + (high - low) * (float)g_rand_double(writer->random));
    g_autofree char *data =
        g_strdup_printf("element_type='%s' shape='%s' offset='%u' size='%u'",
                        writer->half ? "f16" : "f32", shape, offset, writer->bin->len - offset);
    Value value = {0};
    g_strlcpy(value.shape, shape, sizeof value.shape);
    value = add(writer, "Const", data, value, NULL, NULL);
    return writer->half ? add(writer, "Convert", "destination_type='f32'", value, &value, NULL)
                        : value;
}

static Value combine(Writer *writer, const char *type, Value first, Value second) {
    return add(writer, type, "auto_broadcast='numpy'", first, &first, &second);
}

/* With no `channels` it is depthwise and has one slope; otherwise each channel's lies near `slope`.
 * With a `slope` of 1 it has no PReLU. */
static Value convolve(Writer *writer, Value in, int channels, int kernel, int stride, float slope) {
    int padding = kernel == 3, outputs = channels ? channels : in.channels;
    g_autofree char *shape = g_strdup_printf("%d,%s%d,%d,%d", outputs, channels ? "" : "1,",
                                             channels ? in.channels : 1, kernel, kernel);
    float reach = 2 / sqrtf((channels ? in.channels : 1) * kernel * kernel);
    Value weights = constant(writer, shape, -reach, reach);
    g_autofree char *data = g_strdup_printf(
        "strides='%d,%d' dilations='1,1' pads_begin='%d,%d' pads_end='%d,%d' auto_pad='explicit'",
        stride, stride, padding, padding, padding, padding);
    Value out = picture_of(outputs, (in.side + 2 * padding - kernel) / stride + 1);
    out = add(writer, channels ? "Convolution" : "GroupConvolution", data, out, &in, &weights);
    out = combine(writer, "Add", out, constant(writer, picture_of(outputs, 1).shape, -0.1f, 0.1f));
    if (slope == 1)
        return out;
    Value slopes = channels
                       ? constant(writer, picture_of(outputs, 1).shape, slope / 2, slope * 1.5f)
                       : constant(writer, "1", slope, slope);
    return add(writer, "PReLU", "", out, &out, &slopes);
}

static Value gated(Writer *writer, Value in) {
    g_autofree char *data = g_strdup_printf(
        "kernel='%d,%d' strides='1,1' pads_begin='0,0' pads_end='0,0' exclude-pad='true' "
        "auto_pad='explicit' rounding_type='floor'",
        in.side, in.side);
    Value gate = add(writer, "AvgPool", data, picture_of(in.channels, 1), &in, NULL);
    gate = convolve(writer, convolve(writer, gate, 4, 1, 1, 0.5f), in.channels, 1, 1, 1);
    return combine(writer, "Multiply", in, add(writer, "Sigmoid", "", gate, &gate, NULL));
}

CfNetworkFiles small_ir(bool half) {
    g_autoptr(GString) layers = g_string_new(NULL);
    g_autoptr(GString) edges = g_string_new(NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Writer writer = {layers, edges, g_byte_array_new(), random, half}, *w = &writer;
    Value value = add(w, "Parameter", "shape='1,3,32,32' element_type='f32'",
                      picture_of(3, SMALL_IR_SIDE), NULL, NULL);
    value = combine(w, "Multiply", value, constant(w, "1,3,1,1", 0.01f, 0.02f));
    value = combine(w, "Add", value, constant(w, "1,3,1,1", -2, -1));
    value = convolve(w, value, 40, 3, 2, -0.5f);
    Value shortcut = convolve(w, convolve(w, value, 0, 3, 2, 0.25f), 16, 1, 1, 1);
    value = convolve(w, convolve(w, shortcut, 24, 1, 1, 1.5f), 0, 3, 1, 0.25f);
    value = combine(w, "Add", shortcut, gated(w, convolve(w, value, 16, 1, 1, 1)));
    value = convolve(w, convolve(w, value, 64, 1, 1, 0.25f), 0, value.side - 1, 1, 1);
    value = convolve(w, value, SMALL_IR_OUTPUTS, value.side, 1, 1);
    add(w, "Result", "", value, &value, NULL);
    char *xml = g_strdup_printf("<?xml version='1.0'?>\n<net name='small' version='11'>"
                                "<layers>%s</layers><edges>%s</edges></net>",
                                layers->str, edges->str);
    return (CfNetworkFiles){g_bytes_new_take(xml, strlen(xml)),
                            g_byte_array_free_to_bytes(writer.bin)};
}

static void write_scratch_file(const char *name, const void *data, size_t size) {
    g_autoptr(GError) error = NULL;
    assert_ok(cf_file_write(test_scratch_path(name), data, size, &error));
}

void install_small_ir(void) {
    static const char description[] = "[network]\nfile = small.xml\nsize = 32\noutputs = 48\n"
                                      "channels = bgr\ntemplate = 10.5, 13, 20.5, 13\n";
    g_auto(CfNetworkFiles) files = small_ir(true);
    write_scratch_file("small.xml", g_bytes_get_data(files.graph, NULL),
                       g_bytes_get_size(files.graph));
    write_scratch_file("small.bin", g_bytes_get_data(files.weights, NULL),
                       g_bytes_get_size(files.weights));
    write_scratch_file("embedding.conf", description, strlen(description));
    g_setenv("CROSSFACE_WEIGHTS", test_scratch_path("."), true);
}
