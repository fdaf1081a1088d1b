// SPDX-License-Identifier: GPL-2.0
/*
 * A lane is the link's hardware GRO, so the stack gets from it only what its
 * own GRO could have made of the packets that UD would have brought.
 *
 * A link that would merge nothing takes no lanes, since UD is then faster. Any
 * other message that GRO would not have merged is cut into its packets here.
 */

#include <linux/iopoll.h>
#include <net/ip.h>
#include <net/tcp.h>

#include "rc/conn.h"
#include "rc/lane.h"

/* As UDP_GRO_CNT_MAX, which no header has */
#define IPOR_GRO_MAX_DATAGRAMS	64
/* Enough for a tunnel's headers and those of the packet in it */
#define IPOR_GRO_HEADERS	128U
/* By then a connection has closed even if its peer does not answer. */
#define IPOR_GRO_CLOSE_US	(3 * USEC_PER_SEC)

/*
 * A rule or a timestamp applies to every packet that arrives once the user's
 * call has returned. The wait has a limit, since the worker may need RTNL.
 */
void ipor_gro_await_closing(const struct ipor_rc *rc)
{
	unsigned int open;

	if (ipor_ud_needs_all_packets(rc->ud))
		read_poll_timeout(READ_ONCE, open, !open, USEC_PER_MSEC,
				  IPOR_GRO_CLOSE_US, false,
				  rc->quota.conns[true]);
}

/* May the link receive by @transport, with the settings that it has now? */
bool ipor_gro_accepts(const struct ipor_rc *rc, enum ipor_transport transport)
{
	const struct net_device *dev = rc->ctx->dev;

	if (ipor_ud_needs_all_packets(rc->ud))
		return false;
	if (transport != IPOR_LANE)
		return true;

	return ipor_rc_mode(rc) != IPOR_MODE_DATAGRAM &&
	       !netif_elide_gro(dev) && !ipor_xdp_is_attached(rc->io) &&
	       compat_gro_max_size(dev, htons(ETH_P_IP)) >= SZ_64K &&
	       compat_gro_max_size(dev, htons(ETH_P_IPV6)) >= SZ_64K;
}

/* What a lane may bring, if the buffers are large enough */
struct ipor_offer ipor_gro_offer(const struct net_device *dev)
{
	u32 ipv6 = compat_gro_max_size(dev, htons(ETH_P_IPV6));
	u32 ipv4 = compat_gro_max_size(dev, htons(ETH_P_IP));
	struct ipor_offer offer = { IPOR_BIG_MESSAGE, ipor_lane_features() };

	if (ipv4 <= SZ_64K)
		offer.features &= ~IPOR_LANE_F_BIG_IPV4;
	if (ipv6 <= SZ_64K)
		offer.features &= ~IPOR_LANE_F_BIG_IPV6;

	if (offer.features & IPOR_LANE_F_BIG_IPV4)
		offer.mtu = min(offer.mtu, ipv4 - 1);
	/* Some kernels need room for a jumbo option. */
	if (offer.features & IPOR_LANE_F_BIG_IPV6)
		offer.mtu = min(offer.mtu, ipv6 - 1 - COMPAT_JUMBO_LEN);
	if (!(offer.features & (IPOR_LANE_F_BIG_IPV4 | IPOR_LANE_F_BIG_IPV6)))
		offer.mtu = IPOR_MAX_IP_LEN;
	return offer;
}

/* The socket that the outermost UDP header names, or NULL. Under RCU. */
static struct sock *ipor_gro_find_socket(const struct sk_buff *skb)
{
	int sdif = 0, dif = skb->dev->ifindex;
	const struct udphdr *udp = udp_hdr(skb);
	struct net *net = dev_net(skb->dev);

	if (netif_is_l3_slave(skb->dev)) {
		sdif = dif;
		dif = l3mdev_master_ifindex_rcu(skb->dev);
	}

	if (skb->protocol == htons(ETH_P_IP))
		return compat_udp_lookup(__udp4_lib_lookup, net,
					 ip_hdr(skb)->saddr, udp->source,
					 ip_hdr(skb)->daddr, udp->dest, dif,
					 sdif);
	if (!IS_ENABLED(CONFIG_IPV6) || !ipv6_mod_enabled())
		return NULL;
	return compat_udp_lookup(__udp6_lib_lookup, net, &ipv6_hdr(skb)->saddr,
				 udp->source, &ipv6_hdr(skb)->daddr, udp->dest,
				 dif, sdif);
}

/* GRO merges UDP only for a tunnel of the kernel's, or a socket that asks. */
static bool ipor_gro_merges_udp(const struct sk_buff *skb)
{
	bool merges = false;
	struct sock *sk;

	rcu_read_lock();
	sk = ipor_gro_find_socket(skb);
	if (sk && udp_sk(sk)->gro_receive)
		merges = skb->encapsulation;
	else if (sk && compat_udp_gro_enabled(sk))
		merges = !skb->encapsulation &&
			 skb_shinfo(skb)->gso_segs <= IPOR_GRO_MAX_DATAGRAMS;
	rcu_read_unlock();
	return merges;
}

/* Could GRO have made this GSO packet, which ipor_lane_decode() has passed? */
static bool ipor_gro_merges(const struct sk_buff *skb)
{
	const struct tcphdr *tcp = (void *)skb_checksum_start(skb);

	if (netif_elide_gro(skb->dev) ||
	    skb->len >= compat_gro_max_size(skb->dev, skb->protocol))
		return false;
	if (skb->protocol == htons(ETH_P_IP) &&
	    ip_hdrlen(skb) != sizeof(struct iphdr))
		return false;
	if (skb_is_gso_tcp(skb) && (tcp->urg || tcp->syn || tcp->rst))
		return false;

	return !(skb_shinfo(skb)->gso_type &
		 (SKB_GSO_UDP_L4 | SKB_GSO_UDP_TUNNEL |
		  SKB_GSO_UDP_TUNNEL_CSUM)) ||
	       ipor_gro_merges_udp(skb);
}

/*
 * A tunnel has one queue for the skbs that a capture has cloned, and another
 * for those that a later pull has made private again. So the pull comes first.
 */
static void ipor_gro_deliver_finished(struct ipor_queue *queue,
				      struct sk_buff *skb)
{
	if (pskb_may_pull(skb, min(skb->len, IPOR_GRO_HEADERS)))
		ipor_rx_deliver(queue, skb, false);
	else
		ipor_drop(queue->ctx, skb, IPOR_STAT_RX_NO_MEMORY);
}

/* Pass up a packet as it would have been on the wire. */
static void ipor_gro_deliver_packet(struct ipor_queue *queue,
				    struct sk_buff *skb)
{
	if (skb->ip_summed == CHECKSUM_PARTIAL && skb_checksum_help(skb)) {
		ipor_drop(queue->ctx, skb, IPOR_STAT_RX_NO_MEMORY);
		return;
	}

	skb->encapsulation = 0;
	skb->ip_summed = CHECKSUM_UNNECESSARY;
	ipor_rx_deliver(queue, skb, false);
}

static void ipor_gro_deliver_segments(struct ipor_queue *queue,
				      struct sk_buff *skb)
{
	/* Without any feature the segments are copies, as small as UD's. */
	struct sk_buff *next, *segments = __skb_gso_segment(skb, 0, false);

	if (IS_ERR_OR_NULL(segments)) {
		ipor_drop(queue->ctx, skb, PTR_ERR(segments) == -ENOMEM ?
			  IPOR_STAT_RX_NO_MEMORY : IPOR_STAT_RX_BAD_HEADER);
		return;
	}

	queue->rx.segments += skb_shinfo(skb)->gso_segs;
	consume_skb(skb);
	ipor_count(queue->ctx, IPOR_STAT_RX_LANE_SEGMENTED);
	skb_list_walk_safe(segments, skb, next) {
		skb_mark_not_on_list(skb);
		ipor_gro_deliver_packet(queue, skb);
	}
	/* A whole batch of messages would make too many skbs to keep. */
	ipor_rx_flush_list(&queue->rx);
}

/* In NAPI: pass up a lane's message, which ipor_lane_decode() has passed. */
void ipor_gro_deliver(struct ipor_queue *queue, struct sk_buff *skb)
{
	if (skb->ip_summed != CHECKSUM_PARTIAL)
		ipor_gro_deliver_finished(queue, skb);
	else if (!skb_is_gso(skb))
		ipor_gro_deliver_packet(queue, skb);
	else if (!ipor_gro_merges(skb))
		ipor_gro_deliver_segments(queue, skb);
	else if (skb->len > IPOR_MAX_IP_LEN &&
		 compat_add_jumbo(skb, IPOR_HARD_LEN))
		ipor_drop(queue->ctx, skb, IPOR_STAT_RX_NO_MEMORY);
	else
		ipor_rx_deliver(queue, skb, false);
}
