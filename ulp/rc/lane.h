/* SPDX-License-Identifier: GPL-2.0 */
/* The lane header. */
#ifndef _IPOR_RC_LANE_H
#define _IPOR_RC_LANE_H

#include <linux/skbuff.h>

#include "io/ip.h"
#include "rc/hello.h"

#define IPOR_BULK_SEGMENTS	3

u16 ipor_lane_features(void);
unsigned int ipor_lane_max_len(const struct sk_buff *skb,
			       const struct ipor_offer *offer);
bool ipor_lane_carries_checksum(const struct sk_buff *skb);
bool ipor_lane_carries_gso(const struct sk_buff *skb, u16 features);
int ipor_lane_encode(struct sk_buff *skb);
int ipor_lane_decode(struct sk_buff *skb,
		     const struct ipor_lane_header *header);

/*
 * Is @skb a TCP GSO packet that any lane carries whole, and with a gain? For a
 * shorter one, the credit reports and a second CQ cost more than the segments.
 */
static inline bool ipor_lane_suits(const struct sk_buff *skb)
{
	return ipor_skb_is_tcp_gso(skb) &&
	       skb->len > IPOR_BULK_SEGMENTS * skb_shinfo(skb)->gso_size &&
	       ipor_lane_carries_gso(skb, 0);
}

#endif /* _IPOR_RC_LANE_H */
