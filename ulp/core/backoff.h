/* SPDX-License-Identifier: GPL-2.0 */
/* The exponential backoff of everything that retries. */
#ifndef _IPOR_CORE_BACKOFF_H
#define _IPOR_CORE_BACKOFF_H

#include <linux/jiffies.h>
#include <linux/random.h>

#include "compat.h"

/* The usual first pause: long beside a round trip, and short for a user */
#define IPOR_FIRST_BACKOFF	(HZ / 8)

/**
 * struct ipor_backoff - the pause before the next try; all zeroes is none
 * @until: its end, in jiffies
 * @delay: its length before jitter, or 0 if it has been reset
 *
 * The owner serializes changes. Any context may test whether it is over.
 */
struct ipor_backoff {
	unsigned long	until;
	unsigned long	delay;
};

/*
 * Start a pause of twice the last, from @first up to @limit jiffies. Jitter
 * takes off up to a half, so that a subnet's hosts do not retry in step.
 */
static inline void ipor_backoff_extend(struct ipor_backoff *backoff,
				       unsigned long first, unsigned long limit)
{
	unsigned long delay = min(max(2 * backoff->delay, first), limit);

	WRITE_ONCE(backoff->delay, delay);
	WRITE_ONCE(backoff->until,
		   jiffies + delay - get_random_u32_below(delay / 2 + 1));
}

static inline void ipor_backoff_reset(struct ipor_backoff *backoff)
{
	WRITE_ONCE(backoff->delay, 0);
}

/* End this pause now. The next is still twice as long. */
static inline void ipor_backoff_cut_short(struct ipor_backoff *backoff)
{
	WRITE_ONCE(backoff->until, jiffies);
}

/* Testing a range keeps an old pause from returning when jiffies wrap. */
static inline bool ipor_backoff_is_over(const struct ipor_backoff *backoff)
{
	unsigned long until = READ_ONCE(backoff->until);
	unsigned long start = until - READ_ONCE(backoff->delay);
	unsigned long now = jiffies;

	return !time_in_range_open(now, start, until);
}

#endif /* _IPOR_CORE_BACKOFF_H */
