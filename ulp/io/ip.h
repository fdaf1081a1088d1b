/* SPDX-License-Identifier: GPL-2.0 */
/* The little that a link must know about the protocols above it. */
#ifndef _IPOR_IO_IP_H
#define _IPOR_IO_IP_H

#include <linux/skbuff.h>
#include <linux/tcp.h>
#include <linux/udp.h>
#include <net/ip.h>

#include "wire.h"

bool ipor_ip_is_ndisc(const struct sk_buff *skb, int offset);
bool ipor_ip_discovery_sender(const struct sk_buff *skb,
			      struct ipor_addr *sender);
bool ipor_ip_is_announcement(const struct sk_buff *skb);
void ipor_ip_next_hop(struct sk_buff *skb, struct in6_addr *ip);
void ipor_ip_report_too_big(struct sk_buff *skb, unsigned int mtu);

/* Is the packet at @offset ARP or neighbour discovery? */
static inline bool ipor_ip_is_discovery(const struct sk_buff *skb, int offset,
					__be16 proto)
{
	if (proto == htons(ETH_P_IPV6))
		return ipor_ip_is_ndisc(skb, offset);
	return proto == htons(ETH_P_ARP) || proto == htons(ETH_P_RARP);
}

/* The shortest IP header, or INT_MAX if the packet is not IP */
static inline int ipor_ip_min_header_len(__be16 proto)
{
	if (proto == htons(ETH_P_IP))
		return sizeof(struct iphdr);
	return proto == htons(ETH_P_IPV6) ? sizeof(struct ipv6hdr) : INT_MAX;
}

/*
 * Is the partial checksum that of a TCP or UDP header which directly follows
 * the IP header at @offset? Only such a checksum may stay partial, since NAT
 * and many adapters take any partial checksum for it. A router also looks for a
 * GSO packet's transport header where IPv6's extension headers are.
 */
static __always_inline bool ipor_ip_is_outer_csum(const struct sk_buff *skb,
						  int offset, __be16 proto)
{
	int start = skb_checksum_start_offset(skb) - offset;
	const struct ipv6hdr *ip6 = (void *)skb->data + offset;
	const struct iphdr *ip = (void *)skb->data + offset;
	u8 transport;

	/* Packet sockets may ask for any start. What precedes it is linear. */
	if (start < ipor_ip_min_header_len(proto))
		return false;

	if (proto == htons(ETH_P_IP) && start == ip->ihl * 4 &&
	    !ip_is_fragment(ip))
		transport = ip->protocol;
	else if (proto == htons(ETH_P_IPV6) && start == sizeof(*ip6))
		transport = ip6->nexthdr;
	else
		return false;

	if (transport == IPPROTO_UDP)
		return skb->csum_offset == offsetof(struct udphdr, check);
	return transport == IPPROTO_TCP &&
	       skb->csum_offset == offsetof(struct tcphdr, check);
}

/* The IP socket of this host that sent @skb, or NULL if it is forwarded */
static inline struct sock *ipor_skb_socket(const struct sk_buff *skb)
{
	struct sock *sk = skb->sk;

	return sk && (sk->sk_family == AF_INET || sk->sk_family == AF_INET6) ?
	       sk : NULL;
}

static inline bool ipor_sock_is_tcp(const struct sock *sk)
{
	return sk_fullsock(sk) && sk->sk_type == SOCK_STREAM &&
	       sk->sk_protocol == IPPROTO_TCP;
}

static inline bool ipor_skb_is_tcp_gso(const struct sk_buff *skb)
{
	return skb_is_gso(skb) && skb_is_gso_tcp(skb);
}

#endif /* _IPOR_IO_IP_H */
