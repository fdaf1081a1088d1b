// SPDX-License-Identifier: GPL-2.0
/*
 * Describes links, groups and peers, as Documentation/netlink/ipor.yaml says. A
 * link's attributes are the same for generic netlink and for rtnetlink.
 */

#include <linux/rtnetlink.h>
#include <net/genetlink.h>
#include <net/ipv6.h>
#include <net/sock.h>

#include "netdev.h"

struct ipor_dump {
	struct sk_buff		*skb;
	struct netlink_callback	*cb;
	u8			cmd;
};

/* Links of both kinds have this operation, and no other netdev has. */
static bool ipor_is_ours(const struct net_device *dev)
{
	return dev->netdev_ops->ndo_get_stats64 == ipor_get_stats64;
}

size_t ipor_get_size(const struct net_device *dev)
{
	return nla_total_size(sizeof(u32)) +			/* PORT */
	       nla_total_size(sizeof(u16)) +			/* PKEY */
	       nla_total_size(sizeof(u8)) +			/* MODE */
	       nla_total_size(sizeof(struct in6_addr)) +	/* LOCAL */
	       nla_total_size(sizeof(struct in6_addr)) +	/* SA */
	       nla_total_size(sizeof_field(struct ipor_config, device)) +
	       nla_total_size(sizeof(u8)) +			/* STATE */
	       nla_total_size(sizeof(u16)) +			/* SA_STATUS */
	       nla_total_size(sizeof(u8)) +			/* REFUSAL */
	       nla_total_size(sizeof(u8)) +			/* MEMBERSHIP */
	       nla_total_size(sizeof(u8)) +			/* FOOTPRINT */
	       nla_total_size(sizeof(u8)) +			/* TCLASS */
	       nla_total_size(sizeof(u8)) +			/* SL */
	       nla_total_size(sizeof(u32)) +			/* MCAST_MTU */
	       nla_total_size(sizeof(u8)) +			/* DATAPATH */
	       nla_total_size(sizeof(u8));		/* DATAPATH_REASON */
}

static int ipor_put_address(struct sk_buff *skb, int type,
			    const struct in6_addr *addr)
{
	return ipv6_addr_any(addr) ? 0 : nla_put_in6_addr(skb, type, addr);
}

static int ipor_put_nonzero(struct sk_buff *skb, int type, u8 value)
{
	return value ? nla_put_u8(skb, type, value) : 0;
}

static int ipor_put_refusal(struct sk_buff *skb, const struct ipor_fsm *fsm)
{
	enum ipor_join_refusal refusal = READ_ONCE(fsm->refusal);
	u16 sa_status = READ_ONCE(fsm->sa_status);

	if (sa_status && nla_put_u16(skb, IFLA_IPOR_SA_STATUS, sa_status))
		return -EMSGSIZE;
	return ipor_put_nonzero(skb, IFLA_IPOR_REFUSAL, refusal);
}

/* A link that is about to go over to verbs reports those already. */
static int ipor_put_datapath(struct sk_buff *skb, const struct ipor_ud *ud)
{
	enum ipor_datapath_reason reason = READ_ONCE(ud->reason);
	enum ipor_datapath datapath = IPOR_DATAPATH_VERBS;

	if (reason == IPOR_REASON_OFFERED)
		datapath = IPOR_DATAPATH_VENDOR;
	if (nla_put_u8(skb, IFLA_IPOR_DATAPATH, datapath))
		return -EMSGSIZE;
	return nla_put_u8(skb, IFLA_IPOR_DATAPATH_REASON, reason);
}

int ipor_fill_info(struct sk_buff *skb, const struct net_device *dev)
{
	const struct ipor_link *link = ipor_link_of(dev);
	const struct ipor_config *config = &link->config;
	enum ipor_state state = ipor_link_state(link);
	u16 pkey = ipor_netdev_pkey(dev);

	if (nla_put_string(skb, IFLA_IPOR_DEVICE, link->ctx.ibdev->name) ||
	    nla_put_u32(skb, IFLA_IPOR_PORT, config->port_num) ||
	    nla_put_u16(skb, IFLA_IPOR_PKEY, pkey) ||
	    nla_put_u8(skb, IFLA_IPOR_MODE, ipor_netdev_mode(dev)) ||
	    ipor_put_address(skb, IFLA_IPOR_LOCAL, &config->local) ||
	    ipor_put_address(skb, IFLA_IPOR_SA, &config->sa) ||
	    ipor_put_nonzero(skb, IFLA_IPOR_TCLASS, config->tclass) ||
	    ipor_put_nonzero(skb, IFLA_IPOR_SL, config->sl) ||
	    ipor_put_nonzero(skb, IFLA_IPOR_FOOTPRINT, config->footprint) ||
	    nla_put_u8(skb, IFLA_IPOR_STATE, state))
		return -EMSGSIZE;
	if (state == IPOR_STATE_JOIN_REFUSED &&
	    ipor_put_refusal(skb, &link->fsm))
		return -EMSGSIZE;
	if (ipor_port_is_limited(&link->binding, pkey) &&
	    nla_put_u8(skb, IFLA_IPOR_MEMBERSHIP, IPOR_MEMBERSHIP_LIMITED))
		return -EMSGSIZE;
	if (state == IPOR_STATE_RUNNING &&
	    nla_put_u32(skb, IFLA_IPOR_MCAST_MTU, ipor_priv_of(dev)->mtu.ud))
		return -EMSGSIZE;
	return ipor_put_datapath(skb, &link->ud);
}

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

/* Returns true if @skb is full, as ipor_put_peer() does. */
static bool ipor_put_link(struct sk_buff *skb, const struct net_device *dev)
{
	struct ipor_verb_error error;
	struct nlattr *nest;

	if (nla_put_u32(skb, IPOR_A_IFINDEX, dev->ifindex) ||
	    nla_put_string(skb, IPOR_A_IFNAME, dev->name))
		return true;

	nest = nla_nest_start(skb, IPOR_A_LINK_INFO);
	if (!nest || ipor_fill_info(skb, dev))
		return true;
	nla_nest_end(skb, nest);

	error = ipor_verb_last_error(&ipor_link_of(dev)->ctx);
	if (!error.verb)
		return false;

	return nla_put_string(skb, IPOR_A_VERB, error.verb) ||
	       nla_put_u32(skb, IPOR_A_VERB_ERRNO, -error.err) ||
	       nla_put_u32(skb, IPOR_A_ERROR_AGE, (jiffies - error.at) / HZ);
}

void ipor_genl_notify(struct net_device *dev)
{
	struct sk_buff *skb;
	void *header;

	if (!genl_has_listeners(&ipor_genl_family, dev_net(dev), 0))
		return;

	skb = genlmsg_new(NLMSG_DEFAULT_SIZE, GFP_KERNEL);
	if (!skb)
		goto report_loss;

	header = genlmsg_put(skb, 0, 0, &ipor_genl_family, 0,
			     IPOR_CMD_LINK_CHANGE_NTF);
	if (!header || ipor_put_link(skb, dev))
		goto free_skb;

	genlmsg_end(skb, header);
	genlmsg_multicast_netns(&ipor_genl_family, dev_net(dev), skb, 0, 0,
				GFP_KERNEL);
	return;

free_skb:
	nlmsg_free(skb);
report_loss:
	/* ENOBUFS tells listeners to dump the links again. */
	genl_set_err(&ipor_genl_family, dev_net(dev), 0, 0, -ENOBUFS);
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
	if (nla_put_u32(skb, IPOR_A_QPN, ipor_addr_qpn(&info->addr)) ||
	    ipor_put_address(skb, IPOR_A_FIRST_IP, &info->first_ip) ||
	    nla_put_u32(skb, IPOR_A_IDLE, info->idle))
		return true;

	return info->resolved &&
	       (nla_put_u32(skb, IPOR_A_PATH_MTU, info->path_mtu) ||
		nla_put_u8(skb, IPOR_A_TRANSPORT, info->transport) ||
		nla_put_u32(skb, IPOR_A_CONNECTIONS, info->connections) ||
		nla_put_u32(skb, IPOR_A_MTU, info->mtu) ||
		nla_put_u64_64bit(skb, IPOR_A_TX_BYTES, info->tx_bytes,
				  IPOR_A_PAD) ||
		nla_put_u64_64bit(skb, IPOR_A_TX_CONNECTION_BYTES,
				  info->tx_conn_bytes, IPOR_A_PAD) ||
		ipor_put_nonzero(skb, IPOR_A_NO_LANE, info->no_lane));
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
		struct ipor_link *link = ipor_link_of(dev);
		struct ipor_dest_list *list = &link->peers.list;

		if (dump.cmd == IPOR_CMD_GROUP_GET)
			list = &link->groups.list;
		ipor_dest_list_walk(list, (struct ipor_cursor *)cb->ctx,
				    ipor_dump_dest, &dump);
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
