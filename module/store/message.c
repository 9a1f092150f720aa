// SPDX-License-Identifier: GPL-2.0
/* Copying a message that runs over several chunks, or to or from a vector */
#include "store/message.h"

bool mea_copy_pieces(struct mea_chunk *chunk, u8 *data, size_t len,
		     const struct iov_iter *iter, bool store)
{
	struct iov_iter at = *iter;
	size_t piece, copied;

	pagefault_disable();
	for (;;) {
		piece = chunk ? min_t(size_t, len, chunk->data + chunk->size - data) : len;
		copied = store ? _copy_from_iter(data, piece, &at) : _copy_to_iter(data, piece, &at);
		len -= copied;
		if (!len || copied != piece)
			break;
		chunk = chunk->next;
		data = chunk->data;
	}
	pagefault_enable();
	return !len;
}
