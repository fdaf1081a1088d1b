// SPDX-License-Identifier: GPL-2.0
/* Fits a packet to a connection, and does the offloads that cannot cross it. */

#include "rc/conn.h"
#include "rc/lane.h"

static void ipor_conn_send_whole(struct ipor_conn *conn, struct sk_buff *skb)
{
	struct ipor_target to = { .sq = conn->qp.sq };
	bool lane = conn->transport == IPOR_LANE;

	if (skb->ip_summed == CHECKSUM_PARTIAL &&
	    !(lane && ipor_lane_carries_checksum(skb)) &&
	    skb_checksum_help(skb))
		goto drop;

	if (!lane)
		__skb_pull(skb, IPOR_HARD_LEN - IPOR_ENCAP_LEN);
	else if (ipor_lane_encode(skb))
		goto drop;

	ipor_sq_send(&to, skb);
	return;
drop:
	ipor_drop(conn->rc->ctx, skb, IPOR_STAT_TX_OFFLOAD);
}

void ipor_conn_send(struct ipor_conn *conn, struct sk_buff *skb)
{
	const struct ipor_offer *offer = &conn->cm.offer;
	bool lane = conn->transport == IPOR_LANE;
	struct sk_buff *next;

	if (likely(skb->len - IPOR_HARD_LEN <= offer->mtu) &&
	    (!skb_is_gso(skb) ||
	     (lane && ipor_lane_carries_gso(skb, offer->features)))) {
		ipor_conn_send_whole(conn, skb);
		return;
	}
	if (!ipor_tx_fits(skb, offer->mtu)) {
		ipor_tx_too_big(conn->qp.queue, skb, offer->mtu);
		return;
	}

	skb = ipor_tx_segment(conn->rc->ctx, skb, lane);
	skb_list_walk_safe(skb, skb, next) {
		skb_mark_not_on_list(skb);
		ipor_conn_send_whole(conn, skb);
	}
}
