// SPDX-License-Identifier: GPL-2.0
/* The generic netlink family. Documentation/netlink/ipor.yaml describes it. */

#include <linux/rtnetlink.h>
#include <net/genetlink.h>
#include <net/sock.h>

#include "netdev.h"

struct ipor_dump {
	struct sk_buff		*skb;
	struct netlink_callback	*cb;
	u8			cmd;
};

static void *ipor_dump_begin(const struct ipor_dump *dump)
{
	return genlmsg_put(dump->skb, NETLINK_CB(dump->cb->skb).portid,
			   dump->cb->nlh->nlmsg_seq, &ipor_genl_family,
			   NLM_F_MULTI, dump->cmd);
}

static int ipor_dump_end(const struct ipor_dump *dump, void *header,
			 bool overflowed)
{
	if (overflowed) {
		genlmsg_cancel(dump->skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(dump->skb, header);
	return 0;
}

static bool ipor_put_verb_error(struct sk_buff *skb,
				const struct ipor_verb_error *error)
{
	return nla_put_string(skb, IPOR_A_VERB, error->verb) ||
	       nla_put_u32(skb, IPOR_A_VERB_ERRNO, -error->err) ||
	       nla_put_u32(skb, IPOR_A_ERROR_AGE, (jiffies - error->at) / HZ);
}

/* Returns true if @skb is full, as the other ipor_put_*() do. */
static bool ipor_put_link(struct sk_buff *skb, const struct net_device *dev)
{
	struct ipor_status status;
	struct nlattr *nest;

	if (nla_put_u32(skb, IPOR_A_IFINDEX, dev->ifindex) ||
	    nla_put_string(skb, IPOR_A_IFNAME, dev->name))
		return true;

	nest = nla_nest_start(skb, IPOR_A_LINK_INFO);
	if (!nest || ipor_fill_info(skb, dev))
		return true;
	nla_nest_end(skb, nest);

	ipor_link_status(ipor_link_of(dev), &status);
	return status.verb_error.verb &&
	       ipor_put_verb_error(skb, &status.verb_error);
}

void ipor_genl_notify(struct net_device *dev)
{
	struct sk_buff *skb;
	void *header;

	if (!genl_has_listeners(&ipor_genl_family, dev_net(dev), 0))
		return;

	skb = genlmsg_new(NLMSG_DEFAULT_SIZE, GFP_KERNEL);
	header = skb ? genlmsg_put(skb, 0, 0, &ipor_genl_family, 0,
				   IPOR_CMD_LINK_CHANGE_NTF) :
		       NULL;
	if (!header || ipor_put_link(skb, dev)) {
		nlmsg_free(skb);
		/* ENOBUFS tells listeners to dump the links again. */
		genl_set_err(&ipor_genl_family, dev_net(dev), 0, 0, -ENOBUFS);
		return;
	}

	genlmsg_end(skb, header);
	genlmsg_multicast_netns(&ipor_genl_family, dev_net(dev), skb, 0, 0,
				GFP_KERNEL);
}

static int ipor_dump_links(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct ipor_dump dump = { skb, cb, IPOR_CMD_LINK_GET };
	unsigned long ifindex = cb->args[0];
	struct net_device *dev;
	void *header;

	rtnl_lock();
	for_each_netdev_dump(sock_net(skb->sk), dev, ifindex) {
		if (!ipor_is_ours(dev))
			continue;

		header = ipor_dump_begin(&dump);
		if (!header ||
		    ipor_dump_end(&dump, header, ipor_put_link(skb, dev)))
			break;
	}
	rtnl_unlock();
	cb->args[0] = ifindex;
	return dev ? skb->len : 0;
}

static bool ipor_put_peer(struct sk_buff *skb,
			  const struct ipor_dest_info *info)
{
	if (nla_put_u32(skb, IPOR_A_QPN, ipor_addr_qpn(&info->addr)))
		return true;

	return info->resolved &&
	       (nla_put_u32(skb, IPOR_A_PATH_MTU, info->path_mtu) ||
		nla_put_u8(skb, IPOR_A_TRANSPORT, info->transport) ||
		nla_put_u32(skb, IPOR_A_CONNECTIONS, info->connections) ||
		nla_put_u32(skb, IPOR_A_MTU, info->mtu));
}

static int ipor_dump_dest(const struct ipor_dest_info *info, void *context)
{
	const struct ipor_dump *dump = context;
	void *header = ipor_dump_begin(dump);
	struct sk_buff *skb = dump->skb;
	bool overflowed;

	if (!header)
		return -EMSGSIZE;

	overflowed =
		nla_put_in6_addr(skb, IPOR_A_GID, &info->addr.gid) ||
		(info->lid && nla_put_u32(skb, IPOR_A_LID, info->lid)) ||
		(info->resolved && nla_put_flag(skb, IPOR_A_RESOLVED)) ||
		(info->resolved && nla_put_u8(skb, IPOR_A_SL, info->sl)) ||
		(info->rate && nla_put_u32(skb, IPOR_A_RATE, info->rate)) ||
		(info->send_only && nla_put_flag(skb, IPOR_A_SEND_ONLY)) ||
		(info->error &&
		 (nla_put_u8(skb, IPOR_A_ERROR, info->error) ||
		  nla_put_u32(skb, IPOR_A_ERROR_AGE, info->error_age))) ||
		(dump->cmd == IPOR_CMD_PEER_GET && ipor_put_peer(skb, info));
	return ipor_dump_end(dump, header, overflowed);
}

static int ipor_dump_dests(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct genlmsghdr *request = nlmsg_data(cb->nlh);
	struct nlattr *ifindex = compat_genl_dump_attrs(cb)[IPOR_A_IFINDEX];
	struct ipor_dump dump = { skb, cb, request->cmd };
	struct net_device *dev = NULL;
	int err = -ENODEV;

	BUILD_BUG_ON(sizeof(struct ipor_cursor) > sizeof(cb->ctx));

	rcu_read_lock();
	if (ifindex)
		dev = dev_get_by_index_rcu(sock_net(skb->sk),
					   nla_get_u32(ifindex));
	if (dev && ipor_is_ours(dev)) {
		ipor_link_walk(ipor_link_of(dev),
			       dump.cmd == IPOR_CMD_GROUP_GET,
			       (struct ipor_cursor *)cb->ctx, ipor_dump_dest,
			       &dump);
		err = 0;
	} else {
		NL_SET_ERR_MSG(cb->extack, "No such IPoR link");
	}
	rcu_read_unlock();
	return err ?: skb->len;
}

static const struct nla_policy ipor_genl_policy[] = {
	[IPOR_A_IFINDEX] = { .type = NLA_U32 },
};

static const struct genl_small_ops ipor_genl_ops[] = {
	{ .cmd = IPOR_CMD_LINK_GET,	.dumpit = ipor_dump_links },
	{ .cmd = IPOR_CMD_GROUP_GET,	.dumpit = ipor_dump_dests },
	{ .cmd = IPOR_CMD_PEER_GET,	.dumpit = ipor_dump_dests },
};

static const struct genl_multicast_group ipor_genl_groups[] = {
	{ .name = IPOR_GENL_MCGRP_MONITOR },
};

struct genl_family ipor_genl_family __ro_after_init = {
	.name		= IPOR_GENL_NAME,
	.version	= IPOR_GENL_VERSION,
	.module		= THIS_MODULE,
	.netnsok	= true,
	.parallel_ops	= true,
	.maxattr	= IPOR_A_IFINDEX,
	.policy		= ipor_genl_policy,
	.small_ops	= ipor_genl_ops,
	.n_small_ops	= ARRAY_SIZE(ipor_genl_ops),
	.mcgrps		= ipor_genl_groups,
	.n_mcgrps	= ARRAY_SIZE(ipor_genl_groups),
};
