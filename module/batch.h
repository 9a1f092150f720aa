/* SPDX-License-Identifier: GPL-2.0 */
/* SEND, RECV and ACK: many messages for one system call */
#ifndef MEA_BATCH_H
#define MEA_BATCH_H

#include "channel.h"

int mea_batch_send(struct mea_endpoint *ep, struct mea_send_args *args,
		   unsigned int flags);
int mea_batch_recv(struct mea_endpoint *ep, const struct mea_recv_args *args,
		   unsigned int flags);
int mea_batch_ack(struct mea_endpoint *ep, const struct mea_ack_args *args);

#endif /* MEA_BATCH_H */
