/* SPDX-License-Identifier: MIT */
#ifndef MEA_CMD_CREATE_H
#define MEA_CMD_CREATE_H

#include "cli.h"
#include "text/spec.h"

/* Creates the channel and prints the path of its node. */
enum status create_channel(const struct spec *spec);

#endif
