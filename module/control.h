/* SPDX-License-Identifier: GPL-2.0 */
/* /dev/mea-channel: INFO, CREATE and UNLINK */
#ifndef MEA_CONTROL_H
#define MEA_CONTROL_H

#include <uapi/mea_channel.h>

int mea_control_info(void __user *arg, size_t size);
int mea_control_create(struct mea_create_args __user *arg, size_t size, u32 only_kinds);

int mea_control_init(void);
void mea_control_exit(void);

#endif /* MEA_CONTROL_H */
