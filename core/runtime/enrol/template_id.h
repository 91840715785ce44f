/* A template's id as a hash of all that decides the template, so that a picture that is enrolled
 * twice, by whatever client, is stored once. Galleries hold these ids: the hash must not change.
 *
 * It is BLAKE2b-128 in hexadecimal, over "NAME SIZE\n" and the bytes of each of these parts:
 * subject, modality, eyes if there are any, and then image, or image.BAND for each band. */
#pragma once

#include "core/runtime/image/image.h"
#include "core/runtime/model/recipe.h"

enum { CF_TEMPLATE_ID_SIZE = 33 };

/* All of it is borrowed. */
typedef struct {
    const char *subject, *modality;
    const CfPoint *eyes;             /* two, or NULL */
    const char *bands[CF_MAX_BANDS]; /* NULL for a lone picture */
    GBytes *pictures[CF_MAX_BANDS];  /* NULL where there is none */
} CfTemplateSource;

/* The program must have called sodium_init(). */
void cf_template_id(const CfTemplateSource *source, char id[CF_TEMPLATE_ID_SIZE]);

/* "x1,y1,x2,y2", as it is hashed and sent. The caller frees it. */
char *cf_eyes_text(const CfPoint eyes[2]);
