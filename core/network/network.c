/* ONNX Runtime. Each run uses only the calling thread: requests and pictures are what run in
 * parallel. Threads share a session, and with it the weights and a pool of buffers. */
#include "config.h"

#include "core/network/network.h"

bool cf_network_embed(CfNetwork *network, const CfNetworkInput *input, const CfImage *image,
                      float *out, size_t count, GError **error) {
    return cf_network_run(network, input, image, 1, &(CfNetworkOutput){NULL, count, out}, 1, error);
}

#ifdef HAVE_ONNXRUNTIME

#include "core/base/simd.h"

#include <onnxruntime_c_api.h>

enum { MAX_OUTPUTS = 16 };

struct CfNetwork {
    OrtEnv *environment; /* the runtime counts references to a single one */
    OrtSession *session;
    OrtMemoryInfo *memory;
    char *input_name, *output_name;
};

static const OrtApi *ort(void) {
    return OrtGetApiBase()->GetApi(ORT_API_VERSION);
}

static bool succeeded(OrtStatus *status, const char *action, GError **error) {
    if (!status)
        return true;
    g_autofree char *cause = g_utf8_make_valid(ort()->GetErrorMessage(status), -1);
    ort()->ReleaseStatus(status);
    return cf_fail(error, CF_ERROR_BAD_MODEL, "cannot %s: %s", action,
                   g_strchomp(g_strdelimit(cause, "\n", ' ')));
}

static void ORT_API_CALL discard_log(G_GNUC_UNUSED void *context,
                                     G_GNUC_UNUSED OrtLoggingLevel level,
                                     G_GNUC_UNUSED const char *category,
                                     G_GNUC_UNUSED const char *id, G_GNUC_UNUSED const char *place,
                                     G_GNUC_UNUSED const char *message) {
}

static OrtStatus *append_provider(OrtSessionOptions *options, const char *provider) {
    if (!provider || g_ascii_strcasecmp(provider, "cpu") == 0)
        return NULL;
    return ort()->SessionOptionsAppendExecutionProvider(options, provider, NULL, NULL, 0);
}

static bool start_session(CfNetwork *network, GBytes *onnx, const char *provider, GError **error) {
    OrtSessionOptions *options = NULL;
    const char *action = "load the network";
    bool done =
        succeeded(ort()->CreateSessionOptions(&options), action, error) &&
        succeeded(ort()->SetIntraOpNumThreads(options, 1), action, error) &&
        succeeded(append_provider(options, provider), "use that execution provider", error) &&
        succeeded(ort()->CreateSessionFromArray(network->environment, g_bytes_get_data(onnx, NULL),
                                                g_bytes_get_size(onnx), options, &network->session),
                  action, error);
    ort()->ReleaseSessionOptions(options);
    return done;
}

typedef OrtStatus *NameGetter(const OrtSession *, size_t, OrtAllocator *, char **);

static bool read_first_name(const CfNetwork *network, NameGetter *get, char **name,
                            GError **error) {
    OrtAllocator *allocator = NULL;
    char *borrowed = NULL;
    const char *action = "read the network's input and output";
    if (!succeeded(ort()->GetAllocatorWithDefaultOptions(&allocator), action, error) ||
        !succeeded(get(network->session, 0, allocator, &borrowed), action, error))
        return false;
    *name = g_strdup(borrowed);
    allocator->Free(allocator, borrowed);
    return true;
}

CfNetwork *cf_network_open(GBytes *onnx, const char *provider, GError **error) {
    if (!ort())
        return cf_fail_null(error, CF_ERROR_BAD_MODEL,
                            "ONNX Runtime %s is older than the one Crossface was built with",
                            OrtGetApiBase()->GetVersionString());
    g_autoptr(CfNetwork) network = g_new0(CfNetwork, 1);
    const char *action = "start ONNX Runtime";
    bool done =
        succeeded(ort()->CreateEnvWithCustomLogger(discard_log, NULL, ORT_LOGGING_LEVEL_FATAL,
                                                   "crossface", &network->environment),
                  action, error) &&
        succeeded(ort()->DisableTelemetryEvents(network->environment), action, error) &&
        succeeded(
            ort()->CreateCpuMemoryInfo(OrtDeviceAllocator, OrtMemTypeDefault, &network->memory),
            action, error) &&
        start_session(network, onnx, provider, error) &&
        read_first_name(network, ort()->SessionGetInputName, &network->input_name, error) &&
        read_first_name(network, ort()->SessionGetOutputName, &network->output_name, error);
    return done ? g_steal_pointer(&network) : NULL;
}

void cf_network_free(CfNetwork *network) {
    if (!network)
        return;
    ort()->ReleaseSession(network->session);
    ort()->ReleaseMemoryInfo(network->memory);
    ort()->ReleaseEnv(network->environment);
    g_free(network->input_name);
    g_free(network->output_name);
    g_free(network);
}

/* `mean` and `scale` are in the network's order of channels. */
CF_SIMD_CLONES static void fill_tensor(const CfNetworkInput *input, const uint8_t *restrict pixels,
                                       size_t count, float *restrict tensor) {
    for (int channel = 0; channel < 3; channel++) {
        const uint8_t *values = pixels + (input->bgr ? 2 - channel : channel);
        float mean = input->mean[channel], scale = input->scale[channel];
        for (size_t i = 0; i < count; i++)
            tensor[channel * count + i] = (values[3 * i] - mean) * scale;
    }
}

static bool copy_output(OrtValue *value, const CfNetworkOutput *output, GError **error) {
    OrtTensorTypeAndShapeInfo *shape = NULL;
    ONNXTensorElementDataType type = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
    size_t count = 0;
    void *values = NULL;
    const char *action = "read the network's output";
    bool done = succeeded(ort()->GetTensorTypeAndShape(value, &shape), action, error) &&
                succeeded(ort()->GetTensorElementType(shape, &type), action, error) &&
                succeeded(ort()->GetTensorShapeElementCount(shape, &count), action, error) &&
                succeeded(ort()->GetTensorMutableData(value, &values), action, error);
    ort()->ReleaseTensorTypeAndShapeInfo(shape);
    if (!done)
        return false;
    if (type != ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT)
        return cf_fail(error, CF_ERROR_BAD_MODEL, "the network's output is not float32");
    if (count != output->count)
        return cf_fail(error, CF_ERROR_BAD_MODEL, "the network gives %zu values, not %zu", count,
                       output->count);
    memcpy(output->values, values, count * sizeof(float));
    return true;
}

static bool run_tensor(CfNetwork *network, const OrtValue *tensor, const CfNetworkOutput *outputs,
                       int output_count, GError **error) {
    g_assert(output_count <= MAX_OUTPUTS);
    const char *input_name = network->input_name, *names[MAX_OUTPUTS] = {0};
    OrtValue *values[MAX_OUTPUTS] = {0};
    for (int i = 0; i < output_count; i++)
        names[i] = outputs[i].name ? outputs[i].name : network->output_name;
    bool done = succeeded(
        ort()->Run(network->session, NULL, &input_name, &tensor, 1, names, output_count, values),
        "run the network", error);
    for (int i = 0; i < output_count; i++) {
        done = done && copy_output(values[i], &outputs[i], error);
        ort()->ReleaseValue(values[i]);
    }
    return done;
}

bool cf_network_run(CfNetwork *network, const CfNetworkInput *input, const CfImage *images,
                    int batch, const CfNetworkOutput *outputs, int output_count, GError **error) {
    size_t pixels = (size_t)images->width * images->height, count = batch * 3 * pixels;
    g_autofree float *values = g_new(float, count);
    for (int i = 0; i < batch; i++)
        fill_tensor(input, images[i].pixels, pixels, values + i * 3 * pixels);
    int64_t shape[] = {batch, 3, images->height, images->width};
    OrtValue *tensor = NULL;
    bool done = succeeded(ort()->CreateTensorWithDataAsOrtValue(
                              network->memory, values, count * sizeof *values, shape,
                              G_N_ELEMENTS(shape), ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &tensor),
                          "run the network", error) &&
                run_tensor(network, tensor, outputs, output_count, error);
    ort()->ReleaseValue(tensor);
    return done;
}

#else

#define NO_RUNTIME                                                                                 \
    "this build has no ONNX Runtime: run `./setup build`, or configure --with-onnxruntime=DIR"

CfNetwork *cf_network_open(G_GNUC_UNUSED GBytes *onnx, G_GNUC_UNUSED const char *provider,
                           GError **error) {
    return cf_fail_null(error, CF_ERROR_BAD_MODEL, NO_RUNTIME);
}

void cf_network_free(G_GNUC_UNUSED CfNetwork *network) {
}

bool cf_network_run(G_GNUC_UNUSED CfNetwork *network, G_GNUC_UNUSED const CfNetworkInput *input,
                    G_GNUC_UNUSED const CfImage *images, G_GNUC_UNUSED int batch,
                    G_GNUC_UNUSED const CfNetworkOutput *outputs, G_GNUC_UNUSED int output_count,
                    GError **error) {
    return cf_fail(error, CF_ERROR_BAD_MODEL, NO_RUNTIME);
}

#endif
