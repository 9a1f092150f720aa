// SPDX-License-Identifier: GPL-2.0
/* Parcels in sequence order, whatever order they come and go in */
#include "store/shelf.h"

/* By distance, so that the order holds where sequence numbers wrap. */
static int mea_shelf_compare(const void *seq, const struct rb_node *node)
{
	s64 ahead = *(const u64 *)seq - rb_entry(node, struct mea_parcel, node)->seq;

	return (ahead > 0) - (ahead < 0);
}

static bool mea_shelf_less(struct rb_node *a, const struct rb_node *b)
{
	return mea_shelf_compare(&rb_entry(a, struct mea_parcel, node)->seq, b) < 0;
}

void mea_shelf_add(struct mea_shelf *shelf, struct mea_parcel *parcel)
{
	rb_add(&parcel->node, &shelf->root, mea_shelf_less);
	shelf->count++;
}

void mea_shelf_remove(struct mea_shelf *shelf, struct mea_parcel *parcel)
{
	rb_erase(&parcel->node, &shelf->root);
	shelf->count--;
}

struct mea_parcel *mea_shelf_find(const struct mea_shelf *shelf, u64 seq)
{
	return rb_entry_safe(rb_find(&seq, &shelf->root, mea_shelf_compare),
			     struct mea_parcel, node);
}
