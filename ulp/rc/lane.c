// SPDX-License-Identifier: GPL-2.0
/* The lane header, which lets a packet cross with its offloads still to do. */

#include <linux/virtio_net.h>

#include "compat.h"
#include "io/ip.h"
#include "rc/lane.h"
#include "rc/tunnel.h"

/* What this kernel can receive */
u16 ipor_lane_features(void)
{
	u16 features = IPOR_HAVE_VNET_UDP_GSO ? IPOR_LANE_F_UDP_GSO : 0;

	if (IPOR_HAVE_BIG_IPV4)
		features |= IPOR_LANE_F_BIG_IPV4;
	if (IPOR_HAVE_BIG_IPV6)
		features |= IPOR_LANE_F_BIG_IPV6;
	return features;
}

static bool ipor_lane_may_be_big(const struct sk_buff *skb, u16 features)
{
	unsigned int type = skb_shinfo(skb)->gso_type;

	if (!skb_is_gso(skb) || skb->encapsulation)
		return false;
	if (type & SKB_GSO_TCPV4)
		return features & IPOR_LANE_F_BIG_IPV4;
	return type & SKB_GSO_TCPV6 && features & IPOR_LANE_F_BIG_IPV6;
}

/* The longest IP packet like @skb that the peer takes */
unsigned int ipor_lane_max_len(const struct sk_buff *skb,
			       const struct ipor_offer *offer)
{
	if (offer->mtu <= IPOR_MAX_IP_LEN ||
	    ipor_lane_may_be_big(skb, offer->features))
		return offer->mtu;
	return IPOR_MAX_IP_LEN;
}

bool ipor_lane_carries_checksum(const struct sk_buff *skb)
{
	const struct ipor_hard_header *header = (void *)skb->data;

	return ipor_ip_is_outer_csum(skb, IPOR_HARD_LEN, header->encap.proto);
}

/* @len is that of the IP packet. */
static bool ipor_lane_has_few_segments(const struct sk_buff *skb,
				       unsigned int len)
{
	return len <= skb_shinfo(skb)->gso_size * IPOR_MAX_SEGMENTS;
}

bool ipor_lane_carries_gso(const struct sk_buff *skb, u16 features)
{
	if (skb->ip_summed != CHECKSUM_PARTIAL ||
	    !ipor_lane_has_few_segments(skb, skb->len - IPOR_HARD_LEN))
		return false;
	if (ipor_tunnel_payload(skb))
		return ipor_tunnel_crosses_whole(skb);
	return ipor_lane_carries_checksum(skb) &&
	       (skb_is_gso_tcp(skb) || features & IPOR_LANE_F_UDP_GSO);
}

/* Replace the stack's link header with the lane's. */
int ipor_lane_encode(struct sk_buff *skb)
{
	struct ipor_lane_header *header;
	struct virtio_net_hdr vnet;
	int err;

	err = skb_cow_head(skb, 0);
	if (unlikely(err))
		return err;

	__skb_pull(skb, IPOR_HARD_LEN);
	err = virtio_net_hdr_from_skb(skb, &vnet, true, false, 0);

	/* Both headers end in struct ipor_encap, so that is in place. */
	header = __skb_push(skb, IPOR_LANE_HLEN);
	header->vnet = vnet;
	header->tunnel = ipor_tunnel_payload(skb);
	header->reserved = 0;
	return err;
}

/* Count a GSO packet's segments, as GRO would have for TCP's statistics. */
static int ipor_lane_count_segments(struct sk_buff *skb)
{
	int headers = skb_checksum_start_offset(skb);
	struct skb_shared_info *info;
	const struct tcphdr *tcp;

	if (!ipor_lane_has_few_segments(skb, skb->len))
		return -EINVAL;

	if (skb_is_gso_tcp(skb)) {
		if (!pskb_may_pull(skb, headers + sizeof(*tcp)))
			return -EINVAL;
		tcp = (void *)skb->data + headers;
		headers += tcp->doff * 4;
	} else {
		headers += sizeof(struct udphdr);
	}
	if (headers >= skb->len)
		return -EINVAL;

	info = skb_shinfo(skb);
	info->gso_segs = DIV_ROUND_UP(skb->len - headers, info->gso_size);
	return 0;
}

static bool ipor_lane_gso_is_sound(const struct virtio_net_hdr *vnet,
				   __be16 proto)
{
	u8 type = vnet->gso_type & ~VIRTIO_NET_HDR_GSO_ECN;

	if (proto == htons(ETH_P_IP))
		return type != VIRTIO_NET_HDR_GSO_UDP &&
		       type != VIRTIO_NET_HDR_GSO_TCPV6;
	return proto == htons(ETH_P_IPV6) && type != VIRTIO_NET_HDR_GSO_UDP &&
	       type != VIRTIO_NET_HDR_GSO_TCPV4;
}

/* Apply a peer's header, which is not trusted, to the IP packet in @skb. */
int ipor_lane_decode(struct sk_buff *skb, const struct ipor_lane_header *header)
{
	const struct virtio_net_hdr *vnet = &header->vnet;
	bool big = skb->len > IPOR_MAX_IP_LEN;
	u8 tunnel = header->tunnel;
	int err;

	if (!vnet->flags && !vnet->gso_type && !tunnel && !big)
		return 0;

	/*
	 * GSO needs a partial checksum, and the protocol has no other flag. The
	 * stack does not verify a partial checksum: RC's ICRC stands in for it.
	 */
	if (vnet->flags != VIRTIO_NET_HDR_F_NEEDS_CSUM)
		return -EINVAL;
	/* Linux 6.1 would let a checksum be written over the IP header. */
	if (__virtio16_to_cpu(true, vnet->csum_start) <
	    ipor_ip_min_header_len(skb->protocol))
		return -EINVAL;
	if (vnet->gso_type && !tunnel &&
	    !ipor_lane_gso_is_sound(vnet, skb->protocol))
		return -EINVAL;
	/* RHEL 9 would take this size, and crash when it segments. */
	if (vnet->gso_type &&
	    __virtio16_to_cpu(true, vnet->gso_size) == GSO_BY_FRAGS)
		return -EINVAL;

	skb_reset_network_header(skb);
	err = virtio_net_hdr_to_skb(skb, vnet, true);
	if (err)
		return err;

	if (tunnel)
		err = ipor_tunnel_restore(skb, tunnel);
	else if (!ipor_ip_is_outer_csum(skb, 0, skb->protocol))
		err = -EINVAL;
	if (err)
		return err;

	if (big && !ipor_lane_may_be_big(skb, ipor_lane_features()))
		return -EINVAL;
	return skb_is_gso(skb) ? ipor_lane_count_segments(skb) : 0;
}
