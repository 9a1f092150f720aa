// SPDX-License-Identifier: MIT
/* From what a user calls a channel to its node. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "internal.h"

static bool name_valid(const char *name)
{
	size_t len = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-");

	return len && len < MEA_NAME_SIZE && !name[len] &&
	       name[0] != '.' && name[0] != '-' && strcmp(name, "user");
}

static int fitted(int len, size_t size)
{
	return (size_t)len < size ? 0 : -ENAMETOOLONG;
}

static int bare_path(const char *name, bool system, char *path, size_t size)
{
	if (system)
		return fitted(snprintf(path, size, MEA_SYSTEM_DIR "/%s", name), size);
	return fitted(snprintf(path, size, MEA_USER_DIR "/%u/%s", geteuid(), name), size);
}

static bool bare_exists(const char *name, bool system)
{
	char path[MEA_PATH_SIZE];
	struct stat node;

	return !bare_path(name, system, path, sizeof(path)) && !lstat(path, &node);
}

int mea_name_path(const char *name, enum mea_lookup lookup, char *path, size_t size)
{
	bool system, own;

	if (strchr(name, '/'))
		return fitted(snprintf(path, size, "%s", name), size);
	if (!name_valid(name))
		return -EINVAL;

	switch (lookup) {
	case MEA_LOOKUP_EXISTING:
		system = bare_exists(name, true);
		own = geteuid() && bare_exists(name, false);
		if (system == own)
			return system ? -ENOTUNIQ : -ENOENT;
		return bare_path(name, system, path, size);
	case MEA_LOOKUP_NEW:
		return bare_path(name, !geteuid(), path, size);
	case MEA_LOOKUP_SYSTEM:
	case MEA_LOOKUP_USER:
		return bare_path(name, lookup == MEA_LOOKUP_SYSTEM, path, size);
	}
	return -EINVAL;
}

static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static int parse_place(const char *path, struct mea_place *place)
{
	const char *user = after(path, MEA_USER_DIR "/");
	const char *name = after(path, MEA_SYSTEM_DIR "/");

	*place = (struct mea_place){ .system = !user };
	if (user) {
		size_t digits = strspn(user, "0123456789");
		unsigned long long uid = strtoull(user, NULL, 10);

		if (!digits || user[digits] != '/' || uid >= (uid_t)-1 ||
		    (user[0] == '0' && digits > 1))
			return -EINVAL;
		place->uid = uid;
		name = user + digits + 1;
	}
	if (!name || !name_valid(name))
		return -EINVAL;
	memcpy(place->name, name, strlen(name));
	return 0;
}

/* For CREATE and UNLINK, which take a name and not a path. */
int mea_name_place(const char *name, enum mea_lookup lookup, struct mea_place *place)
{
	char path[PATH_MAX], real[PATH_MAX];
	int err = mea_name_path(name, lookup, path, sizeof(path));

	if (err)
		return err;
	err = parse_place(path, place);
	if (!err || lookup != MEA_LOOKUP_EXISTING)
		return err;
	return realpath(path, real) ? parse_place(real, place) : -errno;
}

/* Finds an existing node without opening it, which on a FIFO would wait. */
int mea_name_node(const char *name, char *path, size_t size, struct stat *node)
{
	int err = mea_name_path(name, MEA_LOOKUP_EXISTING, path, size);

	if (err)
		return err;
	if (stat(path, node))
		return -errno;
	return S_ISCHR(node->st_mode) ? 0 : -ENOTTY;
}
