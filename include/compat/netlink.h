/* SPDX-License-Identifier: GPL-2.0 */
/* Shims for rtnetlink and generic netlink. */
#ifndef _IPOR_COMPAT_NETLINK_H
#define _IPOR_COMPAT_NETLINK_H

#include <net/genetlink.h>
#include <net/rtnetlink.h>

#if !IPOR_HAVE_NLA_STRSCPY
static inline ssize_t nla_strscpy(char *text, const struct nlattr *attr, size_t size)
{
	size_t len = nla_strlcpy(text, attr, size);

	return len < size ? len : -E2BIG;
}
#endif

/*
 * Without the alloc operation the core allocates the netdev, by a size that the
 * validate operation must set. RTNL is held from the one to the other.
 */
#if IPOR_HAVE_LINK_ALLOC
#define COMPAT_LINK_ALLOC(alloc_op, ...) .alloc = (alloc_op)
#define compat_set_priv_size(...) do { } while (0)
#else
#define COMPAT_LINK_ALLOC(alloc_op, setup_op, queues_op) \
	.setup = (setup_op), .get_num_tx_queues = (queues_op), .get_num_rx_queues = (queues_op)
#define compat_set_priv_size(ops, size) ((ops)->priv_size = (size))
#endif

#if IPOR_HAVE_PARENTDEV
#define compat_parentdev(tb) ((tb)[IFLA_PARENT_DEV_NAME])
#else
#define compat_parentdev(...) NULL
#endif

#if IPOR_HAVE_GENL_INFO_DUMP
#define compat_genl_dump_attrs(cb) (genl_info_dump(cb)->attrs)
#else
#define compat_genl_dump_attrs(cb) (genl_dumpit_info(cb)->attrs)
#endif

/* COMPAT_NEWLINK(op, function) defines a newlink operation that calls @function. */
#if IPOR_HAVE_NEWLINK_PARAMS
#define COMPAT_NEWLINK(op, function)						\
static int op(struct net_device *dev, struct rtnl_newlink_params *params,	\
	      struct netlink_ext_ack *extack)					\
{										\
	return function(dev, params, extack);					\
}
#else
struct rtnl_newlink_params {
	struct net	*link_net;
	struct nlattr	**tb;
	struct nlattr	**data;
};

static inline struct net *rtnl_newlink_link_net(struct rtnl_newlink_params *params)
{
	return params->link_net;
}

#define COMPAT_NEWLINK(op, function)						\
static int op(struct net *net, struct net_device *dev, struct nlattr **tb,	\
	      struct nlattr **data, struct netlink_ext_ack *extack)		\
{										\
	struct rtnl_newlink_params params = { net, tb, data };			\
										\
	return function(dev, &params, extack);					\
}
#endif

#endif /* _IPOR_COMPAT_NETLINK_H */
