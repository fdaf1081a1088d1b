// SPDX-License-Identifier: GPL-2.0
/* Takes ib_ipoib's place: its link kind, and a link on each InfiniBand port. */

#include <linux/module.h>
#include <net/rtnetlink.h>

#include "netdev.h"

static bool ipor_dropin;
module_param_named(dropin, ipor_dropin, bool, 0444);
MODULE_PARM_DESC(dropin,
		 "Stand in for ib_ipoib, with a link on each InfiniBand port");

/* These go with dropin=1. The module in dropin/ has its own. */
static struct ipor_dropin_params ipor_params;
module_param_named(keep_lanes, ipor_params.keep_lanes, bool, 0644);
MODULE_PARM_DESC(keep_lanes,
		 "With dropin, take the mode \"datagram\" to mean \"auto\"");
module_param_named(send_queue_size, ipor_params.send_queue_size, uint, 0444);
MODULE_PARM_DESC(send_queue_size, "With dropin, the size of UD's send rings");
module_param_named(recv_queue_size, ipor_params.recv_queue_size, uint, 0444);
MODULE_PARM_DESC(recv_queue_size,
		 "With dropin, the size of UD's receive ring");

static struct rtnl_link_ops ipor_dropin_ops;

static const struct nla_policy ipor_dropin_policy[IFLA_IPOIB_MAX + 1] = {
	[IFLA_IPOIB_PKEY]	= { .type = NLA_U16 },
	[IFLA_IPOIB_MODE]	= NLA_POLICY_MAX(NLA_U16, IPOIB_MODE_CONNECTED),
	[IFLA_IPOIB_UMCAST]	= { .type = NLA_U16 },
};

static int ipor_dropin_validate(struct nlattr *tb[], struct nlattr *data[],
				struct netlink_ext_ack *extack)
{
	compat_set_priv_size(&ipor_dropin_ops, ipor_netdev_priv_size());
	return data ? ipor_validate_pkey(data[IFLA_IPOIB_PKEY], extack) : 0;
}

static enum ipor_mode ipor_dropin_mode_of(const struct nlattr *attr)
{
	if (nla_get_u16(attr) == IPOIB_MODE_CONNECTED)
		return IPOR_MODE_CONNECTED;
	return ipor_dropin_mode_meant(IPOR_MODE_DATAGRAM);
}

static __maybe_unused struct net_device *
ipor_dropin_alloc(struct nlattr *tb[], const char *name,
		  unsigned char name_assign_type, unsigned int tx_queues,
		  unsigned int rx_queues)
{
	return ipor_netdev_alloc(tb, name, name_assign_type, tx_queues,
				 rx_queues, ipor_child_footprint());
}

static int ipor_dropin_newlink(struct net_device *dev,
			       struct rtnl_newlink_params *params,
			       struct netlink_ext_ack *extack)
{
	struct nlattr **tb = params->tb, **data = params->data;
	enum ipor_mode mode = IPOR_MODE_AUTO;
	struct net_device *parent = NULL;
	struct ipor_config config;
	u16 pkey = 0;
	int err;

	if (tb[IFLA_LINK])
		parent = __dev_get_by_index(rtnl_newlink_link_net(params),
					    nla_get_u32(tb[IFLA_LINK]));
	if (!parent || parent->rtnl_link_ops != &ipor_dropin_ops ||
	    ipor_parent_of(parent)) {
		NL_SET_ERR_MSG(extack,
			       "link must name the first ipoib link of a port");
		return -EINVAL;
	}
	if (data && data[IFLA_IPOIB_PKEY])
		pkey = nla_get_u16(data[IFLA_IPOIB_PKEY]);
	if (data && data[IFLA_IPOIB_MODE])
		mode = ipor_dropin_mode_of(data[IFLA_IPOIB_MODE]);

	ipor_child_config(parent, pkey, &config);
	ipor_parse_queues(dev, tb, &config);
	/* systemd-networkd invents an address, and expects us to ignore it. */
	dev->addr_assign_type = NET_ADDR_PERM;
	err = ipor_dropin_register(dev, parent, &config, mode,
				   tb[IFLA_MTU] ? dev->mtu : 0, extack);
	if (!err && data && data[IFLA_IPOIB_UMCAST])
		ipor_link_set_umcast(ipor_link_of(dev),
				     nla_get_u16(data[IFLA_IPOIB_UMCAST]));
	return err;
}

COMPAT_NEWLINK(ipor_dropin_newlink_op, ipor_dropin_newlink)

/* A parent cannot be deleted, since no command could bring it back. */
static void ipor_dropin_dellink(struct net_device *dev, struct list_head *head)
{
	if (ipor_parent_of(dev))
		unregister_netdevice_queue(dev, head);
}

static int ipor_dropin_changelink(struct net_device *dev, struct nlattr *tb[],
				  struct nlattr *data[],
				  struct netlink_ext_ack *extack)
{
	const struct nlattr *mode = data[IFLA_IPOIB_MODE];

	if (data[IFLA_IPOIB_PKEY] &&
	    (nla_get_u16(data[IFLA_IPOIB_PKEY]) | IPOR_PKEY_FULL) !=
		    ipor_netdev_pkey(dev)) {
		NL_SET_ERR_MSG(extack,
			       "The P_Key of an existing link cannot change");
		return -EOPNOTSUPP;
	}

	if (mode)
		ipor_netdev_set_mode(dev, ipor_dropin_mode_of(mode));
	if (data[IFLA_IPOIB_UMCAST])
		ipor_link_set_umcast(ipor_link_of(dev),
				     nla_get_u16(data[IFLA_IPOIB_UMCAST]));
	return 0;
}

static size_t ipor_dropin_get_size(const struct net_device *dev)
{
	return IFLA_IPOIB_MAX * nla_total_size(sizeof(u16));
}

static int ipor_dropin_fill_info(struct sk_buff *skb,
				 const struct net_device *dev)
{
	bool umcast = ipor_groups_umcast(&ipor_link_of(dev)->groups);
	u16 mode = IPOIB_MODE_DATAGRAM;

	if (ipor_netdev_mode(dev) == IPOR_MODE_CONNECTED)
		mode = IPOIB_MODE_CONNECTED;
	if (nla_put_u16(skb, IFLA_IPOIB_PKEY, ipor_netdev_pkey(dev)) ||
	    nla_put_u16(skb, IFLA_IPOIB_MODE, mode) ||
	    nla_put_u16(skb, IFLA_IPOIB_UMCAST, umcast))
		return -EMSGSIZE;
	return 0;
}

static struct rtnl_link_ops ipor_dropin_ops __read_mostly = {
	.kind			= "ipoib",
	COMPAT_LINK_ALLOC(ipor_dropin_alloc, ipor_netdev_setup,
			  ipor_netdev_queues),
	.netns_refund		= true,
	.maxtype		= IFLA_IPOIB_MAX,
	.policy			= ipor_dropin_policy,
	.validate		= ipor_dropin_validate,
	.newlink		= ipor_dropin_newlink_op,
	.dellink		= ipor_dropin_dellink,
	.changelink		= ipor_dropin_changelink,
	.get_size		= ipor_dropin_get_size,
	.fill_info		= ipor_dropin_fill_info,
	.get_link_net		= ipor_get_link_net,
};

static int ipor_dropin_new_port(const struct ipor_config *config)
{
	struct net_device *dev;
	int err;

	dev = ipor_netdev_alloc(NULL, "ib%d", NET_NAME_ENUM, 0, 0,
				config->footprint);
	if (IS_ERR(dev))
		return PTR_ERR(dev);

	dev->rtnl_link_ops = &ipor_dropin_ops;
	dev->sysfs_groups[0] = &ipor_sysfs_group;
	dev->dev_id = config->port_num - 1;
	err = ipor_dropin_register(dev, NULL, config, IPOR_MODE_AUTO, 0, NULL);
	if (err)
		free_netdev(dev);
	return err;
}

/*
 * Children follow their parent up and down. This cannot be done in ndo_stop. A
 * child may then be on the same list of closing netdevs as its parent, and
 * closing it again would corrupt that.
 */
static int ipor_children_follow(struct notifier_block *block,
				unsigned long event, void *info)
{
	struct net_device *dev = netdev_notifier_info_to_dev(info);
	struct ipor_priv *child;

	if ((event != NETDEV_UP && event != NETDEV_DOWN) ||
	    dev->rtnl_link_ops != &ipor_dropin_ops)
		return NOTIFY_DONE;

	list_for_each_entry(child, &ipor_priv_of(dev)->children, sibling) {
		if (event == NETDEV_UP)
			dev_open(child->dev, NULL);
		else
			dev_close(child->dev);
	}
	return NOTIFY_OK;
}

static struct notifier_block ipor_children_notifier = {
	.notifier_call = ipor_children_follow,
};

static int ipor_dropin_register_kind(void)
{
	int err;

	err = register_netdevice_notifier(&ipor_children_notifier);
	if (err)
		return err;

	err = rtnl_link_register(&ipor_dropin_ops);
	if (err)
		unregister_netdevice_notifier(&ipor_children_notifier);
	if (err != -EEXIST)
		return err;

	pr_err(KBUILD_MODNAME
	       ": ib_ipoib is loaded: unload it, or leave out dropin=1\n");
	/* modprobe would take EEXIST to mean that IPoR is loaded already. */
	return -EBUSY;
}

/* ib_ipoib rounds its sizes up to a power of two, and shows them so. */
static void ipor_dropin_round_size(unsigned int *size)
{
	if (*size)
		*size = roundup_pow_of_two(clamp_t(u32, *size, IPOR_MIN_RING,
						   SZ_8K));
}

/**
 * ipor_dropin_start() - turn drop-in mode on
 * @params: must last until ipor_dropin_stop()
 *
 * If dropin=1 has turned it on already, the links stay, and only the parameters
 * are replaced.
 *
 * Context: A module's init function, so that no start or stop runs beside it.
 * Return: 0, or a negative errno.
 */
int ipor_dropin_start(struct ipor_dropin_params *params)
{
	bool was_on = ipor_dropin_params;
	int err;

	err = was_on ? 0 : ipor_dropin_register_kind();
	if (err)
		return err;

	ipor_dropin_round_size(&params->send_queue_size);
	ipor_dropin_round_size(&params->recv_queue_size);

	rtnl_lock();
	ipor_dropin = true;
	ipor_dropin_params = params;
	if (!was_on)
		ipor_ulp_follow_ports(ipor_dropin_new_port);
	rtnl_unlock();
	return 0;
}
EXPORT_SYMBOL_GPL(ipor_dropin_start);

/* Turn drop-in mode off, if it is on. Links of the kind "ipor" stay. */
void ipor_dropin_stop(void)
{
	if (!ipor_dropin)
		return;

	rtnl_lock();
	ipor_ulp_follow_ports(NULL);
	ipor_dropin_unregister_all();
	ipor_dropin_params = NULL;
	ipor_dropin = false;
	rtnl_unlock();

	rtnl_link_unregister(&ipor_dropin_ops);
	unregister_netdevice_notifier(&ipor_children_notifier);
}
EXPORT_SYMBOL_GPL(ipor_dropin_stop);

int ipor_dropin_init(void)
{
	return ipor_dropin ? ipor_dropin_start(&ipor_params) : 0;
}
