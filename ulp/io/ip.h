/* SPDX-License-Identifier: GPL-2.0 */
/* The little that a link must know about the protocols above it. */
#ifndef _IPOR_IO_IP_H
#define _IPOR_IO_IP_H

#include <linux/skbuff.h>
#include <linux/tcp.h>
#include <linux/udp.h>

#include "wire.h"

bool ipor_ip_is_ndisc(const struct sk_buff *skb, int offset);
bool ipor_ip_discovery_sender(const struct sk_buff *skb,
			      struct ipor_addr *sender);
bool ipor_ip_is_announcement(const struct sk_buff *skb);
void ipor_ip_report_too_big(struct sk_buff *skb, unsigned int mtu);

/* Is the packet at @offset ARP or neighbour discovery? */
static inline bool ipor_ip_is_discovery(const struct sk_buff *skb, int offset,
					__be16 proto)
{
	if (proto == htons(ETH_P_IPV6))
		return ipor_ip_is_ndisc(skb, offset);
	return proto == htons(ETH_P_ARP) || proto == htons(ETH_P_RARP);
}

/* Is @protocol TCP or UDP, and does the partial checksum go into its field? */
static inline bool ipor_ip_is_transport_csum(const struct sk_buff *skb,
					     u8 protocol)
{
	if (protocol == IPPROTO_UDP)
		return skb->csum_offset == offsetof(struct udphdr, check);
	return protocol == IPPROTO_TCP &&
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
