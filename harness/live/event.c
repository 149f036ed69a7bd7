// SPDX-License-Identifier: GPL-2.0
#include "live/event.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "live/machine.h"

struct perf_event_attr event_attr(uint32_t type, uint64_t config)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = type,
		.config = config,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		/* Apple's PMUs refuse an event without it. */
		.exclude_guest = 1,
	};
}

static int open_with_flags(struct event *event, const struct perf_event_attr *attr, int pid,
			   int cpu, const struct event *leader, unsigned long flags,
			   struct error *error)
{
	/* The kernel writes to the attr when it dislikes the size. */
	struct perf_event_attr copy = *attr;

	*event = (struct event){ .fd = (int)syscall(SYS_perf_event_open, &copy, pid, cpu,
						    leader ? leader->fd : -1,
						    PERF_FLAG_FD_CLOEXEC | flags) };
	if (event->fd < 0)
		return fail_errno(error, "perf_event_open of type %u, config %#llx", attr->type,
				  (unsigned long long)attr->config);
	return 0;
}

int event_open_on(struct event *event, const struct perf_event_attr *attr, int pid, int cpu,
		  const struct event *leader, struct error *error)
{
	return open_with_flags(event, attr, pid, cpu, leader, 0, error);
}

int event_open_in_cgroup(struct event *event, const struct perf_event_attr *attr, int cgroup,
			 int cpu, struct error *error)
{
	return open_with_flags(event, attr, cgroup, cpu, NULL, PERF_FLAG_PID_CGROUP, error);
}

int event_open(struct event *event, const struct perf_event_attr *attr, const struct event *leader,
	       struct error *error)
{
	return event_open_on(event, attr, 0, -1, leader, error);
}

int event_map(struct event *event, size_t ring_bytes, struct error *error)
{
	size_t page_size = getpagesize(), ring_size = ring_bytes ? page_size : 0;
	void *base;

	while (ring_size < ring_bytes)
		ring_size *= 2;
	base = mmap(NULL, page_size + ring_size, PROT_READ | PROT_WRITE, MAP_SHARED, event->fd, 0);
	if (base == MAP_FAILED)
		return fail_errno(error,
				  "cannot map an event's %zu KiB (see kernel.perf_event_mlock_kb)",
				  (page_size + ring_size) / 1024);
	event->page = base;
	event->ring_size = ring_size;
	event->record = xcalloc(1, ring_size ? UINT16_MAX : 0);
	return 0;
}

int event_map_aux(struct event *event, size_t pages, struct error *error)
{
	void *base;

	event->page->aux_offset = getpagesize() + event->ring_size;
	event->page->aux_size = pages * getpagesize();
	base = mmap(NULL, event->page->aux_size, PROT_READ | PROT_WRITE, MAP_SHARED, event->fd,
		    (off_t)event->page->aux_offset);
	if (base == MAP_FAILED)
		return fail_errno(error, "cannot map an AUX area of %zu pages", pages);
	event->aux = base;
	return 0;
}

void event_close(struct event *event)
{
	if (event->page && event->aux)
		munmap(event->aux, event->page->aux_size);
	if (event->page)
		munmap(event->page, getpagesize() + event->ring_size);
	if (event->fd > 0)
		close(event->fd);
	free(event->record);
	*event = (struct event){ .fd = -1 };
}

int event_ioctl(const struct event *event, unsigned long request, unsigned long argument,
		struct error *error)
{
	if (ioctl(event->fd, request, argument))
		return fail_errno(error, "ioctl %#lx on an event", request);
	return 0;
}

int event_read(const struct event *event, void *values, size_t size, struct error *error)
{
	ssize_t got = read(event->fd, values, size);

	if (got < 0)
		return fail_errno(error, "cannot read an event");
	if (!got) {
		error_format(
			error, 0,
			"a pinned event got no counter: others hold those that it can use, such as the NMI watchdog (`sysctl kernel.nmi_watchdog=0`) or a monitoring agent");
		errno = ENODATA;
		return -1;
	}
	if ((size_t)got != size)
		return fail(error, "reading an event gave %zd bytes, not %zu", got, size);
	return 0;
}

const struct perf_event_header *event_next(struct event *event)
{
	const char *ring = (const char *)event->page + getpagesize();
	uint64_t head = __atomic_load_n(&event->page->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = event->page->data_tail;
	size_t at = tail & (event->ring_size - 1), first;
	struct perf_event_header header;

	if (head == tail)
		return NULL;
	/* Records are 8-byte aligned, so a header never wraps. */
	memcpy(&header, ring + at, sizeof(header));
	if (header.size < sizeof(header) || header.size > head - tail)
		return NULL;
	first = MIN(header.size, event->ring_size - at);
	memcpy(event->record, ring + at, first);
	memcpy((char *)event->record + first, ring, header.size - first);
	__atomic_store_n(&event->page->data_tail, tail + header.size, __ATOMIC_RELEASE);
	return event->record;
}

int free_counters(int cpu)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	struct event pinned[MOST_COUNTERS] = { 0 };
	struct timed_count seen;
	struct error ignored;
	int count = 0;

	attr.pinned = 1;
	attr.read_format = READ_WITH_TIMES;
	while (count < MOST_COUNTERS &&
	       !event_open_on(&pinned[count], &attr, 0, cpu, NULL, &ignored) &&
	       !event_read(&pinned[count], &seen, sizeof(seen), &ignored) && seen.running_ns)
		count++;
	for (size_t i = 0; i < ARRAY_SIZE(pinned); i++)
		event_close(&pinned[i]);
	return count;
}

void event_page_time(const struct event *event, struct page_time *time)
{
	const volatile struct perf_event_mmap_page *page = event->page;
	uint32_t sequence;

	/* The kernel updates the page only on the CPU where the task runs, so it needs no fence. */
	do {
		sequence = page->lock;
		time->has_time = page->cap_user_time;
		time->conv = (struct time_conv){
			.shift = page->time_shift,
			.mult = page->time_mult,
			.zero = page->time_zero,
			.cycles = page->time_cycles,
			.mask = page->time_mask,
			.has_zero = page->cap_user_time_zero,
			.is_short = page->cap_user_time_short,
		};
		time->offset = page->time_offset;
		time->enabled_ns = page->time_enabled;
		time->running_ns = page->time_running;
		time->index = page->index;
		time->ticks = counter_read();
	} while (page->lock != sequence);
}

int fresh_page_time(struct page_time *time, struct error *error)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	struct event event;
	int status = event_open(&event, &attr, NULL, error) ? -1 : event_map(&event, 0, error);

	if (!status)
		event_page_time(&event, time);
	event_close(&event);
	return status;
}
