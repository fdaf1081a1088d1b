/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A link, as the RDMA side sees it.
 *
 * One worker owns the control state. Everything else records what happened and
 * wakes it. The worker takes RTNL to touch the netdev, and so no holder of RTNL
 * ever waits for the worker. Documentation/architecture.rst has the rest.
 */
#ifndef _IPOR_ULP_H
#define _IPOR_ULP_H

#include <linux/hashtable.h>
#include <linux/llist.h>
#include <linux/rhashtable-types.h>
#include <net/addrconf.h>
#include <rdma/ib_sa.h>
#include <rdma/ib_verbs.h>

#include "limits.h"
#include "link.h"
#include "turns.h"

/* Why the worker was woken */
enum ipor_event {
	IPOR_EVENT_RESTART,	/* start again from nothing */
	IPOR_EVENT_FAULT,	/* the same, after a pause */
	IPOR_EVENT_RINGS,	/* a UD send ring has failed, or been replaced */
	IPOR_EVENT_PORT,	/* the port may have changed */
	IPOR_EVENT_SUBNET,	/* any path may have changed */
	IPOR_EVENT_GROUPS,	/* the netdev's multicast list has */
	IPOR_EVENT_CROWDED,	/* the table of peers is filling up */
	IPOR_EVENT_CONNS,	/* which connections are wanted has changed */
	IPOR_EVENT_OTHER,
};

/* All that a link assumes about its port. Any change restarts the link. */
struct ipor_port_view {
	union ib_gid			gid;
	const struct ib_gid_attr	*gid_attr;	/* RoCE only, held */
	u32				lid;
	u32				mtu;		/* the most it can carry */
	u32				speed;		/* only for show */
	u16				pkey;		/* with the top bit set */
	u16				pkey_index;
	u16				vlan_id;	/* RoCE only; 0 if untagged */
};

struct ipor_backoff {
	unsigned long	until;
	unsigned long	delay;	/* 0 after a success */
};

/* Groups or peers */
struct ipor_dest_list {
	struct list_head	head;
	unsigned int		count;
	unsigned long		serial;		/* of the newest, which is last */
};

struct ipor_link {
	/* Constant */
	struct net_device		*dev;
	struct ipor_device		*device;
	struct ib_device		*ibdev;
	u32				port;
	struct ipor_config		config;		/* holds the underlay */
	struct ipor_limits		limits;
	const struct ipor_fabric	*fabric;
	struct ib_pd			*pd;
	struct ib_qp			*qp;		/* the one in the address */
	struct ib_cm_id			*listeners[IPOR_TRANSPORTS];
	struct ipor_queue		*queues;
	unsigned int			nr_queues;
	unsigned long __percpu		*counters;	/* IPOR_NR_COUNTERS */
	bool				ud_rx_checksum;
	bool				ud_tx_offload;	/* checksums and LSO */

	/* Written under RTNL */
	enum ipor_mode			mode;
	struct ipor_xdp __rcu		*xdp;
	struct ipor_sizes		rings;
	unsigned int			rx_channels;
	struct ipor_coalesce		coalesce;
	bool				want_up;
	bool				live;		/* NAPI and xmit run */

	/* The worker's. The datapath reads these, constant while it is live. */
	struct ipor_port_view		view;
	struct ib_sa_mcmember_rec	record;		/* the broadcast group's */
	union ib_gid			broadcast_gid;	/* as on the wire */
	unsigned int			group_mtu;	/* the most that UD may bring */
	unsigned int			mcast_mtu;	/* and that it can send */
	struct ipor_rq			*ud_rq;

	unsigned int			path_epoch;
	struct rhashtable		dests;

	/* The worker's alone */
	enum ipor_state			state ____cacheline_aligned_in_smp;
	enum ipor_state			logged_state;
	u16				sa_status;
	bool				bound;		/* @view is valid */
	bool				built;		/* @record is valid */
	u8				announced;	/* times */
	u8				refusals;	/* of a rejoin, in a row */
	bool				groups_stale;
	bool				rings_flushing;
	bool				crowded;	/* its peers await thinning */
	void				*fabric_priv;
	struct ipor_group		*broadcast;
	struct list_head		attached;	/* groups */
	struct list_head		conns;
	unsigned int			nr_outbound;
	unsigned int			nr_slots[2];	/* taken outbound, and inbound */
	DECLARE_HASHTABLE(callers, 6);
	unsigned int			groups_epoch;
	struct ipor_backoff		bind_backoff;
	unsigned long			next_run;
	unsigned long			live_since;
	unsigned long			retried;
	unsigned long			swept;
	unsigned long			thinned;
	unsigned long			groups_synced;
	unsigned long			conns_checked;

	/* Guards the rest of this group. Nests inside a transmit lock. */
	spinlock_t			lock;
	struct ipor_dest_list		peers;
	struct ipor_dest_list		groups;
	struct list_head		todo;		/* dests with news */
	struct list_head		retrying;	/* dests that back off */
	struct list_head		holders;	/* dests with packets, oldest first */
	unsigned int			held_bytes;
	unsigned int			nr_inbound;
	bool				accepting;

	/* Guards @conn_news. Innermost, and taken in interrupts too. */
	spinlock_t			news_lock;
	struct list_head		conn_news;

	/* Guards replacing and resizing the UD rings. Nests inside RTNL. */
	struct mutex			rings_lock;

	struct ipor_turns		turns;
	struct delayed_work		work;
	unsigned long			events;
	bool				dying;
	bool				umcast;
	struct llist_head		dead_ahs;
	struct list_head		device_node;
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

static inline bool ipor_link_is_roce(const struct ipor_link *link)
{
	return link->config.underlay;
}

static inline bool ipor_link_is_ipv4(const struct ipor_link *link)
{
	return ipv6_addr_v4mapped(&link->config.local);
}

/* An XDP program could make nothing of a GSO packet with its checksum undone. */
static inline bool ipor_link_takes_lanes(const struct ipor_link *link)
{
	return ipor_link_mode(link) != IPOR_MODE_DATAGRAM && !rcu_access_pointer(link->xdp);
}

static inline void ipor_count(struct ipor_link *link, enum ipor_counter counter)
{
	this_cpu_inc(link->counters[counter]);
}

/* stats.c */
void ipor_drop(struct ipor_link *link, struct sk_buff *skb,
	       enum ipor_counter counter);
void ipor_drop_all(struct ipor_link *link, struct sk_buff_head *skbs,
		   enum ipor_counter counter);

/* link.c */
void ipor_link_show_address(struct ipor_link *link,
			    const struct ipor_port_view *view);

/* worker.c */
int ipor_worker_module_init(void);
void ipor_worker_module_exit(void);
void ipor_worker_init(struct ipor_link *link);
void ipor_worker_exit(struct ipor_link *link);
void ipor_wake(struct ipor_link *link, enum ipor_event event);
void ipor_run_by(struct ipor_link *link, unsigned long when);
bool __must_check ipor_due(struct ipor_link *link, unsigned long when);
bool __must_check ipor_rested(struct ipor_link *link, unsigned long since, unsigned long pause);
void ipor_backoff_extend(struct ipor_backoff *backoff, unsigned long limit);
bool ipor_backoff_over(struct ipor_link *link, const struct ipor_backoff *backoff);

/* state.c */
void ipor_state_advance(struct ipor_link *link, unsigned long events);
void ipor_state_reset(struct ipor_link *link);
int ipor_state_adopt(struct ipor_link *link,
		     const struct ib_sa_mcmember_rec *record);
void ipor_state_joined(struct ipor_link *link, int err, u16 sa_status);

/* port.c */
void ipor_port_guess(const struct ipor_link *link, struct ipor_port_view *view);
enum ipor_state ipor_port_probe(const struct ipor_link *link,
				struct ipor_port_view *view);
bool ipor_port_changed(const struct ipor_port_view *old,
		       const struct ipor_port_view *new);
void ipor_port_release(struct ipor_port_view *view);

#endif /* _IPOR_ULP_H */
