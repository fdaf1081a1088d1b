/* SPDX-License-Identifier: GPL-2.0 */
/* A link is one of each layer's parts, joined together. */
#ifndef _IPOR_LINK_LINK_H
#define _IPOR_LINK_LINK_H

#include "dest/group.h"
#include "dest/peer.h"

enum ipor_phase {
	IPOR_PHASE_IDLE,
	IPOR_PHASE_BOUND,	/* to its port; joining the broadcast group */
	IPOR_PHASE_BUILT,	/* UD has its rings, by that group's record */
	IPOR_PHASE_LIVE,	/* packets flow */
};

struct ipor_fsm {
	bool			admin_up;	/* written under RTNL */

	/* The worker's. Others may read the first three. */
	enum ipor_state		state;
	u16			sa_status;
	enum ipor_join_refusal	refusal;
	enum ipor_phase		phase;
	enum ipor_state		logged_state;
	u8			refused_joins;	/* in a row, while live */
	struct ipor_backoff	bind_backoff;
	unsigned long		live_at;
};

/* The worker's times for announcing the link's IP addresses, in jiffies */
struct ipor_announcements {
	u64	next;
	u64	end;
};

/* What a link reports to its netdev */
enum ipor_change {
	IPOR_CHANGE_ADDRESS,
	IPOR_CHANGE_DATAPATH,
	IPOR_CHANGE_UD_MTU,
	IPOR_CHANGE_STATE,
};

/*
 * Called under RTNL when the netdev may have to follow its link. The netdev may
 * have been unregistered by then.
 */
typedef void ipor_changed_fn(struct net_device *dev, enum ipor_change change);

/* Called under RTNL for each InfiniBand port, with the options for its link */
typedef int ipor_new_port_fn(const struct ipor_config *config);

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
	struct ipor_announcements announcements;

	/* Constant */
	struct ipor_config	config;	/* with the defaults filled in */
	netdevice_tracker	underlay_tracker;
	ipor_changed_fn		*changed;

	/* Written under RTNL */
	struct ipor_addr	addr;
	u16			pkey;	/* with the top bit set */

	struct list_head	node;	/* in ipor_links */
};

/* The published links. They are removed without RTNL, hence the lock. */
extern struct list_head ipor_links;
extern spinlock_t ipor_links_lock;

/* announce.c */
int ipor_announce_init(void);
void ipor_announce_exit(void);
void ipor_announce_start(struct ipor_link *link);
void ipor_announce_service(struct ipor_link *link, bool new_address);

/* device.c */
int ipor_ulp_init(void);
void ipor_ulp_exit(void);
void ipor_ulp_follow_ports(ipor_new_port_fn *new_port);
void ipor_ulp_netdev_needs(struct ipor_netdev_needs *needs);
int ipor_select_port(struct ipor_config *config,
		     struct netlink_ext_ack *extack);
struct ipor_ud_device *ipor_port_ud_device(const struct ipor_port *port);

/* link.c */
struct ipor_link *ipor_link_create(struct net_device *dev,
				   const struct ipor_config *config,
				   ipor_changed_fn *changed,
				   struct netlink_ext_ack *extack);
void ipor_link_discard(struct ipor_link *link);
void ipor_link_publish(struct ipor_link *link);
void ipor_link_destroy(struct ipor_link *link);
void ipor_links_unregister(const struct ib_device *ibdev,
			   const struct net_device *underlay);
void ipor_link_set_address(struct ipor_link *link,
			   const struct ipor_port_info *info);
void ipor_link_set_guid(struct ipor_link *link, __be64 guid);
void ipor_link_set_umcast(struct ipor_link *link, bool umcast);
void ipor_link_set_rx_channels(struct ipor_link *link, unsigned int count);

/* rdma_cm.c */
struct net_device *ipor_rdma_cm_find_netdev(struct ib_device *ibdev,
					    compat_port_num port, u16 pkey,
					    const union ib_gid *gid,
					    const struct sockaddr *addr,
					    void *client_data);

/* state.c */
void ipor_fsm_init(struct ipor_link *link);
void ipor_fsm_exit(struct ipor_link *link);
void ipor_link_up(struct ipor_link *link);
void ipor_link_down(struct ipor_link *link);
enum ipor_state ipor_link_state(const struct ipor_link *link);

/* underlay.c */
int ipor_underlay_init(void);
void ipor_underlay_exit(void);
int ipor_underlay_check_lower(struct net_device *netdev,
			      struct netlink_ext_ack *extack);

/* xmit.c */
u16 ipor_link_select_queue(struct ipor_link *link, struct sk_buff *skb,
			   struct net_device *sb_dev);
void ipor_link_xmit(struct ipor_link *link, struct sk_buff *skb, bool more);

#endif /* _IPOR_LINK_LINK_H */
