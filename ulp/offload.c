// SPDX-License-Identifier: GPL-2.0
/*
 * Fits a packet to the transport that tx.c chose: checks its size, and does the
 * offloads that the transport lacks. Runs under the queue's transmit lock.
 */

#include <net/ip.h>
#include <net/tcp.h>

#include "compat.h"
#include "conn.h"
#include "lane.h"
#include "queue.h"

#define IPOR_MAX_TOO_BIG	16

struct ipor_too_big_cb {
	unsigned int mtu;
};

bool ipor_tx_fits(const struct sk_buff *skb, unsigned int mtu)
{
	if (skb_is_gso(skb))
		return skb_gso_validate_network_len(skb, mtu);
	return skb->len - IPOR_HARD_LEN <= mtu;
}

/* The ICMP error may leave by this very queue, so NAPI sends it. */
static void ipor_tx_too_big(struct ipor_queue *queue, struct sk_buff *skb,
			    unsigned int mtu)
{
	if (skb_queue_len_lockless(&queue->too_big) >= IPOR_MAX_TOO_BIG) {
		ipor_drop(queue->link, skb, IPOR_TX_TOO_BIG);
		return;
	}

	((struct ipor_too_big_cb *)skb->cb)->mtu = mtu;
	skb_queue_tail(&queue->too_big, skb);
	napi_schedule(&queue->napi);
}

void ipor_tx_report_too_big(struct ipor_queue *queue)
{
	unsigned int budget = IPOR_MAX_TOO_BIG;
	struct sk_buff *skb;

	while (budget-- && (skb = skb_dequeue(&queue->too_big))) {
		__skb_pull(skb, IPOR_HARD_LEN);
		ipor_netdev_report_too_big(skb, ((struct ipor_too_big_cb *)skb->cb)->mtu);
		ipor_drop(queue->link, skb, IPOR_TX_TOO_BIG);
	}
}

/* An HCA finds the checksum by itself, so only in plain TCP or UDP over IPv4. */
static bool ipor_tx_hca_can_checksum(const struct ipor_target *to,
				     const struct sk_buff *skb)
{
	const struct iphdr *ip = (void *)skb->data + IPOR_HARD_LEN;

	if (!to->ah || !to->sq->queue->link->ud_tx_offload ||
	    skb->protocol != htons(ETH_P_IP) || skb->ip_summed != CHECKSUM_PARTIAL ||
	    skb_checksum_start_offset(skb) != IPOR_HARD_LEN + sizeof(*ip) ||
	    ip->ihl != sizeof(*ip) / 4 || ip_is_fragment(ip))
		return false;

	if (ip->protocol == IPPROTO_TCP)
		return skb->csum_offset == offsetof(struct tcphdr, check);
	return ip->protocol == IPPROTO_UDP &&
	       skb->csum_offset == offsetof(struct udphdr, check);
}

static bool ipor_tx_hca_can_segment(const struct ipor_target *to,
				    const struct sk_buff *skb)
{
	return (skb_shinfo(skb)->gso_type & ~SKB_GSO_DODGY) == SKB_GSO_TCPV4 &&
	       ipor_tx_hca_can_checksum(to, skb) &&
	       skb_tcp_all_headers(skb) <= skb_headlen(skb);
}

/* Send a packet that needs no segmenting by us. */
static void ipor_tx_frame(const struct ipor_target *to, struct sk_buff *skb)
{
	bool lane = to->sq->transport == IPOR_LANE;

	if (skb->ip_summed == CHECKSUM_PARTIAL &&
	    !(lane ? ipor_lane_carries_checksum(skb) : ipor_tx_hca_can_checksum(to, skb)) &&
	    skb_checksum_help(skb))
		goto drop;

	if (!lane)
		__skb_pull(skb, IPOR_HARD_LEN - IPOR_ENCAP_LEN);
	else if (ipor_lane_encode(skb))
		goto drop;

	ipor_sq_send(to, skb);
	return;
drop:
	ipor_drop(to->sq->queue->link, skb, IPOR_TX_OFFLOAD);
}

static void ipor_tx_segments(const struct ipor_target *to, struct sk_buff *skb)
{
	netdev_features_t features = NETIF_F_SG;
	struct sk_buff *segments, *next;

	if (to->sq->transport == IPOR_LANE || ipor_tx_hca_can_checksum(to, skb))
		features |= NETIF_F_HW_CSUM;

	segments = skb_gso_segment(skb, features);
	if (IS_ERR_OR_NULL(segments)) {
		ipor_drop(to->sq->queue->link, skb, IPOR_TX_OFFLOAD);
		return;
	}

	consume_skb(skb);
	skb_list_walk_safe(segments, skb, next) {
		skb_mark_not_on_list(skb);
		ipor_tx_frame(to, skb);
	}
}

void ipor_tx_datagram(struct ipor_queue *queue, struct sk_buff *skb,
		      struct ipor_ah *ah, u32 qpn)
{
	struct ipor_target to = { .sq = queue->ud_sq, .ah = ah, .qpn = qpn };

	if (unlikely(!ipor_tx_fits(skb, queue->link->mcast_mtu)))
		ipor_tx_too_big(queue, skb, queue->link->mcast_mtu);
	else if (skb_is_gso(skb) && !ipor_tx_hca_can_segment(&to, skb))
		ipor_tx_segments(&to, skb);
	else
		ipor_tx_frame(&to, skb);
}

void ipor_tx_connected(struct ipor_conn *conn, struct sk_buff *skb)
{
	struct ipor_target to = { .sq = conn->sq };
	bool whole = skb->len - IPOR_HARD_LEN <= conn->offer.mtu;

	if (whole && skb_is_gso(skb))
		whole = conn->transport == IPOR_LANE &&
			ipor_lane_carries_gso(skb, conn->offer.features);

	if (likely(whole))
		ipor_tx_frame(&to, skb);
	else if (ipor_tx_fits(skb, conn->offer.mtu))
		ipor_tx_segments(&to, skb);
	else
		ipor_tx_too_big(conn->queue, skb, conn->offer.mtu);
}
