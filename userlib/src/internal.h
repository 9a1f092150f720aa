/* SPDX-License-Identifier: MIT */
#ifndef MEA_INTERNAL_H
#define MEA_INTERNAL_H

#include <mea.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* Where a name lives: among the system names, or in the directory of @uid */
struct mea_place {
	bool system;
	uid_t uid;
	char name[MEA_NAME_SIZE];
};

struct stat;

int mea_name_place(const char *name, enum mea_lookup lookup, struct mea_place *place);
int mea_name_node(const char *name, char *path, size_t size, struct stat *node);

#endif /* MEA_INTERNAL_H */
