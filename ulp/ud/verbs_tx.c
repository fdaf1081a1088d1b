// SPDX-License-Identifier: GPL-2.0
/* Sends datagrams, and does in software the offloads that the device lacks. */

#include <net/ip.h>
#include <net/tcp.h>

#include "ud/verbs.h"

/* The device finds the checksum itself, so only in plain TCP or UDP on IPv4. */
static bool ipor_verbs_can_checksum(const struct ipor_verbs *verbs,
				    const struct sk_buff *skb)
{
	const struct iphdr *ip = (void *)skb->data + IPOR_HARD_LEN;

	if (!verbs->tx_offload || skb->protocol != htons(ETH_P_IP) ||
	    skb->ip_summed != CHECKSUM_PARTIAL ||
	    skb_checksum_start_offset(skb) != IPOR_HARD_LEN + sizeof(*ip) ||
	    ip->ihl != sizeof(*ip) / 4 || ip_is_fragment(ip))
		return false;

	if (ip->protocol == IPPROTO_TCP)
		return skb->csum_offset == offsetof(struct tcphdr, check);
	return ip->protocol == IPPROTO_UDP &&
	       skb->csum_offset == offsetof(struct udphdr, check);
}

static bool ipor_verbs_can_segment(const struct ipor_verbs *verbs,
				   const struct sk_buff *skb)
{
	return (skb_shinfo(skb)->gso_type & ~SKB_GSO_DODGY) == SKB_GSO_TCPV4 &&
	       ipor_verbs_can_checksum(verbs, skb) &&
	       skb_tcp_all_headers(skb) <= skb_headlen(skb);
}

static void ipor_verbs_send_whole(const struct ipor_verbs *verbs,
				  const struct ipor_target *to,
				  struct sk_buff *skb)
{
	if (skb->ip_summed == CHECKSUM_PARTIAL &&
	    !ipor_verbs_can_checksum(verbs, skb) && skb_checksum_help(skb)) {
		ipor_drop(verbs->ctx, skb, IPOR_STAT_TX_OFFLOAD);
		return;
	}

	__skb_pull(skb, IPOR_HARD_LEN - IPOR_ENCAP_LEN);
	ipor_sq_send(to, skb);
}

void ipor_verbs_send(struct ipor_ud *ud, struct ipor_queue *queue,
		     struct sk_buff *skb, struct ipor_ah *ah, u32 qpn)
{
	const struct ipor_verbs *verbs = ud->priv;
	struct ipor_target to = { verbs->senders[queue->index].sq, ah, qpn };
	struct sk_buff *next;

	if (!skb_is_gso(skb) || ipor_verbs_can_segment(verbs, skb)) {
		ipor_verbs_send_whole(verbs, &to, skb);
		return;
	}

	skb = ipor_tx_segment(verbs->ctx, skb,
			      ipor_verbs_can_checksum(verbs, skb));
	skb_list_walk_safe(skb, skb, next) {
		skb_mark_not_on_list(skb);
		ipor_verbs_send_whole(verbs, &to, skb);
	}
}
