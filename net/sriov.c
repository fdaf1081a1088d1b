// SPDX-License-Identifier: GPL-2.0
/* The netdev operations for SR-IOV, which only drop-in links offer. */

#include "netdev.h"

/* A container that was given the link has no right to the adapter. */
static int ipor_may_set_vf(const struct net_device *dev)
{
	if (!ipor_is_dropin(dev))
		return -EOPNOTSUPP;
	return capable(CAP_NET_ADMIN) ? 0 : -EPERM;
}

int ipor_get_vf_config(struct net_device *dev, int vf,
		       struct ifla_vf_info *info)
{
	int err;

	if (!ipor_is_dropin(dev))
		return -EOPNOTSUPP;

	err = ipor_link_get_vf(ipor_link_of(dev), vf, info);
	info->vf = vf;
	memcpy(info->mac, dev->dev_addr, dev->addr_len);
	return err;
}

int ipor_get_vf_stats(struct net_device *dev, int vf,
		      struct ifla_vf_stats *stats)
{
	return ipor_link_get_vf_stats(ipor_link_of(dev), vf, stats);
}

int ipor_get_vf_guid(struct net_device *dev, int vf, struct ifla_vf_guid *node,
		     struct ifla_vf_guid *port)
{
	return ipor_link_get_vf_guids(ipor_link_of(dev), vf, node, port);
}

int ipor_set_vf_guid(struct net_device *dev, int vf, u64 guid, int type)
{
	return ipor_may_set_vf(dev) ?:
	       ipor_link_set_vf_guid(ipor_link_of(dev), vf, guid, type);
}

int ipor_set_vf_link_state(struct net_device *dev, int vf, int state)
{
	return ipor_may_set_vf(dev) ?:
	       ipor_link_set_vf_state(ipor_link_of(dev), vf, state);
}
