/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps packets in the qdisc while their connection has no room. */
#ifndef _IPOR_IO_THROTTLE_H
#define _IPOR_IO_THROTTLE_H

#include <linux/jiffies.h>
#include <linux/timer.h>

struct ipor_queue;

/* A queue's, under its transmit lock */
struct ipor_throttle {
	bool			on;
	bool			expired;	/* until there is room again */
	unsigned long		shared_at;
	struct timer_list	timer;
};

void ipor_throttle_init(struct ipor_throttle *throttle);
void ipor_throttle_engage(struct ipor_queue *queue);
void ipor_throttle_release(struct ipor_queue *queue);
void ipor_throttle_stop(struct ipor_queue *queue);

/* A packet has another destination than the queue's last. */
static inline void ipor_throttle_share(struct ipor_throttle *throttle)
{
	throttle->shared_at = jiffies;
}

#endif /* _IPOR_IO_THROTTLE_H */
