// SPDX-License-Identifier: MIT
/* Creating channels and removing their names. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "internal.h"

int mea_open_device(void)
{
	int fd = open(MEA_CONTROL_PATH, O_RDWR | O_CLOEXEC);

	if (fd >= 0)
		return fd;
	return errno == ENOENT || errno == ENXIO ? -ENODEV : -errno;
}

int mea_device_ioctl(unsigned long request, void *arg)
{
	int ret, fd = mea_open_device();

	if (fd < 0)
		return fd;
	ret = mea_ioctl(fd, request, arg);
	close(fd);
	return ret;
}

static struct mea_create_args create_args(const struct mea_config *config, const void *initial,
					  size_t len, unsigned int flags)
{
	struct mea_msg value = mea_msg_of(initial, len);

	return (struct mea_create_args){
		.config = *config,
		.flags = flags | MEA_FD_CLOEXEC,
		.initial = len ? value.data : 0,
		.initial_size = value.size,
	};
}

static int fill_pair(struct mea_pair *pair, const struct mea_create_args *args, int err)
{
	pair->tx.fd = err ? err : args->sender_fd;
	pair->rx.fd = err ? err : args->receiver_fd;
	return err;
}

int mea_create(const struct mea_config *config, const void *initial, size_t len,
	       unsigned int flags, struct mea_pair *pair)
{
	struct mea_create_args args = create_args(config, initial, len, flags);

	return fill_pair(pair, &args, mea_device_ioctl(MEA_IOC_CREATE, &args));
}

int mea_create_via(struct mea_any_sender via, const struct mea_config *config,
		   unsigned int flags, struct mea_pair *pair)
{
	struct mea_create_args args = create_args(config, NULL, 0, flags);

	return fill_pair(pair, &args, mea_ioctl(via.fd, MEA_IOC_CREATE, &args));
}

static uint32_t size_limit(const struct mea_config *config, const struct mea_info *info)
{
	bool has_slots = mea_kind_traits(config->kind) & MEA_TRAIT_DISRUPTOR;

	return has_slots && info->max_slot ? info->max_slot : info->max_size;
}

static bool lacks_options(const struct mea_config *config, const struct mea_info *info)
{
	const uint32_t both = MEA_OPT_ACK | MEA_OPT_ATTACHMENTS;

	return config->options & ~info->options ||
	       (info->abi_version < 2 && (config->options & both) == both);
}

bool mea_config_explain(const struct mea_config *config, enum mea_spelling spelling,
			char text[MEA_WHY_SIZE])
{
	const struct mea_why why = { text, spelling };
	struct mea_info info;
	struct mea_pair pair;
	int err;

	if (mea_config_invalid(config, spelling, text))
		return true;
	if (mea_device_ioctl(MEA_IOC_INFO, &info))
		return false;
	if (lacks_options(config, &info))
		return mea_why_printf(&why, "the loaded module is too old for these options; upgrade it");
	if (config->max_size > size_limit(config, &info))
		return mea_why_printf(&why, "`max-size is above the module's limit of %u bytes; lower it",
				      size_limit(config, &info));

	/* Only the module knows what a message or a ring occupies. */
	err = mea_create(config, NULL, 0, 0, &pair);
	if (!err) {
		close(pair.tx.fd);
		close(pair.rx.fd);
	}
	return err == -EINVAL &&
	       mea_why_printf(&why, "`max-bytes is too small for %s; raise it, or lower `max-size",
			      mea_kind_traits(config->kind) & MEA_TRAIT_DISRUPTOR ?
			      "the ring" : "the largest message and its overhead");
}

static void set_access(struct mea_create_args *args, const struct mea_access *access)
{
	if (access->mode != -1) {
		args->flags |= MEA_CREATE_MODE;
		args->mode = access->mode;
	}
	if (access->uid != (uid_t)-1) {
		args->flags |= MEA_CREATE_OWNER;
		args->uid = access->uid;
	}
	if (access->gid != (gid_t)-1) {
		args->flags |= MEA_CREATE_GROUP;
		args->gid = access->gid;
	}
}

/* Fills in the fields of @args that say where the node goes and whose it is. */
int mea_create_set_name(struct mea_create_args *args, const char *name,
			const struct mea_access *access)
{
	struct mea_place place;
	int err = mea_name_place(name, MEA_LOOKUP_NEW, &place);

	if (err)
		return err;
	if (place.system)
		args->flags |= MEA_CREATE_SYSTEM;
	else if (place.uid != geteuid())
		return -EPERM;
	if (access)
		set_access(args, access);
	memcpy(args->name, place.name, sizeof(args->name));
	return 0;
}

struct mea_handle mea_create_named(const char *name, const struct mea_config *config,
				   const void *initial, size_t len,
				   const struct mea_access *access)
{
	struct mea_create_args args = create_args(config, initial, len, 0);
	int err = mea_create_set_name(&args, name, access);

	return (struct mea_handle){ err ? err : mea_device_ioctl(MEA_IOC_CREATE, &args) };
}

int mea_unlink(const char *name, unsigned int flags)
{
	struct mea_unlink_args args = { 0 };
	struct mea_place place;
	int err;

	if (flags & MEA_UNLINK_SYSTEM)
		return -EINVAL;
	err = mea_name_place(name, MEA_LOOKUP_REGISTERED, &place);
	if (err)
		return err;
	args.flags = flags | (place.system ? MEA_UNLINK_SYSTEM : 0);
	args.uid = place.uid;
	memcpy(args.name, place.name, sizeof(args.name));
	return mea_device_ioctl(MEA_IOC_UNLINK, &args);
}
