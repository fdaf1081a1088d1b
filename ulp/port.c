// SPDX-License-Identifier: GPL-2.0
/* Reads what a link needs to know about its port. */

#include <linux/rtnetlink.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>

#include "roce.h"
#include "ulp.h"

/* On RoCE the P_Key only names a broadcast domain: packets carry the default. */
static int ipor_port_find_pkey(const struct ipor_link *link,
			       struct ipor_port_view *view)
{
	u16 pkey = link->config.pkey;

	if (!pkey && (ipor_link_is_roce(link) ||
		      ib_get_cached_pkey(link->ibdev, link->port, 0, &pkey)))
		pkey = IB_DEFAULT_PKEY_FULL;
	if (!(pkey & IPOR_PKEY_MASK)) {
		view->pkey = IB_DEFAULT_PKEY_FULL;
		return -ENOENT;
	}

	view->pkey = pkey | IPOR_PKEY_FULL;
	if (ipor_link_is_roce(link))
		return 0;
	return ib_find_cached_pkey(link->ibdev, link->port, view->pkey,
				   &view->pkey_index);
}

static int ipor_port_find_gid(const struct ipor_link *link,
			      struct ipor_port_view *view, bool usable)
{
	if (!ipor_link_is_roce(link))
		return rdma_query_gid(link->ibdev, link->port, 0, &view->gid);

	view->gid_attr = ipor_roce_get_gid(link, usable);
	if (!view->gid_attr)
		return -EADDRNOTAVAIL;

	view->gid = view->gid_attr->gid;
	view->vlan_id = ipor_roce_vlan_id(link, view->gid_attr);
	return 0;
}

/* The likely GID and P_Key of a port that may be down. Safe under RTNL. */
void ipor_port_guess(const struct ipor_link *link, struct ipor_port_view *view)
{
	memset(view, 0, sizeof(*view));
	memcpy(&view->gid, &link->config.local, sizeof(view->gid));
	ipor_port_find_pkey(link, view);
	if (ipor_port_find_gid(link, view, true))
		ipor_port_find_gid(link, view, false);
	ipor_port_release(view);
}

/* What the underlay can carry. It may be a VLAN, with less than the port. */
static u32 ipor_port_underlay_mtu(const struct net_device *underlay)
{
	enum ib_mtu mtu = 0;

	/* This also waits until the port's driver has seen a change. */
	rtnl_lock();
	if (netif_running(underlay) && netif_carrier_ok(underlay))
		mtu = iboe_get_mtu(underlay->mtu);
	rtnl_unlock();
	return mtu ? ib_mtu_enum_to_int(mtu) : 0;
}

/* In Mbit/s, by the names' signalling rates, as ib_ipoib reports it */
static u32 ipor_port_speed(const struct ib_port_attr *attr)
{
	/* SDR, DDR, QDR, FDR10, FDR, EDR, HDR, NDR, XDR */
	static const u32 lane_speeds[] = {
		2500, 5000, 10000, 10000, 14000, 25000, 50000, 100000, 200000,
	};
	unsigned int index = ffs(attr->active_speed) - 1;
	int lanes = ib_width_enum_to_int(attr->active_width);

	return index < ARRAY_SIZE(lane_speeds) && lanes > 0 ? lanes * lane_speeds[index] : 0;
}

/*
 * Returns IPOR_STATE_JOINING and a view to release, or else what is in the way.
 * Querying a RoCE port takes RTNL.
 */
enum ipor_state ipor_port_probe(const struct ipor_link *link,
				struct ipor_port_view *view)
{
	struct ib_port_attr attr;
	u32 mtu = U32_MAX;

	memset(view, 0, sizeof(*view));
	if (ipor_link_is_roce(link))
		mtu = ipor_port_underlay_mtu(link->config.underlay);
	if (!mtu || ib_query_port(link->ibdev, link->port, &attr))
		return IPOR_STATE_PORT_DOWN;
	if (attr.state == IB_PORT_INIT || attr.state == IB_PORT_ARMED)
		return IPOR_STATE_NO_SM;
	if (attr.state != IB_PORT_ACTIVE)
		return IPOR_STATE_PORT_DOWN;

	view->lid = attr.lid;
	view->speed = ipor_port_speed(&attr);
	view->mtu = min_t(u32, mtu, rdma_mtu_from_attr(link->ibdev, link->port, &attr));
	/* An Omni-Path port's active MTU does not fit the field. */
	if (!rdma_core_cap_opa_port(link->ibdev, link->port))
		view->mtu = min_t(u32, view->mtu, ib_mtu_enum_to_int(attr.active_mtu));

	if (ipor_port_find_pkey(link, view))
		return IPOR_STATE_NO_PKEY;
	if (ipor_port_find_gid(link, view, true))
		return IPOR_STATE_NO_ADDRESS;
	return IPOR_STATE_JOINING;
}

bool ipor_port_changed(const struct ipor_port_view *old,
		       const struct ipor_port_view *new)
{
	return memcmp(&old->gid, &new->gid, sizeof(old->gid)) ||
	       old->gid_attr != new->gid_attr || old->lid != new->lid ||
	       old->mtu != new->mtu || old->pkey != new->pkey ||
	       old->pkey_index != new->pkey_index || old->vlan_id != new->vlan_id;
}

void ipor_port_release(struct ipor_port_view *view)
{
	if (view->gid_attr)
		rdma_put_gid_attr(view->gid_attr);
	view->gid_attr = NULL;
}
