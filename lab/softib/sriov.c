// SPDX-License-Identifier: GPL-2.0
/* A physical function that keeps the settings of its virtual ones. They carry no traffic. */

#include <linux/device.h>
#include <linux/platform_device.h>

#include "verbs.h"

static int softib_num_vf(struct device *dev)
{
	return SOFTIB_VFS;
}

/* rtnetlink asks the bus of a netdev's parent how many functions to show. */
static compat_bus_type softib_bus = {
	.name = KBUILD_MODNAME,
	.num_vf = softib_num_vf,
};

static void softib_function_release(struct device *dev)
{
	kfree(dev);
}

int softib_sriov_init(void)
{
	return softib_config.sriov ? bus_register(&softib_bus) : 0;
}

void softib_sriov_exit(void)
{
	if (softib_config.sriov)
		bus_unregister(&softib_bus);
}

int softib_function_add(struct softib_hca *hca)
{
	struct device *dev = kzalloc(sizeof(*dev), GFP_KERNEL);
	int err;

	if (!dev)
		return -ENOMEM;
	dev->bus = &softib_bus;
	dev->parent = &hca->pdev->dev;
	dev->init_name = hca->name;
	dev->release = softib_function_release;
	err = device_register(dev);
	if (err)
		put_device(dev);
	else
		hca->function = dev;
	return err;
}

static struct softib_vf *to_vf(struct ib_device *ibdev, int vf)
{
	return vf >= 0 && vf < SOFTIB_VFS ? &to_hca(ibdev)->vfs[vf] : NULL;
}

static int softib_get_vf_config(struct ib_device *ibdev, int vf, u32 port,
				struct ifla_vf_info *info)
{
	*info = (struct ifla_vf_info){ .linkstate = to_vf(ibdev, vf)->state };
	return 0;
}

static int softib_get_vf_stats(struct ib_device *ibdev, int vf, u32 port,
			       struct ifla_vf_stats *stats)
{
	stats->rx_packets = vf + 1;
	return 0;
}

static int softib_get_vf_guid(struct ib_device *ibdev, int vf, u32 port,
			      struct ifla_vf_guid *node_guid, struct ifla_vf_guid *port_guid)
{
	node_guid->guid = to_vf(ibdev, vf)->node_guid;
	port_guid->guid = to_vf(ibdev, vf)->port_guid;
	return 0;
}

static int softib_set_vf_guid(struct ib_device *ibdev, int vf, u32 port, u64 guid, int type)
{
	struct softib_vf *function = to_vf(ibdev, vf);

	if (!function)
		return -EINVAL;
	if (type == IFLA_VF_IB_NODE_GUID)
		function->node_guid = guid;
	else
		function->port_guid = guid;
	return 0;
}

static int softib_set_vf_link_state(struct ib_device *ibdev, int vf, u32 port, int state)
{
	struct softib_vf *function = to_vf(ibdev, vf);

	if (!function)
		return -EINVAL;
	function->state = state;
	return 0;
}

const struct ib_device_ops softib_sriov_ops = {
	.get_vf_config = softib_get_vf_config,
	.get_vf_guid = softib_get_vf_guid,
	.get_vf_stats = softib_get_vf_stats,
	.set_vf_guid = softib_set_vf_guid,
	.set_vf_link_state = softib_set_vf_link_state,
};
