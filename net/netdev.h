/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IPOR_NETDEV_H
#define _IPOR_NETDEV_H

#include <linux/ethtool.h>

#include "link.h"
#include "mtu.h"

/* Written under RTNL */
struct ipor_priv {
	const void		*ipoib_decoy;	/* must be first */
	struct ipor_link	*link;
	struct ipor_mtu		mtu;
	bool			applying_mtu;
};

static inline struct ipor_link *ipor_link_of(const struct net_device *dev)
{
	const struct ipor_priv *priv = netdev_priv(dev);

	return priv->link;
}

extern const struct header_ops ipor_header_ops;
extern const struct ethtool_ops ipor_ethtool_ops;
extern const struct attribute_group ipor_sysfs_group;
extern struct rtnl_link_ops ipor_rtnl_ops;

/* netdev.c */
void ipor_netdev_setup(struct net_device *dev);
int ipor_netdev_register(struct net_device *dev,
			 const struct ipor_config *config, enum ipor_mode mode,
			 unsigned int mtu, struct netlink_ext_ack *extack);
void ipor_netdev_set_mode(struct net_device *dev, enum ipor_mode mode);
u16 ipor_netdev_pkey(const struct net_device *dev);
void ipor_netdev_spread_queues(struct net_device *dev);

/* stats.c */
void ipor_get_stats64(struct net_device *dev, struct rtnl_link_stats64 *stats);
int ipor_get_sset_count(struct net_device *dev, int set);
void ipor_get_strings(struct net_device *dev, u32 set, u8 *names);
void ipor_get_ethtool_stats(struct net_device *dev, struct ethtool_stats *stats, u64 *data);

#endif /* _IPOR_NETDEV_H */
