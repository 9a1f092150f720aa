// SPDX-License-Identifier: GPL-2.0
/* The rest of a message that a STREAM read was too small for */
#include "stream.h"

static void mea_stream_release(struct mea_endpoint *ep)
{
	mea_parcel_put(&ep->ch->pool, ep->partial);
	ep->partial = NULL;
}

int mea_stream_read_rest(struct mea_call *call)
{
	struct mea_endpoint *ep = call->ep;
	struct mea_parcel *parcel = ep->partial;
	const struct mea_kind_ops *ops = ep->ch->ops;

	if (!(call->flags & MEA_CALL_READ))
		return -EBUSY;

	call->len = min_t(size_t, parcel->len - ep->partial_read,
			  iov_iter_count(call->iter));
	if (!mea_copy(NULL, parcel->data + ep->partial_read, call->len, call->iter, false))
		return mea_call_needs(call, MEA_NEED_PAGES);
	call->flags |= MEA_CALL_REST;

	ep->partial_read += call->len;
	if (ep->partial_read == parcel->len) {
		if (ops->settle)
			ops->settle(ep, parcel->seq, false);
		mea_stream_release(ep);
	}
	return call->len;
}

/* Where messages are acknowledged this one is still in flight, and not lost. */
void mea_stream_abandon(struct mea_endpoint *ep)
{
	if (!ep->ch->ops->settle)
		mea_count_dropped(ep->ch, 1);
	mea_stream_release(ep);
}
