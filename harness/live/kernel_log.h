/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel logged, and whether it complained, while something ran. */
#pragma once

#include "base/text.h"

struct kernel_watch {
	int fd; /* -1 if the log may not be read */
	int64_t taint;
};

struct kernel_news {
	struct text log; /* at most its first MiB */
	char *complaint; /* the first WARN, BUG or oops, or else a new taint; or NULL */
};

void kernel_watch_start(struct kernel_watch *watch);
/* What has come since the start, or since the last call. It is quick if the log is silent. */
void kernel_watch_take(struct kernel_watch *watch, struct kernel_news *news);
void kernel_watch_end(struct kernel_watch *watch, struct kernel_news *news);
void kernel_news_free(struct kernel_news *news);
/* Takes in one record as /dev/kmsg gives it. */
void kernel_news_add(struct kernel_news *news, const char *record);
/* Whether the log since boot, as far as we may read it, has this text. */
bool kernel_log_mentions(const char *text);
