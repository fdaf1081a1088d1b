/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IPOR_NETDEV_H
#define _IPOR_NETDEV_H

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

void ipor_netdev_setup(struct net_device *dev);
int ipor_netdev_register(struct net_device *dev,
			 const struct ipor_config *config, enum ipor_mode mode,
			 unsigned int mtu, struct netlink_ext_ack *extack);
void ipor_netdev_set_mode(struct net_device *dev, enum ipor_mode mode);
u16 ipor_netdev_pkey(const struct net_device *dev);

#endif /* _IPOR_NETDEV_H */
