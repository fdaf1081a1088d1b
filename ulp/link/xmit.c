// SPDX-License-Identifier: GPL-2.0
/* Checks a packet's link header, and hands the packet to its group or peer. */

#include <net/tcp.h>

#include "io/ip.h"
#include "io/xdp.h"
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
	bool may_connect;

	if (unlikely(!ipor_io_is_live(&link->io))) {
		ipor_drop(&link->ctx, skb, IPOR_STAT_TX_NO_CARRIER);
		return;
	}
	if (unlikely(skb->len <= IPOR_HARD_LEN ||
		     !pskb_may_pull(skb, IPOR_HARD_LEN))) {
		ipor_drop(&link->ctx, skb, IPOR_STAT_TX_BAD_HEADER);
		return;
	}

	header = (void *)skb->data;
	if (unlikely(!ipor_proto_is_carried(header->encap.proto))) {
		ipor_drop(&link->ctx, skb, IPOR_STAT_TX_PROTOCOL);
		return;
	}

	memcpy(&addr, header->dest, sizeof(addr));
	if (ipor_addr_qpn(&addr) == IPOR_MULTICAST_QPN) {
		ipor_group_send(&link->groups, queue, skb, &addr);
		return;
	}

	/* Discovery must work when connections do not, and opens none. */
	may_connect =
		addr.flags_qpn & cpu_to_be32(IPOR_ADDR_RC) &&
		!ipor_ip_is_discovery(skb, IPOR_HARD_LEN, header->encap.proto);
	ipor_peer_send(&link->peers, queue, skb, &addr, may_connect);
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

	rcu_read_lock();
	ipor_link_route(link, queue, skb);
	if (!more || netif_xmit_stopped(queue->txq))
		ipor_batch_post(queue);
	rcu_read_unlock();
}

/**
 * ipor_link_xmit_xdp() - send a frame that XDP has redirected to the link
 * @link: the link
 * @frame: starts with the stack's link header
 *
 * Return: false if the frame is still the caller's.
 */
bool ipor_link_xmit_xdp(struct ipor_link *link, struct xdp_frame *frame)
{
	return ipor_xdp_send(link->ctx.dev, frame);
}
