/* SPDX-License-Identifier: GPL-2.0 */
/* Parcels in sequence order, whatever order they come and go in */
#ifndef MEA_STORE_SHELF_H
#define MEA_STORE_SHELF_H

#include <linux/rbtree.h>

#include "store/parcel.h"

/* All zeroes is empty. Adding and removing leave the references to the caller. */
struct mea_shelf {
	struct rb_root root;
	unsigned long count;
};

void mea_shelf_add(struct mea_shelf *shelf, struct mea_parcel *parcel);
void mea_shelf_remove(struct mea_shelf *shelf, struct mea_parcel *parcel);
struct mea_parcel *mea_shelf_find(const struct mea_shelf *shelf, u64 seq);

static inline struct mea_parcel *mea_shelf_first(const struct mea_shelf *shelf)
{
	return rb_entry_safe(rb_first(&shelf->root), struct mea_parcel, node);
}

static inline struct mea_parcel *mea_shelf_last(const struct mea_shelf *shelf)
{
	return rb_entry_safe(rb_last(&shelf->root), struct mea_parcel, node);
}

#endif /* MEA_STORE_SHELF_H */
