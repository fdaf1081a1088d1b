/* SPDX-License-Identifier: GPL-2.0 */
/* TCP GSO packets that cross a lane inside a tunnel. */
#ifndef _IPOR_RC_TUNNEL_H
#define _IPOR_RC_TUNNEL_H

#include <linux/skbuff.h>

#include "wire.h"

enum ipor_tunnel_payload ipor_tunnel_payload(const struct sk_buff *skb);
bool ipor_tunnel_crosses_whole(const struct sk_buff *skb);
int ipor_tunnel_restore(struct sk_buff *skb, u8 payload);

#endif /* _IPOR_RC_TUNNEL_H */
