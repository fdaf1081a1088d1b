// SPDX-License-Identifier: GPL-2.0
/* Fits a packet to a connection, and does the offloads that cannot cross it. */

#include "rc/conn.h"
#include "rc/lane.h"

static __always_inline bool ipor_conn_takes_whole(const void *transport,
						  const struct sk_buff *skb)
{
	const struct ipor_conn *conn = transport;
	const struct ipor_offer *offer = &conn->cm.offer;

	if (unlikely(skb->len - IPOR_HARD_LEN > ipor_lane_max_len(skb, offer)))
		return false;
	return !skb_is_gso(skb) ||
	       (ipor_conn_is_lane(conn) &&
		ipor_lane_carries_gso(skb, offer->features));
}

static bool ipor_conn_takes_checksum(const void *conn,
				     const struct sk_buff *skb)
{
	return ipor_conn_is_lane(conn) && ipor_lane_carries_checksum(skb);
}

static const struct ipor_tx_rules ipor_conn_rules = {
	.takes_whole	= ipor_conn_takes_whole,
	.takes_checksum	= ipor_conn_takes_checksum,
};

static void ipor_conn_send_whole(struct ipor_conn *conn, struct sk_buff *skb)
{
	struct ipor_target to = { .sq = conn->qp.sq };

	/* A GSO packet comes here only if the lane carries it as it is. */
	if (skb->ip_summed == CHECKSUM_PARTIAL && !skb_is_gso(skb) &&
	    !ipor_conn_takes_checksum(conn, skb) && skb_checksum_help(skb))
		goto drop;

	if (!ipor_conn_is_lane(conn))
		__skb_pull(skb, IPOR_HARD_LEN - IPOR_ENCAP_LEN);
	else if (ipor_lane_encode(skb))
		goto drop;

	if (unlikely(conn->watchdog.stuck))
		skb_orphan(skb);
	ipor_sq_send(&to, skb);
	return;
drop:
	ipor_drop(conn->rc->ctx, skb, IPOR_STAT_TX_OFFLOAD);
}

void ipor_conn_send(struct ipor_conn *conn, struct sk_buff *skb)
{
	unsigned int mtu = min(conn->cm.offer.mtu, IPOR_MAX_IP_LEN);
	struct sk_buff *next;

	ipor_watchdog_arm(conn);
	skb = ipor_tx_fit(conn->qp.queue, skb, &ipor_conn_rules, conn, mtu,
			  ipor_conn_is_lane(conn) ? mtu : 0);
	skb_list_walk_safe(skb, skb, next) {
		skb_mark_not_on_list(skb);
		ipor_conn_send_whole(conn, skb);
	}
}
