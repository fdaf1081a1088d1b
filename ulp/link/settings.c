// SPDX-License-Identifier: GPL-2.0
/* Passes each of net/'s settings to the layer that owns it. */

#include "io/xdp.h"
#include "link/link.h"

/**
 * ipor_link_mode() - read a link's mode
 * @link: the link
 *
 * Return: the mode.
 */
enum ipor_mode ipor_link_mode(const struct ipor_link *link)
{
	return ipor_rc_mode(&link->rc);
}

/**
 * ipor_link_set_mode() - set a link's mode
 * @link: the link
 * @mode: the mode
 *
 * Context: RTNL.
 */
void ipor_link_set_mode(struct ipor_link *link, enum ipor_mode mode)
{
	ipor_rc_set_mode(&link->rc, mode);
}

/**
 * ipor_link_guid() - read the GUID that a link was given
 * @link: the link
 *
 * Return: the GUID, or 0 if the link follows its port's.
 */
__be64 ipor_link_guid(const struct ipor_link *link)
{
	return READ_ONCE(link->binding.alias_guid);
}

/**
 * ipor_link_set_guid() - give an InfiniBand link another GUID
 * @link: the link
 * @guid: its port's own, or an alias that the port has or will get
 *
 * Context: RTNL.
 */
void ipor_link_set_guid(struct ipor_link *link, __be64 guid)
{
	ipor_binding_set_guid(&link->binding, guid);
	memcpy(&link->addr.gid.s6_addr32[2], &guid, sizeof(guid));
	link->changed(link->ctx.dev, IPOR_CHANGE_ADDRESS);
	ipor_wake(&link->ctx, IPOR_EVENT_RESTART);
}

/**
 * ipor_link_umcast() - read whether groups are left to programs that join them
 * @link: the link
 *
 * Return: the setting.
 */
bool ipor_link_umcast(const struct ipor_link *link)
{
	return ipor_groups_umcast(&link->groups);
}

/**
 * ipor_link_set_umcast() - set whether groups are left to programs that join
 *	them
 * @link: the link
 * @umcast: the setting
 */
void ipor_link_set_umcast(struct ipor_link *link, bool umcast)
{
	ipor_groups_set_umcast(&link->groups, umcast);
	if (netif_running(link->ctx.dev))
		ipor_link_set_rx_mode(link);
}

/**
 * ipor_link_set_rx_mode() - follow the netdev's multicast list
 * @link: the link
 *
 * Context: Any.
 */
void ipor_link_set_rx_mode(struct ipor_link *link)
{
	ipor_wake(&link->ctx, IPOR_EVENT_RX_MODE);
}

/**
 * ipor_link_set_xdp() - attach, replace or detach an XDP program
 * @link: the link
 * @prog: the new one, or NULL
 *
 * The vendor runs no program, so a link on its datapath restarts with verbs.
 *
 * Context: RTNL.
 * Return: 0, or a negative errno.
 */
int ipor_link_set_xdp(struct ipor_link *link, struct bpf_prog *prog)
{
	int err = ipor_xdp_set(&link->io, prog);

	if (!err && prog && ipor_ud_wants_vendor(&link->ud)) {
		ipor_ud_leave_vendor(&link->ud, IPOR_REASON_XDP);
		ipor_wake(&link->ctx, IPOR_EVENT_RESTART);
	}
	/* Inbound lanes close while there is a program. */
	ipor_wake(&link->ctx, IPOR_EVENT_RC);
	return err;
}

/**
 * ipor_link_get_rings() - read the sizes of the UD rings
 * @link: the link
 * @now: gets those in use
 * @most: gets the largest possible
 *
 * Context: RTNL.
 */
void ipor_link_get_rings(const struct ipor_link *link, struct ipor_sizes *now,
			 struct ipor_sizes *most)
{
	ipor_ud_get_rings(&link->ud, now, most);
}

/**
 * ipor_link_set_rings() - resize the UD rings, or fail and change nothing
 * @link: the link
 * @sizes: the new sizes
 *
 * Context: RTNL.
 * Return: 0, or a negative errno.
 */
int ipor_link_set_rings(struct ipor_link *link, const struct ipor_sizes *sizes)
{
	return ipor_ud_set_rings(&link->ud, sizes);
}

/**
 * ipor_link_get_channels() - read how many queues are in use each way
 * @link: the link
 * @now: gets those in use
 * @most: gets the largest possible
 *
 * Every queue stays built, and a channel count only chooses those to use.
 *
 * Context: RTNL.
 */
void ipor_link_get_channels(const struct ipor_link *link,
			    struct ipor_sizes *now, struct ipor_sizes *most)
{
	const struct net_device *dev = link->ctx.dev;

	now->tx = dev->real_num_tx_queues;
	now->rx = ipor_rc_rx_channels(&link->rc);
	most->tx = min(link->io.nr_queues, dev->num_tx_queues);
	most->rx = dev->real_num_rx_queues;
}

/**
 * ipor_link_set_rx_channels() - choose how many queues receive
 * @link: the link
 * @count: the number
 *
 * Context: RTNL.
 */
void ipor_link_set_rx_channels(struct ipor_link *link, unsigned int count)
{
	bool vendor = ipor_ud_uses_vendor(&link->ud);

	/* The vendor has a queue for each CPU, too many to have an SRQ each. */
	if (vendor)
		count = min_t(unsigned int, count, IPOR_USUAL_QUEUES);
	ipor_steering_set_channels(&link->io.steering, vendor ? 1 : count);
	ipor_rc_set_rx_channels(&link->rc, count);
}

/* Under RTNL: the vendor now has steering rules, or has none. */
void ipor_link_set_rx_rules(struct ipor_link *link, bool any)
{
	ipor_rc_set_rx_rules(&link->rc, any);
}

/* Under RTNL: the user now wants a timestamp on every packet, or does not. */
void ipor_link_set_rx_stamps(struct ipor_link *link, bool all)
{
	ipor_rc_set_rx_stamps(&link->rc, all);
}

/**
 * ipor_link_get_coalesce() - read the interrupt moderation
 * @link: the link
 * @coalesce: the settings
 *
 * Context: RTNL.
 * Return: 0, or a negative errno.
 */
int ipor_link_get_coalesce(const struct ipor_link *link,
			   struct ipor_coalesce *coalesce)
{
	return ipor_moderation_get(&link->io, coalesce);
}

/**
 * ipor_link_set_coalesce() - set the interrupt moderation
 * @link: the link
 * @coalesce: the settings
 *
 * Context: RTNL.
 * Return: 0, or a negative errno.
 */
int ipor_link_set_coalesce(struct ipor_link *link,
			   const struct ipor_coalesce *coalesce)
{
	return ipor_moderation_set(&link->io, coalesce);
}
