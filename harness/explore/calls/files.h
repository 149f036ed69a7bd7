/* SPDX-License-Identifier: GPL-2.0 */
#pragma once

#include "explore/calls/events.h"

/* Or 0. */
static inline unsigned int number_in(const char *path)
{
	FILE *file = fopen(path, "r");
	char line[32] = "";

	if (file) {
		(void)!fgets(line, sizeof(line), file);
		fclose(file);
	}
	return (unsigned int)strtoul(line, NULL, 0);
}

static inline int set_number(const char *path, unsigned int number)
{
	FILE *file = fopen(path, "r+");

	if (!file)
		return -1;
	fprintf(file, "%u\n", number);
	return fclose(file);
}

/* The CPU has no high-resolution timers until its first ticks. */
static inline int hotplug(int cpu)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	return set_number(path, 0) ?: set_number(path, 1) ?: usleep(20000);
}
