/* A convolutional network as a list of steps, each with its scaling and activation folded in. */
#pragma once

#include "core/network/network.h"

/* Channels are stored in groups of this many, except the three of the input. */
enum { CF_LANES = 16 };

typedef enum {
    CF_STEP_INPUT,
    CF_STEP_DENSE,     /* a convolution over all channels */
    CF_STEP_DEPTHWISE, /* one within each channel */
    CF_STEP_MAX_POOL,
    CF_STEP_DOUBLE,  /* in width and height, by repeating */
    CF_STEP_AVERAGE, /* over the whole image */
    CF_STEP_FLATTEN, /* to one pixel, channel after channel */
    CF_STEP_ADD,
    CF_STEP_MULTIPLY, /* for both, the second input may be a single pixel */
    CF_STEP_SIGMOID,
} CfStepKind;

typedef struct {
    CfStepKind kind;
    int inputs[2];           /* earlier steps, or -1 */
    int channels, lanes;     /* of its output: those that count, and those stored */
    int kernel, stride, pad; /* the same across and down; `pad` is 0 or 1 */
    int readers;             /* steps and outputs */
    int window;              /* rows that its only reader needs at once; 0 for all */
    bool single_pixel;
    bool writes_bfloat, reads_bfloat; /* between a depthwise step and its 1 x 1 reader */
    /* A convolution gives v = sum + bias, or slope v where v < 0. The input is slope v + bias. */
    float *bias, *slope;
    bool activated;
    float *weights; /* [channel][input channel][kernel][kernel], until they are packed */
    void *packed;
} CfStep;

typedef struct {
    const char *name;
    int step;
    bool channels_last;
} CfPlanOutput;

typedef struct {
    GArray *steps, *outputs;
} CfPlan;

/* NULL if the network's outputs need anything that no step does. */
CfPlan *cf_plan_from_onnx(GBytes *onnx, const char *input_name);
void cf_plan_free(CfPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CfPlan, cf_plan_free)

static inline CfStep *cf_plan_step(const CfPlan *plan, int index) {
    return &g_array_index(plan->steps, CfStep, index);
}
