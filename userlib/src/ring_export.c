// SPDX-License-Identifier: MIT
/* The inline functions of mea_ring.h once more, as symbols. */
#define MEA_RING_INLINE
#include <mea_ring.h>
