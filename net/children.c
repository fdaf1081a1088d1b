// SPDX-License-Identifier: GPL-2.0
/* What a drop-in link's children take over from it: up, down and its GUID. */

#include <linux/rtnetlink.h>

#include "netdev.h"

/*
 * This cannot be done in ndo_stop. A child may then be on the same list of
 * closing netdevs as its parent, and closing it again would corrupt that.
 */
static int ipor_children_follow(struct notifier_block *block,
				unsigned long event, void *info)
{
	struct net_device *dev = netdev_notifier_info_to_dev(info);
	struct ipor_priv *child;

	if ((event != NETDEV_UP && event != NETDEV_DOWN) ||
	    !ipor_is_dropin(dev))
		return NOTIFY_DONE;

	list_for_each_entry(child, &ipor_priv_of(dev)->children, sibling) {
		if (event == NETDEV_UP)
			dev_open(child->dev, NULL);
		else
			dev_close(child->dev);
	}
	return NOTIFY_OK;
}

struct notifier_block ipor_children_notifier = {
	.notifier_call = ipor_children_follow,
};

/* Only the GUID can change, to one that the SM gives the port as an alias. */
int ipor_set_mac_address(struct net_device *dev, void *sockaddr)
{
	const struct sockaddr_storage *storage = sockaddr;
	const size_t fixed = INFINIBAND_ALEN - sizeof(__be64);
	struct ipor_priv *child;
	__be64 guid;

	if (!ipor_is_dropin(dev))
		return -EOPNOTSUPP;
	if (netif_running(dev))
		return -EBUSY;

	memcpy(&guid, storage->__data + fixed, sizeof(guid));
	if (!guid || memcmp(storage->__data, dev->dev_addr, fixed))
		return -EINVAL;
	/* The children may be in other namespaces, and the GUID another's. */
	if (memcmp(&guid, dev->dev_addr + fixed, sizeof(guid)) &&
	    !capable(CAP_NET_ADMIN))
		return -EPERM;

	ipor_link_set_guid(ipor_link_of(dev), guid);
	list_for_each_entry(child, &ipor_priv_of(dev)->children, sibling)
		ipor_link_set_guid(child->link, guid);
	return 0;
}
