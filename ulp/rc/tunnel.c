// SPDX-License-Identifier: GPL-2.0
/*
 * TCP GSO packets that cross a lane inside a tunnel. The lane header says only
 * where TCP starts and whether the tunnel carries Ethernet. The receiver reads
 * the rest from the packet, so a peer cannot make the two disagree. The sender
 * reads it the same way, to learn whether the receiver will understand.
 */

#include <net/gre.h>
#include <net/ip.h>
#include <net/ipv6.h>

#include "rc/tunnel.h"

/* ip6_tunnel puts its encapsulation limit in an options header of this size. */
#define IPOR_ENCAP_LIMIT_LEN	8

/* Offsets count from the outer IP header. */
struct ipor_tunnel {
	int	start;		/* of the tunnel's own header */
	int	payload;
	int	inner_ip;
	__be16	inner_proto;
	u32	gso_type;
};

/* Step over the IP header at *@offset, which must end by @end. */
static u8 ipor_tunnel_skip_ip(const void *packet, __be16 proto, int *offset,
			      int end)
{
	const struct ipv6hdr *ip6 = packet + *offset;
	const struct iphdr *ip = packet + *offset;

	if (proto == htons(ETH_P_IPV6)) {
		*offset += sizeof(*ip6);
		return *offset <= end && ip6->version == 6 ? ip6->nexthdr :
							     IPPROTO_NONE;
	}

	*offset += sizeof(*ip);
	if (proto != htons(ETH_P_IP) || *offset > end || ip->version != 4 ||
	    ip->ihl != sizeof(*ip) / 4 || ip_is_fragment(ip))
		return IPPROTO_NONE;
	return ip->protocol;
}

static u8 ipor_tunnel_skip_outer(struct ipor_tunnel *tunnel, const void *packet,
				 __be16 proto)
{
	u8 next = ipor_tunnel_skip_ip(packet, proto, &tunnel->start,
				      tunnel->payload);
	const struct ipv6_opt_hdr *options = packet + tunnel->start;

	if (proto != htons(ETH_P_IPV6) || next != NEXTHDR_DEST)
		return next;

	tunnel->start += IPOR_ENCAP_LIMIT_LEN;
	if (tunnel->start > tunnel->payload || options->hdrlen)
		return IPPROTO_NONE;
	return options->nexthdr;
}

/* Each segment would need its own sequence number, so there may be none. */
static u32 ipor_tunnel_gre_type(const struct gre_base_hdr *gre, int len,
				__be16 payload_proto)
{
	if (len < sizeof(*gre) || gre->flags & ~(GRE_CSUM | GRE_KEY) ||
	    gre->protocol != payload_proto ||
	    len != sizeof(*gre) + GRE_HEADER_SECTION *
				  hweight16(be16_to_cpu(gre->flags)))
		return 0;
	return gre->flags & GRE_CSUM ? SKB_GSO_GRE_CSUM : SKB_GSO_GRE;
}

/* Returns the outer headers' GSO type, or 0 if they are no tunnel's. */
static u32 ipor_tunnel_type(struct ipor_tunnel *tunnel, const void *packet,
			    __be16 proto)
{
	u8 next = ipor_tunnel_skip_outer(tunnel, packet, proto);
	bool ethernet = tunnel->payload != tunnel->inner_ip;
	const struct udphdr *udp = packet + tunnel->start;
	int len = tunnel->payload - tunnel->start;
	bool ipv4 = tunnel->inner_proto == htons(ETH_P_IP);

	if (next == IPPROTO_UDP && len >= sizeof(*udp))
		return udp->check ? SKB_GSO_UDP_TUNNEL_CSUM :
				    SKB_GSO_UDP_TUNNEL;
	if (next == IPPROTO_GRE)
		return ipor_tunnel_gre_type(packet + tunnel->start, len,
					    ethernet ? htons(ETH_P_TEB) :
						       tunnel->inner_proto);
	if (next != (ipv4 ? IPPROTO_IPIP : IPPROTO_IPV6) || len || ethernet)
		return 0;
	return proto == htons(ETH_P_IP) ? SKB_GSO_IPXIP4 : SKB_GSO_IPXIP6;
}

/* @skb has a partial checksum, so what precedes that is linear. */
static bool ipor_tunnel_parse(struct ipor_tunnel *tunnel,
			      const struct sk_buff *skb, int offset,
			      __be16 proto, u8 payload)
{
	bool ipv4 = skb_shinfo(skb)->gso_type & SKB_GSO_TCPV4;
	int tcp = skb_checksum_start_offset(skb) - offset, inner;
	bool ethernet = payload == IPOR_TUNNEL_ETHERNET;
	const void *packet = skb->data + offset;
	const struct ethhdr *eth;

	if (!skb_is_gso_tcp(skb) || (!ethernet && payload != IPOR_TUNNEL_IP) ||
	    skb->csum_offset != offsetof(struct tcphdr, check) ||
	    tcp > IPOR_MAX_TUNNEL_HEADERS)
		return false;

	inner = tcp - (ipv4 ? sizeof(struct iphdr) : sizeof(struct ipv6hdr));
	*tunnel = (struct ipor_tunnel) {
		.payload	= ethernet ? inner - ETH_HLEN : inner,
		.inner_ip	= inner,
		.inner_proto	= htons(ipv4 ? ETH_P_IP : ETH_P_IPV6),
	};
	tunnel->gso_type = ipor_tunnel_type(tunnel, packet, proto);
	if (!tunnel->gso_type)
		return false;

	eth = packet + tunnel->payload;
	return (!ethernet || eth->h_proto == tunnel->inner_proto) &&
	       ipor_tunnel_skip_ip(packet, tunnel->inner_proto, &inner, tcp) ==
		       IPPROTO_TCP;
}

static u32 ipor_tunnel_gso_type(const struct sk_buff *skb)
{
	return skb_shinfo(skb)->gso_type &
	       NETIF_F_GSO_ENCAP_ALL >> NETIF_F_GSO_SHIFT;
}

/* A VLAN tag makes the inner Ethernet header pass for part of the tunnel's. */
enum ipor_tunnel_payload ipor_tunnel_payload(const struct sk_buff *skb)
{
	u32 type = ipor_tunnel_gso_type(skb);

	if (!skb_is_gso(skb) || !type)
		return IPOR_TUNNEL_NONE;
	if (!(type & (SKB_GSO_IPXIP4 | SKB_GSO_IPXIP6)) &&
	    skb->inner_network_header - skb->inner_mac_header == ETH_HLEN)
		return IPOR_TUNNEL_ETHERNET;
	return IPOR_TUNNEL_IP;
}

/* @skb starts with the stack's header, and has a partial checksum. */
bool ipor_tunnel_crosses_whole(const struct sk_buff *skb)
{
	const struct ipor_hard_header *header = (void *)skb->data;
	struct ipor_tunnel tunnel;

	return ipor_tunnel_parse(&tunnel, skb, IPOR_HARD_LEN,
				 header->encap.proto,
				 ipor_tunnel_payload(skb)) &&
	       tunnel.gso_type == ipor_tunnel_gso_type(skb);
}

/* Make a received GSO packet what it was when it left the tunnel's device. */
int ipor_tunnel_restore(struct sk_buff *skb, u8 payload)
{
	struct ipor_tunnel tunnel;

	if (!skb_is_gso(skb) ||
	    !ipor_tunnel_parse(&tunnel, skb, 0, skb->protocol, payload))
		return -EINVAL;

	skb->encapsulation = 1;
	skb_shinfo(skb)->gso_type |= tunnel.gso_type;
	skb_set_transport_header(skb, tunnel.start);
	skb_set_inner_mac_header(skb, tunnel.payload);
	skb_set_inner_network_header(skb, tunnel.inner_ip);
	skb_set_inner_transport_header(skb, skb_checksum_start_offset(skb));
	skb_set_inner_protocol(skb, payload == IPOR_TUNNEL_ETHERNET ?
				    htons(ETH_P_TEB) : tunnel.inner_proto);
	return 0;
}
