/* SPDX-License-Identifier: GPL-2.0 */
/* The lane header. */
#ifndef _IPOR_RC_LANE_H
#define _IPOR_RC_LANE_H

#include <linux/skbuff.h>

#include "rc/hello.h"

u16 ipor_lane_features(void);
unsigned int ipor_lane_max_len(const struct sk_buff *skb,
			       const struct ipor_offer *offer);
bool ipor_lane_carries_checksum(const struct sk_buff *skb);
bool ipor_lane_carries_gso(const struct sk_buff *skb, u16 features);
bool ipor_lane_suits(const struct sk_buff *skb);
int ipor_lane_encode(struct sk_buff *skb);
int ipor_lane_decode(struct sk_buff *skb,
		     const struct ipor_lane_header *header);

#endif /* _IPOR_RC_LANE_H */
