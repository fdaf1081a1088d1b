// SPDX-License-Identifier: GPL-2.0
/* Drop-in links and their children, which behave as those of ib_ipoib do. */

#include <linux/module.h>
#include <linux/rtnetlink.h>

#include "netdev.h"

static bool ipor_small_children;
module_param_named(small_children, ipor_small_children, bool, 0444);
MODULE_PARM_DESC(small_children,
		 "In drop-in mode, give children the footprint \"small\"");

/* Under RTNL. It is NULL unless drop-in mode is on. */
const struct ipor_dropin_params *ipor_dropin_params;

/* The first link of each port, under RTNL */
static LIST_HEAD(ipor_parents);

/* ib_ipoib's tools know two modes, and write "datagram" unasked. */
enum ipor_mode ipor_dropin_mode_meant(enum ipor_mode mode)
{
	if (mode == IPOR_MODE_DATAGRAM &&
	    READ_ONCE(ipor_dropin_params->keep_lanes))
		return IPOR_MODE_AUTO;
	return mode;
}

static u32 ipor_dropin_ring(unsigned int wanted, u32 usual, u32 most)
{
	return wanted ? min(wanted, most) : usual;
}

/* mlx5's datapath ignores these sizes, as it does under ib_ipoib. */
static void ipor_dropin_size_rings(struct ipor_link *link)
{
	const struct ipor_dropin_params *params = ipor_dropin_params;
	const struct ipor_limits *limits = &link->ctx.limits;
	struct ipor_ring_sizes sizes = link->ud.rings;

	sizes.tx = ipor_dropin_ring(params->send_queue_size, sizes.tx,
				    limits->ud_max_send_depth);
	sizes.rx = ipor_dropin_ring(params->recv_queue_size, sizes.rx,
				    limits->ud_max_recv_depth);
	/* This cannot fail while the link is down. */
	ipor_ud_set_rings(&link->ud, &sizes);
}

/* Register a port's first link, or a child that is of the kind of @parent. */
int ipor_dropin_register(struct net_device *dev, struct net_device *parent,
			 const struct ipor_config *config, enum ipor_mode mode,
			 unsigned int mtu, struct netlink_ext_ack *extack)
{
	struct ipor_priv *priv = ipor_priv_of(dev);
	int err;

	if (parent) {
		if (!ipor_may_create(extack))
			return -EPERM;

		dev->rtnl_link_ops = parent->rtnl_link_ops;
		dev->sysfs_groups[0] = parent->sysfs_groups[0];
	}

	priv->parent = parent;
	err = ipor_netdev_register(dev, config, mode, mtu, extack);
	if (err)
		return err;

	ipor_dropin_size_rings(priv->link);
	netdev_hold(parent, &priv->parent_tracker, GFP_KERNEL);
	list_add_tail(&priv->sibling,
		      parent ? &ipor_priv_of(parent)->children : &ipor_parents);
	return 0;
}

void ipor_dropin_unregister_all(void)
{
	struct ipor_priv *parent, *child;
	LIST_HEAD(netdevs);

	/* Before 5.18 Linux frees a batch in order, so children go first. */
	list_for_each_entry(parent, &ipor_parents, sibling) {
		list_for_each_entry(child, &parent->children, sibling)
			unregister_netdevice_queue(child->dev, &netdevs);
		unregister_netdevice_queue(parent->dev, &netdevs);
	}
	unregister_netdevice_many(&netdevs);
}

enum ipor_footprint ipor_child_footprint(void)
{
	return ipor_small_children ? IPOR_FOOTPRINT_SMALL :
				     IPOR_FOOTPRINT_NORMAL;
}

void ipor_child_config(const struct net_device *parent, u16 pkey,
		       struct ipor_config *config)
{
	struct ipor_link *link = ipor_link_of(parent);

	*config = (struct ipor_config) {
		.port		= link->config.port,
		.port_num	= link->config.port_num,
		.parent		= link,
		.dropin		= true,
		.footprint	= ipor_child_footprint(),
		.pkey		= pkey ? pkey | IPOR_PKEY_FULL : 0,
		.guid		= link->binding.alias_guid,
	};
}

/* Find a child that was made through sysfs, which knows it by its P_Key. */
static struct net_device *ipor_child_find(const struct net_device *parent,
					  u16 pkey)
{
	struct ipor_priv *priv = ipor_priv_of(parent), *child;

	list_for_each_entry(child, &priv->children, sibling)
		if (child->made_by_sysfs &&
		    ipor_netdev_pkey(child->dev) == (pkey | IPOR_PKEY_FULL))
			return child->dev;
	return NULL;
}

int ipor_dropin_create_child(struct net_device *parent, unsigned int pkey)
{
	struct ipor_config config;
	struct net_device *dev;
	char name[IFNAMSIZ];
	int err;

	if (ipor_netdev_pkey(parent) == (pkey | IPOR_PKEY_FULL) ||
	    ipor_child_find(parent, pkey))
		return -ENOTUNIQ;

	snprintf(name, sizeof(name), "%.10s.%04x", parent->name, (u16)pkey);
	ipor_child_config(parent, pkey, &config);
	dev = ipor_netdev_alloc(NULL, name, NET_NAME_PREDICTABLE, 0, 0,
				config.footprint);
	if (IS_ERR(dev))
		return PTR_ERR(dev);

	dev_net_set(dev, dev_net(parent));
	ipor_priv_of(dev)->made_by_sysfs = true;
	err = ipor_dropin_register(dev, parent, &config, IPOR_MODE_AUTO, 0,
				   NULL);
	if (err)
		free_netdev(dev);
	return err;
}

int ipor_dropin_delete_child(struct net_device *parent, unsigned int pkey)
{
	struct net_device *dev = ipor_child_find(parent, pkey);

	if (!capable(CAP_NET_ADMIN))
		return -EPERM;
	if (!dev)
		return -ENODEV;

	unregister_netdevice(dev);
	return 0;
}
