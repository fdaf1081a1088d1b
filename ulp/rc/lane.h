/* SPDX-License-Identifier: GPL-2.0 */
/* The lane header. */
#ifndef _IPOR_RC_LANE_H
#define _IPOR_RC_LANE_H

#include <linux/skbuff.h>

#include "wire.h"

u16 ipor_lane_features(void);
bool ipor_lane_carries_checksum(const struct sk_buff *skb);
bool ipor_lane_carries_gso(const struct sk_buff *skb, u16 peer_features);
int ipor_lane_encode(struct sk_buff *skb);
int ipor_lane_decode(struct sk_buff *skb, const struct virtio_net_hdr *vnet);

#endif /* _IPOR_RC_LANE_H */
