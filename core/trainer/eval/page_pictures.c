#include "core/trainer/eval/page_pictures.h"

enum { FACE_WIDTH = 150, FACE_HEIGHT = 180, JPEG_QUALITY = 80 };

/* The face as it was aligned, so that a misplaced eye shows. NULL if the file has since gone. */
static char *face_in_base64(const CfItem *item, const CfFace *face) {
    g_autoptr(CfPicture) picture = cf_picture_read(item->pictures[0]->path, NULL);
    CfCrop crop = cf_crop_by_eyes(FACE_WIDTH, FACE_HEIGHT, 0.33F * FACE_WIDTH, 0.43F * FACE_HEIGHT);
    g_auto(CfImage) image = cf_image_new(FACE_WIDTH, FACE_HEIGHT, 3);
    if (!picture ||
        !cf_picture_warp(picture, cf_similarity_fit(crop.points, face->points, 2), &image, NULL))
        return NULL;
    g_autoptr(GBytes) jpeg = cf_image_encode_jpeg(&image, JPEG_QUALITY, NULL);
    return jpeg ? g_base64_encode(g_bytes_get_data(jpeg, NULL), g_bytes_get_size(jpeg)) : NULL;
}

static void add_face(const CfPage *page, const CfResult *result, size_t index, const char *class,
                     const char *caption) {
    const CfItem *item = cf_dataset_item(page->experiment->dataset, index);
    g_autofree char *face = face_in_base64(item, &result->system->features->faces[index]);
    g_autofree char *path = g_utf8_make_valid(item->entry->path, -1);
    cf_page_add(page,
                "<div class='%s' title='%s'><img alt='%s' src='data:image/jpeg;base64,%s'>"
                "<b>%s</b><span>%s</span></div>",
                class, path, path, face ? face : "", caption, item->entry->subject);
}

static void add_mistake(const CfPage *page, const CfResult *result, const CfMistake *mistake) {
    const CfOutcome *outcome = &mistake->outcome;
    g_autofree char *first = g_strdup_printf("first, %.3f", outcome->impostor_score);
    g_autofree char *own = g_strdup_printf("rank %zu, %.3f", outcome->rank, outcome->genuine);
    cf_page_add(page, "<div class='mistake'>");
    add_face(page, result, mistake->probe, "probe", "probe");
    add_face(page, result, mistake->impostor, "wrong", first);
    add_face(page, result, mistake->own, "right", own);
    cf_page_add(page, "</div>\n");
}

static void add_subheading(const CfPage *page, const CfResult *result) {
    g_autofree char *name = cf_result_name(page->experiment, result);
    if (page->fullest->len > 1)
        cf_page_add(page, "<h3>%s</h3>", name);
}

void cf_page_add_mistakes(const CfPage *page, size_t limit) {
    cf_page_add(page, "<h2>Worst mistakes</h2><p>Each shows the probe, the person who wrongly came "
                      "first, and the right person, as they were aligned.</p>");
    for (unsigned i = 0; i < page->fullest->len; i++) {
        const CfResult *result = page->fullest->pdata[i];
        add_subheading(page, result);
        if (result->mistake_count == 0)
            cf_page_add(page, "<p>Nobody came before an enrolled probe's own subject.</p>");
        cf_page_add(page, "<div class='mistakes'>");
        for (size_t k = 0; k < MIN(limit, result->mistake_count); k++)
            add_mistake(page, result, &result->mistakes[k]);
        cf_page_add(page, "</div>\n");
    }
}

void cf_page_add_refusals(const CfPage *page) {
    const CfDataset *dataset = page->experiment->dataset;
    size_t listed = 0;
    for (size_t i = 0; i < dataset->items->len; i++) {
        const GError *refusal = NULL;
        for (unsigned k = 0; !refusal && k < page->fullest->len; k++)
            refusal = ((const CfResult *)page->fullest->pdata[k])->system->features->refusals[i];
        if (!refusal)
            continue;
        if (listed++ == 0)
            cf_page_add(page, "<h2>Pictures that could not be used</h2><ul>");
        g_autofree char *path = g_utf8_make_valid(cf_dataset_item(dataset, i)->entry->path, -1);
        g_autofree char *reason = g_utf8_make_valid(refusal->message, -1);
        cf_page_add(page, "<li><code>%s</code>: %s</li>\n", path, reason);
    }
    if (listed)
        cf_page_add(page, "</ul>\n");
}
