/* SPDX-License-Identifier: GPL-2.0 */
/* Endpoints as files: making them, and read, write and poll */
#ifndef MEA_FILE_H
#define MEA_FILE_H

#include <linux/fs.h>

#include "kind.h"

/* An endpoint's file and the fd reserved for it, not yet visible to anyone */
struct mea_new_fd {
	struct file *file;
	int fd;
};

int mea_fd_alloc(struct mea_new_fd *new, const struct file_operations *ops, int open_flags);
int mea_fd_prepare(struct mea_new_fd *new, struct mea_channel *ch,
		   const struct mea_join *join, u32 flags);
int mea_fd_install(struct mea_new_fd *new);
void mea_fd_abort(struct mea_new_fd *new);

int mea_file_open(struct file *file, struct mea_channel *ch);
struct mea_endpoint *mea_file_endpoint(struct file *file);

static inline unsigned int mea_file_call_flags(const struct file *file)
{
	return file->f_flags & O_NONBLOCK ? MEA_CALL_NONBLOCK : 0;
}

int mea_file_init(void);
void mea_file_exit(void);

#endif /* MEA_FILE_H */
