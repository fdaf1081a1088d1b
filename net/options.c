// SPDX-License-Identifier: GPL-2.0
/* Checks and reads a request for a new link. */

#include <net/inet_ecn.h>
#include <net/ipv6.h>

#include "netdev.h"

const struct nla_policy ipor_policy[IFLA_IPOR_MAX + 1] = {
	[IFLA_IPOR_UNSPEC]	= { .strict_start_type = IFLA_IPOR_PORT },
	[IFLA_IPOR_PORT]	= { .type = NLA_U32 },
	[IFLA_IPOR_PKEY]	= { .type = NLA_U16 },
	[IFLA_IPOR_MODE]	= NLA_POLICY_MAX(NLA_U8, IPOR_MODE_AUTO),
	[IFLA_IPOR_LOCAL]	= NLA_POLICY_EXACT_LEN(sizeof(struct in6_addr)),
	[IFLA_IPOR_SA]		= NLA_POLICY_EXACT_LEN(sizeof(struct in6_addr)),
	[IFLA_IPOR_DEVICE]	= { .type = NLA_NUL_STRING },
	[IFLA_IPOR_DATAPATH]	= NLA_POLICY_MAX(NLA_U8, IPOR_DATAPATH_VENDOR),
	[IFLA_IPOR_FOOTPRINT]	= NLA_POLICY_MAX(NLA_U8, IPOR_FOOTPRINT_SMALL),
	[IFLA_IPOR_TCLASS]	= { .type = NLA_U8 },
	[IFLA_IPOR_SL]		= NLA_POLICY_MAX(NLA_U8, 7),
};

/* RDMA devices are shared, so owning a namespace gives no right to one. */
bool ipor_may_create(struct netlink_ext_ack *extack)
{
	if (capable(CAP_NET_ADMIN))
		return true;

	NL_SET_ERR_MSG(extack,
		       "Only the host's administrator may create a link");
	return false;
}

static bool ipor_is_unicast(const struct nlattr *attr)
{
	struct in6_addr addr = nla_get_in6_addr(attr);

	if (ipv6_addr_v4mapped(&addr))
		return addr.s6_addr32[3] &&
		       !ipv4_is_multicast(addr.s6_addr32[3]);
	return !ipv6_addr_any(&addr) && !ipv6_addr_is_multicast(&addr);
}

int ipor_validate_pkey(const struct nlattr *attr,
		       struct netlink_ext_ack *extack)
{
	if (attr && !(nla_get_u16(attr) & IPOR_PKEY_MASK)) {
		NL_SET_ERR_MSG_ATTR(extack, attr,
				    "P_Keys 0x0000 and 0x8000 are invalid");
		return -EINVAL;
	}
	return 0;
}

/* The checks that the policy cannot make, or could not explain */
int ipor_validate_options(struct nlattr *data[], struct netlink_ext_ack *extack)
{
	struct ipor_config config = {};
	int type;

	ipor_parse_options(data, &config);
	if (data[IFLA_IPOR_PORT] && !config.port_num) {
		NL_SET_ERR_MSG_ATTR(extack, data[IFLA_IPOR_PORT],
				    "Port numbers start at 1");
		return -EINVAL;
	}
	for (type = IFLA_IPOR_LOCAL; type <= IFLA_IPOR_SA; type++) {
		if (data[type] && !ipor_is_unicast(data[type])) {
			NL_SET_ERR_MSG_ATTR(extack, data[type],
					    "local and sa take a unicast address");
			return -EINVAL;
		}
	}
	if (config.footprint == IPOR_FOOTPRINT_SMALL &&
	    config.datapath == IPOR_DATAPATH_VENDOR) {
		NL_SET_ERR_MSG_ATTR(extack, data[IFLA_IPOR_FOOTPRINT],
				    "The vendor's datapath has no small footprint");
		return -EINVAL;
	}
	/* mlx5 sets the other bit of ECN, and both together mean congestion. */
	if (config.tclass & INET_ECN_ECT_1) {
		NL_SET_ERR_MSG_ATTR(extack, data[IFLA_IPOR_TCLASS],
				    "tclass must be even: four times the DSCP, plus 2 for ECN");
		return -EINVAL;
	}
	return ipor_validate_pkey(data[IFLA_IPOR_PKEY], extack);
}

void ipor_parse_options(struct nlattr *data[], struct ipor_config *config)
{
	if (data[IFLA_IPOR_PORT])
		config->port_num = nla_get_u32(data[IFLA_IPOR_PORT]);
	if (data[IFLA_IPOR_PKEY])
		config->pkey = nla_get_u16(data[IFLA_IPOR_PKEY]) |
			       IPOR_PKEY_FULL;
	if (data[IFLA_IPOR_LOCAL])
		config->local = nla_get_in6_addr(data[IFLA_IPOR_LOCAL]);
	if (data[IFLA_IPOR_SA])
		config->sa = nla_get_in6_addr(data[IFLA_IPOR_SA]);
	if (data[IFLA_IPOR_DATAPATH])
		config->datapath = nla_get_u8(data[IFLA_IPOR_DATAPATH]);
	if (data[IFLA_IPOR_FOOTPRINT])
		config->footprint = nla_get_u8(data[IFLA_IPOR_FOOTPRINT]);
	if (data[IFLA_IPOR_TCLASS])
		config->tclass = nla_get_u8(data[IFLA_IPOR_TCLASS]);
	if (data[IFLA_IPOR_SL])
		config->sl = nla_get_u8(data[IFLA_IPOR_SL]);
}

void ipor_parse_queues(const struct net_device *dev, struct nlattr *tb[],
		       struct ipor_config *config)
{
	if (tb[IFLA_NUM_TX_QUEUES])
		config->tx_queues = dev->num_tx_queues;
	if (tb[IFLA_NUM_RX_QUEUES])
		config->rx_queues = dev->num_rx_queues;
}

/* For allocating the netdev, when rtnetlink does not pass the options on */
enum ipor_footprint ipor_find_footprint(struct nlattr *tb[])
{
	struct nlattr *attr = tb[IFLA_LINKINFO];
	u8 footprint = IPOR_FOOTPRINT_NORMAL;

	if (attr)
		attr = nla_find_nested(attr, IFLA_INFO_DATA);
	if (attr)
		attr = nla_find_nested(attr, IFLA_IPOR_FOOTPRINT);
	if (attr)
		nla_memcpy(&footprint, attr, sizeof(footprint));
	return footprint;
}
