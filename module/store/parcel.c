// SPDX-License-Identifier: GPL-2.0
/* A message in an allocation of its own, for those that leave the FIFO order */
#include <linux/slab.h>

#include "compat.h"
#include "store/parcel.h"

static size_t mea_parcel_bytes(u32 size)
{
	return sizeof(struct mea_parcel) + size;
}

struct mea_parcel *mea_parcel_alloc(struct mea_pool *pool, u32 size, bool overdraw)
{
	size_t bytes = mea_parcel_bytes(size);
	struct mea_parcel *parcel;

	if (overdraw ? !mea_pool_overdraw(pool, bytes) : !mea_pool_charge(pool, bytes))
		return ERR_PTR(-EDQUOT);

	parcel = kvmalloc(bytes, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!parcel) {
		mea_pool_refund(pool, bytes);
		return ERR_PTR(-ENOMEM);
	}

	*parcel = (struct mea_parcel){ .refs = 1, .size = size };
	INIT_LIST_HEAD(&parcel->link);
	return parcel;
}

void mea_parcel_put(struct mea_pool *pool, struct mea_parcel *parcel)
{
	if (!parcel || --parcel->refs)
		return;

	mea_extras_clear(&parcel->extras, pool);
	mea_pool_refund(pool, mea_parcel_bytes(parcel->size));
	mea_pool_discard(pool, &parcel->garbage);
}

/* Copies all of @msg, which fits, but its attachments. */
void mea_parcel_fill(struct mea_parcel *parcel, const struct mea_message *msg)
{
	struct kvec vec = { parcel->data, parcel->size };
	struct iov_iter to;

	iov_iter_kvec(&to, ITER_DEST, &vec, 1, parcel->size);
	mea_message_copy(msg, msg->len, &to);
	parcel->len = msg->len;
	parcel->seq = msg->seq;
	if (msg->extras)
		mea_extras_copy_stamp(&parcel->extras, msg->extras);
}
