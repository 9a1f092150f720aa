// SPDX-License-Identifier: MIT
/* A client calls a helper process, which crashes on the second request. */
#include <ctype.h>
#include <mea.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

static void serve(struct mea_receiver rx)
{
	struct mea_request request;
	char text[64];
	ssize_t len;

	while ((len = check(mea_recv_request(rx, text, sizeof(text), MEA_FOREVER, &request)))) {
		if (text[0] == '!')
			raise(SIGKILL);
		for (ssize_t i = 0; i < len; i++)
			text[i] = toupper((unsigned char)text[i]);
		mea_reply(request.reply, text, len, NULL);	/* the caller may have gone */
		mea_fds_close(&request.fds);
	}
}

static void ask(struct mea_any_sender helper, const char *text)
{
	char reply[64];
	ssize_t len = check(mea_call(helper, text, strlen(text), NULL, reply, sizeof(reply), NULL,
				     MEA_FOREVER));

	if (len)
		printf("%s: %.*s\n", text, (int)len, reply);
	else
		printf("%s: the helper died\n", text);
}

int main(void)
{
	struct mea_config config = mea_config_default(MEA_KIND_MPSC);
	struct mea_pair pair;

	config.options = MEA_OPT_ATTACHMENTS;
	config.max_size = 64;
	check(mea_create(&config, NULL, 0, 0, &pair));

	if (!fork()) {
		close(pair.tx.fd);
		serve(mea_as_receiver(pair.rx));
		_exit(0);
	}
	close(pair.rx.fd);

	ask(pair.tx, "hello");
	ask(pair.tx, "!crash");
	wait(NULL);
	return 0;
}
