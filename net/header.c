// SPDX-License-Identifier: GPL-2.0
/*
 * The link header. The wire carries no addresses, so the stack passes the
 * destination in front of the real header. Nothing here may use the private
 * area: a bond borrows these operations for itself.
 */

#include "io/fraglist.h"
#include "netdev.h"

/* The bytes that @member lacks to take @len more in front of its IP header */
static int ipor_member_shortfall(const struct sk_buff *member, int len)
{
	return max(len - (int)(skb_network_header(member) - member->head), 0);
}

/* Clones of @skb share its list, so each member is replaced, not changed. */
static int ipor_fraglist_expand(struct sk_buff *skb, int len)
{
	struct sk_buff **link, *old, *new;

	if (skb_unclone(skb, GFP_ATOMIC))
		return -ENOMEM;

	for (link = &skb_shinfo(skb)->frag_list; (old = *link);
	     link = &new->next) {
		int extra = SKB_DATA_ALIGN(ipor_member_shortfall(old, len));

		new = skb_clone(old, GFP_ATOMIC);
		if (!new || pskb_expand_head(new, extra, 0, GFP_ATOMIC)) {
			kfree_skb(new);
			return -ENOMEM;
		}

		/*
		 * skb_segment() must check before it takes the new head for a
		 * page.
		 */
		if (old->head_frag)
			skb_shinfo(skb)->gso_type |= SKB_GSO_DODGY;
		/* The truesize of @skb includes this. */
		new->truesize = old->truesize;
		new->next = old->next;
		*link = new;
		consume_skb(old);
	}
	return 0;
}

/*
 * To segment a packet that rx-gro-list built, the core copies the link header
 * and any tunnel's into each member of its list, and assumes that they fit. The
 * device that received the members may have left room only for Ethernet's.
 */
static int ipor_fraglist_make_room(struct sk_buff *skb)
{
	struct sk_buff *member;
	int len;

	if (!(skb_shinfo(skb)->gso_type & SKB_GSO_FRAGLIST))
		return 0;

	len = skb->encapsulation ? skb_inner_network_offset(skb) :
				   skb_network_offset(skb);
	skb_walk_frags(skb, member)
		if (ipor_member_shortfall(member, len))
			return ipor_fraglist_expand(skb, len);
	return 0;
}

/* The core and the qdiscs call this before they segment a packet. */
netdev_features_t ipor_features_check(struct sk_buff *skb,
				      struct net_device *dev,
				      netdev_features_t features)
{
	if (likely(!skb_has_frag_list(skb)))
		return features;

	/* We cannot drop here, but GSO drops a packet without a protocol. */
	if (ipor_fraglist_make_room(skb))
		skb->protocol = 0;
	if (!ipor_fraglist_can_cut(skb))
		features &= ~NETIF_F_FRAGLIST;
	return features;
}

static int ipor_header_create(struct sk_buff *skb, struct net_device *dev,
			      unsigned short type, const void *daddr,
			      const void *saddr, unsigned int len)
{
	/*
	 * A netfilter flowtable forwards with whatever headroom the packet came
	 * with.
	 */
	if (unlikely(skb_headroom(skb) < IPOR_HARD_LEN) &&
	    skb_cow_head(skb, IPOR_HARD_LEN))
		return -ENOMEM;

	ipor_header_fill(__skb_push(skb, IPOR_HARD_LEN), htons(type), daddr);

	/* A bond, or a device that tc picks, skips ipor_features_check(). */
	if (unlikely(skb_has_frag_list(skb)) && ipor_fraglist_make_room(skb))
		return -ENOMEM;
	return IPOR_HARD_LEN;
}

/* There is no cache: a packet with a cached header would miss the checks. */
const struct header_ops ipor_header_ops = {
	.create	= ipor_header_create,
};
