/* SPDX-License-Identifier: GPL-2.0 */
/* Shims for skbs and their pages. */
#ifndef _IPOR_COMPAT_SKB_H
#define _IPOR_COMPAT_SKB_H

#include <linux/icmpv6.h>
#include <linux/skbuff.h>
#include <linux/tcp.h>
#include <net/gso.h>
#include <net/icmp.h>
#include <net/ipv6.h>
#include <net/page_pool/helpers.h>

/* The plain functions read IP's options from skb->cb, which qdiscs and IPoR overwrite. */
#if !IPOR_HAVE_ICMP_NDO_SEND
static inline struct sk_buff *compat_clear_cb(struct sk_buff *skb)
{
	memset(skb->cb, 0, sizeof(skb->cb));
	return skb;
}

#define icmp_ndo_send(skb, ...) icmp_send(compat_clear_cb(skb), __VA_ARGS__)
#define icmpv6_ndo_send(skb, ...) icmpv6_send(compat_clear_cb(skb), __VA_ARGS__)
#endif

/* Without recycling, a page leaves its pool for good when an skb takes it. */
#if IPOR_HAVE_PAGE_RECYCLING
#define compat_release_page(...) do { } while (0)
#define compat_skb_recycles(skb) ((skb)->pp_recycle)
#else
#define compat_skb_recycles(skb) false
#define compat_release_page page_pool_release_page
#define skb_mark_for_recycle(...) do { } while (0)
#define page_pool_alloc_frag(...) NULL
#endif

#ifdef PP_FLAG_PAGE_FRAG
#define COMPAT_PP_FLAG_PAGE_FRAG PP_FLAG_PAGE_FRAG
#else
#define COMPAT_PP_FLAG_PAGE_FRAG 0
#endif

#if IPOR_HAVE_POOL_NETDEV
#define compat_pool_set_netdev(params, dev) ((params)->netdev = (dev))
#else
#define compat_pool_set_netdev(...) do { } while (0)
#endif

#if !IPOR_HAVE_DROP_REASONS
#define SKB_DROP_REASON_CPU_BACKLOG 0
#define SKB_DROP_REASON_DEV_HDR 0
#define SKB_DROP_REASON_DEV_READY 0
#define SKB_DROP_REASON_FULL_RING 0
#define SKB_DROP_REASON_NEIGH_CREATEFAIL 0
#define SKB_DROP_REASON_NEIGH_FAILED 0
#define SKB_DROP_REASON_NEIGH_QUEUEFULL 0
#define SKB_DROP_REASON_NOMEM 0
#define SKB_DROP_REASON_PKT_TOO_BIG 0
#define SKB_DROP_REASON_SKB_GSO_SEG 0
#define SKB_DROP_REASON_UNHANDLED_PROTO 0
#define kfree_skb_reason(skb, ...) kfree_skb(skb)
#endif

#if !IPOR_HAVE_TCP_ALL_HEADERS
#define skb_tcp_all_headers(skb) (skb_transport_offset(skb) + tcp_hdrlen(skb))
#endif

/*
 * Older kernels give a TCP GSO packet above 64 KiB a jumbo option in IPv6. Lanes
 * carry none, and Linux 6.1 can segment such a packet only behind an Ethernet header.
 */
#if IPOR_HAVE_PLAIN_BIG_IPV6 || !IPOR_HAVE_BIG_IPV6
#define compat_remove_jumbo(...) 0
#define compat_add_jumbo(...) 0
#define COMPAT_JUMBO_LEN 0
#else
#define COMPAT_JUMBO_LEN ((u32)sizeof(struct hop_jumbo_hdr))

static inline int compat_remove_jumbo(struct sk_buff *skb)
{
	const int len = sizeof(struct hop_jumbo_hdr);
	int next = ipv6_has_hopopt_jumbo(skb);

	if (!next)
		return 0;
	if (skb_cow_head(skb, 0))
		return -ENOMEM;

	ipv6_hdr(skb)->nexthdr = next;
	memmove(skb->data + len, skb->data, skb_network_offset(skb) + sizeof(struct ipv6hdr));
	__skb_pull(skb, len);
	skb->network_header += len;
	skb_reset_mac_header(skb);
	return 0;
}

/* @skb starts with its IP header, and keeps @headroom in front of that. */
static inline int compat_add_jumbo(struct sk_buff *skb, unsigned int headroom)
{
	struct hop_jumbo_hdr jumbo = {
		.nexthdr	= IPPROTO_TCP,
		.tlv_type	= IPV6_TLV_JUMBO,
		.tlv_len	= sizeof(jumbo.jumbo_payload_len),
	};

	if (skb->protocol != htons(ETH_P_IPV6) || ipv6_hdr(skb)->payload_len)
		return 0;
	if (skb_cow_head(skb, headroom + sizeof(jumbo)))
		return -ENOMEM;

	ipv6_hdr(skb)->nexthdr = NEXTHDR_HOP;
	__skb_push(skb, sizeof(jumbo));
	memmove(skb->data, skb->data + sizeof(jumbo), sizeof(struct ipv6hdr));
	skb_reset_network_header(skb);
	jumbo.jumbo_payload_len = htonl(skb->len - sizeof(struct ipv6hdr));
	memcpy(skb->data + sizeof(struct ipv6hdr), &jumbo, sizeof(jumbo));

	/* A router counts the option in each segment's length. */
	if (skb_shinfo(skb)->gso_size >= 2 * sizeof(jumbo))
		skb_shinfo(skb)->gso_size -= sizeof(jumbo);
	return 0;
}
#endif

#endif /* _IPOR_COMPAT_SKB_H */
