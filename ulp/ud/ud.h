/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A link's datagram transport. Its datapath is verbs (verbs.h) or the vendor's
 * (vendor.h). Other folders ask what UD can do, and never which one it uses.
 */
#ifndef _IPOR_UD_UD_H
#define _IPOR_UD_UD_H

#include "fabric/binding.h"
#include "io/queue.h"

struct ipor_ud;

/* What an ARP or neighbour discovery packet says about its sender */
struct ipor_discovery {
	struct ipor_addr	sender;
	/* From ipor_classify_source(), or 0 if the vendor has received it */
	u32			source;
	bool			multicast;
	bool			announcement;	/* set only without @source */
};

/* Called in a softirq */
typedef void ipor_discovered_fn(struct ipor_ud *ud,
				const struct ipor_discovery *discovery);

/* What the links of a device must know of each other, under RTNL */
struct ipor_ud_device {
	bool	vendor_is_taken;	/* by one of our links */
	bool	vendor_is_broken;	/* until the device is added again */
};

/* What a vendor's datapath needs of a netdev when that is allocated */
struct ipor_netdev_needs {
	size_t		priv_size;
	unsigned int	queues;
};

/* What the vendor would have put in the netdev */
struct ipor_vendor_ops {
	const struct net_device_ops	*netdev;
	const struct ethtool_ops	*ethtool;	/* or NULL */
	struct mutex			*lock;		/* for them, or NULL */
};

struct ipor_ring_sizes {
	u32	tx;
	u32	rx;
};

/**
 * struct ipor_ud_sender - a queue's datagrams, under its transmit lock
 * @ud: the link's UD
 * @queue: the queue
 * @staged: kept from the vendor until it is known whether another follows
 * @backlog: segments and resent packets, which come even if the ring is full
 * @timer: retries @backlog, since a vendor wakes a queue without telling us
 */
struct ipor_ud_sender {
	struct ipor_ud		*ud;
	struct ipor_queue	*queue;
	struct sk_buff		*staged;
	struct ipor_backlog	backlog;
	struct timer_list	timer;
} ____cacheline_aligned_in_smp;

/**
 * struct ipor_ud - a link's datagram transport
 * @io: the link's queues
 * @binding: the link's binding
 * @discovered: hears of each ARP and neighbour discovery packet
 * @device: shared with the device's other links
 * @senders: one for each queue
 * @vendor: what the vendor has set up in the netdev, or NULL. It lasts as long
 *	as the link, even after the link has gone over to verbs.
 * @as_enhanced: the link stands in for ib_ipoib's on mlx5's datapath, which has
 *	no connected mode and no RC flag in its address
 * @datapath: the one in use
 * @outruns_lanes: that is hfi1's, which spreads over more CPUs than its RC does
 * @verbs: the queue pairs. mlx5's datapath has none, and hfi1's has one that
 *	only receives.
 * @qpn: in the link's address
 * @offloads: what the datapath does for a packet
 * @reason: why the link has its datapath, or will have verbs after its restart
 * @rings: the sizes that the user wants
 * @built_rings: the sizes in use
 *
 * The first seven are constant, and the next five change only under RTNL while
 * UD is not open. RTNL guards @reason and @rings. @built_rings is the worker's
 * until the link is live, and then ipor_verbs.rings_lock guards it.
 */
struct ipor_ud {
	struct ipor_io			*io;
	const struct ipor_binding	*binding;
	ipor_discovered_fn		*discovered;
	struct ipor_ud_device		*device;
	struct ipor_ud_sender		*senders;
	struct ipor_vendor		*vendor;
	bool				as_enhanced;

	enum ipor_datapath		datapath;
	bool				outruns_lanes;
	struct ipor_verbs		*verbs;
	u32				qpn;
	netdev_features_t		offloads;

	enum ipor_datapath_reason	reason;
	struct ipor_ring_sizes		rings;
	struct ipor_ring_sizes		built_rings;
};

/* datapath.c */
bool ipor_ud_netdev_needs(const struct ipor_port *port,
			  struct ipor_netdev_needs *needs);
int ipor_ud_choose(struct ipor_ud *ud, struct ipor_ud_device *device,
		   struct ipor_ctx *ctx, struct ipor_config *config,
		   struct ipor_ud *parent, struct netlink_ext_ack *extack);
int ipor_ud_init(struct ipor_ud *ud, struct ipor_io *io,
		 const struct ipor_binding *binding,
		 ipor_discovered_fn *discovered);
void ipor_ud_unplug(struct ipor_ud *ud);
void ipor_ud_exit(struct ipor_ud *ud);
int ipor_ud_prepare(struct ipor_ud *ud, __be32 qkey);

/* ud.c */
int ipor_ud_open(struct ipor_ud *ud);
void ipor_ud_down(struct ipor_ud *ud);
void ipor_ud_stop(struct ipor_ud *ud);
void ipor_ud_leave_partition(struct ipor_ud *ud);
void ipor_ud_service(struct ipor_ud *ud, bool event);
void ipor_ud_timeout(struct ipor_ud *ud, unsigned int queue);
int ipor_ud_attach(struct ipor_ud *ud, const struct ipor_mcast *mcast);
void ipor_ud_detach(struct ipor_ud *ud, const struct ipor_mcast *mcast);
void ipor_ud_sync_rings(struct ipor_ud *ud);
int ipor_ud_set_rings(struct ipor_ud *ud, const struct ipor_ring_sizes *sizes);
u32 ipor_ud_max_mtu(const struct ipor_ud *ud);
unsigned int ipor_ud_max_rc_channels(const struct ipor_ud *ud);
bool ipor_ud_hides_source(const struct ipor_ud *ud);

/* tx.c */
int ipor_ud_create_senders(struct ipor_ud *ud);
void ipor_ud_stop_senders(struct ipor_ud *ud);
void ipor_ud_resume(struct ipor_ud *ud, struct ipor_queue *queue);
void ipor_ud_send(struct ipor_ud *ud, struct ipor_queue *queue,
		  struct sk_buff *skb, struct ipor_ah *ah, u32 qpn);

/* vendor.c */
const struct ipor_vendor_ops *ipor_ud_vendor_ops(const struct ipor_ud *ud);
void ipor_ud_vendor_stats(const struct ipor_ud *ud,
			  struct rtnl_link_stats64 *stats);

/* vendor_rx.c */
void ipor_ud_set_rx_rules(struct ipor_ud *ud, bool any);
void ipor_ud_set_rx_stamps(struct ipor_ud *ud, bool all);
bool ipor_ud_needs_all_packets(const struct ipor_ud *ud);

/* vendor_tx.c */
void ipor_vendor_flush(struct ipor_ud_sender *sender, bool more);

/* RCU keeps the handle for a staged packet, and a reference in the backlog. */
static inline struct ipor_target *ipor_skb_target(struct sk_buff *skb)
{
	return (struct ipor_target *)skb->cb;
}

/* Under the queue's transmit lock: end its batch, and ring the doorbells. */
static inline void ipor_ud_flush(struct ipor_ud *ud, struct ipor_queue *queue)
{
	if (ud->senders[queue->index].staged)
		ipor_vendor_flush(&ud->senders[queue->index], false);
	if (queue->batch.count)
		ipor_batch_post(queue);
}

/* A vendor that did not ask for the netdev's lock takes it itself. */
static inline void ipor_vendor_lock(const struct ipor_vendor_ops *vendor)
{
	if (vendor->lock)
		mutex_lock(vendor->lock);
}

static inline void ipor_vendor_unlock(const struct ipor_vendor_ops *vendor)
{
	if (vendor->lock)
		mutex_unlock(vendor->lock);
}

/*
 * Unlock after changing a setting. mlx5 stops the transmit queues while it
 * replaces its rings, and starts them without waking them. Packets that queued
 * meanwhile would wait for another, which their blocked sockets never send.
 */
static inline void ipor_vendor_end_change(struct net_device *dev,
					  const struct ipor_vendor_ops *vendor)
{
	ipor_vendor_unlock(vendor);
	netif_tx_schedule_all(dev);
}

#endif /* _IPOR_UD_UD_H */
