// SPDX-License-Identifier: GPL-2.0
/* What KCOV says of the module, which is the only code built to tell it. */
#include <fcntl.h>
#include <linux/kcov.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "program.h"

#define MODULE		"/sys/module/mea_channel"
#define TRACE_WORDS	(32 * KIB)
#define OPERAND_BITS	9

struct comparison {
	__u64 type;
	__u64 operands[2];
	__u64 pc;
};

struct coverage coverage;

static __u64 text;
static __u32 operands[1 << OPERAND_BITS];

void coverage_init(void)
{
	int note = must(open(MODULE "/notes/.note.gnu.build-id", O_RDONLY));

	must(read(note, coverage.build_id, sizeof(coverage.build_id)));
	close(note);
	text = strtoull(read_text(MODULE "/sections/.text"), NULL, 16);
}

void tracer_open(struct tracer *tracer)
{
	tracer->fd = must(open("/sys/kernel/debug/kcov", O_RDWR));
	must(ioctl(tracer->fd, KCOV_INIT_TRACE, TRACE_WORDS));
	tracer->trace = mmap(NULL, TRACE_WORDS * sizeof(__u64), PROT_READ | PROT_WRITE,
			     MAP_SHARED, tracer->fd, 0);
	if (tracer->trace == MAP_FAILED)
		die("mapping a trace: %m");
}

void tracer_attach(struct tracer *tracer)
{
	must(ioctl(tracer->fd, KCOV_ENABLE, tracer->comparing ? KCOV_TRACE_CMP : KCOV_TRACE_PC));
}

void tracer_begin(struct tracer *tracer, bool comparing)
{
	if (comparing != tracer->comparing) {
		must(ioctl(tracer->fd, KCOV_DISABLE, 0));
		tracer->comparing = comparing;
		tracer_attach(tracer);
	}
	tracer->trace[0] = 0;
}

static __u32 hash(__u64 value, int bits)
{
	return value * 0x9e3779b97f4a7c15 >> (64 - bits);
}

static void mark(__u8 *map, __u32 index, __u32 *count)
{
	__u8 *byte = &map[index / 8], bit = 1 << index % 8;

	if (!(*byte & bit) && !(__atomic_fetch_or(byte, bit, __ATOMIC_RELAXED) & bit))
		__atomic_fetch_add(count, 1, __ATOMIC_RELAXED);
}

static void note_path(const __u64 *pcs, size_t count)
{
	__u64 previous = 0;

	for (size_t i = 0; i < count; i++) {
		__u64 offset = pcs[i] - text;

		if (offset >= TEXT_LIMIT)
			continue;
		mark(coverage.blocks, offset, &coverage.nr_blocks);
		mark(coverage.edges, hash(previous << 32 | offset, EDGE_BITS), &coverage.nr_edges);
		previous = offset;
	}
}

/* Each comparison has a place of its own, so the frequent ones crowd none out. */
static void note_operands(const struct comparison *comparisons, size_t count)
{
	for (const struct comparison *c = comparisons; c < comparisons + count; c++) {
		__u32 operand = c->operands[c->type & KCOV_CMP_CONST ? 0 : count % 2];

		if (operand)
			operands[hash(c->pc, OPERAND_BITS)] = operand;
	}
}

void tracer_end(struct tracer *tracer)
{
	if (tracer->comparing)
		note_operands((void *)&tracer->trace[1], tracer->trace[0]);
	else
		note_path(&tracer->trace[1], tracer->trace[0]);
}

__u32 known_operand(struct random *random)
{
	return operands[below(random, COUNT(operands))];
}
