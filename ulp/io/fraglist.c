// SPDX-License-Identifier: GPL-2.0
/*
 * GRO merges more Ethernet frames than one skb has fragments for, and puts the
 * rest in a frag_list. The stack would cut most such packets into single
 * segments. This makes one GSO packet of each member instead, which takes the
 * member's pages.
 */

#include <net/tcp.h>

#include "io/fraglist.h"
#include "io/ip.h"

/* @skb has a frag_list, and starts with the stack's header. */
bool ipor_fraglist_can_cut(struct sk_buff *skb)
{
	struct sk_buff *member;

	if (!ipor_skb_is_tcp_gso(skb) || skb->encapsulation ||
	    skb->ip_summed != CHECKSUM_PARTIAL || skb_zcopy(skb) ||
	    skb->len - IPOR_HARD_LEN > IPOR_MAX_IP_LEN ||
	    skb_network_offset(skb) != IPOR_HARD_LEN ||
	    skb_checksum_start(skb) != skb_transport_header(skb) ||
	    !ipor_ip_is_outer_csum(skb, IPOR_HARD_LEN, skb->protocol) ||
	    skb_tcp_all_headers(skb) > skb_headlen(skb) || tcp_hdr(skb)->urg)
		return false;

	skb_walk_frags(skb, member)
		if (skb_has_frag_list(member) || skb_zcopy(member))
			return false;
	return true;
}

/*
 * Give @piece the pages of @part. A page pool takes back only a page with no
 * other holder, so they move unless a capture also has @skb.
 */
static void ipor_fraglist_take_pages(struct sk_buff *piece,
				     const struct sk_buff *skb,
				     struct sk_buff *part)
{
	bool move = !skb_shared(skb) && !skb_cloned(skb) &&
		    !skb_shared(part) && !skb_cloned(part);
	struct skb_shared_info *info = skb_shinfo(part);
	const skb_frag_t *frag;
	u32 i;

	for (i = 0, frag = info->frags; i < info->nr_frags; i++, frag++) {
		if (!move)
			get_page(skb_frag_page(frag));
		skb_add_rx_frag(piece, i, skb_frag_page(frag),
				skb_frag_off(frag), skb_frag_size(frag),
				skb_frag_size(frag));
	}
	if (!move)
		return;

	info->nr_frags = 0;
	if (compat_skb_recycles(part))
		skb_mark_for_recycle(piece);
}

/* A packet with the headers of @skb, and the data of @part after @skip bytes */
static struct sk_buff *ipor_fraglist_make_piece(const struct sk_buff *skb,
						struct sk_buff *part, u32 skip)
{
	u32 headers = skb_tcp_all_headers(skb), headroom = skb_headroom(skb);
	u32 linear = skb_headlen(part) - skip;
	struct sk_buff *piece;

	piece = alloc_skb(headroom + headers + linear,
			  GFP_ATOMIC | __GFP_NOWARN);
	if (!piece)
		return NULL;

	skb_reserve(piece, headroom);
	skb_put_data(piece, skb->data, headers);
	skb_put_data(piece, part->data + skip, linear);
	skb_copy_header(piece, skb);
	ipor_fraglist_take_pages(piece, skb, part);
	return piece;
}

/* Make the headers of @piece fit the payload at @offset in that of @skb. */
static void ipor_fraglist_fix_headers(struct sk_buff *piece,
				      const struct sk_buff *skb, u32 offset)
{
	u32 payload = piece->len - skb_tcp_all_headers(piece);
	struct skb_shared_info *info = skb_shinfo(piece);
	int start = skb_transport_offset(piece);
	struct tcphdr *tcp = tcp_hdr(piece);
	struct iphdr *ip = ip_hdr(piece);

	if (piece->protocol == htons(ETH_P_IPV6)) {
		ipv6_hdr(piece)->payload_len = htons(piece->len - start);
	} else {
		ip->tot_len = htons(piece->len - IPOR_HARD_LEN);
		if (!(info->gso_type & SKB_GSO_TCP_FIXEDID))
			be16_add_cpu(&ip->id,
				     DIV_ROUND_UP(offset, info->gso_size));
		ip_send_check(ip);
	}

	be32_add_cpu(&tcp->seq, offset);
	if (offset)
		tcp->cwr = 0;
	if (offset + piece->len < skb->len)
		tcp_flag_word(tcp) &= ~(TCP_FLAG_FIN | TCP_FLAG_PSH);
	inet_proto_csum_replace4(&tcp->check, piece, htonl(skb->len - start),
				 htonl(piece->len - start), true);

	info->gso_segs = DIV_ROUND_UP(payload, info->gso_size);
	if (info->gso_segs <= 1)
		skb_gso_reset(piece);
}

/* Consumes @skb. Returns a list, or NULL after a counted drop. */
struct sk_buff *ipor_fraglist_cut(struct ipor_ctx *ctx, struct sk_buff *skb)
{
	struct sk_buff *pieces = NULL, **tail = &pieces, *part = skb;
	u32 headers, offset = 0;

	/* Generic XDP, for one, sends without asking what the link takes. */
	if (!ipor_fraglist_can_cut(skb)) {
		ipor_drop(ctx, skb, IPOR_STAT_TX_OFFLOAD);
		return NULL;
	}

	headers = skb_tcp_all_headers(skb);
	while (part) {
		*tail = ipor_fraglist_make_piece(skb, part,
						 part == skb ? headers : 0);
		if (!*tail) {
			kfree_skb_list(pieces);
			ipor_drop(ctx, skb, IPOR_STAT_TX_NO_MEMORY);
			return NULL;
		}

		ipor_fraglist_fix_headers(*tail, skb, offset);
		offset += (*tail)->len - headers;
		tail = &(*tail)->next;
		part = part == skb ? skb_shinfo(skb)->frag_list : part->next;
	}
	consume_skb(skb);
	return pieces;
}
