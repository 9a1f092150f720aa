// SPDX-License-Identifier: MIT
/* Walking /dev/mea. */
#include <dirent.h>
#include <stdlib.h>

#include "channel.h"

/* /dev/mea, then user, then a UID */
#define MAX_DEPTH	2

static int walk(const char *directory, int depth, void (*visit)(const char *, void *),
		void *context)
{
	struct dirent **entries;
	int count = scandir(directory, &entries, NULL, versionsort);

	if (count < 0)
		return -errno;
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;
		char path[PATH_MAX];
		struct stat node;

		snprintf(path, sizeof(path), "%s/%s", directory, name);
		if (!strcmp(name, ".") || !strcmp(name, "..") || lstat(path, &node))
			continue;
		if (S_ISDIR(node.st_mode) && depth < MAX_DEPTH && (depth || !strcmp(name, "user")))
			walk(path, depth + 1, visit, context);
		else if (name[0] != '.' || !S_ISCHR(node.st_mode))
			visit(path, context);
	}
	while (count--)
		free(entries[count]);
	free(entries);
	return 0;
}

int each_node(void (*visit)(const char *path, void *context), void *context)
{
	int err = walk(MEA_SYSTEM_DIR, 0, visit, context);

	return err == -ENOENT ? -ENODEV : err;
}
