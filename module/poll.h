/* SPDX-License-Identifier: GPL-2.0 */
/* What an endpoint polls as, for every kind */
#ifndef MEA_POLL_H
#define MEA_POLL_H

#include "kind.h"

__poll_t mea_poll(struct mea_endpoint *ep, struct file *file, struct poll_table_struct *table);

#endif /* MEA_POLL_H */
