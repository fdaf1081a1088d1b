// SPDX-License-Identifier: GPL-2.0
/* Checks a packet's link header, and hands the packet to its group or peer. */

#include <net/tcp.h>

#include "link/link.h"

/* A smaller packet is likely to be a request or a response. */
#define IPOR_SMALL_PACKET	SZ_1K

/* ib_ipoib sends these and no others, so no peer expects more. */
static bool ipor_proto_is_carried(__be16 proto)
{
	return proto == htons(ETH_P_IP) || proto == htons(ETH_P_IPV6) ||
	       proto == htons(ETH_P_ARP) || proto == htons(ETH_P_RARP) ||
	       proto == htons(ETH_P_TIPC);
}

static void ipor_link_route(struct ipor_link *link, struct ipor_queue *queue,
			    struct sk_buff *skb)
{
	const struct ipor_hard_header *header;
	struct ipor_addr addr;

	if (unlikely(!ipor_io_is_live(&link->io))) {
		ipor_drop(&link->ctx, skb, IPOR_STAT_TX_NO_CARRIER);
		return;
	}
	if (unlikely(skb->len <= IPOR_HARD_LEN ||
		     !pskb_may_pull(skb, IPOR_HARD_LEN))) {
		ipor_drop(&link->ctx, skb, IPOR_STAT_TX_BAD_HEADER);
		return;
	}

	if (unlikely(compat_remove_jumbo(skb))) {
		ipor_drop(&link->ctx, skb, IPOR_STAT_TX_NO_MEMORY);
		return;
	}

	header = (void *)skb->data;
	if (unlikely(!ipor_proto_is_carried(header->encap.proto))) {
		ipor_drop(&link->ctx, skb, IPOR_STAT_TX_PROTOCOL);
		return;
	}

	memcpy(&addr, header->dest, sizeof(addr));
	if (ipor_addr_qpn(&addr) == IPOR_MULTICAST_QPN)
		ipor_group_send(&link->groups, queue, skb, &addr);
	else
		ipor_peer_send(&link->peers, queue, skb, &addr);
}

/**
 * ipor_link_select_queue() - choose a packet's transmit queue
 * @link: the link
 * @skb: the packet
 * @sb_dev: for netdev_pick_tx()
 *
 * Return: the queue's index.
 */
u16 ipor_link_select_queue(struct ipor_link *link, struct sk_buff *skb,
			   struct net_device *sb_dev)
{
	struct net_device *dev = link->ctx.dev;
	u16 index;

	if (skb_headlen(skb) >= IPOR_HARD_LEN &&
	    skb->data[0] & (IPOR_ADDR_RC >> 24))
		index = ipor_rc_select_queue(&link->rc, skb, sb_dev);
	else
		index = netdev_pick_tx(dev, skb, sb_dev);

	/* Packet sockets that bypass the qdisc come with softirqs on. */
	if (likely(index < READ_ONCE(dev->real_num_tx_queues) &&
		   softirq_count()))
		ipor_throttle_expect(&link->io.queues[index], skb);
	return index;
}

/**
 * ipor_link_xmit() - send a packet, or count it as dropped
 * @link: the link
 * @skb: the packet
 * @more: whether another follows at once, so that the doorbell can wait
 *
 * Context: The transmit lock of the packet's queue.
 */
void ipor_link_xmit(struct ipor_link *link, struct sk_buff *skb, bool more)
{
	struct ipor_queue *queue = &link->io.queues[skb_get_queue_mapping(skb)];

	if (skb->len < IPOR_SMALL_PACKET && !skb_is_tcp_pure_ack(skb))
		ipor_tx_count_small(&queue->tx);

	queue->tx.more = more;
	rcu_read_lock();
	ipor_link_route(link, queue, skb);
	if (!more || netif_xmit_stopped(queue->txq))
		ipor_ud_flush(&link->ud, queue);
	rcu_read_unlock();
}
