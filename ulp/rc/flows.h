/* SPDX-License-Identifier: GPL-2.0 */
/* Tells which traffic connections are for, and which queues it takes. */
#ifndef _IPOR_RC_FLOWS_H
#define _IPOR_RC_FLOWS_H

#include <linux/skbuff.h>

#define IPOR_FLOW_BUCKETS	1024
/* A flow is bulk for this long after a TCP GSO packet. */
#define IPOR_BULK_TIME		HZ

struct ipor_rc;

/* Times in jiffies, of the flows with one hash. Queues share them, unlocked. */
struct ipor_flow_bucket {
	u32	gso_at;
	u32	on_lane_at;
};

struct ipor_flows {
	struct ipor_flow_bucket	buckets[IPOR_FLOW_BUCKETS];
};

/* The bulk that a peer was sent lately without a connection */
struct ipor_volume {
	unsigned long	since;
	unsigned int	bytes;
};

void ipor_flows_init(struct ipor_flows *flows);
void ipor_flows_mark_on_lane(struct ipor_flows *flows, struct sk_buff *skb);
bool ipor_flows_all_connect(const struct ipor_rc *rc);
bool ipor_flows_is_usual_queue(const struct ipor_rc *rc,
			       const struct sk_buff *skb, u16 queue);
bool ipor_volume_add(struct ipor_volume *volume, const struct ipor_rc *rc,
		     const struct sk_buff *skb);

#endif /* _IPOR_RC_FLOWS_H */
