/* How a face looks in every reply. */
#pragma once

#include "server/api/embed.h"

/* `name` as for json_open(). */
void put_face(GString *json, const char *name, const CfFace *face);

/* The face of an embedding that was sent is null. */
void put_embedded_face(GString *json, const char *name, const CfProbe *probe);
