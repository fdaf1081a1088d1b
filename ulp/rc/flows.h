/* SPDX-License-Identifier: GPL-2.0 */
/* Tells bulk flows, which connections are for, from all others. */
#ifndef _IPOR_RC_FLOWS_H
#define _IPOR_RC_FLOWS_H

#include <linux/skbuff.h>

#define IPOR_FLOW_BUCKETS	1024

/* When a large packet was last sent, in jiffies. Queues share it, unlocked. */
struct ipor_flows {
	u32	any;
	u32	buckets[IPOR_FLOW_BUCKETS];	/* by the flow's hash */
};

/* The bulk that a peer was sent lately without a connection */
struct ipor_volume {
	unsigned long	since;
	unsigned int	bytes;
};

void ipor_flows_init(struct ipor_flows *flows);
bool ipor_flows_is_bulk(struct ipor_flows *flows, struct sk_buff *skb,
			unsigned int ud_mtu);
u16 ipor_flows_fold_queue(const struct sk_buff *skb, u16 queue, u16 count);
bool ipor_volume_add(struct ipor_volume *volume, unsigned int bytes);

#endif /* _IPOR_RC_FLOWS_H */
