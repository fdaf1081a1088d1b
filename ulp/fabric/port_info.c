// SPDX-License-Identifier: GPL-2.0
/* Reads what a link needs to know about its port. */

#include <linux/iopoll.h>
#include <rdma/ib_cache.h>

#include "fabric/roce.h"

#define IPOR_GID_POLL_US	(2 * USEC_PER_MSEC)
#define IPOR_GID_WAIT_US	USEC_PER_SEC

/* On RoCE a P_Key only names a broadcast domain. Packets carry the default. */
static int ipor_find_pkey(const struct ipor_binding *binding,
			  struct ipor_port_info *info)
{
	const struct ipor_port *port = binding->ctx->port;
	u16 pkey = binding->config->pkey;

	if (!pkey && (ipor_is_roce(binding) ||
		      ib_get_cached_pkey(port->ibdev, port->num, 0, &pkey)))
		pkey = IB_DEFAULT_PKEY_FULL;
	if (!(pkey & IPOR_PKEY_MASK)) {
		info->pkey = IB_DEFAULT_PKEY_FULL;
		return -ENOENT;
	}

	info->pkey = pkey | IPOR_PKEY_FULL;
	if (ipor_is_roce(binding))
		return 0;
	return ib_find_cached_pkey(port->ibdev, port->num, info->pkey,
				   &info->pkey_index);
}

static int ipor_find_ib_gid(const struct ipor_binding *binding,
			    union ib_gid *gid)
{
	const struct ipor_port *port = binding->ctx->port;
	__be64 alias = READ_ONCE(binding->alias_guid);
	const struct ib_gid_attr *attr;
	int err;

	err = rdma_query_gid(port->ibdev, port->num, 0, gid);
	if (err || !alias)
		return err;

	gid->global.interface_id = alias;
	attr = rdma_find_gid_by_port(port->ibdev, gid, IB_GID_TYPE_IB,
				     port->num, NULL);
	if (!IS_ERR(attr))
		rdma_put_gid_attr(attr);
	return PTR_ERR_OR_ZERO(attr);
}

static int ipor_find_gid(const struct ipor_binding *binding,
			 struct ipor_port_info *info, bool usable)
{
	if (!ipor_is_roce(binding))
		return ipor_find_ib_gid(binding, &info->gid);

	info->gid_attr = ipor_roce_get_gid(binding, usable);
	if (!info->gid_attr)
		return -EADDRNOTAVAIL;

	info->gid = info->gid_attr->gid;
	info->vlan_id = ipor_roce_vlan_id(binding, info->gid_attr);
	return 0;
}

/*
 * When the SM asks an InfiniBand port to register again, ib_core empties each
 * GID entry for a moment. A link must not take that for the loss of its GID.
 */
static int ipor_find_bound_gid(const struct ipor_binding *binding,
			       struct ipor_port_info *info)
{
	int err;

	if (ipor_is_roce(binding))
		return ipor_find_gid(binding, info, true);
	return read_poll_timeout(ipor_find_ib_gid, err, !err, IPOR_GID_POLL_US,
				 IPOR_GID_WAIT_US, false, binding, &info->gid);
}

/*
 * Find the likely GID and P_Key on a port that may be down. RTNL may be held,
 * and @info needs no release.
 */
void ipor_port_info_guess(const struct ipor_binding *binding,
			  struct ipor_port_info *info)
{
	memset(info, 0, sizeof(*info));
	memcpy(&info->gid, &binding->config->local, sizeof(info->gid));
	ipor_find_pkey(binding, info);
	if (ipor_find_gid(binding, info, true))
		ipor_find_gid(binding, info, false);
	ipor_port_info_release(info);
}

/* In Mbit/s, by the nominal rates that ib_ipoib reports too */
static u32 ipor_port_speed(const struct ib_port_attr *attr)
{
	/* SDR, DDR, QDR, FDR10, FDR, EDR, HDR, NDR, XDR */
	static const u32 speeds[] = {
		2500, 5000, 10000, 10000, 14000, 25000, 50000, 100000, 200000,
	};
	unsigned int index = ffs(attr->active_speed) - 1;
	int width = ib_width_enum_to_int(attr->active_width);

	return index < ARRAY_SIZE(speeds) && width > 0 ? width * speeds[index] :
							 0;
}

/**
 * ipor_port_info_probe() - find out whether a link can use its port now
 * @binding: the link's binding
 * @bound: whether that is open
 * @info: gets the result, to be released if the link can
 *
 * Context: The worker, without RTNL.
 * Return: %IPOR_STATE_JOINING if it can, or else what is in the way.
 */
enum ipor_state ipor_port_info_probe(const struct ipor_binding *binding,
				     bool bound, struct ipor_port_info *info)
{
	struct ipor_port *port = binding->ctx->port;
	struct ib_port_attr attr;
	u32 mtu = U32_MAX;

	memset(info, 0, sizeof(*info));
	if (ipor_is_roce(binding))
		mtu = ipor_roce_underlay_mtu(binding);
	if (!mtu || ipor_verb_check(binding->ctx, "ib_query_port",
				    ipor_port_query(port, &attr)))
		return IPOR_STATE_PORT_DOWN;
	if (attr.state == IB_PORT_INIT || attr.state == IB_PORT_ARMED)
		return IPOR_STATE_NO_SM;
	if (attr.state != IB_PORT_ACTIVE)
		return IPOR_STATE_PORT_DOWN;

	mtu = min_t(u32, mtu,
		    rdma_mtu_from_attr(port->ibdev, port->num, &attr));
	/* An Omni-Path port's active MTU does not fit the field. */
	if (!rdma_core_cap_opa_port(port->ibdev, port->num))
		mtu = min_t(u32, mtu, ib_mtu_enum_to_int(attr.active_mtu));
	info->mtu = mtu;
	info->lid = attr.lid;
	info->speed = ipor_port_speed(&attr);

	if (ipor_find_pkey(binding, info))
		return IPOR_STATE_NO_PKEY;
	if (bound ? ipor_find_bound_gid(binding, info) :
		    ipor_find_gid(binding, info, true))
		return IPOR_STATE_NO_ADDRESS;
	return IPOR_STATE_JOINING;
}

/* Limited members of a partition cannot reach each other. */
bool ipor_port_is_limited(const struct ipor_binding *binding, u16 pkey)
{
	const struct ipor_port *port = binding->ctx->port;
	u16 index;

	/* The search prefers an entry with full membership. */
	return !ipor_is_roce(binding) &&
	       !ib_find_cached_pkey(port->ibdev, port->num, pkey, &index) &&
	       !ib_get_cached_pkey(port->ibdev, port->num, index, &pkey) &&
	       !(pkey & IPOR_PKEY_FULL);
}

/* Can a link that was bound to @a carry on, now that a probe has found @b? */
bool ipor_port_info_equal(const struct ipor_port_info *a,
			  const struct ipor_port_info *b)
{
	return !memcmp(&a->gid, &b->gid, sizeof(a->gid)) &&
	       a->gid_attr == b->gid_attr && a->lid == b->lid &&
	       a->mtu == b->mtu && a->pkey == b->pkey &&
	       a->pkey_index == b->pkey_index && a->vlan_id == b->vlan_id;
}

void ipor_port_info_release(struct ipor_port_info *info)
{
	if (info->gid_attr)
		rdma_put_gid_attr(info->gid_attr);
	info->gid_attr = NULL;
}
