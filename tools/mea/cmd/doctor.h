/* SPDX-License-Identifier: MIT */
#ifndef MEA_CMD_DOCTOR_H
#define MEA_CMD_DOCTOR_H

#include "cli.h"

struct findings {
	struct buf text;
	bool problems;
};

/* @format is the first line; remedy() adds indented ones. */
#define healthy(findings, format, ...) \
	buf_printf(&(findings)->text, "ok       " format "\n", ##__VA_ARGS__)
#define remedy(findings, format, ...) \
	buf_printf(&(findings)->text, "         " format "\n", ##__VA_ARGS__)
#define problem(findings, format, ...) \
	buf_printf(problem_text(findings), "PROBLEM  " format "\n", ##__VA_ARGS__)

static inline struct buf *problem_text(struct findings *findings)
{
	findings->problems = true;
	return &findings->text;
}

/* Finds out why the module is not loaded. */
void diagnose_unloaded(struct findings *findings);

#endif
