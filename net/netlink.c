// SPDX-License-Identifier: GPL-2.0
/* The rtnetlink link kind "ipor". */

#include <net/rtnetlink.h>

#include "netdev.h"

static int ipor_parse_port(struct rtnl_newlink_params *params,
			   struct ipor_config *config,
			   struct netlink_ext_ack *extack)
{
	struct nlattr *name = compat_parentdev(params->tb);
	struct nlattr *link = params->tb[IFLA_LINK];

	if (params->data && params->data[IFLA_IPOR_DEVICE]) {
		if (name) {
			NL_SET_ERR_MSG(extack,
				       "Give either parentdev or device");
			return -EINVAL;
		}
		name = params->data[IFLA_IPOR_DEVICE];
	}
	if (!name && !link) {
		NL_SET_ERR_MSG(extack,
			       "Name an RDMA device with parentdev or device, or a RoCE port's netdev with link");
		return -EINVAL;
	}
	if (name &&
	    nla_strscpy(config->device, name, sizeof(config->device)) <= 0) {
		NL_SET_ERR_MSG_ATTR(extack, name, "No such RDMA device");
		return -ENODEV;
	}
	if (link) {
		struct net *net = rtnl_newlink_link_net(params);

		config->underlay = __dev_get_by_index(net, nla_get_u32(link));
		if (!config->underlay) {
			NL_SET_ERR_MSG_ATTR(extack, link, "No such netdev");
			return -ENODEV;
		}
	}
	return 0;
}

static int ipor_validate(struct nlattr *tb[], struct nlattr *data[],
			 struct netlink_ext_ack *extack)
{
	compat_set_priv_size(&ipor_rtnl_ops, ipor_netdev_priv_size());
	return data ? ipor_validate_options(data, extack) : 0;
}

static __maybe_unused struct net_device *
ipor_alloc(struct nlattr *tb[], const char *name,
	   unsigned char name_assign_type, unsigned int tx_queues,
	   unsigned int rx_queues)
{
	return ipor_netdev_alloc(tb, name, name_assign_type, tx_queues,
				 rx_queues, ipor_find_footprint(tb));
}

static int ipor_newlink(struct net_device *dev,
			struct rtnl_newlink_params *params,
			struct netlink_ext_ack *extack)
{
	struct nlattr **tb = params->tb, **data = params->data;
	enum ipor_mode mode = IPOR_MODE_AUTO;
	struct ipor_config config = {};
	int err;

	if (!ipor_may_create(extack))
		return -EPERM;
	if (tb[IFLA_ADDRESS] || tb[IFLA_BROADCAST]) {
		NL_SET_ERR_MSG(extack,
			       "The port and the P_Key determine the addresses");
		return -EOPNOTSUPP;
	}

	err = ipor_parse_port(params, &config, extack);
	if (err)
		return err;
	if (data)
		ipor_parse_options(data, &config);
	if (data && data[IFLA_IPOR_MODE])
		mode = nla_get_u8(data[IFLA_IPOR_MODE]);
	ipor_parse_queues(dev, tb, &config);

	dev->sysfs_groups[0] = &ipor_sysfs_group;
	return ipor_netdev_register(dev, &config, mode,
				    tb[IFLA_MTU] ? dev->mtu : 0, extack);
}

COMPAT_NEWLINK(ipor_newlink_op, ipor_newlink)

/* Before 5.18 Linux frees a batch in order, and an underlay waits for us. */
static void ipor_dellink(struct net_device *dev, struct list_head *head)
{
	unregister_netdevice_queue(dev, head);
	list_move(&dev->unreg_list, head);
}

static int ipor_changelink(struct net_device *dev, struct nlattr *tb[],
			   struct nlattr *data[],
			   struct netlink_ext_ack *extack)
{
	int type;

	for (type = IFLA_IPOR_PORT; type <= IFLA_IPOR_MAX; type++) {
		if (data[type] && type != IFLA_IPOR_MODE) {
			NL_SET_ERR_MSG_ATTR(extack, data[type],
					    "Only the mode of an existing link can change");
			return -EOPNOTSUPP;
		}
	}
	if (data[IFLA_IPOR_MODE])
		ipor_netdev_set_mode(dev, nla_get_u8(data[IFLA_IPOR_MODE]));
	return 0;
}

struct rtnl_link_ops ipor_rtnl_ops __read_mostly = {
	.kind			= IPOR_LINK_KIND,
	COMPAT_LINK_ALLOC(ipor_alloc, ipor_netdev_setup, ipor_netdev_queues),
	.maxtype		= IFLA_IPOR_MAX,
	.policy			= ipor_policy,
	.validate		= ipor_validate,
	.newlink		= ipor_newlink_op,
	.dellink		= ipor_dellink,
	.changelink		= ipor_changelink,
	.get_size		= ipor_get_size,
	.fill_info		= ipor_fill_info,
	.get_link_net		= ipor_get_link_net,
};
