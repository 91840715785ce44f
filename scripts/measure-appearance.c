/* Prints, for each picture named on standard input in which a face is found, whether it has
 * colour, its hues and drawing cues, and then its path. scripts/measure-appearance.py reads that.
 */
#include "core/runtime/face/appearance.h"
#include "core/runtime/face/finder.h"

#include <stdio.h>

int main(void) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CfFinder) finder = cf_finder_open(CF_DETECTOR_YUNET, CF_PREPROCESSING, NULL, &error);
    if (!finder) {
        g_printerr("%s\n", error->message);
        return 1;
    }
    for (char path[4096]; fgets(path, sizeof path, stdin);) {
        g_autoptr(CfPicture) picture = cf_picture_read(g_strchomp(path), NULL);
        g_auto(CfFaceView) view = {0};
        CfAppearance appearance;
        if (!picture || !cf_finder_find_one(finder, picture, true, &view, NULL) ||
            !cf_appearance_of(&view, &appearance, NULL))
            continue;
        printf("%d %g ", appearance.has_colour, appearance.hues);
        for (int i = 0; i < CF_DRAWING_CUES; i++)
            printf("%g ", appearance.cues[i]);
        puts(path);
    }
    return 0;
}
