// SPDX-License-Identifier: MIT
/* For LD_PRELOAD: makes the module seem one version older than this source. */
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <mea_channel.h>

int ioctl(int fd, unsigned long request, ...)
{
	struct mea_info *info;
	va_list values;
	int ret;

	va_start(values, request);
	info = va_arg(values, void *);
	va_end(values);
	ret = syscall(SYS_ioctl, fd, request, info);
	if (!ret && request == MEA_IOC_INFO)
		info->abi_version = MEA_ABI_VERSION - 1;
	return ret;
}
