/* SPDX-License-Identifier: GPL-2.0 */
/* Waiting, for every kind: the loop around a kind's attempts */
#ifndef MEA_WAIT_H
#define MEA_WAIT_H

#include "kind.h"

ktime_t mea_deadline(u64 ns);
int mea_wait(struct mea_call *call, int (*attempt)(struct mea_call *call), int ret);
void mea_pass_wakeup_on(struct mea_endpoint *ep);

#endif /* MEA_WAIT_H */
