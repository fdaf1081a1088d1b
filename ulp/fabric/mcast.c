// SPDX-License-Identifier: GPL-2.0
/* Maps IPoIB's groups to the port's. On RoCE those are IP multicast groups. */

#include <linux/crc32.h>
#include <linux/igmp.h>
#include <linux/inetdevice.h>

#include "fabric/roce.h"

#define IPOR_IPV4_GROUPS	0xef000000	/* 239.0.0.0/8 */

/* An MGID is already an IPv6 group. For RoCE on IPv4 it is hashed into one. */
struct ipor_mcast ipor_mcast_map(const struct ipor_binding *binding,
				 const struct in6_addr *mgid, __be16 mlid)
{
	struct in6_addr group = *mgid;
	struct ipor_mcast mcast;
	u32 hash;

	if (ipor_mcast_may_collide(binding)) {
		hash = ~crc32_le(~0, mgid->s6_addr, sizeof(*mgid)) &
		       IN_CLASSA_HOST;
		ipv6_addr_set_v4mapped(htonl(IPOR_IPV4_GROUPS | hash), &group);
	}
	memcpy(&mcast.gid, &group, sizeof(mcast.gid));
	mcast.lid = ipor_is_roce(binding) ? 0 : be16_to_cpu(mlid);
	return mcast;
}

static void ipor_mcast_set_roce_attr(struct rdma_ah_attr *attr)
{
	const struct in6_addr *group = ipor_gid_addr(&attr->grh.dgid);

	/* IP would drop a packet with InfiniBand's hop limit of 0. */
	attr->grh.hop_limit = attr->grh.hop_limit ?: 1;
	if (ipv6_addr_v4mapped(group))
		ip_eth_mc_map(group->s6_addr32[3], attr->roce.dmac);
	else
		ipv6_eth_mc_map(group, attr->roce.dmac);
}

struct ipor_ah *ipor_mcast_create_ah(const struct ipor_binding *binding,
				     const struct ipor_mcast *mcast,
				     const struct ib_sa_mcmember_rec *record)
{
	struct ib_sa_mcmember_rec mapped = *record;
	enum ib_gid_type type = IB_GID_TYPE_IB;
	struct ipor_ctx *ctx = binding->ctx;
	struct rdma_ah_attr attr;
	struct ipor_ah *ah;
	int err;

	if (ipor_is_roce(binding))
		type = IB_GID_TYPE_ROCE_UDP_ENCAP;
	mapped.mgid = mcast->gid;
	mapped.mlid = cpu_to_be16(mcast->lid);
	mapped.port_gid = binding->port_info.gid;
	err = ipor_verb(ctx, ib_init_ah_from_mcmember, ctx->ibdev,
			ctx->port->num, &mapped, binding->config->underlay,
			type, &attr);
	if (err)
		return ERR_PTR(err);

	if (ipor_is_roce(binding))
		ipor_mcast_set_roce_attr(&attr);
	ah = ipor_ah_create(ctx, &attr);
	rdma_destroy_ah_attr(&attr);
	return ah;
}

/*
 * Without RTNL: have a group's packets reach the port. On RoCE, attaching a QP
 * tells neither the switches nor, with rxe, the underlay's IP stack. On
 * InfiniBand the join has done that.
 */
int ipor_mcast_listen(const struct ipor_binding *binding,
		      const struct ipor_mcast *mcast)
{
	const struct in6_addr *group = ipor_gid_addr(&mcast->gid);
	struct net_device *underlay = binding->config->underlay;
	struct in_device *in_dev;
	int err = -ENODEV;

	if (!underlay)
		return 0;

	rtnl_lock();
	in_dev = __in_dev_get_rtnl(underlay);
	if (!ipv6_addr_v4mapped(group)) {
		if (ipv6_mod_enabled())
			err = ipv6_dev_mc_inc(underlay, group);
	} else if (in_dev) {
		ip_mc_inc_group(in_dev, group->s6_addr32[3]);
		err = 0;
	}
	rtnl_unlock();
	return err;
}

void ipor_mcast_unlisten(const struct ipor_binding *binding,
			 const struct ipor_mcast *mcast)
{
	const struct in6_addr *group = ipor_gid_addr(&mcast->gid);
	struct net_device *underlay = binding->config->underlay;
	struct in_device *in_dev;

	if (!underlay)
		return;

	rtnl_lock();
	in_dev = __in_dev_get_rtnl(underlay);
	if (!ipv6_addr_v4mapped(group)) {
		if (ipv6_mod_enabled())
			ipv6_dev_mc_dec(underlay, group);
	} else if (in_dev) {
		ip_mc_dec_group(in_dev, group->s6_addr32[3]);
	}
	rtnl_unlock();
}
