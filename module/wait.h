/* SPDX-License-Identifier: GPL-2.0 */
/* Waiting, for every kind: the loop around a kind's attempts, and poll */
#ifndef MEA_WAIT_H
#define MEA_WAIT_H

#include "kind.h"

int mea_wait(struct mea_call *call, int (*attempt)(struct mea_call *call), int ret);
void mea_pass_wakeup_on(struct mea_endpoint *ep);
__poll_t mea_poll(struct mea_endpoint *ep, struct file *file, poll_table *table);

#endif /* MEA_WAIT_H */
