// SPDX-License-Identifier: MIT
#include "channel.h"
#include "doctor.h"
#include "text/escape.h"

#define MODULE_DIR	"/sys/module/mea_channel"
#define NEARLY_PERCENT	80

static void diagnose_device(struct findings *findings, int err)
{
	struct stat node;

	if (err == -EACCES && !stat(MEA_CONTROL_PATH, &node) &&
	    access(MEA_CONTROL_PATH, R_OK | W_OK) && (node.st_mode & 0006) != 0006) {
		problem(findings, "access to %s is denied: it has mode %04o, owner %s, group %s",
			MEA_CONTROL_PATH, node.st_mode & 0777, user_name(node.st_uid).text,
			group_name(node.st_gid).text);
		if (node.st_gid && (node.st_mode & 0060) == 0060)
			remedy(findings, "Join the group and log in again: sudo usermod -aG %s %s",
			       group_name(node.st_gid).text, user_name(geteuid()).text);
		else
			remedy(findings, "Open it to all: sudo chmod 0666 %s", MEA_CONTROL_PATH);
	} else if (err == -EACCES || err == -EPERM) {
		problem(findings, "access to %s is denied by a sandbox", MEA_CONTROL_PATH);
		remedy(findings, "Allow the device in the container's or service's device rules,");
		remedy(findings, "and check for a nodev mount or an SELinux or AppArmor policy.");
	} else if (err == -ENODEV && access(MODULE_DIR, F_OK)) {
		diagnose_unloaded(findings);
	} else {
		problem(findings, "the module is loaded, but %s is %s", MEA_CONTROL_PATH,
			err == -ENODEV ? "missing" : "not its device");
		remedy(findings, "In a container, pass in the host's %s and %s.", MEA_CONTROL_PATH,
		       MEA_SYSTEM_DIR);
		remedy(findings, "On the host, mount devtmpfs on /dev and load the module again.");
	}
}

static void check_abi(struct findings *findings, const struct mea_info *info)
{
	if (info->abi_version >= MEA_ABI_VERSION) {
		healthy(findings, "the module's ABI, version %u, suits mea %s", info->abi_version,
			mea_version());
		return;
	}
	problem(findings, "the loaded module's ABI, version %u, is older than this command's, %u",
		info->abi_version, MEA_ABI_VERSION);
	remedy(findings, "Upgrade the module. Then reboot, or remove all channels and run");
	remedy(findings, "sudo modprobe -r mea_channel && sudo modprobe mea_channel");
}

static void check_node(const char *path, void *context)
{
	struct findings *findings = context;
	struct channel channel;
	struct buf shown = {};
	struct stat node;
	int err;

	snprintf(channel.path, sizeof(channel.path), "%s", path);
	if (lstat(path, &node))
		return;
	err = S_ISCHR(node.st_mode) ? channel_look(&channel) : -ENOTTY;
	if (err != -ENOTTY && err != -ENXIO && err != -ENODEV)
		return;
	escape_bytes(&shown, path, strlen(path));
	problem(findings, "%s is a stray file, not a channel, and blocks that name",
		buf_text(&shown));
	remedy(findings, "A redirection makes one if it comes before `mea create`.");
	remedy(findings, "Save what it holds, delete it, and create the channel.");
	buf_free(&shown);
}

static void check_nodes(struct findings *findings)
{
	size_t before = findings->text.len;
	int err = each_node(check_node, findings);

	if (err) {
		problem(findings, "cannot list %s: %s", MEA_SYSTEM_DIR,
			strerror(err == -ENODEV ? ENOENT : -err));
		remedy(findings, "In a container, bind-mount the host's %s.", MEA_SYSTEM_DIR);
	} else if (findings->text.len == before) {
		healthy(findings, "%s holds only channels", MEA_SYSTEM_DIR);
	}
}

static void check_quota(struct findings *findings, const char *what, uint64_t used, uint64_t limit,
			const char *cure, const char *parameter)
{
	if (used * 100.0 < limit * (double)NEARLY_PERCENT) {
		healthy(findings, "you use %" PRIu64 " of %" PRIu64 " %s", used, limit, what);
		return;
	}
	problem(findings, "your quota is %sused up: %" PRIu64 " of %" PRIu64 " %s",
		used < limit ? "nearly " : "", used, limit, what);
	remedy(findings, "%s,", cure);
	remedy(findings, "or have root raise %s/parameters/%s.", MODULE_DIR, parameter);
}

static void check_quotas(struct findings *findings, const struct mea_info *info)
{
	if (info->flags & MEA_INFO_EXEMPT) {
		healthy(findings, "no quota applies to you");
		return;
	}
	check_quota(findings, "bytes", info->used_bytes, info->user_bytes,
		    "Drain or remove channels (`mea top` shows the full ones)", "user_bytes");
	check_quota(findings, "names", info->used_names, info->user_names,
		    "Remove some with `mea rm`", "user_names");
	check_quota(findings, "attached files", info->used_fds, info->user_fds,
		    "Receive the messages that carry them", "user_fds");
}

static enum status run(const struct args *args)
{
	struct findings findings = {};
	struct mea_info info;
	int err = module_info(&info);

	(void)args;
	if (err) {
		diagnose_device(&findings, err);
	} else {
		healthy(&findings, "the module is loaded, and you may use %s", MEA_CONTROL_PATH);
		check_abi(&findings, &info);
		check_quotas(&findings, &info);
	}
	/* A stray /dev/mea can be there before the module is. */
	if (!err || !access(MEA_SYSTEM_DIR, F_OK))
		check_nodes(&findings);
	return print_buf(&findings.text) ?: findings.problems ? STATUS_ERROR : STATUS_DONE;
}

static const struct syntax syntax = {
	.notes = "It changes nothing, and exits with 1 if it finds a problem.\n",
};

const struct command doctor_command = {
	"doctor", "Find out why channels do not work, and what to do", &syntax, run
};
