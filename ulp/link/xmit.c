// SPDX-License-Identifier: GPL-2.0
/* Checks a packet's link header, and hands the packet to its group or peer. */

#include "io/fraglist.h"
#include "link/link.h"

/* ib_ipoib sends these and no others, so no peer expects more. */
static bool ipor_proto_is_carried(__be16 proto)
{
	return proto == htons(ETH_P_IP) || proto == htons(ETH_P_IPV6) ||
	       proto == htons(ETH_P_ARP) || proto == htons(ETH_P_RARP) ||
	       proto == htons(ETH_P_TIPC);
}

static __always_inline void ipor_link_route(struct ipor_link *link,
					    struct ipor_queue *queue,
					    struct sk_buff *skb)
{
	const struct ipor_hard_header *header;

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

	if ((get_unaligned_be32(header->dest) & IPOR_QPN_MASK) ==
	    IPOR_MULTICAST_QPN)
		ipor_group_send(&link->groups, queue, skb);
	else
		ipor_peer_send(&link->peers, queue, skb);
}

static void ipor_link_route_members(struct ipor_link *link,
				    struct ipor_queue *queue,
				    struct sk_buff *skb, bool more)
{
	struct sk_buff *next;

	skb = ipor_fraglist_cut(&link->ctx, skb);
	skb_list_walk_safe(skb, skb, next) {
		skb_mark_not_on_list(skb);
		queue->tx.more = more || next;
		ipor_link_route(link, queue, skb);
	}
}

u16 ipor_link_select_queue(struct ipor_link *link, struct sk_buff *skb,
			   struct net_device *sb_dev)
{
	/* A group's GID starts with 0xff. */
	if (!ipor_rc_may_take(&link->rc, skb) ||
	    skb_headlen(skb) < IPOR_HARD_LEN ||
	    skb->data[offsetof(struct ipor_addr, gid)] == 0xff ||
	    !ipor_rc_may_reach(&link->rc, skb->data))
		return netdev_pick_tx(link->ctx.dev, skb, sb_dev);
	if (!ipor_rc_may_open(&link->rc, skb))
		return ipor_rc_select_queue(&link->rc, skb, sb_dev, NULL);
	return ipor_peer_select_queue(&link->peers, skb, sb_dev);
}

/*
 * Under the transmit lock of its queue: send a packet, or count it as dropped.
 * With @more another follows at once, so the doorbell can wait.
 */
void ipor_link_xmit(struct ipor_link *link, struct sk_buff *skb, bool more)
{
	struct ipor_queue *queue = &link->io.queues[skb_get_queue_mapping(skb)];

	queue->tx.more = more;
	rcu_read_lock();
	if (unlikely(skb_has_frag_list(skb)))
		ipor_link_route_members(link, queue, skb, more);
	else
		ipor_link_route(link, queue, skb);
	if (!more || netif_xmit_stopped(queue->txq))
		ipor_ud_flush(&link->ud, queue);
	rcu_read_unlock();
}
