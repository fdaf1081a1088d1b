// SPDX-License-Identifier: GPL-2.0
/*
 * A connection's window holds what its path delivers in two round trips and
 * IPOR_WINDOW_SLACK. More would only wait in the adapter, where no qdisc can
 * reorder it.
 *
 * BQL's algorithm does not suit RC, since it grows only when a ring runs empty.
 * On a long path a ring is never empty, however small it is.
 */

#include <linux/math64.h>
#include <linux/minmax.h>

#include "io/window.h"
#include "wire.h"

/* Covers a moderated interrupt and a late NAPI poll. */
#define IPOR_WINDOW_SLACK	NSEC_PER_MSEC
#define IPOR_MIN_WINDOW		4U
/* After so many, the path may have grown longer. One message alone tells. */
#define IPOR_SLOW_SAMPLES	4

/* TCP small queues lets a socket have about 1 ms or 1 MiB in the driver. */
#define IPOR_LONG_PATH_RTT	(250 * NSEC_PER_USEC)
#define IPOR_LONG_PATH_MESSAGES	8

/* A credit report is up to two round trips old, and the rate may double. */
#define IPOR_CREDIT_ROUND_TRIPS	4

void ipor_window_init(struct ipor_window *window, u32 depth)
{
	window->size = depth;
	window->max_size = depth;
	window->min_rtt = U32_MAX;
}

/* A message took @rtt ns, in which @delivered were acknowledged with it. */
void ipor_window_sample(struct ipor_window *window, u32 delivered, u64 rtt)
{
	u32 took = clamp_t(u64, rtt, 1, U32_MAX), in_path, size;
	u64 horizon, needed;

	if (window->slow == IPOR_SLOW_SAMPLES) {
		if (delivered > 1)
			return;

		window->slow = 0;
		WRITE_ONCE(window->min_rtt, took);
	}

	WRITE_ONCE(window->min_rtt, min(window->min_rtt, took));
	WRITE_ONCE(window->max_rtt, max(window->max_rtt / 4 * 3, took));
	horizon = 2ULL * window->min_rtt + IPOR_WINDOW_SLACK;
	needed = div_u64(delivered * horizon, took);
	in_path = div_u64((u64)delivered * window->min_rtt, took);

	/* A quick sample with few messages only shows that the sender idles. */
	size = took > horizon ? window->size * 3 / 4 : window->size;
	size = min_t(u64, max_t(u64, size, needed), window->max_size);
	window->size = max(size, IPOR_MIN_WINDOW);

	if (took <= horizon || window->size > IPOR_MIN_WINDOW)
		window->slow = 0;
	else if (++window->slow == IPOR_SLOW_SAMPLES)
		window->size = 1;

	window->in_path = max(in_path, window->in_path * 3 / 4);
	WRITE_ONCE(window->long_path,
		   window->min_rtt > IPOR_LONG_PATH_RTT ||
		   window->in_path >= IPOR_LONG_PATH_MESSAGES);

	if (in_path < window->max_size * 3 / 4)
		window->cramped = 0;
	else if (window->cramped < IPOR_CRAMPED_SAMPLES)
		window->cramped++;
}

/* Take a report, unless it counts messages that were not sent before @head. */
bool ipor_window_grant(struct ipor_window *window, u32 head, u32 count,
		       u32 credit)
{
	u32 news = (count - window->consumed) & IPOR_REPORT_COUNT;

	if (!credit || news > head - window->consumed)
		return false;

	WRITE_ONCE(window->consumed, window->consumed + news);
	window->credit = credit;
	return true;
}

/* Leave only the least credit for the messages from @head on. */
void ipor_window_lapse(struct ipor_window *window, u32 head)
{
	window->credit = min(window->credit,
			     head - window->consumed + IPOR_MIN_CREDIT);
}

/* The first message that must wait, now that those before @tail have arrived */
u32 ipor_window_limit(const struct ipor_window *window, u32 tail)
{
	u32 limit = tail + window->size, credited;

	if (!window->credit)
		return limit;

	/* Messages on a long wire need no buffer yet. */
	credited = window->consumed + window->credit;
	if (window->long_path)
		credited += IPOR_CREDIT_ROUND_TRIPS * window->in_path;
	return (s32)(credited - limit) < 0 ? credited : limit;
}
