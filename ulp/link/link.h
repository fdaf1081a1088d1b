/* SPDX-License-Identifier: GPL-2.0 */
/* A link is one of each layer's parts, joined together. */
#ifndef _IPOR_LINK_LINK_H
#define _IPOR_LINK_LINK_H

#include "dest/group.h"
#include "dest/peer.h"
#include "link/state.h"

struct ipor_link {
	struct ipor_ctx		ctx;
	struct ipor_binding	binding;
	struct ipor_io		io;
	struct ipor_ud		ud;
	struct ipor_rc		rc;
	struct ipor_dest_table	dests;
	struct ipor_groups	groups;
	struct ipor_peers	peers;
	struct ipor_fsm		fsm;

	/* Constant */
	struct ipor_config	config;
	netdevice_tracker	underlay_tracker;
	ipor_changed_fn		*changed;

	/* Written under RTNL */
	struct ipor_addr	addr;
	u16			pkey;

	struct list_head	node;	/* in ipor_links */
};

/* The published links. They are removed without RTNL, hence the lock. */
extern struct list_head ipor_links;
extern spinlock_t ipor_links_lock;

/* link.c */
void ipor_link_set_address(struct ipor_link *link,
			   const struct ipor_port_info *info);
void ipor_links_unregister(const struct ib_device *ibdev,
			   const struct net_device *underlay);

/* rdma_cm.c */
struct net_device *ipor_rdma_cm_find_netdev(struct ib_device *ibdev,
					    compat_port_num port, u16 pkey,
					    const union ib_gid *gid,
					    const struct sockaddr *addr,
					    void *client_data);

/* select.c */
int ipor_select_port(struct ipor_config *config,
		     struct netlink_ext_ack *extack);

/* underlay.c */
int ipor_underlay_init(void);
void ipor_underlay_exit(void);
int ipor_underlay_check_lower(struct net_device *netdev,
			      struct netlink_ext_ack *extack);

#endif /* _IPOR_LINK_LINK_H */
