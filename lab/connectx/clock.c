// SPDX-License-Identifier: GPL-2.0
/*
 * The model's time. It follows QEMU's virtual clock, but stands at a timeout's
 * due time while that runs. So a late host timer costs the wire no capacity.
 */
#include "clock.h"

/* An RNR storm can cost a busy host more than real time, and would starve the guest. */
#define MAX_CATCH_UP_NS	(2 * SCALE_MS)

static GSequence *timeouts;
static QEMUTimer *timer;
static bool catching_up;
static int64_t now;
static int64_t lag;	/* behind QEMU's clock, by the catch-ups that took too long */

int64_t clock_now(void)
{
	return now;
}

static int64_t target_time(void)
{
	return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) - lag;
}

static struct timeout *first_timeout(void)
{
	if (g_sequence_is_empty(timeouts))
		return NULL;
	return g_sequence_get(g_sequence_get_begin_iter(timeouts));
}

static void wake(void *unused)
{
	clock_catch_up();
}

/* Every entry into the model calls this first. */
void clock_catch_up(void)
{
	int64_t target = target_time(), took;
	struct timeout *next;

	if (!timeouts) {
		timeouts = g_sequence_new(NULL);
		timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, wake, NULL);
	}
	/* A stray DMA may hit another adapter's registers. */
	if (catching_up)
		return;

	catching_up = true;
	while ((next = first_timeout()) && next->due <= target) {
		now = next->due;
		timeout_cancel(next);
		next->expire(next);
	}
	catching_up = false;
	now = target;

	took = target_time() - target;
	if (took > MAX_CATCH_UP_NS)
		lag += took;
	if (next && timer_expire_time_ns(timer) != next->due + lag)
		timer_mod(timer, next->due + lag);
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
		timer_mod_anticipate(timer, timeout->due + lag);
}

void timeout_cancel(struct timeout *timeout)
{
	g_clear_pointer(&timeout->place, g_sequence_remove);
}
