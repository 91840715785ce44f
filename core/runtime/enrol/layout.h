/* How the paths in a folder name subjects and modalities; docs/training.md lists the layouts.
 * The layout follows from how deep the pictures lie, and from which level, if any, bears the names
 * of modalities. Only names are read, so the command line applies this to a folder on disk and the
 * daemon to a list that a browser sends. Paths are relative to the folder, with / between parts. */
#pragma once

#include "core/runtime/enrol/label.h"

/* The place of each name among a path's parts, where the file's name is the last. */
typedef struct {
    unsigned depth;
    int modality; /* or -1 */
    int subject;
} CfFolderLayout;

/* Formats that cannot be read count too, so that they are reported and not passed over. */
bool cf_is_picture_name(const char *name);

/* Whether to pass over a file, or a folder with all that it holds. */
bool cf_folder_skips(const char *path);

/* Sorts `paths`, which are those of the pictures that are not skipped, and finds their layout. */
bool cf_folder_find_layout(GPtrArray *paths, CfFolderLayout *layout, GError **error);

/* Labels one of those paths, as cf_label_init() does. `modality` holds if the layout has none. */
bool cf_folder_label(CfFolderLayout layout, const char *path, const char *modality, CfLabel *label,
                     GError **error);
