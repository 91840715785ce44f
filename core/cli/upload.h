/* Enrols a data set's samples through a daemon, several at a time. Each thread takes the next item
 * from `next`, and they share only the atomic fields, so there is no lock. */
#pragma once

#include "core/cli/client.h"
#include "core/trainer/data/dataset.h"

typedef struct {
    Server *server;
    const CfDataset *dataset;
    const char *gallery;
    bool with_metadata, take_largest;
    bool resume; /* ask whether each is there before sending it */
    atomic_size_t next, enrolled, present, refused;
    GError *_Atomic failure;
} Upload;

/* Prints each refusal. Fails only if the upload had to stop; the counts hold either way. */
bool upload_run(Upload *upload, int jobs, GError **error);
