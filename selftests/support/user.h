/* SPDX-License-Identifier: GPL-2.0 */
/* Acting as someone other than root. */
#ifndef SUPPORT_USER_H
#define SUPPORT_USER_H

#include <sys/types.h>

#define ROOT	0
#define ALICE	61001
#define BOB	61002
#define GID_OF(uid)	((uid) ? (uid) + 100 : 0)

/* Takes the user's ids and no other groups. It can be called again. */
void become(uid_t uid);
void drop_capability(int capability);
/* A new user namespace, in which the caller has these ids and no others exist */
void enter_user_namespace(uid_t uid, gid_t gid);
/* Takes away the file system, and with it the control device, for good. */
void enter_sandbox(void);

#endif
