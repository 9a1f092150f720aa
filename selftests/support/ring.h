/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers through libmea's mapped ring. Results are those of message.h. */
#ifndef SUPPORT_RING_H
#define SUPPORT_RING_H

#include <mea_ring.h>

struct mea_ring_sender *map_tx(int fd, enum mea_ring_strategy strategy);
struct mea_ring_receiver *map_rx(int fd, enum mea_ring_strategy strategy);
/* MEA_IOC_RING_MAP: its fd or -errno */
int map_fd(int fd, struct mea_ring_map_args *layout);
/* SUBSCRIBE on @fd with these leaders: follow(fd, a, b) */
#define follow(fd, ...)							\
	follow_all(fd, (int[]){ __VA_ARGS__ }, sizeof((int[]){ __VA_ARGS__ }) / sizeof(int))
int follow_all(int fd, const int *leaders, unsigned int count);

/* A claim, made without waiting, whose slots hold the numbers from @first on */
struct mea_ring_batch claim_numbers(struct mea_ring_sender *tx, int count, int first);
int publish(struct mea_ring_sender *tx, struct mea_ring_batch claim);

int ring_put(struct mea_ring_sender *tx, int n, __u64 deadline);
int ring_get(struct mea_ring_receiver *rx, __u64 deadline);

/* @count, or a tenth of it on the debug kernel */
int rounds(int count);

#endif
