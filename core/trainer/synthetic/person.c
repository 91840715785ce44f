#include "core/trainer/synthetic/person.h"

static float between(GRand *random, float low, float high) {
    return (float)g_rand_double_range(random, low, high);
}

static CfColour mixed(CfColour a, CfColour b, float share) {
    return (CfColour){a.red + share * (b.red - a.red), a.green + share * (b.green - a.green),
                      a.blue + share * (b.blue - a.blue)};
}

static CfColour grey(float level) {
    return (CfColour){level, level, level};
}

static CfLooks random_looks(GRand *random) {
    static const struct {
        size_t field;
        float low, high;
    } ranges[] = {
#define RANGE(field, low, high) {offsetof(CfLooks, field), low, high}
        RANGE(face_width, 0.98F, 1.2F),    RANGE(chin, 1.68F, 1.98F),
        RANGE(jaw, -0.12F, 0.24F),         RANGE(eye_width, 0.2F, 0.26F),
        RANGE(eye_height, 0.075F, 0.12F),  RANGE(eye_tilt, -0.06F, 0.16F),
        RANGE(brow_height, 0.22F, 0.38F),  RANGE(brow_arch, 0.02F, 0.1F),
        RANGE(brow_width, 0.05F, 0.13F),   RANGE(brow_slope, -0.07F, 0.07F),
        RANGE(nose_length, 0.56F, 0.78F),  RANGE(nose_width, 0.2F, 0.32F),
        RANGE(mouth_height, 0.34F, 0.48F), RANGE(mouth_width, 0.33F, 0.48F),
        RANGE(lips, 0.07F, 0.14F),         RANGE(smile, 0.01F, 0.06F),
        RANGE(folds, 0.05F, 0.5F),         RANGE(hair_volume, 0.08F, 0.3F),
        RANGE(hair_length, -1.6F, 2.8F),   RANGE(parting, -0.6F, 0.6F),
        RANGE(fringe, 0.0F, 0.35F),
#undef RANGE
    };
    CfLooks looks = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(ranges); i++)
        G_STRUCT_MEMBER(float, &looks, ranges[i].field) =
            between(random, ranges[i].low, ranges[i].high);
    looks.mouth_height += looks.nose_length;
    looks.glasses = between(random, 0, 1) < 0.18F;
    if (looks.hair_length < -0.6F)
        looks.beard = between(random, 0.15F, 0.7F);
    looks.hair_length = MAX(looks.hair_length, 0.6F);
    return looks;
}

static CfPalette photo_palette(GRand *person, GRand *capture) {
    static const CfColour hairs[] = {{0.1F, 0.08F, 0.08F},  {0.2F, 0.13F, 0.09F},
                                     {0.36F, 0.23F, 0.13F}, {0.48F, 0.22F, 0.11F},
                                     {0.66F, 0.52F, 0.3F},  {0.55F, 0.55F, 0.56F}};
    static const CfColour irises[] = {
        {0.24F, 0.14F, 0.08F}, {0.38F, 0.25F, 0.11F}, {0.27F, 0.38F, 0.25F}, {0.27F, 0.42F, 0.56F}};
    static const CfColour shirts[] = {{0.17F, 0.27F, 0.45F}, {0.55F, 0.2F, 0.22F},
                                      {0.2F, 0.42F, 0.36F},  {0.8F, 0.6F, 0.25F},
                                      {0.26F, 0.27F, 0.3F},  {0.42F, 0.33F, 0.55F}};
    float tan = between(person, 0, 1);
    CfPalette palette = {.sclera = {0.93F, 0.91F, 0.89F}, .strands = 0.22F, .shading = 1};
    palette.skin = mixed((CfColour){0.97F, 0.81F, 0.7F}, (CfColour){0.53F, 0.34F, 0.23F}, tan);
    palette.shade = mixed(palette.skin, (CfColour){0.25F, 0.1F, 0.06F}, 0.6F);
    palette.lips = mixed(palette.skin, (CfColour){0.6F, 0.18F, 0.2F}, 0.55F);
    palette.line = mixed(palette.shade, grey(0.03F), 0.75F);
    palette.hair = hairs[g_rand_int_range(person, 0, tan > 0.5F ? 2 : G_N_ELEMENTS(hairs))];
    palette.iris = irises[g_rand_int_range(person, 0, tan > 0.5F ? 2 : G_N_ELEMENTS(irises))];
    palette.shirt = shirts[g_rand_int_range(capture, 0, G_N_ELEMENTS(shirts))];
    palette.backdrop = mixed((CfColour){0.72F, 0.81F, 0.9F}, (CfColour){0.88F, 0.86F, 0.8F},
                             between(capture, 0, 1));
    return palette;
}

static CfPalette sketch_palette(const CfPalette *photo) {
    return (CfPalette){.backdrop = grey(0.97F),
                       .skin = grey(0.95F),
                       .shade = grey(0.5F),
                       .lips = grey(0.74F),
                       .hair = grey(0.3F + 0.6F * photo->hair.green),
                       .iris = grey(0.4F),
                       .sclera = grey(0.98F),
                       .shirt = grey(0.88F),
                       .line = grey(0.16F),
                       .outlines = 0.8F,
                       .strands = 0.5F,
                       .shading = 0.75F};
}

/* Near-infrared light comes from the camera, and pigment hardly absorbs it. */
static CfPalette nir_palette(const CfPalette *photo) {
    return (CfPalette){.backdrop = grey(0.08F),
                       .skin = grey(0.72F + 0.12F * photo->skin.green),
                       .shade = grey(0.33F),
                       .lips = grey(0.68F),
                       .hair = grey(0.27F + 0.25F * photo->hair.green),
                       .iris = grey(0.4F),
                       .sclera = grey(0.7F),
                       .shirt = grey(0.42F),
                       .line = grey(0.17F),
                       .strands = 0.15F,
                       .shading = 1.1F};
}

/* An artist's errors, on top of the sitter's expression. */
static void misjudge(CfLooks *looks, GRand *random) {
    looks->face_width += between(random, -0.02F, 0.02F);
    looks->chin += between(random, -0.03F, 0.03F);
    looks->nose_length += between(random, -0.015F, 0.015F);
    looks->mouth_width += between(random, -0.015F, 0.015F);
    looks->eye_height *= between(random, 1, 1.12F);
}

CfScene cf_scene(CfSyntheticShot shot) {
    bool sketch = shot.modality == CF_SYNTHETIC_SKETCH;
    guint32 seeds[] = {shot.seed, shot.person, shot.capture, sketch};
    g_autoptr(GRand) person = g_rand_new_with_seed_array(seeds, 2);
    g_autoptr(GRand) capture = g_rand_new_with_seed_array(seeds, G_N_ELEMENTS(seeds));
    CfScene scene = {.looks = random_looks(person)};
    scene.palette = photo_palette(person, capture);
    scene.looks.smile += between(capture, -0.015F, 0.025F);
    scene.looks.brow_height += between(capture, -0.012F, 0.012F);
    scene.looks.yaw = between(capture, -0.03F, 0.03F);
    scene.origin.x = CF_SYNTHETIC_WIDTH / 2.0F + between(capture, -5, 5);
    scene.origin.y = CF_SYNTHETIC_HEIGHT * 0.46F + between(capture, -5, 5);
    scene.unit = between(capture, 48, 54);
    scene.turn = between(capture, -0.07F, 0.07F);
    scene.grain = g_rand_int(capture) + shot.modality;
    if (sketch) {
        misjudge(&scene.looks, capture);
        scene.palette = sketch_palette(&scene.palette);
    } else if (shot.modality == CF_SYNTHETIC_NIR) {
        scene.palette = nir_palette(&scene.palette);
    } else {
        scene.light = between(capture, -0.2F, 0.2F);
    }
    return scene;
}
