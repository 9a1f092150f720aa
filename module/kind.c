// SPDX-License-Identifier: GPL-2.0
/* The kinds that the ABI knows, and the policies built in to serve them */
#include <linux/nospec.h>

#include "kind.h"

#define MEA_ONE_SENDER		BIT(MEA_ROLE_SENDER)
#define MEA_ONE_RECEIVER	BIT(MEA_ROLE_RECEIVER)

static const struct {
	const char *name;
	unsigned int single_sides;
} mea_kinds[] = {
	[MEA_KIND_ONESHOT] = { "oneshot", MEA_ONE_SENDER | MEA_ONE_RECEIVER },
	[MEA_KIND_SPSC] = { "spsc", MEA_ONE_SENDER | MEA_ONE_RECEIVER },
	[MEA_KIND_MPSC] = { "mpsc", MEA_ONE_RECEIVER },
	[MEA_KIND_SPMC] = { "spmc", MEA_ONE_SENDER },
	[MEA_KIND_MPMC] = { "mpmc" },
	[MEA_KIND_BROADCAST_OVERFLOW] = { "broadcast-overflow" },
	[MEA_KIND_BROADCAST_BACKPRESSURE] = { "broadcast-backpressure" },
	[MEA_KIND_BROADCAST_UNBOUNDED] = { "broadcast-unbounded" },
	[MEA_KIND_WATCH] = { "watch" },
	[MEA_KIND_DISRUPTOR_SINGLE] = { "disruptor-single", MEA_ONE_SENDER },
	[MEA_KIND_DISRUPTOR_MULTI] = { "disruptor-multi" },
};

/* The first that serves a configuration gets it. */
static const struct mea_kind_ops *const mea_policies[] = {
#ifdef MEA_FAMILY_oneshot
	&mea_oneshot_ops,
#endif
#ifdef MEA_FAMILY_queue
	&mea_bounded_ops,
	&mea_bounded_ack_ops,
	&mea_unbounded_ops,
	&mea_unbounded_ack_ops,
	&mea_rendezvous_ops,
#endif
#ifdef MEA_FAMILY_broadcast
	&mea_broadcast_overflow_ops,
	&mea_broadcast_backpressure_ops,
	&mea_broadcast_unbounded_ops,
#endif
#ifdef MEA_FAMILY_watch
	&mea_watch_ops,
#endif
#ifdef MEA_FAMILY_disruptor
	&mea_disruptor_ops,
#endif
	NULL
};

static bool mea_policy_serves(const struct mea_kind_ops *ops,
			      const struct mea_config *config)
{
	if (config->options & ~ops->options)
		return false;
	if (config->capacity == MEA_CAPACITY_DEFAULT)
		return true;
	return config->capacity >= ops->min_capacity &&
	       config->capacity <= ops->max_capacity;
}

const struct mea_kind_ops *mea_kind_select(const struct mea_config *config)
{
	const struct mea_kind_ops *const *ops;
	int err = -EOPNOTSUPP;

	if (!config->kind || config->kind >= ARRAY_SIZE(mea_kinds))
		return ERR_PTR(-EINVAL);

	for (ops = mea_policies; *ops; ops++) {
		if (!((*ops)->kinds & BIT(config->kind)))
			continue;
		if (mea_policy_serves(*ops, config))
			return *ops;
		err = -EINVAL;
	}
	return ERR_PTR(err);
}

const char *mea_kind_name(u32 kind)
{
	return mea_kinds[array_index_nospec(kind, ARRAY_SIZE(mea_kinds))].name;
}

/* Whether at most one endpoint of @role may live at a time */
bool mea_kind_is_single(const struct mea_config *config, enum mea_role role)
{
	u32 kind = array_index_nospec(config->kind, ARRAY_SIZE(mea_kinds));

	if (role == MEA_ROLE_SENDER && (config->options & MEA_OPT_SINGLE_SENDER))
		return true;
	return mea_kinds[kind].single_sides & BIT(role);
}

void mea_kind_info(struct mea_info *info)
{
	const struct mea_kind_ops *const *ops;

	for (ops = mea_policies; *ops; ops++) {
		info->kinds |= (*ops)->kinds;
		info->options |= (*ops)->options;
	}
}

bool mea_kind_never_full(struct mea_endpoint *ep)
{
	return true;
}
