/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A binding is all that a link assumes about its port and its broadcast group.
 * It is constant while the link is live, and any change restarts the link. The
 * layers above ask it what the port can do, and never test for RoCE.
 */
#ifndef _IPOR_FABRIC_BINDING_H
#define _IPOR_FABRIC_BINDING_H

#include <net/addrconf.h>

#include "core/ctx.h"
#include "fabric/fabric.h"

struct ib_cm_req_event_param;

/* The link's place on its port, at one moment */
struct ipor_port_info {
	union ib_gid			gid;
	const struct ib_gid_attr	*gid_attr;	/* RoCE only; held */
	u32				lid;
	u32				mtu;	/* the most that it carries */
	u32				speed;	/* in Mbit/s, for ethtool */
	u16				pkey;	/* with the top bit set */
	u16				pkey_index;
	u16				vlan_id;	/* 0 if untagged */
};

struct ipor_binding {
	/* Constant */
	struct ipor_ctx			*ctx;
	const struct ipor_config	*config;
	const struct ipor_fabric	*fabric;

	/* Written under RTNL, and followed by a restart */
	__be64				alias_guid;	/* or 0 */

	/* From ipor_binding_open() */
	struct ipor_port_info		port_info;
	union ib_gid			broadcast_gid;	/* as on the wire */
	void				*fabric_priv;

	/* From ipor_binding_set_record() */
	struct ib_sa_mcmember_rec	record;	/* the broadcast group's */
	unsigned int			group_mtu;	/* UD receives */
	unsigned int			ud_mtu;		/* UD sends */
};

/* A group as the device knows it */
struct ipor_mcast {
	union ib_gid	gid;
	u16		lid;
};

static inline const struct in6_addr *ipor_gid_addr(const union ib_gid *gid)
{
	return (const struct in6_addr *)gid;
}

/* With ipv6.disable=1 the table that ipv6_chk_addr() reads does not exist. */
static inline bool ipor_has_ipv6_address(const struct net_device *dev,
					 const struct in6_addr *addr)
{
	return ipv6_mod_enabled() && ipv6_chk_addr(dev_net(dev), addr, dev, 1);
}

/* Does a packet's source LID show where its sender is? */
static inline bool ipor_binding_has_lids(const struct ipor_binding *binding)
{
	return !binding->config->underlay;
}

/* A device's UD offloads parse IPoIB, which a RoCE port does not expect. */
static inline bool ipor_binding_has_offloads(const struct ipor_binding *binding)
{
	return !binding->config->underlay;
}

/* Can two MGIDs map to one &struct ipor_mcast? They do in IPv4's groups. */
static inline bool ipor_mcast_may_collide(const struct ipor_binding *binding)
{
	return ipv6_addr_v4mapped(&binding->config->local);
}

/* binding.c */
int ipor_binding_check_config(struct ipor_config *config,
			      struct netlink_ext_ack *extack);
bool ipor_binding_fits_port(const struct ipor_port *port,
			    const struct net_device *underlay);
void ipor_binding_init(struct ipor_binding *binding, struct ipor_ctx *ctx,
		       const struct ipor_config *config);
void ipor_binding_set_guid(struct ipor_binding *binding, __be64 guid);
int ipor_binding_open(struct ipor_binding *binding,
		      struct ipor_port_info *info);
void ipor_binding_close(struct ipor_binding *binding);
int ipor_binding_set_record(struct ipor_binding *binding,
			    const struct ib_sa_mcmember_rec *record,
			    u32 max_ud_mtu);
bool ipor_binding_has_record(const struct ipor_binding *binding,
			     const struct ib_sa_mcmember_rec *record);

/* port_info.c */
void ipor_port_info_guess(const struct ipor_binding *binding,
			  struct ipor_port_info *info);
enum ipor_state ipor_port_info_probe(const struct ipor_binding *binding,
				     bool bound, struct ipor_port_info *info);
bool ipor_port_is_limited(const struct ipor_binding *binding, u16 pkey);
bool ipor_port_info_equal(const struct ipor_port_info *a,
			  const struct ipor_port_info *b);
void ipor_port_info_release(struct ipor_port_info *info);

/* mcast.c */
struct ipor_mcast ipor_mcast_map(const struct ipor_binding *binding,
				 const struct in6_addr *mgid, __be16 mlid);
struct ipor_ah *ipor_mcast_create_ah(const struct ipor_binding *binding,
				     const struct ipor_mcast *mcast,
				     const struct ib_sa_mcmember_rec *record);
int ipor_mcast_listen(const struct ipor_binding *binding,
		      const struct ipor_mcast *mcast);
void ipor_mcast_unlisten(const struct ipor_binding *binding,
			 const struct ipor_mcast *mcast);

/* classify.c */
int ipor_classify_grh(const struct ipor_binding *binding,
		      const struct ib_wc *wc, const union rdma_network_hdr *grh,
		      bool *from_own_port);
u32 ipor_classify_source(const struct ipor_binding *binding,
			 const struct ib_wc *wc,
			 const union rdma_network_hdr *grh);
bool ipor_classify_congested(const struct ipor_binding *binding,
			     const struct ib_wc *wc,
			     const union rdma_network_hdr *grh);
bool ipor_classify_request(const struct ipor_binding *binding,
			   const struct ib_cm_req_event_param *req);

#endif /* _IPOR_FABRIC_BINDING_H */
