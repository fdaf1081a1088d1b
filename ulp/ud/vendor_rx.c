// SPDX-License-Identifier: GPL-2.0
/*
 * The vendor passes its packets straight to the stack, so a link sees them
 * through a tap. That runs before tc, which may redirect them for good.
 */

#include "io/ip.h"
#include "ud/vendor.h"

static void ipor_vendor_inspect(struct ipor_vendor *vendor,
				const struct sk_buff *skb)
{
	struct ipor_ud *ud = vendor->ud;

	if (skb->pkt_type != PACKET_HOST) {
		/* Verbs have received and seen this one. */
		if (!vendor->owns_qp)
			return;
		if (skb->pkt_type == PACKET_MULTICAST)
			ipor_count(vendor->ctx, IPOR_STAT_RX_MULTICAST);
	}
	if (unlikely(ipor_ip_is_discovery(skb, 0, skb->protocol)) &&
	    ipor_io_is_live(ud->io)) {
		struct ipor_discovery discovery = {
			.multicast	= skb->pkt_type != PACKET_HOST,
			.announcement	= ipor_ip_is_announcement(skb),
		};

		if (ipor_ip_discovery_sender(skb, &discovery.sender))
			ud->discovered(ud, &discovery);
	}
}

static int ipor_vendor_tap(struct sk_buff *skb, struct net_device *dev,
			   struct packet_type *tap, struct net_device *orig_dev)
{
	struct ipor_vendor *vendor = container_of(tap, typeof(*vendor), tap);

	if (compat_tap_is_outgoing(skb)) {
		consume_skb(skb);
		return NET_RX_SUCCESS;
	}

	ipor_vendor_inspect(vendor, skb);
	/* The stack takes a packet for handled even if only a tap gets it. */
	if (unlikely(!skb_shared(skb)))
		ipor_drop(vendor->ctx, skb, IPOR_STAT_RX_PROTOCOL);
	else
		consume_skb(skb);
	return NET_RX_SUCCESS;
}

/* The tap is kept in the netdev, and so follows it to any namespace. */
void ipor_vendor_add_tap(struct ipor_vendor *vendor)
{
	vendor->tap = (struct packet_type) {
		.type	= htons(ETH_P_ALL),
		.dev	= vendor->ctx->dev,
		.func	= ipor_vendor_tap,
		COMPAT_IGNORE_OUTGOING,
	};
	dev_add_pack(&vendor->tap);
}

/* Under RTNL: the vendor now has steering rules, or has none. */
void ipor_ud_set_rx_rules(struct ipor_ud *ud, bool any)
{
	WRITE_ONCE(ud->vendor->has_rules, any);
}

/* Under RTNL: the user now wants a timestamp on every packet, or does not. */
void ipor_ud_set_rx_stamps(struct ipor_ud *ud, bool all)
{
	WRITE_ONCE(ud->vendor->stamps_all, all);
}

/* Any context: has the user set something that a connection would bypass? */
bool ipor_ud_needs_all_packets(const struct ipor_ud *ud)
{
	const struct ipor_vendor *vendor = ud->vendor;

	if (!ipor_ud_uses_vendor(ud))
		return false;

	return READ_ONCE(vendor->stamps_all) || READ_ONCE(vendor->has_rules) ||
	       (vendor->parent && READ_ONCE(vendor->parent->has_rules));
}
