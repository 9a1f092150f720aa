// SPDX-License-Identifier: GPL-2.0
/*
 * Rendezvous: a queue with no buffer.
 *
 * A send that can wait, or an offer, parks its message. That is not sent yet:
 * it gets its number when a receiver takes it, and until then can be withdrawn.
 * A send that cannot wait hands its message over for good, but only if a
 * blocked receiver is left that no other message is waiting for.
 */
#include "kind.h"

/**
 * struct mea_rendezvous - the lists hold a reference on each parcel
 * @ch: the channel
 * @handed: parcels that are sent, and go out first
 * @parked: parcels whose senders are waiting for the outcome
 * @count: the parcels on both lists
 * @bytes: their cost
 * @takers: blocked receives that are no peeks
 */
struct mea_rendezvous {
	struct mea_channel ch;
	struct list_head handed;
	struct list_head parked;
	unsigned long count;
	size_t bytes;
	unsigned long takers;
};

struct mea_rendezvous_endpoint {
	struct mea_endpoint ep;
	struct mea_parcel *offer;	/* a reference until OFFER_END, or NULL */
};

static struct mea_rendezvous *mea_rendezvous(struct mea_channel *ch)
{
	return container_of(ch, struct mea_rendezvous, ch);
}

static struct mea_parcel **mea_offer(struct mea_endpoint *ep)
{
	return &container_of(ep, struct mea_rendezvous_endpoint, ep)->offer;
}

static bool mea_parcel_listed(const struct mea_parcel *parcel)
{
	return !list_empty(&parcel->link);
}

static bool mea_rendezvous_has_taker(const struct mea_rendezvous *rv)
{
	return rv->takers > rv->count;
}

/* Blocked senders are parked, so only pollers care that a send would succeed. */
static void mea_rendezvous_invite(struct mea_rendezvous *rv)
{
	if (rv->ch.senders.polled && mea_rendezvous_has_taker(rv))
		mea_wake_all_pollers(&rv->ch, &rv->ch.senders);
}

static void mea_rendezvous_add(struct mea_rendezvous *rv, struct mea_call *call,
			       struct list_head *list)
{
	mea_call_seal(call, &call->parcel->extras);
	list_add_tail(&mea_parcel_get(call->parcel)->link, list);
	rv->count++;
	rv->bytes += mea_cost(mea_channel_overhead(&rv->ch), call->len);
	mea_wake_one(&rv->ch, &rv->ch.receivers);
}

static void mea_rendezvous_remove(struct mea_rendezvous *rv, struct mea_parcel *parcel)
{
	list_del_init(&parcel->link);
	rv->count--;
	rv->bytes -= mea_cost(mea_channel_overhead(&rv->ch), parcel->len);
	mea_parcel_put(&rv->ch.pool, parcel);
}

/* Returns false if @parcel has been taken. */
static bool mea_rendezvous_withdraw(struct mea_rendezvous *rv, struct mea_parcel *parcel)
{
	if (mea_parcel_listed(parcel)) {
		mea_rendezvous_remove(rv, parcel);
		mea_rendezvous_invite(rv);
	}
	return !parcel->deliveries;
}

static int mea_rendezvous_init(struct mea_channel *ch)
{
	INIT_LIST_HEAD(&mea_rendezvous(ch)->handed);
	INIT_LIST_HEAD(&mea_rendezvous(ch)->parked);
	return 0;
}

static void mea_rendezvous_clear(struct mea_channel *ch)
{
	struct mea_rendezvous *rv = mea_rendezvous(ch);
	struct mea_parcel *parcel, *next;

	list_for_each_entry_safe(parcel, next, &rv->handed, link) {
		mea_rendezvous_remove(rv, parcel);
		mea_count_dropped(ch, 1);
	}
}

/* Parked senders are about to be told EPIPE, so nobody may take their messages. */
static void mea_rendezvous_disconnect(struct mea_channel *ch)
{
	struct mea_rendezvous *rv = mea_rendezvous(ch);
	struct mea_parcel *parcel, *next;

	list_for_each_entry_safe(parcel, next, &rv->parked, link)
		mea_rendezvous_remove(rv, parcel);
}

static bool mea_rendezvous_cancel_send(struct mea_call *call)
{
	struct mea_parcel *parcel = call->parcel;

	/* An offer outlives its call. */
	if (parcel == *mea_offer(call->ep))
		return true;
	if (mea_rendezvous_withdraw(mea_rendezvous(call->ep->ch), parcel))
		return true;
	call->seq = parcel->seq;
	return false;
}

static int mea_rendezvous_try_send(struct mea_call *call)
{
	struct mea_rendezvous *rv = mea_rendezvous(call->ep->ch);
	bool offer = call->flags & MEA_CALL_OFFER;
	bool hand_over = !offer && (call->flags & MEA_CALL_NONBLOCK);
	struct mea_parcel *parcel = call->parcel;
	int err;

	if (parcel && parcel->sender) {
		call->seq = parcel->seq;
		return parcel->deliveries ? 0 : -EAGAIN;
	}
	if (*mea_offer(call->ep))
		return -EBUSY;
	if (hand_over && !mea_rendezvous_has_taker(rv))
		return -EAGAIN;
	err = mea_call_stage_parcel(call);
	if (err)
		return err;

	if (hand_over) {
		call->seq = mea_count_sent(&rv->ch, call->len);
		parcel->seq = call->seq;
		mea_rendezvous_add(rv, call, &rv->handed);
		return 0;
	}

	mea_rendezvous_add(rv, call, &rv->parked);
	if (offer) {
		*mea_offer(call->ep) = mea_parcel_get(parcel);
		return -EINPROGRESS;
	}
	parcel->sender = call;
	return -EAGAIN;
}

/* Tells the sender of a parked message that it has been taken. */
static void mea_rendezvous_resolve(struct mea_channel *ch, struct mea_parcel *parcel)
{
	struct mea_call *sender = parcel->sender;

	mea_count_sent(ch, parcel->len);
	/* Wait queues belong to the side, so reaching one poller takes all. */
	if (!sender)
		mea_wake_all_pollers(ch, &ch->senders);
	else if (!sender->waiter->woken)
		mea_wake_waiter(ch, sender->waiter);
}

static int mea_rendezvous_try_recv(struct mea_call *call)
{
	struct mea_channel *ch = call->ep->ch;
	struct mea_rendezvous *rv = mea_rendezvous(ch);
	bool parked = list_empty(&rv->handed);
	struct mea_parcel *parcel;
	struct mea_message msg;
	int ret;

	if (!rv->count)
		return -EAGAIN;

	parcel = list_first_entry(parked ? &rv->parked : &rv->handed, typeof(*parcel), link);
	if (parked)
		parcel->seq = ch->sent;
	mea_parcel_view(parcel, &msg);
	ret = mea_call_deliver(call, &msg);
	if (!mea_call_took(call, ret))
		return ret;

	parcel->deliveries++;
	if (parked)
		mea_rendezvous_resolve(ch, parcel);
	mea_rendezvous_remove(rv, parcel);
	mea_rendezvous_invite(rv);
	return ret;
}

static void mea_rendezvous_sleeping(struct mea_call *call, bool asleep)
{
	struct mea_rendezvous *rv = mea_rendezvous(call->ep->ch);

	if (call->ep->role == MEA_ROLE_SENDER || (call->flags & MEA_CALL_PEEK))
		return;
	rv->takers += asleep ? 1 : -1;
	if (asleep)
		mea_rendezvous_invite(rv);
}

static int mea_rendezvous_end_offer(struct mea_endpoint *ep, u64 *seq)
{
	struct mea_parcel *offer = *mea_offer(ep);
	struct mea_channel *ch = ep->ch;
	int ret = 1;

	if (!offer)
		return -ENOENT;

	if (mea_rendezvous_withdraw(mea_rendezvous(ch), offer))
		ret = ch->state & MEA_STATE_NO_SENDS ? -EPIPE : 0;
	*seq = offer->seq;
	*mea_offer(ep) = NULL;
	mea_parcel_put(&ch->pool, offer);
	return ret;
}

static void mea_rendezvous_detach(struct mea_endpoint *ep)
{
	u64 seq;

	mea_rendezvous_end_offer(ep, &seq);
}

static bool mea_rendezvous_can_send(struct mea_endpoint *ep)
{
	struct mea_parcel *offer = *mea_offer(ep);

	return offer ? !mea_parcel_listed(offer) : mea_rendezvous_has_taker(mea_rendezvous(ep->ch));
}

static bool mea_rendezvous_can_recv(struct mea_endpoint *ep)
{
	return mea_rendezvous(ep->ch)->count;
}

static bool mea_rendezvous_undelivered(struct mea_channel *ch)
{
	return !list_empty(&mea_rendezvous(ch)->handed);
}

static void mea_rendezvous_stat(struct mea_channel *ch, struct mea_endpoint *ep,
				struct mea_stat *stat)
{
	stat->depth = mea_rendezvous(ch)->count;
	stat->bytes = mea_rendezvous(ch)->bytes;
}

const struct mea_kind_ops mea_rendezvous_ops = {
	.kinds = MEA_KINDS_QUEUE,
	.min_capacity = MEA_CAPACITY_RENDEZVOUS,
	.max_capacity = MEA_CAPACITY_RENDEZVOUS,
	.default_capacity = MEA_CAPACITY_RENDEZVOUS,
	.options = MEA_OPTS_COMMON | MEA_OPT_CREDENTIALS,
	.send_flags = MEA_CALL_FORCED | MEA_CALL_OFFER,
	.channel_size = sizeof(struct mea_rendezvous),
	.endpoint_size = sizeof(struct mea_rendezvous_endpoint),
	.init = mea_rendezvous_init,
	.clear = mea_rendezvous_clear,
	.detach = mea_rendezvous_detach,
	.disconnect = mea_rendezvous_disconnect,
	.try_send = mea_rendezvous_try_send,
	.try_recv = mea_rendezvous_try_recv,
	.can_send = mea_rendezvous_can_send,
	.can_recv = mea_rendezvous_can_recv,
	.undelivered = mea_rendezvous_undelivered,
	.stat = mea_rendezvous_stat,
	.sleeping = mea_rendezvous_sleeping,
	.cancel_send = mea_rendezvous_cancel_send,
	.end_offer = mea_rendezvous_end_offer,
};
