/* SPDX-License-Identifier: GPL-2.0 */
/* Mapping a disruptor's ring, and the ioctls of mapped endpoints */
#ifndef MEA_MAPPING_H
#define MEA_MAPPING_H

#include <linux/fs.h>

#ifdef MEA_FAMILY_disruptor
int mea_mapping_ioctl(struct file *file, unsigned int cmd, void __user *arg);
#else
static inline int mea_mapping_ioctl(struct file *file, unsigned int cmd, void __user *arg)
{
	return -EINVAL;
}
#endif

#endif /* MEA_MAPPING_H */
