/* From ONNX nodes to steps. A node that is not understood gives no value, which matters only if an
 * output depends on it; that is how the arithmetic on shapes before a Reshape drops out. Being
 * wrong about an attribute is safe, since the plan is then checked against ONNX Runtime. */
#include "core/network/fused/plan.h"

#include "core/network/fused/proto.h"

#include <math.h>

/* Field numbers in onnx.proto. */
enum { MODEL_GRAPH = 7, GRAPH_NODE = 1, GRAPH_CONSTANT = 5, GRAPH_OUTPUT = 12, INFO_NAME = 1 };
enum { NODE_INPUT = 1, NODE_OUTPUT = 2, NODE_OPERATOR = 4, NODE_ATTRIBUTE = 5 };
enum { ATTRIBUTE_NAME = 1, ATTRIBUTE_FLOAT, ATTRIBUTE_INT, ATTRIBUTE_TEXT, ATTRIBUTE_TENSOR };
enum { ATTRIBUTE_INTS = 8 };
enum { TENSOR_DIMS = 1, TENSOR_TYPE = 2, TENSOR_FLOATS = 4, TENSOR_NAME = 8, TENSOR_RAW = 9 };
enum { TYPE_FLOAT = 1, MAX_STEPS = 1000, MAX_CHANNELS = 1 << 20, MAX_KERNEL = 16 };

typedef struct {
    int step;           /* or -1 */
    bool channels_last; /* transposed from NCHW */
    bool reshaped;      /* only the order of its numbers is known */
    bool shared;        /* something else reads the same step, so nothing may be folded into it */
} Value;

static const Value NO_VALUE = {.step = -1};

typedef struct {
    CfPlan *plan;
    GHashTable *constants, *values, *reads; /* by interned name */
    CfProto node;
} Builder;

typedef struct {
    const uint8_t *data;
    size_t count; /* 0 unless it is a float constant */
    int64_t dims[4];
} Constant;

static const char *input_name(const Builder *builder, int index) {
    return cf_proto_name(cf_proto_get(builder->node, NODE_INPUT, index));
}

static Value value_named(const Builder *builder, const char *name) {
    const Value *value = g_hash_table_lookup(builder->values, name);
    return value ? *value : NO_VALUE;
}

static Constant constant_input(const Builder *builder, int index) {
    const CfProto *tensor = g_hash_table_lookup(builder->constants, input_name(builder, index));
    if (!tensor || cf_proto_get(*tensor, TENSOR_TYPE, 0).number != TYPE_FLOAT)
        return (Constant){0};
    CfProto raw = cf_proto_get(*tensor, TENSOR_RAW, 0);
    raw = raw.size ? raw : cf_proto_get(*tensor, TENSOR_FLOATS, 0);
    Constant constant = {raw.data, raw.size / sizeof(float), {1, 1, 1, 1}};
    cf_proto_numbers(*tensor, TENSOR_DIMS, constant.dims, 4);
    return constant;
}

/* A constant of one number serves every channel, and a missing one is 0. */
static float element(Constant constant, size_t index) {
    float value = 0;
    if (constant.count)
        memcpy(&value, constant.data + index % constant.count * sizeof value, sizeof value);
    return value;
}

static CfProto attribute(const Builder *builder, const char *name) {
    CfProto node = builder->node, found;
    while (cf_proto_next(&node, NODE_ATTRIBUTE, &found))
        if (cf_proto_is(cf_proto_get(found, ATTRIBUTE_NAME, 0), name))
            break;
    return found;
}

static float float_attribute(const Builder *builder, const char *name, float fallback) {
    CfProto bytes = cf_proto_get(attribute(builder, name), ATTRIBUTE_FLOAT, 0);
    return bytes.size == sizeof(float) ? element((Constant){.data = bytes.data, .count = 1}, 0)
                                       : fallback;
}

/* The number that a list repeats; -1 if its numbers differ. */
static int uniform_attribute(const Builder *builder, const char *name, int fallback) {
    int64_t list[4] = {fallback};
    int count = cf_proto_numbers(attribute(builder, name), ATTRIBUTE_INTS, list, 4);
    for (int i = 1; i < MIN(count, 4); i++)
        if (list[i] != list[0])
            return -1;
    return list[0] >= 0 && list[0] <= MAX_KERNEL ? list[0] : -1;
}

static CfStep *step_of(const Builder *builder, Value value) {
    return cf_plan_step(builder->plan, value.step);
}

static Value add_step(Builder *builder, CfStepKind kind, Value input, int64_t channels) {
    if (channels < 1 || channels > MAX_CHANNELS || builder->plan->steps->len == MAX_STEPS ||
        (input.step == 0 && kind != CF_STEP_DENSE))
        return NO_VALUE;
    int lanes = kind == CF_STEP_INPUT ? channels : (channels + CF_LANES - 1) / CF_LANES * CF_LANES;
    CfStep step = {kind,
                   {input.step, -1},
                   channels,
                   lanes,
                   .kernel = 1,
                   .stride = 1,
                   .bias = g_new0(float, lanes),
                   .slope = g_new(float, lanes)};
    step.single_pixel = kind == CF_STEP_AVERAGE || kind == CF_STEP_FLATTEN ||
                        (input.step >= 0 && step_of(builder, input)->single_pixel);
    for (int i = 0; i < lanes; i++)
        step.slope[i] = 1;
    g_array_append_val(builder->plan->steps, step);
    return (Value){builder->plan->steps->len - 1, input.channels_last, input.reshaped, false};
}

static Value add_same_channels(Builder *builder, CfStepKind kind, Value input) {
    return add_step(builder, kind, input, step_of(builder, input)->channels);
}

static Value set_window(Builder *builder, Value value, int kernel) {
    int stride = uniform_attribute(builder, "strides", 1),
        pad = uniform_attribute(builder, "pads", 0);
    CfProto automatic = cf_proto_get(attribute(builder, "auto_pad"), ATTRIBUTE_TEXT, 0);
    if (value.step < 0 || kernel < 1 || kernel > MAX_KERNEL || stride < 1 || pad < 0 ||
        pad > (kernel > 1) || uniform_attribute(builder, "dilations", 1) != 1 ||
        (automatic.size && !cf_proto_is(automatic, "NOTSET")) ||
        cf_proto_get(attribute(builder, "ceil_mode"), ATTRIBUTE_INT, 0).number)
        return NO_VALUE;
    CfStep *step = step_of(builder, value);
    step->kernel = kernel, step->stride = stride, step->pad = pad;
    return value;
}

static Value add_convolution(Builder *builder, Value input) {
    Constant weights = constant_input(builder, 1), bias = constant_input(builder, 2);
    int64_t *dims = weights.dims, channels = step_of(builder, input)->channels;
    bool depthwise = dims[1] == 1 && dims[0] == channels;
    if (!weights.count || dims[2] != dims[3] || (!depthwise && dims[1] != channels))
        return NO_VALUE;
    Value value = add_step(builder, depthwise ? CF_STEP_DEPTHWISE : CF_STEP_DENSE, input, dims[0]);
    if (set_window(builder, value, CLAMP(dims[2], 0, MAX_KERNEL + 1)).step < 0 ||
        weights.count != (size_t)(dims[0] * dims[1] * dims[2] * dims[3]))
        return NO_VALUE;
    CfStep *step = step_of(builder, value);
    step->weights = g_memdup2(weights.data, weights.count * sizeof(float));
    for (int i = 0; i < step->channels; i++)
        step->bias[i] = element(bias, i);
    return value;
}

/* A fully connected layer is a 1 x 1 convolution of the flattened image. */
static Value add_fully_connected(Builder *builder, Value input) {
    if (input.channels_last || !cf_proto_get(attribute(builder, "transB"), ATTRIBUTE_INT, 0).number)
        return NO_VALUE;
    Value flat = add_step(builder, CF_STEP_FLATTEN, (Value){.step = input.step},
                          constant_input(builder, 1).dims[1]);
    return flat.step < 0 ? NO_VALUE : add_convolution(builder, flat);
}

/* The step that a change to each channel can be folded into: this one, or a new identity. */
static Value open_to_folding(Builder *builder, Value value) {
    const CfStep *last = step_of(builder, value);
    if (!value.shared && !last->activated && (last->weights || last->kind == CF_STEP_INPUT))
        return value;
    value = add_same_channels(builder, CF_STEP_DEPTHWISE, value);
    if (value.step >= 0) {
        CfStep *step = step_of(builder, value);
        step->weights = g_memdup2(step->slope, step->lanes * sizeof(float)); /* all ones */
    }
    return value;
}

static void fold_affine(const Builder *builder, CfStep *step, int channel, float scale,
                        float shift) {
    step->bias[channel] = scale * step->bias[channel] + shift;
    size_t count = (size_t)step->kernel * step->kernel;
    if (step->kind == CF_STEP_DENSE)
        count *= cf_plan_step(builder->plan, step->inputs[0])->channels;
    float *scaled = step->weights ? step->weights : step->slope;
    for (size_t i = 0; i < count; i++)
        scaled[channel * count + i] *= scale;
}

static bool is(const Builder *builder, const char *operators) {
    g_auto(GStrv) names = g_strsplit(operators, " ", -1);
    const char *name = cf_proto_name(cf_proto_get(builder->node, NODE_OPERATOR, 0));
    return name && g_strv_contains((const char *const *)names, name);
}

static Value add_affine(Builder *builder, Value input) {
    Constant by = constant_input(builder, 1), shift = constant_input(builder, 2);
    Constant mean = constant_input(builder, 3), variance = constant_input(builder, 4);
    bool normalises = is(builder, "BatchNormalization"), scales = is(builder, "Mul Div");
    bool inverse = is(builder, "Sub Div");
    float epsilon = float_attribute(builder, "epsilon", 1e-5f);
    Value value = by.count ? open_to_folding(builder, input) : NO_VALUE;
    for (int i = 0; value.step >= 0 && i < step_of(builder, value)->channels; i++) {
        CfStep *step = step_of(builder, value);
        float x = element(by, i), gain = x / sqrtf(element(variance, i) + epsilon);
        if (normalises)
            fold_affine(builder, step, i, gain, element(shift, i) - gain * element(mean, i));
        else if (scales)
            fold_affine(builder, step, i, inverse ? 1 / x : x, 0);
        else
            fold_affine(builder, step, i, 1, inverse ? -x : x);
    }
    return value;
}

static Value add_activation(Builder *builder, Value input) {
    Value value = open_to_folding(builder, input);
    if (value.step <= 0)
        return NO_VALUE;
    CfStep *step = step_of(builder, value);
    Constant slopes = constant_input(builder, 1);
    float leak = is(builder, "LeakyRelu") ? float_attribute(builder, "alpha", 0.01f) : 0;
    for (int i = 0; i < step->channels; i++)
        step->slope[i] = leak + element(slopes, i);
    step->activated = true;
    return value;
}

static Value add_pair(Builder *builder, Value first, Value second) {
    if (step_of(builder, first)->single_pixel && !step_of(builder, second)->single_pixel)
        return add_pair(builder, second, first);
    if (second.step == 0 || step_of(builder, first)->channels != step_of(builder, second)->channels)
        return NO_VALUE;
    Value value =
        add_same_channels(builder, is(builder, "Add") ? CF_STEP_ADD : CF_STEP_MULTIPLY, first);
    if (value.step >= 0)
        step_of(builder, value)->inputs[1] = second.step;
    return value;
}

/* The nodes that need their input laid out as an image. */
static Value translate_spatial(Builder *builder, Value input) {
    Value second = value_named(builder, input_name(builder, 1));
    Constant scales = constant_input(builder, 2);
    if (is(builder, "Conv"))
        return add_convolution(builder, input);
    if (is(builder, "Add Mul") && second.step >= 0)
        return add_pair(builder, input, second);
    if (is(builder, "Add Sub Mul Div BatchNormalization"))
        return add_affine(builder, input);
    if (is(builder, "Relu LeakyRelu PRelu"))
        return add_activation(builder, input);
    if (is(builder, "GlobalAveragePool"))
        return add_same_channels(builder, CF_STEP_AVERAGE, input);
    if (is(builder, "MaxPool") && uniform_attribute(builder, "pads", 0) == 0)
        return set_window(builder, add_same_channels(builder, CF_STEP_MAX_POOL, input),
                          uniform_attribute(builder, "kernel_shape", -1));
    if (is(builder, "Resize") && element(scales, 2) == 2 && element(scales, 3) == 2)
        return add_same_channels(builder, CF_STEP_DOUBLE, input);
    input.channels_last = true;
    return is(builder, "Transpose") ? input : NO_VALUE;
}

static Value translate(Builder *builder) {
    Value input = value_named(builder, input_name(builder, 0));
    input.shared |=
        GPOINTER_TO_INT(g_hash_table_lookup(builder->reads, input_name(builder, 0))) > 1;
    if (input.step < 0 || is(builder, "Identity Dropout"))
        return input;
    if (is(builder, "Reshape Flatten Squeeze"))
        return (Value){input.step, input.channels_last, !step_of(builder, input)->single_pixel,
                       input.shared};
    if (is(builder, "Sigmoid"))
        return add_same_channels(builder, CF_STEP_SIGMOID, input);
    if (is(builder, "Gemm"))
        return add_fully_connected(builder, input);
    return input.channels_last || input.reshaped ? NO_VALUE : translate_spatial(builder, input);
}

static void count_read(Builder *builder, CfProto name) {
    void *key = (void *)cf_proto_name(name);
    g_hash_table_insert(
        builder->reads, key,
        GINT_TO_POINTER(GPOINTER_TO_INT(g_hash_table_lookup(builder->reads, key)) + 1));
}

static void remember(GHashTable *table, CfProto name, const void *item, size_t size) {
    if (name.size)
        g_hash_table_insert(table, (void *)cf_proto_name(name), g_memdup2(item, size));
}

static void survey(Builder *builder, CfProto graph) {
    for (CfProto rest = graph, tensor; cf_proto_next(&rest, GRAPH_CONSTANT, &tensor);)
        remember(builder->constants, cf_proto_get(tensor, TENSOR_NAME, 0), &tensor, sizeof tensor);
    for (CfProto rest = graph, output; cf_proto_next(&rest, GRAPH_OUTPUT, &output);)
        count_read(builder, cf_proto_get(output, INFO_NAME, 0));
    while (cf_proto_next(&graph, GRAPH_NODE, &builder->node)) {
        for (CfProto rest = builder->node, name; cf_proto_next(&rest, NODE_INPUT, &name);)
            count_read(builder, name);
        CfProto tensor = cf_proto_get(attribute(builder, "value"), ATTRIBUTE_TENSOR, 0);
        if (is(builder, "Constant"))
            remember(builder->constants, cf_proto_get(builder->node, NODE_OUTPUT, 0), &tensor,
                     sizeof tensor);
    }
}

static void add_reader(CfStep *step, int window) {
    step->window = step->readers++ ? 0 : window;
}

static bool connect(Builder *builder, CfProto graph) {
    for (guint i = 0; i < builder->plan->steps->len; i++) {
        const CfStep *step = cf_plan_step(builder->plan, i);
        bool reads_all = step->kind == CF_STEP_AVERAGE || step->kind == CF_STEP_FLATTEN;
        for (int k = 0; k < 2 && step->inputs[k] >= 0; k++)
            add_reader(cf_plan_step(builder->plan, step->inputs[k]), reads_all ? 0 : step->kernel);
    }
    for (CfProto info; cf_proto_next(&graph, GRAPH_OUTPUT, &info);) {
        const char *name = cf_proto_name(cf_proto_get(info, INFO_NAME, 0));
        Value value = value_named(builder, name);
        if (value.step < 0)
            return false;
        add_reader(step_of(builder, value), 0);
        g_array_append_vals(builder->plan->outputs,
                            &(CfPlanOutput){name, value.step, value.channels_last}, 1);
    }
    return true;
}

static void clear_step(void *item) {
    CfStep *step = item;
    g_free(step->bias);
    g_free(step->slope);
    g_free(step->weights);
    g_aligned_free(step->packed);
}

CfPlan *cf_plan_from_onnx(GBytes *onnx, const char *input) {
    g_autoptr(CfPlan) plan = g_new(CfPlan, 1);
    *plan = (CfPlan){g_array_new(false, false, sizeof(CfStep)),
                     g_array_new(false, false, sizeof(CfPlanOutput))};
    g_array_set_clear_func(plan->steps, clear_step);
    g_autoptr(GHashTable) constants = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) values = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) reads = g_hash_table_new(NULL, NULL);
    Builder builder = {.plan = plan, .constants = constants, .values = values, .reads = reads};
    CfProto model = {g_bytes_get_data(onnx, NULL), g_bytes_get_size(onnx), 0};
    CfProto graph = cf_proto_get(model, MODEL_GRAPH, 0);
    survey(&builder, graph);
    Value value = add_step(&builder, CF_STEP_INPUT, NO_VALUE, 3);
    remember(values, (CfProto){(const uint8_t *)input, strlen(input), 0}, &value, sizeof value);
    for (CfProto rest = graph; cf_proto_next(&rest, GRAPH_NODE, &builder.node);) {
        guint known = plan->steps->len;
        value = translate(&builder);
        if (value.step < 0)
            g_array_set_size(plan->steps, known);
        remember(values, cf_proto_get(builder.node, NODE_OUTPUT, 0), &value, sizeof value);
    }
    return connect(&builder, graph) ? g_steal_pointer(&plan) : NULL;
}

void cf_plan_free(CfPlan *plan) {
    if (!plan)
        return;
    g_array_unref(plan->steps);
    g_array_unref(plan->outputs);
    g_free(plan);
}
