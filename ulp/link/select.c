// SPDX-License-Identifier: GPL-2.0
/* Chooses the port for a new link, and refuses one that cannot carry it. */

#include <linux/nsproxy.h>
#include <linux/rtnetlink.h>

#include "link/device.h"
#include "link/link.h"

/* On success this also fills in the port's number. */
static bool ipor_device_has_underlay(struct ipor_device *device,
				     struct ipor_config *config)
{
	u32 num;

	rdma_for_each_port(device->ibdev, num) {
		if ((!config->port_num || config->port_num == num) &&
		    ipor_binding_fits_port(&device->ports[num - 1],
					   config->underlay)) {
			config->port_num = num;
			return true;
		}
	}
	return false;
}

static struct ipor_device *ipor_find_device(struct ipor_config *config)
{
	struct net *net = current->nsproxy->net_ns;
	struct ipor_device *device;

	list_for_each_entry(device, &ipor_devices, node) {
		if (config->device[0] &&
		    strcmp(config->device, dev_name(&device->ibdev->dev)))
			continue;
		if (rdma_dev_access_netns(device->ibdev, net) &&
		    (!config->underlay ||
		     ipor_device_has_underlay(device, config)))
			return device;
	}
	return NULL;
}

static int ipor_find_port(struct ipor_config *config,
			  struct netlink_ext_ack *extack)
{
	struct ipor_device *device = ipor_find_device(config);

	if (!device) {
		if (config->underlay)
			NL_SET_ERR_MSG(extack,
				       "The netdev has no matching RoCE v2 RDMA port");
		else
			NL_SET_ERR_MSG(extack, "No such RDMA device");
		return -ENODEV;
	}

	config->port_num = config->port_num ?: 1;
	if (config->port_num > device->ibdev->phys_port_cnt) {
		NL_SET_ERR_MSG(extack, "The RDMA device has no such port");
		return -ENODEV;
	}
	config->port = &device->ports[config->port_num - 1];
	return 0;
}

static int ipor_check_port(const struct ipor_port *port,
			   struct netlink_ext_ack *extack)
{
	if (port->max_mtu <= 0)
		NL_SET_ERR_MSG(extack,
			       "The port is not InfiniBand, Omni-Path or RoCE");
	else if (!port->ibdev->ops.attach_mcast)
		NL_SET_ERR_MSG(extack,
			       "The RDMA device cannot receive multicast");
	/* The QP in a link's address must keep its number across restarts. */
	else if (port->quirks->no_qp_reuse)
		NL_SET_ERR_MSG(extack,
			       "The RDMA device cannot reuse a queue pair");
	else
		return 0;
	return -EOPNOTSUPP;
}

/* Find the port that @config means, and fill in its port and underlay. */
int ipor_select_port(struct ipor_config *config, struct netlink_ext_ack *extack)
{
	int err;

	ASSERT_RTNL();
	err = config->port ? 0 : ipor_find_port(config, extack);
	if (err)
		return err;

	err = ipor_check_port(config->port, extack) ?:
	      ipor_binding_check_config(config, extack);
	if (err || !config->underlay)
		return err;
	return ipor_underlay_check_lower(config->underlay, extack);
}
