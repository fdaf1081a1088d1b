// SPDX-License-Identifier: GPL-2.0
/* Fits a packet to a connection, and does the offloads that cannot cross it. */

#include "rc/conn.h"
#include "rc/lane.h"

static void ipor_conn_send_whole(struct ipor_conn *conn, struct sk_buff *skb)
{
	struct ipor_target to = { .sq = conn->qp.sq };
	bool lane = conn->transport == IPOR_LANE;

	/* A GSO packet comes here only if the lane carries it as it is. */
	if (skb->ip_summed == CHECKSUM_PARTIAL && !skb_is_gso(skb) &&
	    !(lane && ipor_lane_carries_checksum(skb)) &&
	    skb_checksum_help(skb))
		goto drop;

	if (!lane)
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

static bool ipor_conn_carries(const struct ipor_conn *conn,
			      const struct sk_buff *skb)
{
	const struct ipor_offer *offer = &conn->cm.offer;

	return likely(skb->len - IPOR_HARD_LEN <=
		      ipor_lane_max_len(skb, offer)) &&
	       (!skb_is_gso(skb) ||
		(ipor_conn_is_lane(conn) &&
		 ipor_lane_carries_gso(skb, offer->features)));
}

static void ipor_conn_send_segments(struct ipor_conn *conn, struct sk_buff *skb)
{
	struct sk_buff *next;

	skb = ipor_tx_segment(conn->rc->ctx, skb, conn->transport == IPOR_LANE);
	skb_list_walk_safe(skb, skb, next) {
		skb_mark_not_on_list(skb);
		ipor_conn_send_whole(conn, skb);
	}
}

static void ipor_conn_send_pieces(struct ipor_conn *conn, struct sk_buff *skb,
				  unsigned int max_len)
{
	struct sk_buff *next;

	skb = ipor_tx_split(conn->rc->ctx, skb, max_len);
	skb_list_walk_safe(skb, skb, next) {
		skb_mark_not_on_list(skb);
		if (ipor_conn_carries(conn, skb))
			ipor_conn_send_whole(conn, skb);
		else
			ipor_conn_send_segments(conn, skb);
	}
}

void ipor_conn_send(struct ipor_conn *conn, struct sk_buff *skb)
{
	unsigned int mtu = min(conn->cm.offer.mtu, IPOR_MAX_IP_LEN);

	ipor_watchdog_arm(conn);
	if (ipor_conn_carries(conn, skb))
		ipor_conn_send_whole(conn, skb);
	else if (!ipor_tx_fits(skb, mtu))
		ipor_tx_too_big(conn->qp.queue, skb, mtu);
	else if (conn->transport == IPOR_LANE && ipor_tx_can_split(skb, mtu))
		ipor_conn_send_pieces(conn, skb, mtu);
	else
		ipor_conn_send_segments(conn, skb);
}
