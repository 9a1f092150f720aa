/* SPDX-License-Identifier: GPL-2.0 */
/* Names: which are valid, who may make and remove them, what they keep alive */
#ifndef MEA_NAME_H
#define MEA_NAME_H

#include "channel.h"

int mea_name_create(struct mea_channel *ch, const struct mea_create_args *args);
int mea_name_unlink(const struct mea_unlink_args *args);

#endif /* MEA_NAME_H */
