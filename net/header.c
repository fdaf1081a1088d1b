// SPDX-License-Identifier: GPL-2.0
/*
 * The link header. The wire carries no addresses, so the stack passes the
 * destination in front of the real header. Nothing here may use the private
 * area: a bond borrows these operations for itself.
 */

#include <net/neighbour.h>

#include "netdev.h"

void ipor_header_fill(struct ipor_hard_header *header, __be16 proto, const void *dest)
{
	if (dest)
		memcpy(header->dest, dest, sizeof(header->dest));
	else
		memset(header->dest, 0, sizeof(header->dest));
	header->encap.proto = proto;
	header->encap.reserved = 0;
}

static int ipor_header_create(struct sk_buff *skb, struct net_device *dev,
			      unsigned short type, const void *daddr,
			      const void *saddr, unsigned int len)
{
	ipor_header_fill(skb_push(skb, IPOR_HARD_LEN), htons(type), daddr);
	return IPOR_HARD_LEN;
}

static struct ipor_hard_header *ipor_cached_header(struct hh_cache *hh)
{
	return (void *)hh->hh_data + HH_DATA_OFF(IPOR_HARD_LEN);
}

static int ipor_header_cache(const struct neighbour *neigh, struct hh_cache *hh,
			     __be16 type)
{
	BUILD_BUG_ON(sizeof(hh->hh_data) < HH_DATA_ALIGN(IPOR_HARD_LEN));

	ipor_header_fill(ipor_cached_header(hh), type, neigh->ha);
	/* Pairs with the lockless read in neigh_output(). */
	smp_store_release(&hh->hh_len, IPOR_HARD_LEN);
	return 0;
}

static void ipor_header_cache_update(struct hh_cache *hh,
				     const struct net_device *dev,
				     const unsigned char *haddr)
{
	memcpy(ipor_cached_header(hh)->dest, haddr, INFINIBAND_ALEN);
}

const struct header_ops ipor_header_ops = {
	.create		= ipor_header_create,
	.cache		= ipor_header_cache,
	.cache_update	= ipor_header_cache_update,
};

/* Put a link header in front of a received packet, for GRO and packet sockets. */
void ipor_netdev_push_header(struct sk_buff *skb)
{
	skb_set_mac_header(skb, -(int)IPOR_HARD_LEN);
	ipor_header_fill((void *)skb_mac_header(skb), skb->protocol, NULL);
}
