/* ONNX Runtime. Threads share a session, and with it the weights and a pool of buffers. A session
 * has a fixed number of threads, so there are two: one runs on the caller alone, which serves many
 * requests best, and a wide one is for a run that finds cores to spare. */
#include "config.h"

#include "core/network/runtime.h"

#ifdef HAVE_ONNXRUNTIME

#include "core/base/helpers.h"
#include "core/base/simd.h"

#include <onnxruntime_c_api.h>
#include <stdatomic.h>

enum { MOST_THREADS = 4 }; /* layers this small gain little from more */

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CfRuntime, cf_runtime_free)

struct CfRuntime {
    OrtEnv *environment;                /* the runtime counts references to a single one */
    OrtSession *session, *wide_session; /* the second may be NULL */
    atomic_bool wide_in_use;
    CfAwayThread threads[MOST_THREADS]; /* the wide session's */
    size_t thread_count;
    OrtMemoryInfo *memory;
    const char *input_name, *output_name; /* interned */
};

#ifdef __SANITIZE_ADDRESS__
/* The runtime loses two small tables when it first examines the processor. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void) {
    return "leak:cpuinfo_x86_linux_init";
}
#endif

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

/* These providers have calls of their own, all of one pattern. Each gets its default settings. */
#define RETURN_IF_NAMED(name, Settings, create, append, release)                                   \
    if (g_ascii_strcasecmp(provider, name) == 0) {                                                 \
        struct Settings *settings = NULL;                                                          \
        OrtStatus *status = ort()->create(&settings);                                              \
        if (status)                                                                                \
            return status;                                                                         \
        status = ort()->append(options, settings);                                                 \
        ort()->release(settings);                                                                  \
        return status;                                                                             \
    }

static OrtStatus *append_provider(OrtSessionOptions *options, const char *provider) {
    if (g_ascii_strcasecmp(provider, "cpu") == 0)
        return NULL;
    RETURN_IF_NAMED("cuda", OrtCUDAProviderOptionsV2, CreateCUDAProviderOptions,
                    SessionOptionsAppendExecutionProvider_CUDA_V2, ReleaseCUDAProviderOptions);
    RETURN_IF_NAMED("tensorrt", OrtTensorRTProviderOptionsV2, CreateTensorRTProviderOptions,
                    SessionOptionsAppendExecutionProvider_TensorRT_V2,
                    ReleaseTensorRTProviderOptions);
    RETURN_IF_NAMED("dnnl", OrtDnnlProviderOptions, CreateDnnlProviderOptions,
                    SessionOptionsAppendExecutionProvider_Dnnl, ReleaseDnnlProviderOptions);
    return ort()->SessionOptionsAppendExecutionProvider(options, provider, NULL, NULL, 0);
}

typedef struct {
    OrtThreadWorkerFn work;
    void *argument;
} ThreadStart;

static void *run_thread(void *argument) {
    g_autofree ThreadStart *start = argument;
    start->work(start->argument);
    return NULL;
}

/* The threads are started here so that they can be kept off their caller's core. */
static OrtCustomThreadHandle start_thread(void *context, OrtThreadWorkerFn work, void *argument) {
    CfRuntime *runtime = context;
    if (runtime->thread_count == MOST_THREADS)
        return NULL;
    pthread_t *id = &runtime->threads[runtime->thread_count++].id;
    ThreadStart *start = g_memdup2(&(ThreadStart){work, argument}, sizeof *start);
    if (pthread_create(id, NULL, run_thread, start) == 0)
        return (void *)id;
    g_free(start);
    return NULL;
}

static void join_thread(OrtCustomThreadHandle id) {
    pthread_join(*(const pthread_t *)(const void *)id, NULL);
}

/* They sleep between runs, since the cores are then someone else's. */
static OrtStatus *set_threads(CfRuntime *runtime, OrtSessionOptions *options, int threads) {
    OrtStatus *status = ort()->SetIntraOpNumThreads(options, threads);
    if (!status)
        status = ort()->AddSessionConfigEntry(options, "session.force_spinning_stop", "1");
    if (!status)
        status = ort()->SessionOptionsSetCustomCreateThreadFn(options, start_thread);
    if (!status)
        status = ort()->SessionOptionsSetCustomThreadCreationOptions(options, runtime);
    return status ? status : ort()->SessionOptionsSetCustomJoinThreadFn(options, join_thread);
}

static bool start_session(CfRuntime *runtime, GBytes *onnx, const char *provider, int threads,
                          OrtSession **session, GError **error) {
    OrtSessionOptions *options = NULL;
    const char *action = "load the network";
    g_autofree char *use = g_strdup_printf("use the execution provider %s", provider);
    bool done =
        succeeded(ort()->CreateSessionOptions(&options), action, error) &&
        succeeded(set_threads(runtime, options, threads), action, error) &&
        succeeded(append_provider(options, provider), use, error) &&
        succeeded(ort()->CreateSessionFromArray(runtime->environment, g_bytes_get_data(onnx, NULL),
                                                g_bytes_get_size(onnx), options, session),
                  action, error);
    ort()->ReleaseSessionOptions(options);
    return done;
}

typedef OrtStatus *NameGetter(const OrtSession *, size_t, OrtAllocator *, char **);

static bool read_first_name(const CfRuntime *runtime, NameGetter *get, const char **name,
                            GError **error) {
    OrtAllocator *allocator = NULL;
    char *borrowed = NULL;
    const char *action = "read the network's input and output";
    if (!succeeded(ort()->GetAllocatorWithDefaultOptions(&allocator), action, error) ||
        !succeeded(get(runtime->session, 0, allocator, &borrowed), action, error))
        return false;
    *name = g_intern_string(borrowed);
    allocator->Free(allocator, borrowed);
    return true;
}

static bool read_input(const CfRuntime *runtime, CfRuntimeInput *input, GError **error) {
    OrtTypeInfo *type = NULL;
    const OrtTensorTypeAndShapeInfo *tensor = NULL;
    size_t rank = 0;
    const char *action = "read the network's input";
    *input = (CfRuntimeInput){runtime->input_name, {-1, -1, -1, -1}};
    bool done =
        succeeded(ort()->SessionGetInputTypeInfo(runtime->session, 0, &type), action, error) &&
        succeeded(ort()->CastTypeInfoToTensorInfo(type, &tensor), action, error) &&
        (!tensor ||
         (succeeded(ort()->GetDimensionsCount(tensor, &rank), action, error) &&
          succeeded(ort()->GetDimensions(tensor, input->shape, MIN(rank, 4)), action, error)));
    ort()->ReleaseTypeInfo(type);
    if (done && (rank != 4 || (input->shape[1] > 0 && input->shape[1] != 3)))
        return cf_fail(
            error, CF_ERROR_BAD_MODEL,
            "the network's input must be a batch of three-channel images, in NCHW order");
    return done;
}

CfRuntime *cf_runtime_open(GBytes *onnx, const char *provider, CfRuntimeInput *input,
                           GError **error) {
    if (!ort())
        return cf_fail_null(error, CF_ERROR_BAD_MODEL,
                            "ONNX Runtime %s is older than the one Crossface was built with",
                            OrtGetApiBase()->GetVersionString());
    g_autoptr(CfRuntime) runtime = g_new0(CfRuntime, 1);
    const char *action = "start ONNX Runtime";
    bool done =
        succeeded(ort()->CreateEnvWithCustomLogger(discard_log, NULL, ORT_LOGGING_LEVEL_FATAL,
                                                   "crossface", &runtime->environment),
                  action, error) &&
        succeeded(ort()->DisableTelemetryEvents(runtime->environment), action, error) &&
        succeeded(
            ort()->CreateCpuMemoryInfo(OrtDeviceAllocator, OrtMemTypeDefault, &runtime->memory),
            action, error) &&
        start_session(runtime, onnx, provider, 1, &runtime->session, error) &&
        read_first_name(runtime, ort()->SessionGetInputName, &runtime->input_name, error) &&
        read_first_name(runtime, ort()->SessionGetOutputName, &runtime->output_name, error) &&
        read_input(runtime, input, error);
    return done ? g_steal_pointer(&runtime) : NULL;
}

static size_t wide_threads(void) {
    return MIN(cf_core_count(), MOST_THREADS);
}

bool cf_runtime_widen(CfRuntime *runtime, GBytes *onnx, GError **error) {
    return wide_threads() == 1 ||
           start_session(runtime, onnx, "cpu", (int)wide_threads(), &runtime->wide_session, error);
}

void cf_runtime_free(CfRuntime *runtime) {
    if (!runtime)
        return;
    ort()->ReleaseSession(runtime->session);
    ort()->ReleaseSession(runtime->wide_session);
    ort()->ReleaseMemoryInfo(runtime->memory);
    ort()->ReleaseEnv(runtime->environment);
    g_free(runtime);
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
        return cf_fail_output_count(error, count, output->count);
    memcpy(output->values, values, count * sizeof(float));
    return true;
}

static bool take_wide_session(CfRuntime *runtime) {
    if (!runtime->wide_session || 1 + cf_spare_cores() < wide_threads() ||
        atomic_exchange(&runtime->wide_in_use, true))
        return false;
    cf_cores_claim(wide_threads() - 1);
    for (size_t i = 0; i < runtime->thread_count; i++)
        cf_thread_keep_away(&runtime->threads[i]);
    return true;
}

static void return_wide_session(CfRuntime *runtime) {
    cf_cores_release(wide_threads() - 1);
    runtime->wide_in_use = false;
}

static bool run_tensor(CfRuntime *runtime, const OrtValue *tensor, const CfNetworkOutput *outputs,
                       int output_count, GError **error) {
    g_assert(output_count <= CF_NETWORK_MAX_OUTPUTS);
    const char *input_name = runtime->input_name, *names[CF_NETWORK_MAX_OUTPUTS] = {0};
    OrtValue *values[CF_NETWORK_MAX_OUTPUTS] = {0};
    for (int i = 0; i < output_count; i++)
        names[i] = outputs[i].name ? outputs[i].name : runtime->output_name;
    bool wide = take_wide_session(runtime);
    bool done = succeeded(ort()->Run(wide ? runtime->wide_session : runtime->session, NULL,
                                     &input_name, &tensor, 1, names, output_count, values),
                          "run the network", error);
    if (wide)
        return_wide_session(runtime);
    for (int i = 0; i < output_count; i++) {
        done = done && copy_output(values[i], &outputs[i], error);
        ort()->ReleaseValue(values[i]);
    }
    return done;
}

bool cf_runtime_run(CfRuntime *runtime, const CfNetworkInput *input, const CfImage *images,
                    int batch, const CfNetworkOutput *outputs, int output_count, GError **error) {
    size_t pixels = (size_t)images->width * images->height, count = batch * 3 * pixels;
    g_autofree float *values = g_new(float, count);
    for (int i = 0; i < batch; i++)
        fill_tensor(input, images[i].pixels, pixels, values + i * 3 * pixels);
    int64_t shape[] = {batch, 3, images->height, images->width};
    OrtValue *tensor = NULL;
    bool done = succeeded(ort()->CreateTensorWithDataAsOrtValue(
                              runtime->memory, values, count * sizeof *values, shape,
                              G_N_ELEMENTS(shape), ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &tensor),
                          "run the network", error) &&
                run_tensor(runtime, tensor, outputs, output_count, error);
    ort()->ReleaseValue(tensor);
    return done;
}

#else

#define NO_RUNTIME                                                                                 \
    "this build has no ONNX Runtime: run `./setup build`, or configure --with-onnxruntime=DIR"

CfRuntime *cf_runtime_open(G_GNUC_UNUSED GBytes *onnx, G_GNUC_UNUSED const char *provider,
                           G_GNUC_UNUSED CfRuntimeInput *input, GError **error) {
    return cf_fail_null(error, CF_ERROR_BAD_MODEL, NO_RUNTIME);
}

bool cf_runtime_widen(G_GNUC_UNUSED CfRuntime *runtime, G_GNUC_UNUSED GBytes *onnx,
                      GError **error) {
    return cf_fail(error, CF_ERROR_BAD_MODEL, NO_RUNTIME);
}

void cf_runtime_free(G_GNUC_UNUSED CfRuntime *runtime) {
}

bool cf_runtime_run(G_GNUC_UNUSED CfRuntime *runtime, G_GNUC_UNUSED const CfNetworkInput *input,
                    G_GNUC_UNUSED const CfImage *images, G_GNUC_UNUSED int batch,
                    G_GNUC_UNUSED const CfNetworkOutput *outputs, G_GNUC_UNUSED int output_count,
                    GError **error) {
    return cf_fail(error, CF_ERROR_BAD_MODEL, NO_RUNTIME);
}

#endif
