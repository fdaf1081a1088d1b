/* SPDX-License-Identifier: GPL-2.0 */
/* Tells which traffic connections are for, and which queues it takes. */
#ifndef _IPOR_RC_BULK_H
#define _IPOR_RC_BULK_H

#include <linux/skbuff.h>

#define IPOR_BULK_BUCKETS	1024

struct ipor_rc;

/* Times in jiffies, of the flows with one hash. Queues share them, unlocked. */
struct ipor_bulk_bucket {
	u32	gso_at;
	u32	on_lane_at;
};

/* The flow that uses another queue's lane. A race only lends twice. */
struct ipor_loan {
	u32	hash;
	u32	used_at;
	u16	queue;
};

struct ipor_bulk {
	struct ipor_loan	loan;
	struct ipor_bulk_bucket	buckets[IPOR_BULK_BUCKETS];
};

/* The bulk that a peer was sent lately without a connection */
struct ipor_volume {
	unsigned long	since;
	unsigned int	bytes;
};

extern unsigned int ipor_connect_threshold;

void ipor_bulk_init(struct ipor_bulk *bulk);
void ipor_bulk_mark_on_lane(struct ipor_bulk *bulk, struct sk_buff *skb);
bool ipor_bulk_is_usual_queue(const struct ipor_rc *rc,
			      const struct sk_buff *skb, u16 queue);
bool ipor_volume_add(struct ipor_volume *volume, const struct sk_buff *skb);

#endif /* _IPOR_RC_BULK_H */
