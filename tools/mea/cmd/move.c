// SPDX-License-Identifier: MIT
/*
 * A message is taken only once it is known to suit its destination, and that has
 * room. It is acknowledged only once it is there.
 */
#include <poll.h>
#include <signal.h>

#include "loss.h"
#include "stop.h"

#define BATCH		64
#define BATCH_BYTES	(4 << 20)

enum { COUNT, FOLLOW, TIMEOUT };

static const struct flag flags[] = {
	[COUNT] = { "--count", "end after N messages", FLAG_NUMBER, "N", .alias = "-n" },
	[FOLLOW] = { "--follow", "wait for more, until FROM is closed" },
	[TIMEOUT] = { "--timeout", "exit with 3 if TO stays full this long", FLAG_TIME, "T" },
	{}
};

struct moving {
	struct channel from, to;
	struct patience patience;	/* for room in @to */
	struct loss loss;
	bool follow;
	bool stranded;			/* a message is in neither channel */
	uint64_t wanted;
	uint64_t moved;
	uint64_t evicted;
	size_t slot;			/* the largest message that both take */
	int batch;			/* the most to hold at once */
	struct buf space;
	struct mea_msg msgs[BATCH];
	struct mea_extra extras[BATCH];
};

static enum status check_ends(const struct channel *from, const struct channel *to)
{
	if (!kind_is(from->stat.config.kind, MEA_TRAIT_QUEUE))
		return fail("%s is a %s, and only a queue's messages can be moved; copy them with `mea recv --json | mea send --json`",
			    from->path, channel_word(from));
	if (from->stat.id == to->stat.id)
		return fail("%s and %s are the same channel; give another destination",
			    from->path, to->path);
	if (channel_has(from, MEA_OPT_ATTACHMENTS) && !channel_has(to, MEA_OPT_ATTACHMENTS))
		return fail("messages of %s may have attachments, which %s would lose; create that with --attachments",
			    from->path, to->path);
	return STATUS_DONE;
}

/* The size of the next message, which stays; 0 if there is none to wait for; or -errno */
static int next_length(const struct moving *m)
{
	struct mea_msg msg = mea_msg_of(NULL, 0);
	int ret;

	if (stop_signal())
		return -EINTR;
	ret = mea_recv_batch(m->from.rx, &msg, NULL, 1, MEA_RECV_PEEK,
			     m->follow ? MEA_FOREVER : MEA_NO_WAIT);
	return ret == -EMSGSIZE ? (int)msg.len : ret == -EAGAIN ? 0 : ret;
}

/* An unbounded channel polls writable even at its limit of bytes. */
static bool would_exceed(struct channel *to, size_t len)
{
	return to->stat.config.capacity == MEA_CAPACITY_UNBOUNDED && !channel_peek(to) &&
	       to->stat.bytes + roundup(len, 8) + to->stat.overhead > to->stat.config.max_bytes;
}

/* Returns how many messages to take now, or -errno. The first has @len bytes. */
static int wait_for_room(struct moving *m, size_t len)
{
	const struct mea_config *config = &m->to.stat.config;
	bool rendezvous = config->capacity == MEA_CAPACITY_RENDEZVOUS;
	uint64_t count = MIN((uint64_t)m->batch, m->wanted - m->moved);
	/* A rendezvous has no room, and a receiver that polls waits for the send. */
	int ret = wait_for(m->to.fd, POLLOUT, rendezvous ? MEA_NO_WAIT : deadline_of(&m->patience));

	if (ret > 0 && ret & POLLHUP)
		return -EPIPE;
	if (rendezvous)
		return 1;
	if (ret < 0)
		return ret;
	if (would_exceed(&m->to, len))
		return -ENOBUFS;
	if (count > 1 && mea_config_waits(config) && !channel_peek(&m->to))
		count = MIN(count, config->capacity - MIN(channel_backlog(&m->to), config->capacity));
	return MAX(count, 1);
}

static struct mea_extra *extras_of(struct moving *m, int first)
{
	return channel_has(&m->from, MEA_OPT_ATTACHMENTS) ? m->extras + first : NULL;
}

static int take(struct moving *m, int count)
{
	for (int i = 0; i < count; i++)
		m->msgs[i] = mea_msg_of(m->space.data + i * m->slot, m->slot);
	count = mea_recv_batch(m->from.rx, m->msgs, extras_of(m, 0), count, 0, MEA_NO_WAIT);
	if (count > 0)
		loss_check(&m->loss, &m->from, m->msgs, count);
	/* Another receiver was quicker. */
	return count == -EAGAIN || count == -EMSGSIZE ? 0 : count;
}

/* Sends some of the @count from @first on. Returns how many, or -errno. */
static int send_some(struct moving *m, int first, int count)
{
	struct mea_msg msgs[BATCH];
	struct mea_send_args args = {
		.msgs = (uintptr_t)msgs,
		.count = count,
		.deadline_ns = deadline_of(&m->patience),
		.extras = (uintptr_t)extras_of(m, first),
		.extra_size = extras_of(m, first) ? sizeof(struct mea_extra) : 0,
	};
	int sent;

	if (stop_signal())
		return -EINTR;
	/* Not in place, where the send would overwrite the sequence numbers. */
	for (int i = 0; i < count; i++)
		msgs[i] = mea_msg_of((void *)(uintptr_t)m->msgs[first + i].data,
				     m->msgs[first + i].len);
	sent = mea_send_full(m->to.tx, &args);
	m->evicted += args.nr_evicted;
	return sent;
}

static int settle(struct moving *m, int first, int count, bool done)
{
	uint64_t seqs[BATCH];

	if (!channel_has(&m->from, MEA_OPT_ACK))
		return 0;
	for (int i = 0; i < count; i++)
		seqs[i] = m->msgs[first + i].seq;
	return (done ? mea_ack : mea_nack)(m->from.rx, seqs, count);
}

/* Without MEA_OPT_ACK a batch is one message, which has left the queue for good. */
static void give_back(struct moving *m, int first, int count)
{
	const void *data = (const void *)(uintptr_t)m->msgs->data;

	if (channel_has(&m->from, MEA_OPT_ACK)) {
		settle(m, first, count, false);
	} else if (loss_send_back(&m->from, data, m->msgs->len, extras_of(m, 0))) {
		report("1 message went back to %s, behind the others", m->from.path);
	} else {
		report("took 1 message from %s, printed below%s; a queue created with --ack keeps it",
		       m->from.path, m->extras->nr_fds ? " without its attachments" : "");
		loss_rescue(&m->from, data, m->msgs->len);
		m->stranded = true;
	}
}

static enum status fail_message(const struct moving *m, size_t len)
{
	char what[PATH_MAX + 32];

	snprintf(what, sizeof(what), "the next message of %s", m->from.path);
	return fail_size(&m->to, what, len);
}

static enum status pass_on(struct moving *m, int count)
{
	enum status status = STATUS_DONE;
	int done = 0;

	for (uint32_t i = 0; !status && i < m->extras->nr_fds; i++)
		if (m->extras->fds[i] < 0)
			status = fail_recv(&m->from, m->extras->fds[i]);
	while (!status && done < count) {
		int sent = send_some(m, done, count - done);

		if (sent < 0) {
			status = sent == -EMSGSIZE ? fail_message(m, m->msgs[done].len) :
						     fail_send(&m->to, sent, &m->patience);
			break;
		}
		if (settle(m, done, sent, true) < 0)
			status = fail("cannot acknowledge to %s, so messages will come again",
				      m->from.path);
		done += sent;
		m->moved += sent;
	}
	if (done < count)
		give_back(m, done, count - done);
	close_attachments(m->extras, 1);
	return status;
}

static enum status move(struct moving *m)
{
	enum status status = STATUS_DONE;

	while (!status && m->moved < m->wanted) {
		int count, len = next_length(m);

		if (len <= 0)
			return !len ? STATUS_DONE : len == -EINTR ? STATUS_ERROR : fail_recv(&m->from, len);
		if (!channel_takes(&m->to, len))
			return fail_message(m, len);
		count = wait_for_room(m, len);
		if (count < 0)
			return fail_send(&m->to, count, &m->patience);
		count = take(m, count);
		if (count)
			status = count < 0 ? fail_recv(&m->from, count) : pass_on(m, count);
	}
	return status;
}

static void report_displaced(const struct moving *m)
{
	const struct mea_config *config = &m->to.stat.config;
	uint32_t kept = config->kind == MEA_KIND_WATCH ? 1 : config->capacity;

	if (m->evicted)
		report("dropped %s from %s to make room", format_count(m->evicted, "message").text,
		       m->to.path);
	if ((config->kind == MEA_KIND_WATCH || config->kind == MEA_KIND_BROADCAST_OVERFLOW) &&
	    m->moved > kept)
		report("moved %s, of which %s keeps only the newest %u",
		       format_count(m->moved, "message").text, m->to.path, kept);
}

static enum status run(const struct args *args)
{
	struct moving m = {
		.patience = patience_of(args, TIMEOUT, false),
		.follow = given(args, FOLLOW),
		.wanted = number_or(args, COUNT, UINT64_MAX),
		.batch = 1,
	};
	enum status status;

	stop_catch();
	signal(SIGPIPE, SIG_IGN);
	status = channel_open(&m.to, args->operands[1], USE_SEND) ?:
		 channel_open(&m.from, args->operands[0], USE_RECEIVE) ?:
		 check_ends(&m.from, &m.to);
	if (status)
		return status;
	m.slot = MIN(m.from.stat.config.max_size, m.to.stat.config.max_size);
	if (channel_has(&m.from, MEA_OPT_ACK) && !channel_has(&m.from, MEA_OPT_ATTACHMENTS))
		m.batch = MIN(MAX(BATCH_BYTES / m.slot, 1), BATCH);
	loss_start(&m.loss, &m.from);

	status = buf_reserve(&m.space, m.batch * m.slot) ? move(&m) : fail_memory();
	buf_free(&m.space);
	report_displaced(&m);
	if (status)
		report("moved %s before stopping", format_count(m.moved, "message").text);
	loss_finish(&m.loss, &m.from);
	if (loss_leave(&m.loss, &m.from) || m.stranded)
		return STATUS_ERROR;
	return status ? stop_finish(status) : STATUS_DONE;
}

static const struct syntax syntax = {
	.flags = flags, .operands = "FROM TO", .min_operands = 2, .max_operands = 2,
	.notes = "From a queue created with --ack it loses nothing, even if it is killed.\n",
};

const struct command move_command = {
	"move", "Move a queue's messages to another channel", &syntax, run
};
