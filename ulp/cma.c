// SPDX-License-Identifier: GPL-2.0
/* Tells rdma_cm which netdev an incoming connection request is meant for. */

#include <linux/inetdevice.h>

#include "device.h"

struct ipor_cma_search {
	const struct sockaddr	*addr;
	struct net_device	*found;
};

static bool ipor_cma_has_address(struct net_device *dev,
				 const struct sockaddr *addr)
{
	const struct sockaddr_in6 *in6 = (const void *)addr;
	const struct sockaddr_in *in = (const void *)addr;
	const struct in_ifaddr *ifa;
	struct in_device *in_dev;

	if (addr->sa_family == AF_INET6)
		return ipor_has_ipv6_address(dev, &in6->sin6_addr);

	in_dev = __in_dev_get_rcu(dev);
	if (addr->sa_family != AF_INET || !in_dev)
		return false;

	in_dev_for_each_ifa_rcu(ifa, in_dev)
		if (ifa->ifa_local == in->sin_addr.s_addr)
			return true;
	return false;
}

static int ipor_cma_try(struct net_device *dev, struct netdev_nested_priv *priv)
{
	struct ipor_cma_search *search = priv->data;

	if (!ipor_cma_has_address(dev, search->addr))
		return 0;

	search->found = dev;
	return 1;
}

/*
 * Hold the link's netdev, or the bond above it, if the request is for it. The
 * address always counts, since another driver's link may share the port.
 */
struct net_device *ipor_cma_match(struct ipor_link *link, u32 port, u16 pkey,
				  const union ib_gid *gid,
				  const struct sockaddr *addr)
{
	struct ipor_cma_search search = { .addr = addr };
	struct netdev_nested_priv priv = { .data = &search };

	/* Going down clears @live, and unregistering then waits for readers. */
	rcu_read_lock();
	if (READ_ONCE(link->live) && port == link->port &&
	    (pkey | IPOR_PKEY_FULL) == link->view.pkey &&
	    (!gid || !memcmp(gid, &link->view.gid, sizeof(*gid)))) {
		if (!addr)
			search.found = link->dev;
		else if (!ipor_cma_try(link->dev, &priv))
			netdev_walk_all_upper_dev_rcu(link->dev, ipor_cma_try, &priv);
	}
	dev_hold(search.found);
	rcu_read_unlock();
	return search.found;
}
