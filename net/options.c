// SPDX-License-Identifier: GPL-2.0
/* Checks and reads a link's own netlink attributes. */

#include <net/ipv6.h>

#include "netdev.h"

const struct nla_policy ipor_policy[IFLA_IPOR_MAX + 1] = {
	[IFLA_IPOR_UNSPEC]	= { .strict_start_type = IFLA_IPOR_PORT },
	[IFLA_IPOR_PORT]	= { .type = NLA_U32 },
	[IFLA_IPOR_PKEY]	= { .type = NLA_U16 },
	[IFLA_IPOR_MODE]	= { .type = NLA_U8 },
	[IFLA_IPOR_LOCAL]	= NLA_POLICY_EXACT_LEN(sizeof(struct in6_addr)),
	[IFLA_IPOR_SA]		= NLA_POLICY_EXACT_LEN(sizeof(struct in6_addr)),
	[IFLA_IPOR_DEVICE]	= { .type = NLA_NUL_STRING },
	[IFLA_IPOR_DATAPATH]	= { .type = NLA_U8 },
	[IFLA_IPOR_FOOTPRINT]	= { .type = NLA_U8 },
};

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

static int ipor_validate_footprint(struct nlattr *data[],
				   struct netlink_ext_ack *extack)
{
	struct ipor_config config = {};

	ipor_parse_options(data, &config);
	if (config.footprint > IPOR_FOOTPRINT_SMALL) {
		NL_SET_ERR_MSG_ATTR(extack, data[IFLA_IPOR_FOOTPRINT],
				    "The footprint must be normal or small");
		return -EINVAL;
	}
	if (config.footprint == IPOR_FOOTPRINT_SMALL &&
	    config.datapath == IPOR_DATAPATH_VENDOR) {
		NL_SET_ERR_MSG_ATTR(extack, data[IFLA_IPOR_FOOTPRINT],
				    "The vendor's datapath has no small footprint");
		return -EINVAL;
	}
	return 0;
}

int ipor_validate(struct nlattr *tb[], struct nlattr *data[],
		  struct netlink_ext_ack *extack)
{
	struct nlattr *attr;
	int type;

	compat_set_priv_size(&ipor_rtnl_ops, ipor_netdev_priv_size());
	if (!data)
		return 0;

	attr = data[IFLA_IPOR_PORT];
	if (attr && !nla_get_u32(attr)) {
		NL_SET_ERR_MSG_ATTR(extack, attr, "Port numbers start at 1");
		return -EINVAL;
	}
	attr = data[IFLA_IPOR_MODE];
	if (attr && nla_get_u8(attr) > IPOR_MODE_AUTO) {
		NL_SET_ERR_MSG_ATTR(extack, attr,
				    "The mode must be auto, datagram or connected");
		return -EINVAL;
	}
	attr = data[IFLA_IPOR_DATAPATH];
	if (attr && nla_get_u8(attr) > IPOR_DATAPATH_VENDOR) {
		NL_SET_ERR_MSG_ATTR(extack, attr,
				    "The datapath must be auto, verbs or vendor");
		return -EINVAL;
	}
	for (type = IFLA_IPOR_LOCAL; type <= IFLA_IPOR_SA; type++) {
		if (data[type] && !ipor_is_unicast(data[type])) {
			NL_SET_ERR_MSG_ATTR(extack, data[type],
					    "local and sa take a unicast address");
			return -EINVAL;
		}
	}
	return ipor_validate_pkey(data[IFLA_IPOR_PKEY], extack) ?:
	       ipor_validate_footprint(data, extack);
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
