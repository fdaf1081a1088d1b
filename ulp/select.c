// SPDX-License-Identifier: GPL-2.0
/* Chooses the port for a new link, and refuses one that cannot carry it. */

#include <linux/nsproxy.h>
#include <linux/rtnetlink.h>

#include "device.h"
#include "roce.h"

static bool ipor_device_has_netdev(struct ipor_device *device,
				   struct ipor_config *config)
{
	struct ib_device *ibdev = device->ibdev;
	u32 port;

	rdma_for_each_port(ibdev, port) {
		if ((!config->port || config->port == port) &&
		    rdma_protocol_roce(ibdev, port) &&
		    ipor_roce_find_netdev(ibdev, port, config->underlay, NULL)) {
			config->port = port;
			return true;
		}
	}
	return false;
}

static struct ipor_device *ipor_device_find(struct net *net,
					    struct ipor_config *config)
{
	struct ipor_device *device;

	list_for_each_entry(device, &ipor_devices, node) {
		if (config->device[0] &&
		    strcmp(config->device, dev_name(&device->ibdev->dev)))
			continue;
		if (rdma_dev_access_netns(device->ibdev, net) &&
		    (!config->underlay || ipor_device_has_netdev(device, config)))
			return device;
	}
	return NULL;
}

static int ipor_device_select_underlay(struct ib_device *ibdev,
				       struct ipor_config *config,
				       struct netlink_ext_ack *extack)
{
	if (!rdma_protocol_roce(ibdev, config->port)) {
		if (ipv6_addr_any(&config->local) && ipv6_addr_any(&config->sa))
			return 0;
		NL_SET_ERR_MSG(extack, "local and sa apply to RoCE ports only");
		return -EINVAL;
	}

	if (!ipv6_addr_any(&config->sa) && (ipv6_addr_v4mapped(&config->sa) ||
					    ipv6_addr_v4mapped(&config->local))) {
		NL_SET_ERR_MSG(extack,
			       "sa needs IPv6 GIDs: the kernel drops SA replies that arrive over IPv4");
		return -EAFNOSUPPORT;
	}

	if (!ipv6_mod_enabled() && !ipv6_addr_v4mapped(&config->local)) {
		NL_SET_ERR_MSG(extack, "IPv6 is disabled, so local must name an IPv4 address");
		return -EAFNOSUPPORT;
	}

	/* The address may come later, and then belongs to the port's own netdev. */
	if (!config->underlay)
		config->underlay =
			ipor_roce_find_netdev(ibdev, config->port, NULL, &config->local) ?:
			ipor_roce_find_netdev(ibdev, config->port, NULL, NULL);
	if (!config->underlay) {
		NL_SET_ERR_MSG(extack, "The port has no RoCE v2 GID");
		return -EADDRNOTAVAIL;
	}
	return ipor_underlay_may_rest_on(config->underlay, extack);
}

/* Find the port that @config means, and fill in its device, port and underlay. */
struct ipor_device *ipor_device_select(struct ipor_config *config,
				       struct netlink_ext_ack *extack)
{
	struct ipor_device *device;
	int err;

	ASSERT_RTNL();
	device = config->known_device ?: ipor_device_find(current->nsproxy->net_ns, config);
	if (!device) {
		if (config->underlay)
			NL_SET_ERR_MSG(extack, "The netdev has no matching RoCE v2 RDMA port");
		else
			NL_SET_ERR_MSG(extack, "No such RDMA device");
		return ERR_PTR(-ENODEV);
	}

	config->known_device = device;
	config->port = config->port ?: 1;
	if (config->port > device->ibdev->phys_port_cnt) {
		NL_SET_ERR_MSG(extack, "The RDMA device has no such port");
		return ERR_PTR(-ENODEV);
	}
	if (device->port_mtu[config->port - 1] <= 0) {
		NL_SET_ERR_MSG(extack, "The port is not InfiniBand, Omni-Path or RoCE");
		return ERR_PTR(-EOPNOTSUPP);
	}

	if (!device->ibdev->ops.attach_mcast) {
		NL_SET_ERR_MSG(extack, "The RDMA device cannot receive multicast");
		return ERR_PTR(-EOPNOTSUPP);
	}

	/* It takes the reset state for the error state, and the link's address is a QP. */
	if (device->ibdev->ops.driver_id == RDMA_DRIVER_IRDMA) {
		NL_SET_ERR_MSG(extack, "The RDMA device cannot reuse a queue pair");
		return ERR_PTR(-EOPNOTSUPP);
	}

	err = ipor_device_select_underlay(device->ibdev, config, extack);
	return err ? ERR_PTR(err) : device;
}
