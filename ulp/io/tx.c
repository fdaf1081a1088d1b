// SPDX-License-Identifier: GPL-2.0
/* Packets that cannot go straight to a send ring. */

#include <net/ip.h>
#include <net/tcp.h>

#include "io/ip.h"
#include "io/queue.h"

#define IPOR_MAX_TOO_BIG	16

struct ipor_too_big_cb {
	unsigned int mtu;
};

static struct ipor_too_big_cb *ipor_too_big_cb(struct sk_buff *skb)
{
	return (struct ipor_too_big_cb *)skb->cb;
}

/* The ICMP error may leave by this same queue, so NAPI sends it. */
static void ipor_tx_too_big(struct ipor_queue *queue, struct sk_buff *skb,
			    unsigned int mtu)
{
	if (skb_queue_len_lockless(&queue->tx.too_big) >= IPOR_MAX_TOO_BIG) {
		ipor_drop(queue->ctx, skb, IPOR_STAT_TX_TOO_BIG);
		return;
	}

	ipor_too_big_cb(skb)->mtu = mtu;
	skb_queue_tail(&queue->tx.too_big, skb);
	napi_schedule(&queue->napi);
}

/*
 * Under the transmit lock: take a packet that the link has held back, or that
 * XDP has made, through ndo_start_xmit. The queue may be stopped.
 */
void ipor_tx_resend(struct netdev_queue *txq, struct sk_buff *skb)
{
	/* The watchdog must not see the queue stopped with an old timestamp. */
	txq_trans_cond_update(txq);
	netdev_start_xmit(skb, txq->dev, txq, false);
}

/* Consumes @skb. Returns a list, or NULL after a counted drop. */
static struct sk_buff *ipor_tx_segment(struct ipor_ctx *ctx,
				       struct sk_buff *skb, bool keep_partial)
{
	netdev_features_t features = NETIF_F_SG;
	struct sk_buff *segments;

	if (keep_partial)
		features |= NETIF_F_HW_CSUM;

	segments = skb_gso_segment(skb, features);
	if (IS_ERR_OR_NULL(segments)) {
		ipor_drop(ctx, skb, IPOR_STAT_TX_OFFLOAD);
		return NULL;
	}
	consume_skb(skb);
	return segments;
}

/* The payload of the longest piece, within @max_len, of whole segments */
static int ipor_tx_piece_size(const struct sk_buff *skb, unsigned int max_len)
{
	int room = min(max_len, IPOR_MAX_IP_LEN) + IPOR_HARD_LEN -
		   skb_tcp_all_headers(skb);

	return room - room % skb_shinfo(skb)->gso_size;
}

/* Is @skb too long, and would its pieces still hold many segments? */
static bool ipor_tx_can_split(const struct sk_buff *skb, unsigned int max_len)
{
	const struct iphdr *ip = (void *)skb->data + IPOR_HARD_LEN;

	if (likely(skb->len - IPOR_HARD_LEN <= max_len) || skb->encapsulation ||
	    !skb_is_gso_tcp(skb) || skb->ip_summed != CHECKSUM_PARTIAL ||
	    skb_transport_offset(skb) < IPOR_HARD_LEN + sizeof(*ip))
		return false;

	/* The pieces' segments repeat IDs, which only matters to fragments. */
	if (skb->protocol == htons(ETH_P_IP) && !(ip->frag_off & htons(IP_DF)))
		return false;
	return ipor_tx_piece_size(skb, max_len) > skb_shinfo(skb)->gso_size;
}

/* Like ipor_tx_segment(), but the list is of shorter GSO packets. */
static struct sk_buff *ipor_tx_split(struct ipor_ctx *ctx, struct sk_buff *skb,
				     unsigned int max_len)
{
	unsigned int type = skb_shinfo(skb)->gso_type;
	unsigned int mss = skb_shinfo(skb)->gso_size;
	struct sk_buff *pieces;
	unsigned int payload;

	/* TCP's own copy shares gso_size. */
	if (skb_unclone(skb, GFP_ATOMIC)) {
		ipor_drop(ctx, skb, IPOR_STAT_TX_NO_MEMORY);
		return NULL;
	}

	skb_shinfo(skb)->gso_size = ipor_tx_piece_size(skb, max_len);
	pieces = ipor_tx_segment(ctx, skb, true);
	for (skb = pieces; skb; skb = skb->next) {
		payload = skb->len - skb_tcp_all_headers(skb);
		if (payload <= mss)
			continue;

		skb_shinfo(skb)->gso_type = type;
		skb_shinfo(skb)->gso_size = mss;
		skb_shinfo(skb)->gso_segs = DIV_ROUND_UP(payload, mss);
	}
	return pieces;
}

/* The rest of ipor_tx_fit(), for a packet that cannot stay whole */
struct sk_buff *ipor_tx_cut(struct ipor_queue *queue, struct sk_buff *skb,
			    const struct ipor_tx_rules *rules,
			    const void *transport, unsigned int mtu,
			    unsigned int max_piece)
{
	struct sk_buff *packets = NULL, **tail = &packets, *next;
	struct ipor_ctx *ctx = queue->ctx;
	bool keep_partial;

	if (!ipor_tx_fits(skb, mtu)) {
		ipor_tx_too_big(queue, skb, mtu);
		return NULL;
	}

	keep_partial = skb->ip_summed == CHECKSUM_PARTIAL &&
		       rules->takes_checksum(transport, skb);
	if (!max_piece || !ipor_tx_can_split(skb, max_piece))
		return ipor_tx_segment(ctx, skb, keep_partial);

	skb = ipor_tx_split(ctx, skb, max_piece);
	skb_list_walk_safe(skb, skb, next) {
		skb_mark_not_on_list(skb);
		if (rules->takes_whole(transport, skb))
			*tail = skb;
		else
			*tail = ipor_tx_segment(ctx, skb, keep_partial);
		while (*tail)
			tail = &(*tail)->next;
	}
	return packets;
}

/* In NAPI. The budget keeps a steady sender from trapping us. */
void ipor_tx_report_too_big(struct ipor_queue *queue)
{
	unsigned int budget = IPOR_MAX_TOO_BIG;
	struct sk_buff *skb;

	while (budget-- && (skb = skb_dequeue(&queue->tx.too_big))) {
		__skb_pull(skb, IPOR_HARD_LEN);
		ipor_ip_report_too_big(skb, ipor_too_big_cb(skb)->mtu);
		ipor_drop(queue->ctx, skb, IPOR_STAT_TX_TOO_BIG);
	}
}

void ipor_tx_init(struct ipor_tx *tx)
{
	skb_queue_head_init(&tx->too_big);
	u64_stats_init(&tx->stats.sync);
}
