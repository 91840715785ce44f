/* A small network in OpenVINO's IR with random weights, and every kind of layer that tuning knows.
 */
#pragma once

#include "core/runtime/feature/network_spec.h"

enum { SMALL_IR_SIDE = 32, SMALL_IR_OUTPUTS = 48 };

/* `half` stores the constants in 16 bits, as Intel does. The caller clears the files. */
CfNetworkFiles small_ir(bool half);

/* Writes it and its embedding.conf to the scratch folder, and makes that the weights folder. */
void install_small_ir(void);
