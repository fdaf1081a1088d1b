// SPDX-License-Identifier: GPL-2.0
/*
 * Standing in for ib_ipoib: its link kind, a parent link on each InfiniBand
 * port, and children of those.
 */

#include <linux/module.h>
#include <net/rtnetlink.h>

#include "netdev.h"

static bool ipor_dropin;
module_param_named(dropin, ipor_dropin, bool, 0444);
MODULE_PARM_DESC(dropin,
		 "Stand in for ib_ipoib, with a link on each InfiniBand port");

static bool ipor_keep_lanes;
module_param_named(keep_lanes, ipor_keep_lanes, bool, 0644);
MODULE_PARM_DESC(keep_lanes,
		 "With dropin, take the mode \"datagram\" to mean \"auto\"");

static bool ipor_small_children;
module_param_named(small_children, ipor_small_children, bool, 0444);
MODULE_PARM_DESC(small_children,
		 "With dropin, give children the footprint \"small\"");

static unsigned int ipor_send_queue_size, ipor_recv_queue_size;
module_param_named(send_queue_size, ipor_send_queue_size, uint, 0444);
MODULE_PARM_DESC(send_queue_size, "With dropin, the size of UD's send rings");
module_param_named(recv_queue_size, ipor_recv_queue_size, uint, 0444);
MODULE_PARM_DESC(recv_queue_size,
		 "With dropin, the size of UD's receive ring");

static struct rtnl_link_ops ipor_dropin_ops;

bool ipor_is_dropin(const struct net_device *dev)
{
	return dev->rtnl_link_ops == &ipor_dropin_ops;
}

/* ib_ipoib's tools know two modes, and write "datagram" unasked. */
enum ipor_mode ipor_dropin_mode_meant(enum ipor_mode mode)
{
	if (mode == IPOR_MODE_DATAGRAM && READ_ONCE(ipor_keep_lanes))
		return IPOR_MODE_AUTO;
	return mode;
}

enum ipor_mode ipor_dropin_mode_shown(enum ipor_mode mode)
{
	return mode == IPOR_MODE_AUTO ? IPOR_MODE_DATAGRAM : mode;
}

/* ib_ipoib rounds its sizes up to a power of two. */
static u32 ipor_dropin_ring(unsigned int wanted, u32 usual, u32 most)
{
	if (!wanted)
		return usual;

	wanted = clamp_t(u32, wanted, IPOR_MIN_RING, SZ_8K);
	return min_t(u32, roundup_pow_of_two(wanted), most);
}

static void ipor_dropin_size_rings(struct net_device *dev)
{
	struct ipor_sizes sizes, most;

	/* mlx5's datapath has rings of its own, as it has under ib_ipoib. */
	ipor_link_get_rings(ipor_link_of(dev), &sizes, &most);
	if (!most.tx)
		return;

	sizes.tx = ipor_dropin_ring(ipor_send_queue_size, sizes.tx, most.tx);
	sizes.rx = ipor_dropin_ring(ipor_recv_queue_size, sizes.rx, most.rx);
	/* This cannot fail while the link is down. */
	ipor_link_set_rings(ipor_link_of(dev), &sizes);
}

static int ipor_dropin_register(struct net_device *dev,
				struct net_device *parent,
				const struct ipor_config *config,
				enum ipor_mode mode, unsigned int mtu,
				struct netlink_ext_ack *extack)
{
	struct ipor_priv *priv = ipor_priv_of(dev);
	int err;

	if (parent && !ipor_may_create(extack))
		return -EPERM;

	if (!parent)
		dev->dev_id = config->port_num - 1;
	priv->parent = parent;
	err = ipor_netdev_register(dev, config, mode, mtu, extack);
	if (err)
		return err;

	ipor_dropin_size_rings(dev);
	netdev_hold(parent, &priv->parent_tracker, GFP_KERNEL);
	if (parent)
		list_add_tail(&priv->sibling, &ipor_priv_of(parent)->children);
	return 0;
}

static struct net_device *ipor_dropin_create(const char *name,
					     struct net_device *parent,
					     const struct ipor_config *config)
{
	struct net_device *dev;
	int err;

	dev = ipor_netdev_alloc(NULL, name,
				parent ? NET_NAME_PREDICTABLE : NET_NAME_ENUM,
				0, 0, config->footprint);
	if (IS_ERR(dev))
		return dev;

	dev->rtnl_link_ops = &ipor_dropin_ops;
	if (parent)
		dev_net_set(dev, dev_net(parent));
	err = ipor_dropin_register(dev, parent, config, IPOR_MODE_AUTO, 0,
				   NULL);
	if (err) {
		free_netdev(dev);
		return ERR_PTR(err);
	}
	return dev;
}

int ipor_dropin_new_port(const struct ipor_config *config)
{
	ASSERT_RTNL();
	if (!ipor_dropin)
		return 0;
	return PTR_ERR_OR_ZERO(ipor_dropin_create("ib%d", NULL, config));
}

static enum ipor_footprint ipor_child_footprint(void)
{
	return ipor_small_children ? IPOR_FOOTPRINT_SMALL :
				     IPOR_FOOTPRINT_NORMAL;
}

static void ipor_child_config(const struct net_device *parent, u16 pkey,
			      struct ipor_config *config)
{
	const struct ipor_config *first =
		ipor_link_config(ipor_link_of(parent));

	*config = (struct ipor_config) {
		.port		= first->port,
		.port_num	= first->port_num,
		.parent		= ipor_link_of(parent),
		.footprint	= ipor_child_footprint(),
		.pkey		= pkey ? pkey | IPOR_PKEY_FULL : 0,
		.guid		= ipor_link_guid(ipor_link_of(parent)),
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

	if (ipor_netdev_pkey(parent) == (pkey | IPOR_PKEY_FULL) ||
	    ipor_child_find(parent, pkey))
		return -ENOTUNIQ;

	snprintf(name, sizeof(name), "%.10s.%04x", parent->name, (u16)pkey);
	ipor_child_config(parent, pkey, &config);
	dev = ipor_dropin_create(name, parent, &config);
	if (IS_ERR(dev))
		return PTR_ERR(dev);

	ipor_priv_of(dev)->made_by_sysfs = true;
	return 0;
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
	if (!parent || !ipor_is_dropin(parent) || ipor_parent_of(parent)) {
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

/* A parent goes only with its device, since nothing could bring it back. */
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
	const struct ipor_link *link = ipor_link_of(dev);
	u16 mode = IPOIB_MODE_DATAGRAM;

	if (ipor_link_mode(link) == IPOR_MODE_CONNECTED)
		mode = IPOIB_MODE_CONNECTED;
	if (nla_put_u16(skb, IFLA_IPOIB_PKEY, ipor_netdev_pkey(dev)) ||
	    nla_put_u16(skb, IFLA_IPOIB_MODE, mode) ||
	    nla_put_u16(skb, IFLA_IPOIB_UMCAST, ipor_link_umcast(link)))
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

int ipor_dropin_init(void)
{
	int err;

	if (!ipor_dropin)
		return 0;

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

void ipor_dropin_exit(void)
{
	if (!ipor_dropin)
		return;

	rtnl_link_unregister(&ipor_dropin_ops);
	unregister_netdevice_notifier(&ipor_children_notifier);
}
