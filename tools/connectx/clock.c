// SPDX-License-Identifier: GPL-2.0
/*
 * The model's time. It follows QEMU's virtual clock, but stands at a timeout's
 * due time while that runs. So a late host timer costs the wire no capacity.
 */
#include "clock.h"

static GSequence *timeouts;
static QEMUTimer *timer;
static bool catching_up;
static int64_t now;

int64_t clock_now(void)
{
	return now;
}

static void wake(void *unused)
{
	clock_catch_up();
}

/* Every entry into the model calls this first. */
void clock_catch_up(void)
{
	int64_t target = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);

	if (!timeouts) {
		timeouts = g_sequence_new(NULL);
		timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, wake, NULL);
	}
	/* A stray DMA may hit another adapter's registers. */
	if (catching_up)
		return;

	catching_up = true;
	while (!g_sequence_is_empty(timeouts)) {
		struct timeout *next = g_sequence_get(g_sequence_get_begin_iter(timeouts));

		if (next->due > target) {
			if (timer_expire_time_ns(timer) != next->due)
				timer_mod(timer, next->due);
			break;
		}
		now = next->due;
		timeout_cancel(next);
		next->expire(next);
	}
	catching_up = false;
	now = target;
}

static int compare_due(const void *a, const void *b, void *unused)
{
	const struct timeout *first = a, *second = b;

	return (first->due > second->due) - (first->due < second->due);
}

/* Timeouts that are due together run in the order in which they started. */
void timeout_start(struct timeout *timeout, int64_t delay_ns)
{
	timeout_cancel(timeout);
	timeout->due = now + delay_ns;
	timeout->place = g_sequence_insert_sorted(timeouts, timeout, compare_due, NULL);
	if (!catching_up)
		timer_mod_anticipate(timer, timeout->due);
}

void timeout_cancel(struct timeout *timeout)
{
	g_clear_pointer(&timeout->place, g_sequence_remove);
}
