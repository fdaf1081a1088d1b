// SPDX-License-Identifier: GPL-2.0
/* The netdev operations for SR-IOV, which only drop-in links offer. */

#include "netdev.h"

int ipor_get_vf_config(struct net_device *dev, int vf,
		       struct ifla_vf_info *info)
{
	const struct ipor_port *port = ipor_link_of(dev)->ctx.port;
	int err;

	if (!ipor_is_dropin(dev))
		return -EOPNOTSUPP;

	err = ib_get_vf_config(port->ibdev, vf, port->num, info);
	info->vf = vf;
	memcpy(info->mac, dev->dev_addr, dev->addr_len);
	return err;
}

int ipor_get_vf_stats(struct net_device *dev, int vf,
		      struct ifla_vf_stats *stats)
{
	const struct ipor_port *port = ipor_link_of(dev)->ctx.port;

	return ib_get_vf_stats(port->ibdev, vf, port->num, stats);
}

int ipor_get_vf_guid(struct net_device *dev, int vf,
		     struct ifla_vf_guid *node_guid,
		     struct ifla_vf_guid *port_guid)
{
	const struct ipor_port *port = ipor_link_of(dev)->ctx.port;

	return ib_get_vf_guid(port->ibdev, vf, port->num, node_guid, port_guid);
}

/* A container that was given the link has no right to the adapter. */
static int ipor_may_set_vf(const struct net_device *dev)
{
	if (!ipor_is_dropin(dev))
		return -EOPNOTSUPP;
	return capable(CAP_NET_ADMIN) ? 0 : -EPERM;
}

int ipor_set_vf_guid(struct net_device *dev, int vf, u64 guid, int type)
{
	const struct ipor_port *port = ipor_link_of(dev)->ctx.port;
	int err = ipor_may_set_vf(dev);

	if (err)
		return err;
	return ib_set_vf_guid(port->ibdev, vf, port->num, guid, type);
}

int ipor_set_vf_link_state(struct net_device *dev, int vf, int state)
{
	const struct ipor_port *port = ipor_link_of(dev)->ctx.port;
	int err = ipor_may_set_vf(dev);

	if (err)
		return err;
	return ib_set_vf_link_state(port->ibdev, vf, port->num, state);
}
