// SPDX-License-Identifier: GPL-2.0
/* Fits a packet to UD, and does the offloads that the device lacks. */

#include <net/tcp.h>

#include "io/ip.h"
#include "ud/vendor.h"
#include "ud/verbs.h"

/* The device finds the checksum itself, so only in plain TCP or UDP. */
static __always_inline bool ipor_ud_takes_checksum(const void *transport,
						   const struct sk_buff *skb)
{
	int start = skb_checksum_start_offset(skb) - IPOR_HARD_LEN;
	const struct ipor_ud *ud = transport;
	bool offered;

	if (skb->protocol == htons(ETH_P_IP))
		offered = ud->offloads & NETIF_F_IP_CSUM &&
			  start == sizeof(struct iphdr);
	else
		offered = ud->offloads & NETIF_F_IPV6_CSUM;
	return offered && !skb->encapsulation &&
	       ipor_ip_is_outer_csum(skb, IPOR_HARD_LEN, skb->protocol);
}

static bool ipor_ud_takes_gso(const struct ipor_ud *ud,
			      const struct sk_buff *skb)
{
	int type = skb_shinfo(skb)->gso_type & ~SKB_GSO_DODGY;

	return net_gso_ok(ud->offloads & (NETIF_F_TSO | NETIF_F_TSO6), type) &&
	       skb_is_gso_tcp(skb) && skb->ip_summed == CHECKSUM_PARTIAL &&
	       ipor_ud_takes_checksum(ud, skb) &&
	       skb_tcp_all_headers(skb) <= skb_headlen(skb) &&
	       skb->len - IPOR_HARD_LEN <= IPOR_MAX_IP_LEN;
}

static __always_inline bool ipor_ud_takes_whole(const void *transport,
						const struct sk_buff *skb)
{
	const struct ipor_ud *ud = transport;

	return (!skb_is_gso(skb) || ipor_ud_takes_gso(ud, skb)) &&
	       ipor_tx_fits(skb, ud->binding->ud_mtu);
}

static const struct ipor_tx_rules ipor_ud_rules = {
	.takes_whole	= ipor_ud_takes_whole,
	.takes_checksum	= ipor_ud_takes_checksum,
};

/*
 * Send a packet that starts with the stack's header, or count it as dropped.
 * RCU and the queue's transmit lock are held until after ipor_ud_flush().
 */
void ipor_ud_send(struct ipor_ud *ud, struct ipor_queue *queue,
		  struct sk_buff *skb, struct ipor_ah *ah, u32 qpn)
{
	struct sk_buff *next;

	skb = ipor_tx_fit(queue, skb, &ipor_ud_rules, ud, ud->binding->ud_mtu,
			  ud->offloads & NETIF_F_TSO ? IPOR_MAX_IP_LEN : 0);
	skb_list_walk_safe(skb, skb, next) {
		if (next) {
			skb_mark_not_on_list(skb);
			queue->tx.more = true;
		}
		if (skb->ip_summed == CHECKSUM_PARTIAL &&
		    !ipor_ud_takes_checksum(ud, skb) &&
		    skb_checksum_help(skb)) {
			ipor_drop(queue->ctx, skb, IPOR_STAT_TX_OFFLOAD);
			continue;
		}

		__skb_pull(skb, IPOR_HARD_LEN - IPOR_ENCAP_LEN);
		if (ipor_ud_uses_vendor(ud))
			ipor_vendor_send(ud, queue, skb, ah, qpn);
		else
			ipor_verbs_send(ud->verbs, queue, skb, ah, qpn);
	}
}
