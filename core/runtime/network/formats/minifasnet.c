/* The layers are fixed, and the tensors' shapes give their widths. */
#include "core/runtime/network/formats/minifasnet.h"

#include "core/runtime/network/formats/checkpoint.h"
#include "core/runtime/network/onnx.h"

typedef struct {
    CfOnnx graph;
    GHashTable *tensors;
    bool incomplete;
} Builder;

static const CfTensor *find(const Builder *builder, const char *layer, const char *part) {
    g_autofree char *name = g_strconcat(layer, ".", part, NULL);
    return g_hash_table_lookup(builder->tensors, name);
}

static int constant(Builder *builder, const char *layer, const char *part) {
    const CfTensor *tensor = find(builder, layer, part);
    builder->incomplete |= !tensor;
    return tensor ? cf_onnx_constant(&builder->graph, tensor) : -1;
}

static void apply(Builder *builder, const char *kind, const char *attributes, int other) {
    cf_onnx_node(&builder->graph, kind, attributes, (int[]){other, 0});
}

static void normalise(Builder *builder, const char *layer) {
    static const char *const parts[] = {"weight", "bias", "running_mean", "running_var"};
    int inputs[G_N_ELEMENTS(parts) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        inputs[i] = constant(builder, layer, parts[i]);
    cf_onnx_node(&builder->graph, "BatchNormalization", "", inputs);
}

/* Convolution, batch normalisation and, where the layer has slopes, PReLU. */
static void add_unit(Builder *builder, const char *stem, const char *suffix, int stride) {
    g_autofree char *layer = g_strconcat(stem, suffix, NULL), *bn = g_strconcat(layer, ".bn", NULL);
    const CfTensor *filter = find(builder, layer, "conv.weight");
    int pad = filter && filter->shape[2] == 3;
    int groups = filter && filter->shape[1] == 1 ? (int)filter->shape[0] : 1;
    cf_onnx_convolution(&builder->graph, groups, stride, pad,
                        constant(builder, layer, "conv.weight"), 0);
    normalise(builder, bn);
    const CfTensor *slopes = find(builder, layer, "prelu.weight");
    if (slopes)
        apply(builder, "PRelu", "",
              cf_onnx_constant(&builder->graph,
                               &(CfTensor){3, {slopes->shape[0], 1, 1}, slopes->values}));
}

static void add_bottleneck(Builder *builder, const char *block, int stride) {
    add_unit(builder, block, ".conv", 1);
    add_unit(builder, block, ".conv_dw", stride);
    add_unit(builder, block, ".project", 1);
}

/* Squeeze and excitation: each channel is scaled by a function of all the channels' means. */
static void add_excitation(Builder *builder, const char *block) {
    g_autofree char *first = g_strconcat(block, ".se_module.bn1", NULL);
    g_autofree char *second = g_strconcat(block, ".se_module.bn2", NULL);
    int branch = builder->graph.last;
    apply(builder, "GlobalAveragePool", "", 0);
    apply(builder, "Conv", "", constant(builder, block, "se_module.fc1.weight"));
    normalise(builder, first);
    apply(builder, "Relu", "", 0);
    apply(builder, "Conv", "", constant(builder, block, "se_module.fc2.weight"));
    normalise(builder, second);
    apply(builder, "Sigmoid", "", 0);
    apply(builder, "Mul", "", branch);
}

static void add_stage(Builder *builder, int number, int residuals) {
    g_autofree char *entry = g_strdup_printf("conv_%d%d", number - 1, number);
    add_bottleneck(builder, entry, 2);
    for (int i = 0; i < residuals; i++) {
        g_autofree char *block = g_strdup_printf("conv_%d.model.%d", number, i);
        int shortcut = builder->graph.last;
        add_bottleneck(builder, block, 1);
        if (find(builder, block, "se_module.fc1.weight"))
            add_excitation(builder, block);
        apply(builder, "Add", "", shortcut);
    }
}

GBytes *cf_minifasnet_convert(GBytes *checkpoint, GError **error) {
    g_autoptr(GHashTable) tensors = cf_checkpoint_read(checkpoint, "module.", error);
    if (!tensors)
        return NULL;
    Builder builder = {cf_onnx_start(CF_MINIFASNET_SIDE, CF_MINIFASNET_SIDE), tensors};
    add_unit(&builder, "conv1", "", 2);
    add_unit(&builder, "conv2_dw", "", 1);
    add_stage(&builder, 3, 4);
    add_stage(&builder, 4, 6);
    add_stage(&builder, 5, 2);
    add_unit(&builder, "conv_6_sep", "", 1);
    add_unit(&builder, "conv_6_dw", "", 1);
    apply(&builder, "Flatten", "", 0);
    apply(&builder, "Gemm", "transB=1", constant(&builder, "linear", "weight"));
    normalise(&builder, "bn");
    apply(&builder, "Gemm", "transB=1", constant(&builder, "prob", "weight"));
    g_autoptr(GBytes) network = cf_onnx_finish(&builder.graph);
    if (builder.incomplete)
        return cf_fail_null(error, CF_ERROR_BAD_MODEL, "the checkpoint lacks MiniFASNet's layers");
    return g_steal_pointer(&network);
}
