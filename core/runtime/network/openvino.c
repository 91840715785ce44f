/* Networks in OpenVINO's CPU plug-in.
 *
 * A network is a pool of instances, each compiled apart and running one inference at a time. The
 * first is compiled on opening, and others when callers keep finding all busy, up to one for each
 * core. OpenVINO's own streams would share the weights, but with several of them it unpacks 8-bit
 * weights wrongly: SFace's embeddings then have a cosine of 0.2 with the right ones.
 *
 * Any thread may enter. `lock` guards the pool, and is never held while OpenVINO works. */
#include "core/runtime/network/network.h"

#include "core/runtime/base/cores.h"
#include "core/runtime/base/simd.h"

#include <malloc.h>
#include <openvino/c/openvino.h>

/* Each has its own copy of the weights. With more cores, instances get several threads each. */
enum { MOST_INSTANCES = 8 };
/* Compiling takes as long as some thirty inferences, so this many callers first wait instead. */
enum { PATIENCE = 16 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ov_compiled_model_t, ov_compiled_model_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ov_model_t, ov_model_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ov_tensor_t, ov_tensor_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ov_output_const_port_t, ov_output_const_port_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ov_partial_shape_t, ov_partial_shape_free)

struct CfNetwork {
    GBytes *graph, *weights;
    bool float32;
    bool fixes_size;       /* the file takes any size, and is compiled for the one below */
    int64_t width, height; /* of the input; 0 where any will do */

    pthread_mutex_t lock;
    pthread_cond_t returned;
    ov_infer_request_t *idle[MOST_INSTANCES]; /* a request keeps its compiled model alive */
    size_t idle_count, unbuilt_count, waits;
    bool building;
};

static ov_core_t *core;

/* It owns state for each thread that has run a network, which would otherwise count as a leak. */
static void free_core(void) {
    ov_core_free(core);
}

/* One for the process, as each would load the plug-in anew. If it is NULL, calls on it fail. */
static ov_core_t *openvino(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!core && ov_core_create(&core) == OK)
        atexit(free_core);
    ov_core_t *made = core;
    pthread_mutex_unlock(&lock);
    return made;
}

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

static ov_model_t *read_model(const CfNetwork *network, GError **error) {
    g_autoptr(ov_tensor_t) weights = NULL;
    if (network->weights) {
        int64_t size = (int64_t)g_bytes_get_size(network->weights);
        weights = borrowing_tensor(U8, 1, &size, g_bytes_get_data(network->weights, NULL), error);
        if (!weights)
            return NULL;
    }
    ov_model_t *model = NULL;
    GBytes *graph = network->graph;
    succeeded(ov_core_read_model_from_memory_buffer(openvino(), g_bytes_get_data(graph, NULL),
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

static bool fix_size(const CfNetwork *network, const ov_model_t *model, GError **error) {
    int64_t height = network->height, width = network->width;
    ov_dimension_t sides[] = {{1, 1}, {3, 3}, {height, height}, {width, width}};
    return !network->fixes_size ||
           succeeded(ov_model_reshape_single_input(model, (ov_partial_shape_t){{4, 4}, sides}),
                     "resize", error);
}

static size_t threads_per_instance(void) {
    return (cf_core_count() + MOST_INSTANCES - 1) / MOST_INSTANCES;
}

/* Takes `model` over. With one thread, an inference runs on the thread that asks for it. */
static ov_infer_request_t *compile(const CfNetwork *network, ov_model_t *model, GError **error) {
    g_autofree char *threads = g_strdup_printf("%zu", threads_per_instance());
    const ov_property_t settings[] = {
        {ov_property_key_num_streams, "1"},
        {ov_property_key_inference_num_threads, threads},
        {ov_property_key_hint_enable_cpu_pinning, "NO"}, /* instances share the cores */
        {ov_property_key_hint_execution_mode, network->float32 ? "ACCURACY" : "PERFORMANCE"},
    };
    g_autoptr(ov_compiled_model_t) compiled = NULL;
    ov_infer_request_t *request = NULL;
    if (empty_other_inputs(model, error) && fix_size(network, model, error) &&
        succeeded(ov_core_compile_model_props(openvino(), model, "CPU", G_N_ELEMENTS(settings),
                                              settings, &compiled),
                  "compile", error))
        succeeded(ov_compiled_model_create_infer_request(compiled, &request), "compile", error);
    ov_model_free(model);
    malloc_trim(0); /* compiling leaves several copies of the weights free in the heap */
    return request;
}

static void return_instance(CfNetwork *network, ov_infer_request_t *request) {
    pthread_mutex_lock(&network->lock);
    network->idle[network->idle_count++] = request;
    pthread_cond_signal(&network->returned);
    pthread_mutex_unlock(&network->lock);
}

/* Called and left with the lock held. If it fails, the instances that there are will serve. */
static void add_instance(CfNetwork *network) {
    network->unbuilt_count--;
    network->building = true;
    pthread_mutex_unlock(&network->lock);
    ov_model_t *model = read_model(network, NULL);
    ov_infer_request_t *request = model ? compile(network, model, NULL) : NULL;
    if (request)
        return_instance(network, request);
    pthread_mutex_lock(&network->lock);
    network->building = false;
}

static ov_infer_request_t *take_instance(CfNetwork *network) {
    pthread_mutex_lock(&network->lock);
    while (network->idle_count == 0)
        if (network->unbuilt_count > 0 && !network->building && ++network->waits > PATIENCE)
            add_instance(network);
        else
            pthread_cond_wait(&network->returned, &network->lock);
    ov_infer_request_t *request = network->idle[--network->idle_count];
    pthread_mutex_unlock(&network->lock);
    return request;
}

/* `settings` has the members above the lock. */
static CfNetwork *load(CfNetwork settings, GError **error) {
    g_autoptr(CfNetwork) network = g_memdup2(&settings, sizeof settings);
    g_bytes_ref(network->graph);
    if (network->weights)
        g_bytes_ref(network->weights);
    pthread_mutex_init(&network->lock, NULL);
    pthread_cond_init(&network->returned, NULL);
    network->unbuilt_count = cf_core_count() / threads_per_instance() - 1;
    g_autoptr(ov_model_t) model = read_model(network, error);
    if (!model || (!network->fixes_size && !read_input_size(network, model, error)))
        return NULL;
    ov_infer_request_t *request = compile(network, g_steal_pointer(&model), error);
    if (!request)
        return NULL;
    return_instance(network, request);
    return g_steal_pointer(&network);
}

static bool is_automatic(const char *provider) {
    return !provider || !*provider || g_ascii_strcasecmp(provider, "auto") == 0;
}

/* On Arm, OpenVINO has few 8-bit routines. */
bool cf_network_prefers_8_bits(const char *provider) {
    char *precision = NULL;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        ov_core_get_property(openvino(), "CPU", ov_property_key_hint_inference_precision,
                             &precision);
#endif
    bool lacks_bfloat16 = g_strcmp0(precision, "f32") == 0;
    ov_free(precision);
    return lacks_bfloat16 && is_automatic(provider);
}

CfNetwork *cf_network_open(GBytes *graph, GBytes *weights, const char *provider, GError **error) {
    bool float32 = provider && g_ascii_strcasecmp(provider, "cpu") == 0;
    if (!float32 && !is_automatic(provider))
        return cf_fail_null(error, CF_ERROR_BAD_MODEL,
                            "there is no provider %s: networks run on the processor, so choose "
                            "auto, or cpu for float32",
                            provider);
    return load((CfNetwork){graph, weights, float32}, error);
}

CfNetwork *cf_network_for_size(const CfNetwork *network, int width, int height, GError **error) {
    return load(
        (CfNetwork){network->graph, network->weights, network->float32, true, width, height},
        error);
}

void cf_network_free(CfNetwork *network) {
    if (!network)
        return;
    for (size_t i = 0; i < network->idle_count; i++)
        ov_infer_request_free(network->idle[i]);
    g_bytes_unref(network->graph);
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
    ov_infer_request_t *request = take_instance(network);
    bool done =
        succeeded(ov_infer_request_set_input_tensor_by_index(request, 0, input), "feed", error) &&
        succeeded(ov_infer_request_infer(request), "run", error);
    for (int i = 0; done && i < output_count; i++)
        done = copy_output(request, &outputs[i], error);
    return_instance(network, request);
    return done;
}

bool cf_network_run(CfNetwork *network, const CfNetworkInput *input, const CfImage *image,
                    const CfNetworkOutput *outputs, int output_count, GError **error) {
    if ((network->width && network->width != image->width) ||
        (network->height && network->height != image->height))
        return cf_fail(error, CF_ERROR_BAD_MODEL, "the network takes %d x %d pixels, not %d x %d",
                       (int)network->width, (int)network->height, image->width, image->height);
    size_t pixels = (size_t)image->width * image->height;
    g_autofree float *values = g_new(float, 3 * pixels);
    fill_planes(input, image->pixels, pixels, values);
    int64_t sides[] = {1, 3, image->height, image->width};
    g_autoptr(ov_tensor_t) tensor =
        borrowing_tensor(F32, G_N_ELEMENTS(sides), sides, values, error);
    return tensor && infer(network, tensor, outputs, output_count, error);
}
