// SPDX-License-Identifier: GPL-2.0
/* The little that a link must know about the protocols above it. */

#include <linux/if_arp.h>
#include <net/dst_metadata.h>
#include <net/icmp.h>
#include <net/ip_tunnels.h>
#include <net/ndisc.h>

#include "compat.h"
#include "io/ip.h"

struct ipor_arp_packet {
	struct arphdr	arp;
	u8		sender[INFINIBAND_ALEN];
	__be32		sender_ip;
	u8		target[INFINIBAND_ALEN];
	__be32		target_ip;
};

struct ipor_nd_packet {
	struct ipv6hdr	ip;
	struct icmp6hdr	icmp;
	struct in6_addr	target;
	u8		option_type;
	u8		option_len;
	u8		pad[2];
	u8		addr[INFINIBAND_ALEN];
};

/**
 * ipor_ip_is_ndisc() - test for a neighbour solicitation or advertisement
 * @skb: an IPv6 packet
 * @offset: where the packet starts in @skb
 *
 * Return: true if the packet is either.
 */
bool ipor_ip_is_ndisc(const struct sk_buff *skb, int offset)
{
	const u8 *field;
	u8 copy;

	field = skb_header_pointer(skb,
				   offset + offsetof(struct ipv6hdr, nexthdr),
				   1, &copy);
	if (!field || *field != IPPROTO_ICMPV6)
		return false;

	field = skb_header_pointer(skb, offset + sizeof(struct ipv6hdr), 1,
				   &copy);
	return field && (*field == NDISC_NEIGHBOUR_SOLICITATION ||
			 *field == NDISC_NEIGHBOUR_ADVERTISEMENT);
}

/**
 * ipor_ip_discovery_sender() - find the link address that a discovery packet
 *	gives for its sender
 * @skb: the packet
 * @sender: gets it
 *
 * Return: false if the packet names none.
 */
bool ipor_ip_discovery_sender(const struct sk_buff *skb,
			      struct ipor_addr *sender)
{
	struct ipor_nd_packet nd;

	if (skb->protocol != htons(ETH_P_IPV6))
		return !skb_copy_bits(skb, sizeof(struct arphdr), sender,
				      sizeof(*sender));

	if (skb_copy_bits(skb, 0, &nd, sizeof(nd)) ||
	    (nd.option_type != ND_OPT_SOURCE_LL_ADDR &&
	     nd.option_type != ND_OPT_TARGET_LL_ADDR))
		return false;

	memcpy(sender, nd.addr, sizeof(*sender));
	return true;
}

/**
 * ipor_ip_is_announcement() - test for a gratuitous ARP or an unsolicited
 *	neighbour advertisement
 * @skb: a discovery packet
 *
 * Return: true if the packet is either.
 */
bool ipor_ip_is_announcement(const struct sk_buff *skb)
{
	struct ipor_arp_packet arp;
	struct icmp6hdr icmp;

	if (skb->protocol != htons(ETH_P_IPV6))
		return !skb_copy_bits(skb, 0, &arp, sizeof(arp)) &&
		       arp.sender_ip == arp.target_ip;

	return !skb_copy_bits(skb, sizeof(struct ipv6hdr), &icmp,
			      sizeof(icmp)) &&
	       icmp.icmp6_type == NDISC_NEIGHBOUR_ADVERTISEMENT &&
	       !icmp.icmp6_solicited;
}

/**
 * ipor_ip_next_hop() - find the IP address that a packet's link address is for
 * @skb: a packet that starts with the stack's header
 * @ip: gets it, with IPv4 mapped, or stays as it is if the packet does not tell
 *
 * Context: Under RCU.
 */
void ipor_ip_next_hop(struct sk_buff *skb, struct in6_addr *ip)
{
	const struct ipor_hard_header *header = (void *)skb->data;
	struct ipor_arp_packet arp;
	struct neighbour *neigh;

	if (header->encap.proto == htons(ETH_P_ARP)) {
		if (!skb_copy_bits(skb, IPOR_HARD_LEN, &arp, sizeof(arp)) &&
		    arp.target_ip)
			ipv6_addr_set_v4mapped(arp.target_ip, ip);
		return;
	}

	/* A packet that tc has redirected here has another link's route. */
	if (!skb_valid_dst(skb) || skb_dst(skb)->dev->type != ARPHRD_INFINIBAND)
		return;

	neigh = dst_neigh_lookup_skb(skb_dst(skb), skb);
	if (!neigh)
		return;

	if (neigh->tbl->family == AF_INET)
		ipv6_addr_set_v4mapped(*(__be32 *)neigh->primary_key, ip);
	else
		*ip = *(struct in6_addr *)neigh->primary_key;
	neigh_release(neigh);
}

/* May transmit, so the caller must hold no transmit lock. */
void ipor_ip_report_too_big(struct sk_buff *skb, unsigned int mtu)
{
	if (!skb_valid_dst(skb) || !pskb_inet_may_pull(skb))
		return;

	skb_dst_update_pmtu_no_confirm(skb, mtu);
	if (skb->protocol == htons(ETH_P_IP))
		icmp_ndo_send(skb, ICMP_DEST_UNREACH, ICMP_FRAG_NEEDED,
			      htonl(mtu));
	else if (skb->protocol == htons(ETH_P_IPV6) && ipv6_mod_enabled())
		icmpv6_ndo_send(skb, ICMPV6_PKT_TOOBIG, 0, mtu);
}
