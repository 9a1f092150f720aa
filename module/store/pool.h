/* SPDX-License-Identifier: GPL-2.0 */
/* One channel's memory: who pays for it, and what is waiting to be freed */
#ifndef MEA_STORE_POOL_H
#define MEA_STORE_POOL_H

#include <linux/atomic.h>
#include <linux/llist.h>

#include "quota.h"

/**
 * struct mea_pool - the account that a channel's stores draw on
 * @user: the channel's creator
 * @charged: bytes charged to @user, or that would be if @user is exempt
 * @private_room: what is left for private parcels; see parcel.h
 * @fifo: the channel's FIFO, if it has one
 * @in_demand: a sender is blocked or just was, and will use room that is freed
 * @garbage: allocations to free once the channel's lock, which guards this
 *	and @in_demand, is dropped
 */
struct mea_pool {
	struct mea_user *user;
	atomic_long_t charged;
	atomic_long_t private_room;
	struct mea_fifo *fifo;
	bool in_demand;
	struct llist_head garbage;
};

bool mea_pool_charge(struct mea_pool *pool, size_t bytes);
bool mea_pool_overdraw(struct mea_pool *pool, size_t bytes);
void mea_pool_force(struct mea_pool *pool, size_t bytes);
void mea_pool_refund(struct mea_pool *pool, size_t bytes);

/* @node is the first member of an allocation from kvmalloc(). */
static inline void mea_pool_discard(struct mea_pool *pool, struct llist_node *node)
{
	__llist_add(node, &pool->garbage);
}

static inline struct llist_node *mea_pool_take_garbage(struct mea_pool *pool)
{
	return __llist_del_all(&pool->garbage);
}

void mea_pool_free_garbage(struct llist_node *garbage);

#endif /* MEA_STORE_POOL_H */
