// SPDX-License-Identifier: GPL-2.0
/*
 * Announces a link's IP addresses when it goes live, since peers may remember
 * another QPN or LID. It also does so when it gets an address, which may have
 * moved from another host: many cluster managers can announce only on Ethernet.
 */

#include <linux/if_arp.h>
#include <linux/inetdevice.h>
#include <linux/rtnetlink.h>

#include "link/link.h"

/* Time for the stack to notice the carrier */
#define IPOR_ANNOUNCE_DELAY	(HZ / 4)
#define IPOR_ANNOUNCE_INTERVAL	HZ
/*
 * The first may outrun the switches' multicast tables, and the first two IPv6's
 * duplicate address detection.
 */
#define IPOR_ANNOUNCEMENTS	3

/* Under RTNL: the bond that has the addresses, or else @dev itself */
static struct net_device *ipor_address_holder(struct net_device *dev)
{
	struct net_device *master = netdev_master_upper_dev_get(dev);

	return master && master->type == ARPHRD_INFINIBAND ? master : dev;
}

/* In the worker */
void ipor_announce_start(struct ipor_link *link)
{
	struct ipor_announcements *times = &link->announcements;

	times->next = get_jiffies_64() + IPOR_ANNOUNCE_DELAY;
	times->end = times->next + IPOR_ANNOUNCEMENTS * IPOR_ANNOUNCE_INTERVAL;
}

/* In the worker, while the link is live */
void ipor_announce_service(struct ipor_link *link, bool new_address)
{
	struct ipor_announcements *times = &link->announcements;
	struct net_device *dev = link->ctx.dev;
	u64 planned = times->next;

	if (new_address) {
		ipor_announce_start(link);
		/* Many addresses must neither hasten nor put off the next. */
		if (time_after_eq64(planned, get_jiffies_64()))
			times->next = planned;
	}

	while (times->next < times->end &&
	       ipor_worker_due(&link->ctx.worker, times->next)) {
		times->next += IPOR_ANNOUNCE_INTERVAL;
		rtnl_lock();
		if (ipor_io_is_live(&link->io))
			__netdev_notify_peers(ipor_address_holder(dev));
		rtnl_unlock();
	}
}

static void ipor_address_added(const struct net_device *dev)
{
	struct ipor_link *link;

	if (dev->type != ARPHRD_INFINIBAND)
		return;

	spin_lock(&ipor_links_lock);
	list_for_each_entry(link, &ipor_links, node)
		if (ipor_address_holder(link->ctx.dev) == dev)
			ipor_wake(&link->ctx, IPOR_EVENT_ADDRESS);
	spin_unlock(&ipor_links_lock);
}

static int ipor_ipv4_event(struct notifier_block *block, unsigned long event,
			   void *info)
{
	const struct in_ifaddr *addr = info;

	if (event == NETDEV_UP)
		ipor_address_added(addr->ifa_dev->dev);
	return NOTIFY_DONE;
}

static int ipor_ipv6_event(struct notifier_block *block, unsigned long event,
			   void *info)
{
	const struct inet6_ifaddr *addr = info;

	/* Autoconfigured addresses never move, and may come in a softirq. */
	if (event == NETDEV_UP && addr->flags & IFA_F_PERMANENT &&
	    !(addr->flags & IFA_F_STABLE_PRIVACY) && addr->scope != IFA_LINK)
		ipor_address_added(addr->idev->dev);
	return NOTIFY_DONE;
}

static struct notifier_block ipor_ipv4_notifier = {
	.notifier_call = ipor_ipv4_event,
};

static struct notifier_block ipor_ipv6_notifier = {
	.notifier_call = ipor_ipv6_event,
};

int ipor_announce_init(void)
{
	int err;

	err = register_inetaddr_notifier(&ipor_ipv4_notifier);
	if (err)
		return err;

	err = register_inet6addr_notifier(&ipor_ipv6_notifier);
	if (err)
		unregister_inetaddr_notifier(&ipor_ipv4_notifier);
	return err;
}

void ipor_announce_exit(void)
{
	unregister_inet6addr_notifier(&ipor_ipv6_notifier);
	unregister_inetaddr_notifier(&ipor_ipv4_notifier);
}
