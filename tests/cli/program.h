/* Runs the crossface program as a user would, in the test's scratch folder. */
#pragma once

#include "tests/support/client.h"
#include "tests/support/test.h"

/* Fails the test unless the command exits with `status`. The result, which lasts until the next
 * call, has all that was printed as `body`, and standard output as `json` if it is that. */
const Reply *crossface(int status, const char *format, ...) G_GNUC_PRINTF(2, 3);

void assert_says(const Reply *reply, const char *words);

/* Draws a set of two captures once, and links it into each test's folder as "faces". */
void add_drawn_faces(TCase *tests, unsigned people);

void write_scratch(const char *name, const char *text);
char *read_scratch(const char *name);

/* Copies a manifest, with every match of `pattern` replaced. */
void edit_manifest(const char *name, const char *pattern, const char *replacement,
                   const char *copy);
