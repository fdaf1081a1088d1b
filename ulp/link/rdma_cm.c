// SPDX-License-Identifier: GPL-2.0
/* Tells rdma_cm which netdev an incoming connection request is meant for. */

#include <linux/inetdevice.h>

#include "link/link.h"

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

static const void *ipor_cma_gid(const struct net_device *dev)
{
	return dev->dev_addr + offsetof(struct ipor_addr, gid);
}

/* Is @dev any driver's IPoIB interface, and up with this P_Key and GID? */
static bool ipor_cma_serves(const struct net_device *dev, u16 pkey,
			    const void *gid)
{
	struct ipor_addr broadcast;

	if (dev->type != ARPHRD_INFINIBAND || !netif_running(dev) ||
	    netif_is_bond_master(dev))
		return false;

	memcpy(&broadcast, dev->broadcast, sizeof(broadcast));
	return broadcast.gid.s6_addr16[IPOR_MGID_PKEY_WORD] ==
		       htons(pkey | IPOR_PKEY_FULL) &&
	       !memcmp(ipor_cma_gid(dev), gid, sizeof(union ib_gid));
}

static bool ipor_cma_is_alone(const struct net_device *dev, u16 pkey)
{
	struct net_device *other;
	struct net *net;

	for_each_net_rcu(net)
		for_each_netdev_rcu(net, other)
			if (other != dev &&
			    ipor_cma_serves(other, pkey, ipor_cma_gid(dev)))
				return false;
	return true;
}

/* rdma_cm checks the route back through its netdev, and a bond has routes. */
static struct net_device *ipor_cma_routed_dev(struct net_device *dev)
{
	struct net_device *master = netdev_master_upper_dev_get_rcu(dev);

	return master && !netif_is_l3_master(master) ? master : dev;
}

/* Returns @dev, or a netdev above it, if that has @addr. */
static struct net_device *ipor_cma_find_address(struct net_device *dev,
						const struct sockaddr *addr)
{
	struct ipor_cma_search search = { .addr = addr };
	struct netdev_nested_priv priv = { .data = &search };

	if (!ipor_cma_try(dev, &priv))
		netdev_walk_all_upper_dev_rcu(dev, ipor_cma_try, &priv);
	return search.found;
}

/*
 * Hold the netdev that a request is for. A link that has its port and partition
 * to itself takes any address, such as one on lo.
 */
struct net_device *ipor_rdma_cm_find_netdev(struct ib_device *ibdev,
					    compat_port_num port, u16 pkey,
					    const union ib_gid *gid,
					    const struct sockaddr *addr,
					    void *client_data)
{
	struct net_device *dev, *serving = NULL, *found = NULL;
	unsigned int nr_serving = 0;
	struct ipor_link *link;

	/* rdma_cm would look up a route, in tables that do not exist. */
	if (addr && addr->sa_family == AF_INET6 && !ipv6_mod_enabled())
		return NULL;

	/* Unregistering closes the netdev, and then waits for readers. */
	rcu_read_lock();
	spin_lock(&ipor_links_lock);
	list_for_each_entry(link, &ipor_links, node) {
		dev = link->ctx.dev;
		if (link->ctx.ibdev != ibdev || link->ctx.port->num != port ||
		    !ipor_cma_serves(dev, pkey, gid ?: ipor_cma_gid(dev)))
			continue;

		serving = dev;
		nr_serving++;
		found = addr ? ipor_cma_find_address(dev, addr) :
			       ipor_cma_routed_dev(dev);
		if (found)
			break;
	}
	spin_unlock(&ipor_links_lock);

	/* Only a walk of all netdevs finds stock's links. */
	if (!found && nr_serving == 1 && ipor_cma_is_alone(serving, pkey))
		found = ipor_cma_routed_dev(serving);
	if (found)
		dev_hold(found);
	rcu_read_unlock();
	return found;
}
