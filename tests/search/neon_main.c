/* Built for 64-bit Arm by neon_test.sh. */
#include "tests/search/scanner_checks.h"

#include <stdio.h>

int main(void) {
    const CfScanner *scanner = cf_scanner_find(NULL);
    const char *fault = strcmp(scanner->name, "neon") == 0 ? NULL : "NEON is not the best scanner";
    for (Shape shape = 0; !fault && shape < SHAPE_COUNT; shape++)
        fault = check_scanner(scanner, shape);
    puts(fault ? fault : "the NEON scanner agrees with brute force");
    return fault != NULL;
}
