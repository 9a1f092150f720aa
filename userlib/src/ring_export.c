// SPDX-License-Identifier: MIT
/* The inline functions of mea_ring.h once more, as symbols. */
#define MEA_RING_LINKAGE extern
#include <mea_ring.h>
