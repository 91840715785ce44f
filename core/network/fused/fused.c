/* Runs a plan row by row. A step with one reader is computed only as that reader asks, into a ring
 * of the few rows that it needs, so whole chains of layers stay in the cache. */
#include "core/network/fused/fused.h"

#include "core/base/simd.h"
#include "core/network/fused/kernels.h"

#include <pthread.h>

enum { MAX_VALUES = 1 << 27 }; /* in one step's result */

typedef struct {
    size_t count;
    float *values;
} Buffer;

struct CfFused {
    CfPlan *plan;
    pthread_mutex_t lock;
    GSList *idle; /* for each run that was once under way at the same time, an array of Buffer */
};

typedef struct {
    CfRows rows;
    Buffer buffer;
    size_t slack; /* floats that its readers may touch past the last row */
    int rows_done, readers_left;
} Result;

typedef struct {
    const CfPlan *plan;
    const CfNetworkInput *input;
    const CfImage *image;
    GArray *spare; /* buffers, the warmest last */
    Result *results;
    Buffer zeros, scratch;
} Run;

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
        input->slack = MAX(input->slack, overrun);
        zeros = MAX(zeros, step->pad ? input->rows.stride + overrun : 0);
        scratch = MAX(scratch, step->kernel * (input->rows.stride + overrun));
    }
    run->scratch = take_buffer(run, scratch);
    run->zeros = take_buffer(run, zeros + 1);
    memset(run->zeros.values, 0, zeros * sizeof(float));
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
    rows->zeros = run->zeros.values;
    for (int y = 0; y < MIN(rows->kept, rows->height); y++) {
        memset(cf_row(rows, y) - rows->lanes, 0, rows->lanes * sizeof(float));
        memset(cf_row(rows, y) + (size_t)rows->width * rows->lanes, 0, rows->lanes * sizeof(float));
    }
}

static void compute_through(Run *run, int index, int last_row) {
    const CfStep *step = cf_plan_step(run->plan, index);
    Result *result = &run->results[index];
    for (int y = result->rows_done; y <= MIN(last_row, result->rows.height - 1); y++) {
        int needed =
            step->kind == CF_STEP_DOUBLE ? y / 2 : y * step->stride - step->pad + step->kernel - 1;
        for (int k = 0; k < 2 && step->inputs[k] >= 0; k++)
            compute_through(run, step->inputs[k], needed);
        if (y == 0)
            start_result(run, result);
        if (index == 0)
            read_pixels(run, step, y, cf_row(&result->rows, y));
        else
            cf_kernel_run(step, input_rows(run, step, 0), input_rows(run, step, 1), y,
                          &result->rows, run->scratch.values);
        if (++result->rows_done < result->rows.height)
            continue;
        for (int k = 0; k < 2 && step->inputs[k] >= 0; k++)
            if (--run->results[step->inputs[k]].readers_left == 0)
                give_back(run, &run->results[step->inputs[k]].buffer);
    }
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

static bool run_image(Run *run, int index, int batch, const CfNetworkOutput *outputs,
                      int output_count) {
    if (!lay_out(run))
        return false;
    reserve(run);
    for (guint i = 0; i < run->plan->steps->len; i++)
        if (cf_plan_step(run->plan, i)->window == 0)
            compute_through(run, i, G_MAXINT);
    bool done = true;
    for (int i = 0; done && i < output_count; i++)
        done = copy_output(run, &outputs[i], index, batch);
    for (guint i = 0; i < run->plan->steps->len; i++)
        give_back(run, &run->results[i].buffer);
    give_back(run, &run->zeros);
    give_back(run, &run->scratch);
    return done;
}

bool cf_fused_run(CfFused *fused, const CfNetworkInput *input, const CfImage *images, int batch,
                  const CfNetworkOutput *outputs, int output_count) {
    g_autofree Result *results = g_new0(Result, fused->plan->steps->len);
    Run run = {.plan = fused->plan, .input = input, .results = results};
    pthread_mutex_lock(&fused->lock);
    run.spare = fused->idle ? fused->idle->data : g_array_new(false, false, sizeof(Buffer));
    fused->idle = g_slist_remove(fused->idle, run.spare);
    pthread_mutex_unlock(&fused->lock);

    bool done = true;
    for (int i = 0; done && i < batch; i++) {
        run.image = &images[i];
        done = run_image(&run, i, batch, outputs, output_count);
    }

    pthread_mutex_lock(&fused->lock);
    fused->idle = g_slist_prepend(fused->idle, run.spare);
    pthread_mutex_unlock(&fused->lock);
    return done;
}
