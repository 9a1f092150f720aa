// SPDX-License-Identifier: GPL-2.0
/* Copying a message that runs over more than one chunk */
#include "store/message.h"

bool mea_copy_spanning(struct mea_chunk *chunk, u8 *data, size_t len,
		       struct iov_iter *iter, bool store)
{
	size_t done = 0;

	for (;;) {
		size_t run = min_t(size_t, len - done, chunk->data + chunk->size - data);
		size_t copied = mea_copy_run(data, run, iter, store);

		done += copied;
		if (done == len)
			return true;
		if (copied != run)
			break;
		chunk = chunk->next;
		data = chunk->data;
	}
	iov_iter_revert(iter, done);
	return false;
}
