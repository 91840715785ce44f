/* Networks in OpenVINO's CPU plug-in.
 *
 * A network is compiled into streams: threads of OpenVINO's that share the weights and each run
 * one inference at a time. There is one inference request for each stream. A caller takes a request
 * from the `idle` queue, which is the only lock, and sleeps until its stream has finished. */
#include "core/network/network.h"

#include "core/base/cores.h"
#include "core/base/simd.h"

#include <malloc.h>
#include <openvino/c/openvino.h>

/* Each stream has its own buffers for every layer. With more cores, streams get several each. */
enum { MOST_STREAMS = 8 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ov_model_t, ov_model_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ov_tensor_t, ov_tensor_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ov_output_const_port_t, ov_output_const_port_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ov_partial_shape_t, ov_partial_shape_free)

struct CfNetwork {
    GBytes *weights; /* an IR's constants point into them */
    ov_core_t *core;
    ov_compiled_model_t *compiled;
    GAsyncQueue *idle;     /* of ov_infer_request_t */
    int64_t width, height; /* of the input; 0 where any will do */
};

static bool succeeded(ov_status_e status, const char *action, GError **error) {
    if (status == OK)
        return true;
    const char *message = ov_get_last_err_msg();
    g_autofree char *cause = g_utf8_make_valid(message ? message : ov_get_error_info(status), -1);
    ov_free(message);
    return cf_fail(error, CF_ERROR_BAD_MODEL, "cannot %s the network: %s", action,
                   g_strchomp(g_strdelimit(cause, "\n", ' ')));
}

/* A tensor over the caller's memory. */
static ov_tensor_t *borrowing_tensor(ov_element_type_e type, int64_t rank, int64_t *sides,
                                     const void *data, GError **error) {
    ov_tensor_t *tensor = NULL;
    succeeded(
        ov_tensor_create_from_host_ptr(type, (ov_shape_t){rank, sides}, (void *)data, &tensor),
        "feed", error);
    return tensor;
}

static ov_model_t *read_model(const CfNetwork *network, GBytes *graph, GError **error) {
    g_autoptr(ov_tensor_t) weights = NULL;
    if (network->weights) {
        int64_t size = (int64_t)g_bytes_get_size(network->weights);
        weights = borrowing_tensor(U8, 1, &size, g_bytes_get_data(network->weights, NULL), error);
        if (!weights)
            return NULL;
    }
    ov_model_t *model = NULL;
    succeeded(ov_core_read_model_from_memory_buffer(network->core, g_bytes_get_data(graph, NULL),
                                                    g_bytes_get_size(graph), weights, &model),
              "load", error);
    return model;
}

static int64_t fixed_size(ov_dimension_t side) {
    return side.min == side.max ? MAX(side.min, 0) : 0;
}

static bool read_input_size(CfNetwork *network, const ov_model_t *model, GError **error) {
    g_autoptr(ov_output_const_port_t) port = NULL;
    g_auto(ov_partial_shape_t) shape = {0};
    if (!succeeded(ov_model_const_input_by_index(model, 0, &port), "load", error) ||
        !succeeded(ov_port_get_partial_shape(port, &shape), "load", error))
        return false;
    if (fixed_size(shape.rank) != 4 ||
        (fixed_size(shape.dims[1]) != 0 && fixed_size(shape.dims[1]) != 3))
        return cf_fail(
            error, CF_ERROR_BAD_MODEL,
            "the network's input must be a batch of three-channel images, in NCHW order");
    network->height = fixed_size(shape.dims[2]);
    network->width = fixed_size(shape.dims[3]);
    return true;
}

/* SFace declares inputs that nothing reads, and each request would allocate their 38 MB. A network
 * that does read another input fails here or when it is compiled. */
static bool empty_other_inputs(const ov_model_t *model, GError **error) {
    size_t count = 0;
    if (!succeeded(ov_model_inputs_size(model, &count), "load", error))
        return false;
    if (count < 2)
        return true;
    g_autofree size_t *indices = g_new(size_t, count - 1);
    g_autofree ov_partial_shape_t *shapes = g_new(ov_partial_shape_t, count - 1);
    ov_dimension_t none = {0, 0};
    for (size_t i = 0; i < count - 1; i++) {
        indices[i] = i + 1;
        shapes[i] = (ov_partial_shape_t){{1, 1}, &none};
    }
    return succeeded(ov_model_reshape_by_port_indexes(model, indices, shapes, count - 1),
                     "leave out the other inputs of", error);
}

static size_t stream_count(void) {
    return MIN(cf_core_count(), MOST_STREAMS);
}

static bool compile(CfNetwork *network, const ov_model_t *model, bool float32, GError **error) {
    g_autofree char *streams = g_strdup_printf("%zu", stream_count());
    g_autofree char *threads = g_strdup_printf("%zu", cf_core_count());
    const ov_property_t settings[] = {
        {ov_property_key_num_streams, streams},
        {ov_property_key_inference_num_threads, threads},
        {ov_property_key_hint_enable_hyper_threading, "YES"},
        {ov_property_key_hint_enable_cpu_pinning, "NO"}, /* several networks share the cores */
        {ov_property_key_hint_execution_mode, float32 ? "ACCURACY" : "PERFORMANCE"},
    };
    return succeeded(ov_core_compile_model_props(network->core, model, "CPU",
                                                 G_N_ELEMENTS(settings), settings,
                                                 &network->compiled),
                     "compile", error);
}

static bool load(CfNetwork *network, GBytes *graph, bool float32, GError **error) {
    if (!succeeded(ov_core_create(&network->core), "load", error))
        return false;
    g_autoptr(ov_model_t) model = read_model(network, graph, error);
    if (!model || !read_input_size(network, model, error) || !empty_other_inputs(model, error) ||
        !compile(network, model, float32, error))
        return false;
    for (size_t i = 0; i < stream_count(); i++) {
        ov_infer_request_t *request = NULL;
        if (!succeeded(ov_compiled_model_create_infer_request(network->compiled, &request),
                       "compile", error))
            return false;
        g_async_queue_push(network->idle, request);
    }
    return true;
}

static void free_request(void *request) {
    ov_infer_request_free(request);
}

CfNetwork *cf_network_open(GBytes *graph, GBytes *weights, const char *provider, GError **error) {
    bool float32 = provider && g_ascii_strcasecmp(provider, "cpu") == 0;
    if (!float32 && provider && *provider && g_ascii_strcasecmp(provider, "auto") != 0)
        return cf_fail_null(error, CF_ERROR_BAD_MODEL,
                            "there is no provider %s: networks run on the processor, so choose "
                            "auto, or cpu for float32",
                            provider);
    g_autoptr(CfNetwork) network = g_new0(CfNetwork, 1);
    network->weights = weights ? g_bytes_ref(weights) : NULL;
    network->idle = g_async_queue_new_full(free_request);
    if (!load(network, graph, float32, error))
        return NULL;
    malloc_trim(0); /* compiling leaves several copies of the weights free in the heap */
    return g_steal_pointer(&network);
}

void cf_network_free(CfNetwork *network) {
    if (!network)
        return;
    g_async_queue_unref(network->idle);
    ov_compiled_model_free(network->compiled);
    ov_core_free(network->core);
    g_clear_pointer(&network->weights, g_bytes_unref);
    g_free(network);
}

CF_SIMD_CLONES static void fill_planes(const CfNetworkInput *input, const uint8_t *restrict pixels,
                                       size_t count, float *restrict planes) {
    for (int channel = 0; channel < 3; channel++) {
        const uint8_t *values = pixels + (input->bgr ? 2 - channel : channel);
        float mean = input->mean[channel], scale = input->scale[channel];
        for (size_t i = 0; i < count; i++)
            planes[channel * count + i] = (values[3 * i] - mean) * scale;
    }
}

static bool copy_output(const ov_infer_request_t *request, const CfNetworkOutput *output,
                        GError **error) {
    g_autoptr(ov_tensor_t) tensor = NULL;
    ov_element_type_e type = F32;
    size_t count = 0;
    void *values = NULL;
    const char *action = "read the output of";
    if (!succeeded(output->name ? ov_infer_request_get_tensor(request, output->name, &tensor)
                                : ov_infer_request_get_output_tensor_by_index(request, 0, &tensor),
                   action, error) ||
        !succeeded(ov_tensor_get_element_type(tensor, &type), action, error) ||
        !succeeded(ov_tensor_get_size(tensor, &count), action, error) ||
        !succeeded(ov_tensor_data(tensor, &values), action, error))
        return false;
    if (type != F32)
        return cf_fail(error, CF_ERROR_BAD_MODEL, "the network's output is not float32");
    if (count != output->count)
        return cf_fail(error, CF_ERROR_BAD_MODEL, "the network gives %zu values, not %zu", count,
                       output->count);
    memcpy(output->values, values, count * sizeof(float));
    return true;
}

static bool infer(CfNetwork *network, const ov_tensor_t *input, const CfNetworkOutput *outputs,
                  int output_count, GError **error) {
    ov_infer_request_t *request = g_async_queue_pop(network->idle);
    bool done =
        succeeded(ov_infer_request_set_input_tensor_by_index(request, 0, input), "feed", error) &&
        succeeded(ov_infer_request_infer(request), "run", error);
    for (int i = 0; done && i < output_count; i++)
        done = copy_output(request, &outputs[i], error);
    g_async_queue_push_front(network->idle, request);
    return done;
}

bool cf_network_run(CfNetwork *network, const CfNetworkInput *input, const CfImage *images,
                    int batch, const CfNetworkOutput *outputs, int output_count, GError **error) {
    if ((network->width && network->width != images->width) ||
        (network->height && network->height != images->height))
        return cf_fail(error, CF_ERROR_BAD_MODEL, "the network takes %d x %d pixels, not %d x %d",
                       (int)network->width, (int)network->height, images->width, images->height);
    size_t pixels = (size_t)images->width * images->height;
    g_autofree float *values = g_new(float, batch * 3 * pixels);
    for (int i = 0; i < batch; i++)
        fill_planes(input, images[i].pixels, pixels, values + i * 3 * pixels);
    int64_t sides[] = {batch, 3, images->height, images->width};
    g_autoptr(ov_tensor_t) tensor =
        borrowing_tensor(F32, G_N_ELEMENTS(sides), sides, values, error);
    return tensor && infer(network, tensor, outputs, output_count, error);
}
