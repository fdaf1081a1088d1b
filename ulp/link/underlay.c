// SPDX-License-Identifier: GPL-2.0
/* Follows the Ethernet netdevs that RoCE links run over. */

#include <linux/rtnetlink.h>

#include "link/link.h"

/* Returns whether any link runs over @netdev. */
static bool ipor_underlay_wake(const struct net_device *netdev,
			       enum ipor_event event)
{
	struct ipor_link *link;
	bool found = false;

	spin_lock(&ipor_links_lock);
	list_for_each_entry(link, &ipor_links, node) {
		if (link->config.underlay == netdev) {
			ipor_wake(&link->ctx, event);
			found = true;
		}
	}
	spin_unlock(&ipor_links_lock);
	return found;
}

static bool ipor_is_at_or_under(struct net_device *lower,
				struct net_device *upper)
{
	return lower == upper || netdev_has_upper_dev(lower, upper);
}

static bool ipor_link_is_under(const struct ipor_link *link,
			       struct net_device *netdev)
{
	return ipor_is_at_or_under(link->ctx.dev, netdev);
}

static bool ipor_link_is_over(const struct ipor_link *link,
			      struct net_device *netdev)
{
	return ipor_is_at_or_under(netdev, link->config.underlay);
}

static bool ipor_any_roce_link(bool (*is)(const struct ipor_link *,
					  struct net_device *),
			       struct net_device *netdev)
{
	struct ipor_link *link;
	bool found = false;

	ASSERT_RTNL();
	spin_lock(&ipor_links_lock);
	list_for_each_entry(link, &ipor_links, node)
		found = found || (link->config.underlay && is(link, netdev));
	spin_unlock(&ipor_links_lock);
	return found;
}

/*
 * No RoCE link may lie under an underlay, which rules out loops and bounds the
 * depth. netdev_upper_dev_link() would do that too, but ib_core then makes GIDs
 * of the link's addresses, and can keep their references to it for ever.
 */
int ipor_underlay_check_lower(struct net_device *netdev,
			      struct netlink_ext_ack *extack)
{
	if (!ipor_any_roce_link(ipor_link_is_under, netdev))
		return 0;

	NL_SET_ERR_MSG(extack,
		       "An IPoR link's underlay cannot run over an IPoR link on RoCE");
	return -EBUSY;
}

static int
ipor_check_stacking(const struct netdev_notifier_changeupper_info *info)
{
	if (!info->linking ||
	    !ipor_any_roce_link(ipor_link_is_over, info->upper_dev))
		return 0;
	return ipor_underlay_check_lower(info->info.dev, info->info.extack);
}

static int ipor_underlay_event(struct notifier_block *block,
			       unsigned long event, void *info)
{
	struct net_device *netdev = netdev_notifier_info_to_dev(info);

	switch (event) {
	case NETDEV_PRECHANGEUPPER:
		return notifier_from_errno(ipor_check_stacking(info));
	case NETDEV_PRE_TYPE_CHANGE:
		/* A bond that is an underlay must not turn into InfiniBand. */
		if (ipor_underlay_wake(netdev, IPOR_EVENT_PORT))
			return NOTIFY_BAD;
		break;
	case NETDEV_UNREGISTER:
		/* A move to another namespace sends this event too. */
		if (netdev->reg_state == NETREG_UNREGISTERING)
			ipor_links_unregister(NULL, netdev);
		break;
	case NETDEV_GOING_DOWN:
		ipor_underlay_wake(netdev, IPOR_EVENT_RESTART);
		break;
	case NETDEV_UP:
	case NETDEV_CHANGE:
	case NETDEV_CHANGEMTU:
		ipor_underlay_wake(netdev, IPOR_EVENT_PORT);
		break;
	}
	return NOTIFY_DONE;
}

/* The port's default GID outlives its address, so no GID event tells us. */
static int ipor_address_event(struct notifier_block *block, unsigned long event,
			      void *info)
{
	const struct inet6_ifaddr *addr = info;

	if (event == NETDEV_DOWN)
		ipor_underlay_wake(addr->idev->dev, IPOR_EVENT_PORT);
	return NOTIFY_DONE;
}

static struct notifier_block ipor_underlay_notifier = {
	.notifier_call = ipor_underlay_event,
};

static struct notifier_block ipor_address_notifier = {
	.notifier_call = ipor_address_event,
};

int ipor_underlay_init(void)
{
	int err;

	err = register_netdevice_notifier(&ipor_underlay_notifier);
	if (err)
		return err;

	err = register_inet6addr_notifier(&ipor_address_notifier);
	if (err)
		unregister_netdevice_notifier(&ipor_underlay_notifier);
	return err;
}

void ipor_underlay_exit(void)
{
	unregister_inet6addr_notifier(&ipor_address_notifier);
	unregister_netdevice_notifier(&ipor_underlay_notifier);
}
