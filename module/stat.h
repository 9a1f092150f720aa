/* SPDX-License-Identifier: GPL-2.0 */
/* Looking at a channel: STAT, and the same fields in fdinfo and sysfs */
#ifndef MEA_STAT_H
#define MEA_STAT_H

#include "channel.h"

struct seq_file;

/* With the lock. @ep may be NULL. */
void mea_stat_fill(struct mea_channel *ch, struct mea_endpoint *ep,
		   struct mea_stat *stat);

void mea_stat_show_fdinfo(struct seq_file *m, struct mea_endpoint *ep);

/* For a device whose driver data is a channel, after mea_stat_init() */
extern const struct attribute_group *mea_stat_groups[];

void mea_stat_init(void);

#endif /* MEA_STAT_H */
