// SPDX-License-Identifier: GPL-2.0
/* Tells whom a received packet or connection request is from, and is for. */

#include <net/inet_ecn.h>
#include <rdma/ib_cm.h>

#include "fabric/roce.h"

static enum rdma_network_type
ipor_network_type(const struct ipor_binding *binding, const struct ib_wc *wc,
		  const union rdma_network_hdr *grh)
{
	if (wc->wc_flags & IB_WC_WITH_NETWORK_HDR_TYPE)
		return wc->network_hdr_type;
	if (ipor_is_roce(binding) && ib_get_rdma_header_version(grh) == 4)
		return RDMA_NETWORK_IPV4;
	return RDMA_NETWORK_IB;
}

static int ipor_read_gids(const struct ipor_binding *binding,
			  const struct ib_wc *wc,
			  const union rdma_network_hdr *grh, union ib_gid *sgid,
			  union ib_gid *dgid)
{
	enum rdma_network_type type = ipor_network_type(binding, wc, grh);

	return ib_get_gids_from_rdma_hdr(grh, type, sgid, dgid);
}

/* A RoCE QP gets what is sent to its number or its groups, in any VLAN. */
static bool ipor_is_foreign(const struct ipor_port_info *info,
			    const struct ib_wc *wc, union ib_gid *dgid)
{
	u16 vlan_id = 0;

	/* mlx4 sets the flag for an untagged frame too, with the ID 0xffff. */
	if (wc->wc_flags & IB_WC_WITH_VLAN && wc->vlan_id < VLAN_N_VID)
		vlan_id = wc->vlan_id;

	return vlan_id != info->vlan_id ||
	       (memcmp(dgid, &info->gid, sizeof(*dgid)) &&
		!rdma_is_multicast_addr((struct in6_addr *)dgid));
}

/*
 * Return the pkt_type of a datagram with a global route header, which is
 * PACKET_OTHERHOST for another link's. @from_own_port is set for a group's
 * packet that has the link's own GID as its source.
 */
int ipor_classify_grh(const struct ipor_binding *binding,
		      const struct ib_wc *wc, const union rdma_network_hdr *grh,
		      bool *from_own_port)
{
	const struct ipor_port_info *info = &binding->port_info;
	union ib_gid sgid, dgid;

	if (unlikely(ipor_read_gids(binding, wc, grh, &sgid, &dgid) ||
		     (ipor_is_roce(binding) &&
		      ipor_is_foreign(info, wc, &dgid))))
		return PACKET_OTHERHOST;
	if (!rdma_is_multicast_addr((struct in6_addr *)&dgid))
		return PACKET_HOST;

	*from_own_port = !memcmp(&sgid, &info->gid, sizeof(sgid));
	if (!memcmp(&dgid, &binding->broadcast_gid, sizeof(dgid)))
		return PACKET_BROADCAST;
	return PACKET_MULTICAST;
}

/* Return the LID that a datagram came from or, on RoCE, a hash of the GID. */
u32 ipor_classify_source(const struct ipor_binding *binding,
			 const struct ib_wc *wc,
			 const union rdma_network_hdr *grh)
{
	union ib_gid sgid, dgid;

	if (!ipor_is_roce(binding) ||
	    ipor_read_gids(binding, wc, grh, &sgid, &dgid))
		return wc->slid;
	return ipv6_addr_hash(ipor_gid_addr(&sgid));
}

/* Has a switch marked the IP header that RoCE put around a datagram? */
bool ipor_classify_congested(const struct ipor_binding *binding,
			     const struct ib_wc *wc,
			     const union rdma_network_hdr *grh)
{
	if (!ipor_is_roce(binding))
		return false;
	if (ipor_network_type(binding, wc, grh) == RDMA_NETWORK_IPV4)
		return INET_ECN_is_ce(grh->roce4grh.tos);
	return INET_ECN_is_ce(ipv6_get_dsfield((const void *)&grh->ibgrh));
}

/*
 * Did a REQ come through the link's partition or VLAN? A listener serves the
 * whole device. Any context may ask, even if the link is not bound.
 */
bool ipor_classify_request(const struct ipor_binding *binding,
			   const struct ib_cm_req_event_param *req)
{
	const struct ipor_port_info *info = &binding->port_info;
	u16 pkey = be16_to_cpu(req->primary_path->pkey) | IPOR_PKEY_FULL;

	if (ipor_is_roce(binding))
		return req->ppath_sgid_attr == READ_ONCE(info->gid_attr);
	return pkey == READ_ONCE(info->pkey);
}
