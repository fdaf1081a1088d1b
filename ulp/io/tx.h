/* SPDX-License-Identifier: GPL-2.0 */
/* What every transport needs for sending. */
#ifndef _IPOR_IO_TX_H
#define _IPOR_IO_TX_H

#include <net/tcp.h>

#include "core/ctx.h"
#include "io/traffic.h"

struct ipor_queue;

/* A queue's transmit side */
struct ipor_tx {
	/* NAPI reports these by ICMP, since it holds no transmit lock. */
	struct sk_buff_head		too_big;

	/* Under the transmit lock */
	struct ipor_traffic_stats	stats ____cacheline_aligned_in_smp;
	u32				small_packets;	/* other than ACKs */
	bool				more;	/* the batch goes on */
};

/**
 * struct ipor_tx_rules - what a transport carries
 * @takes_whole: whether it takes a packet as it is, with any GSO still to do
 * @takes_checksum: whether a packet's partial checksum may stay partial
 *
 * The packets start with the stack's header.
 */
struct ipor_tx_rules {
	bool (*takes_whole)(const void *transport, const struct sk_buff *skb);
	bool (*takes_checksum)(const void *transport,
			       const struct sk_buff *skb);
};

void ipor_tx_init(struct ipor_tx *tx);
void ipor_tx_report_too_big(struct ipor_queue *queue);
void ipor_tx_resend(struct netdev_queue *txq, struct sk_buff *skb);
struct sk_buff *ipor_tx_cut(struct ipor_queue *queue, struct sk_buff *skb,
			    const struct ipor_tx_rules *rules,
			    const void *transport, unsigned int mtu,
			    unsigned int max_piece);

/* Count a likely request or response that shares a CQ with bulk traffic. */
static inline void ipor_tx_count_small(struct ipor_tx *tx,
				       const struct sk_buff *skb)
{
	if (skb->len < SZ_1K && !skb_is_tcp_pure_ack(skb))
		WRITE_ONCE(tx->small_packets, tx->small_packets + 1);
}

/* Does @skb, or each of its segments, fit @mtu? It has the stack's header. */
static inline bool ipor_tx_fits(const struct sk_buff *skb, unsigned int mtu)
{
	if (skb_is_gso(skb))
		return skb_gso_validate_network_len(skb, mtu);
	return skb->len - IPOR_HARD_LEN <= mtu;
}

/**
 * ipor_tx_fit() - leave a packet whole, split it or segment it
 * @queue: the queue, whose transmit lock is held
 * @skb: the packet
 * @rules: a constant, so that a whole packet costs no indirect call
 * @transport: for @rules
 * @mtu: the longest IP packet or segment that the transport takes
 * @max_piece: the length to split longer GSO packets to, or 0 if it takes none
 *
 * Return: a list of packets that the transport takes whole, or NULL after a
 * counted drop.
 */
static __always_inline struct sk_buff *
ipor_tx_fit(struct ipor_queue *queue, struct sk_buff *skb,
	    const struct ipor_tx_rules *rules, const void *transport,
	    unsigned int mtu, unsigned int max_piece)
{
	if (likely(rules->takes_whole(transport, skb)))
		return skb;
	return ipor_tx_cut(queue, skb, rules, transport, mtu, max_piece);
}

#endif /* _IPOR_IO_TX_H */
