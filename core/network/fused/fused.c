/* Runs a plan row by row. A step with one reader is computed only as that reader asks, into a ring
 * of the few rows that it needs, so whole chains of layers stay in the cache.
 *
 * A step that is kept whole is cut into bands of rows, one for each spare core. A band has rings
 * of its own, and computes again the few rows that its chain shares with the next band's. */
#include "core/network/fused/fused.h"

#include "core/base/helpers.h"
#include "core/base/parallel.h"
#include "core/base/simd.h"
#include "core/network/fused/kernels.h"

#include <pthread.h>

enum { MAX_VALUES = 1 << 27 }; /* in one step's result */
enum { MOST_BANDS = 4, LEAST_BAND_ROWS = 4 };

typedef struct {
    size_t count;
    float *values;
} Buffer;

struct CfFused {
    CfPlan *plan;
    pthread_mutex_t lock;
    GSList *idle; /* for each band that was once under way at the same time, an array of Buffer */
};

typedef struct {
    CfRows rows;
    Buffer buffer;
    size_t slack; /* floats that its readers may touch past the last row */
    bool padded;  /* a reader uses the zeros beside the rows */
    int rows_done, readers_left;
} Result;

/* One band's view of a run. The first band's buffers hold what all of them read. */
typedef struct {
    const CfPlan *plan;
    const CfNetworkInput *input;
    const CfImage *image;
    GArray *spare; /* buffers, the warmest last */
    Result *results;
    Buffer zeros, scratch;
} Run;

typedef struct {
    Run runs[MOST_BANDS];
    int count;
    int step, cuts; /* the step under way, and how many bands it has */
} Bands;

CfFused *cf_fused_open(GBytes *onnx, const char *input_name) {
    CfPlan *plan = cf_kernels_available() ? cf_plan_from_onnx(onnx, input_name) : NULL;
    if (!plan)
        return NULL;
    for (guint i = 1; i < plan->steps->len; i++)
        cf_kernel_pack(cf_plan_step(plan, i), cf_plan_step(plan, cf_plan_step(plan, i)->inputs[0]));
    return g_memdup2(&(CfFused){plan, PTHREAD_MUTEX_INITIALIZER, NULL}, sizeof(CfFused));
}

static void free_buffers(void *array) {
    GArray *buffers = array;
    for (guint i = 0; i < buffers->len; i++)
        g_aligned_free(g_array_index(buffers, Buffer, i).values);
    g_array_unref(buffers);
}

void cf_fused_free(CfFused *fused) {
    if (!fused)
        return;
    g_slist_free_full(fused->idle, free_buffers);
    cf_plan_free(fused->plan);
    g_free(fused);
}

/* Sizes are powers of two and must match, so that the buffers kept stay few. */
static Buffer take_buffer(Run *run, size_t count) {
    Buffer buffer = {(size_t)1 << g_bit_storage(count - 1), NULL};
    for (guint i = run->spare->len; i-- > 0;)
        if (g_array_index(run->spare, Buffer, i).count == buffer.count) {
            buffer = g_array_index(run->spare, Buffer, i);
            g_array_remove_index(run->spare, i);
            return buffer;
        }
    buffer.values = g_aligned_alloc(buffer.count, sizeof(float), 64);
    return buffer;
}

static void give_back(Run *run, Buffer *buffer) {
    if (buffer->values)
        g_array_append_vals(run->spare, buffer, 1);
    buffer->values = NULL;
}

static int scaled_size(const CfStep *step, int size) {
    if (step->kind == CF_STEP_AVERAGE || step->kind == CF_STEP_FLATTEN)
        return 1;
    int room = size + 2 * step->pad - step->kernel;
    return step->kind == CF_STEP_DOUBLE ? 2 * size : room < 0 ? 0 : room / step->stride + 1;
}

static bool inputs_fit(const CfStep *step, const CfRows *input, const CfRows *second) {
    if (step->kind == CF_STEP_FLATTEN)
        return (int64_t)input->width * input->height * input->channels == step->channels;
    return step->inputs[1] < 0 || second->width * second->height == 1 ||
           (second->width == input->width && second->height == input->height);
}

static const CfRows *input_rows(const Run *run, const CfStep *step, int which) {
    return &run->results[MAX(step->inputs[which], 0)].rows;
}

static bool lay_out(Run *run) {
    for (guint i = 0; i < run->plan->steps->len; i++) {
        const CfStep *step = cf_plan_step(run->plan, i);
        const CfRows *input = input_rows(run, step, 0);
        int width = scaled_size(step, i ? input->width : run->image->width);
        int height = scaled_size(step, i ? input->height : run->image->height);
        if (width < 1 || height < 1 || (double)width * height * step->lanes > MAX_VALUES ||
            !inputs_fit(step, input, input_rows(run, step, 1)))
            return false;
        CfRows rows = {width,
                       height,
                       step->lanes,
                       step->channels,
                       .kept = step->window ? step->window : height,
                       .stride = (size_t)(width + 2) * step->lanes};
        run->results[i] = (Result){.rows = rows, .readers_left = step->readers};
    }
    return true;
}

static void reserve(Run *run) {
    size_t zeros = 0, scratch = 1;
    for (guint i = 1; i < run->plan->steps->len; i++) {
        const CfStep *step = cf_plan_step(run->plan, i);
        Result *input = &run->results[step->inputs[0]];
        size_t overrun = (size_t)(CF_OVERRUN * step->stride + 2) * MAX(input->rows.lanes, CF_LANES);
        input->padded |= step->pad > 0;
        input->slack = MAX(input->slack, overrun);
        zeros = MAX(zeros, step->pad ? input->rows.stride + overrun : 0);
        scratch = MAX(scratch, step->kernel * (input->rows.stride + overrun));
    }
    run->scratch = take_buffer(run, scratch);
    run->zeros = take_buffer(run, zeros + 1);
    memset(run->zeros.values, 0, zeros * sizeof(float));
    for (guint i = 0; i < run->plan->steps->len; i++)
        run->results[i].rows.zeros = run->zeros.values;
}

CF_SIMD_CLONES static void read_pixels(const Run *run, const CfStep *step, int y,
                                       float *restrict out) {
    const uint8_t *restrict pixels = run->image->pixels + (size_t)3 * y * run->image->width;
    float gain[3], shift[3];
    for (int i = 0; i < 3; i++) {
        gain[i] = run->input->scale[i] * step->slope[i];
        shift[i] = step->bias[i] - run->input->mean[i] * gain[i];
    }
    int count = 3 * run->image->width;
    if (run->input->bgr)
        for (int x = 0; x < count; x += 3)
            for (int i = 0; i < 3; i++)
                out[x + i] = pixels[x + 2 - i] * gain[i] + shift[i];
    else
        for (int x = 0; x < count; x += 3)
            for (int i = 0; i < 3; i++)
                out[x + i] = pixels[x + i] * gain[i] + shift[i];
}

static void start_result(Run *run, Result *result) {
    CfRows *rows = &result->rows;
    result->buffer = take_buffer(run, rows->kept * rows->stride + result->slack);
    rows->values = result->buffer.values;
    for (int y = 0; result->padded && y < MIN(rows->kept, rows->height); y++) {
        memset(cf_row(rows, y) - rows->lanes, 0, rows->lanes * sizeof(float));
        memset(cf_row(rows, y) + (size_t)rows->width * rows->lanes, 0, rows->lanes * sizeof(float));
    }
}

/* Rows come in rising order, from whichever is first asked for. */
static void compute_rows(Run *run, int index, int first, int last) {
    const CfStep *step = cf_plan_step(run->plan, index);
    Result *result = &run->results[index];
    if (!result->rows.values)
        start_result(run, result);
    for (int y = MAX(first, result->rows_done); y <= MIN(last, result->rows.height - 1); y++) {
        int top = step->kind == CF_STEP_DOUBLE ? y / 2 : y * step->stride - step->pad;
        for (int k = 0; k < 2 && step->inputs[k] >= 0; k++)
            if (cf_plan_step(run->plan, step->inputs[k])->window)
                compute_rows(run, step->inputs[k], MIN(top, input_rows(run, step, k)->height - 1),
                             top + step->kernel - 1);
        if (index == 0)
            read_pixels(run, step, y, cf_row(&result->rows, y));
        else
            cf_kernel_run(step, input_rows(run, step, 0), input_rows(run, step, 1), y,
                          &result->rows, run->scratch.values);
        result->rows_done = y + 1;
    }
}

static void release_inputs(Run *run, int index) {
    const CfStep *step = cf_plan_step(run->plan, index);
    for (int k = 0; k < 2 && step->inputs[k] >= 0; k++) {
        if (--run->results[step->inputs[k]].readers_left == 0)
            give_back(run, &run->results[step->inputs[k]].buffer);
        if (cf_plan_step(run->plan, step->inputs[k])->window)
            release_inputs(run, step->inputs[k]);
    }
}

static void compute_band(size_t band, void *argument) {
    Bands *bands = argument;
    Run *run = &bands->runs[band];
    int height = run->results[bands->step].rows.height;
    compute_rows(run, bands->step, height * (int)band / bands->cuts,
                 height * (int)(band + 1) / bands->cuts - 1);
}

static void compute_whole(Bands *bands, int index) {
    Result *whole = &bands->runs->results[index];
    start_result(bands->runs, whole);
    for (int band = 1; band < bands->count; band++)
        bands->runs[band].results[index].rows = whole->rows;
    bands->step = index;
    bands->cuts = CLAMP(whole->rows.height / LEAST_BAND_ROWS, 1, bands->count);
    cf_parallel_for(bands->cuts, compute_band, bands);
    for (int band = 0; band < bands->count; band++)
        release_inputs(&bands->runs[band], index);
}

static CfNetworkOutput describe_output(const Run *run, guint index) {
    const CfPlanOutput *output = &g_array_index(run->plan->outputs, CfPlanOutput, index);
    const CfRows *rows = &run->results[output->step].rows;
    return (CfNetworkOutput){output->name, (size_t)rows->width * rows->height * rows->channels,
                             NULL};
}

int cf_fused_outputs(const CfFused *fused, const CfImage *image,
                     CfNetworkOutput outputs[CF_NETWORK_MAX_OUTPUTS]) {
    g_autofree Result *results = g_new0(Result, fused->plan->steps->len);
    Run run = {.plan = fused->plan, .image = image, .results = results};
    guint count = fused->plan->outputs->len;
    if (count > CF_NETWORK_MAX_OUTPUTS || !lay_out(&run))
        return 0;
    for (guint i = 0; i < count; i++)
        outputs[i] = describe_output(&run, i);
    return count;
}

static bool copy_output(const Run *run, const CfNetworkOutput *wanted, int index, int batch) {
    for (guint i = 0; i < run->plan->outputs->len; i++) {
        const CfPlanOutput *output = &g_array_index(run->plan->outputs, CfPlanOutput, i);
        size_t count = describe_output(run, i).count;
        if (wanted->name && !g_str_equal(wanted->name, output->name))
            continue;
        if (count * batch == wanted->count)
            cf_rows_copy(&run->results[output->step].rows, output->channels_last,
                         wanted->values + index * count);
        return count * batch == wanted->count;
    }
    return false;
}

static bool start_run(CfFused *fused, Run *run) {
    pthread_mutex_lock(&fused->lock);
    run->spare = fused->idle ? fused->idle->data : g_array_new(false, false, sizeof(Buffer));
    fused->idle = g_slist_remove(fused->idle, run->spare);
    pthread_mutex_unlock(&fused->lock);
    run->results = g_new0(Result, run->plan->steps->len);
    if (!lay_out(run))
        return false;
    reserve(run);
    return true;
}

static void end_run(CfFused *fused, Run *run) {
    for (guint i = 0; i < run->plan->steps->len; i++)
        give_back(run, &run->results[i].buffer);
    give_back(run, &run->zeros);
    give_back(run, &run->scratch);
    g_free(run->results);
    pthread_mutex_lock(&fused->lock);
    fused->idle = g_slist_prepend(fused->idle, run->spare);
    pthread_mutex_unlock(&fused->lock);
}

typedef struct {
    CfFused *fused;
    const CfNetworkInput *input;
    const CfImage *images;
    const CfNetworkOutput *outputs;
    int count, output_count, bands_each;
} Batch;

static bool run_image(size_t index, void *argument, G_GNUC_UNUSED GError **error) {
    const Batch *batch = argument;
    const CfPlan *plan = batch->fused->plan;
    Bands bands = {0};
    bool done;
    do {
        Run *run = &bands.runs[bands.count++];
        *run = (Run){.plan = plan, .input = batch->input, .image = &batch->images[index]};
        done = start_run(batch->fused, run);
    } while (done && bands.count < batch->bands_each);
    for (guint i = 0; done && i < plan->steps->len; i++)
        if (cf_plan_step(plan, i)->window == 0)
            compute_whole(&bands, i);
    for (int i = 0; done && i < batch->output_count; i++)
        done = copy_output(bands.runs, &batch->outputs[i], (int)index, batch->count);
    while (bands.count > 0)
        end_run(batch->fused, &bands.runs[--bands.count]);
    return done;
}

bool cf_fused_run(CfFused *fused, const CfNetworkInput *input, const CfImage *images, int batch,
                  const CfNetworkOutput *outputs, int output_count) {
    int cores_each = (int)(1 + cf_spare_cores()) / batch;
    Batch all = {
        fused, input, images, outputs, batch, output_count, CLAMP(cores_each, 1, MOST_BANDS)};
    return cf_parallel_until_failure(batch, run_image, &all, NULL) == (size_t)batch;
}
