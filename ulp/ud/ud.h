/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A link's datagram transport, behind operations that any way to do UD can
 * offer.
 */
#ifndef _IPOR_UD_UD_H
#define _IPOR_UD_UD_H

#include "fabric/binding.h"
#include "io/queue.h"

struct ipor_ud;

/**
 * struct ipor_ud_ops - an implementation of UD
 * @open: get ready to send and receive, by the binding's record
 * @down: optional: close what must not outlast ndo_stop, under RTNL
 * @stop: undo @open without waiting for the fabric, and purge every queue's CQ
 * @send: take a packet that has the wire's header and fits the MTU. It runs
 *	under the queue's transmit lock, and ipor_ud_flush() follows.
 * @flush: send the packet that @send has left staged in the queue
 * @attach: receive a group's packets
 * @detach: undo @attach
 * @resize: change a live link's rings under RTNL, or fail and change nothing
 * @timeout: optional: hear from the watchdog, before the link restarts
 * @service: optional: do what is due on a live link, or what %IPOR_EVENT_UD
 *	asked for
 * @release: verbs only: free the implementation
 *
 * The worker calls @open, @stop, @attach, @detach and @service. The link is not
 * live during @open, @down and @stop.
 */
struct ipor_ud_ops {
	int (*open)(struct ipor_ud *ud);
	void (*down)(struct ipor_ud *ud);
	void (*stop)(struct ipor_ud *ud);
	void (*send)(struct ipor_ud *ud, struct ipor_queue *queue,
		     struct sk_buff *skb, struct ipor_ah *ah, u32 qpn);
	void (*flush)(struct ipor_ud *ud, struct ipor_queue *queue);
	int (*attach)(struct ipor_ud *ud, const struct ipor_mcast *mcast);
	void (*detach)(struct ipor_ud *ud, const struct ipor_mcast *mcast);
	int (*resize)(struct ipor_ud *ud, const struct ipor_sizes *sizes);
	void (*timeout)(struct ipor_ud *ud, unsigned int queue);
	void (*service)(struct ipor_ud *ud, bool event);
	void (*release)(struct ipor_ud *ud);
};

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

struct ipor_ud {
	/* Constant */
	struct ipor_io			*io;
	const struct ipor_binding	*binding;
	ipor_discovered_fn		*discovered;
	struct ipor_vendor		*vendor;	/* or NULL */

	enum ipor_datapath_reason	reason;		/* written under RTNL */

	/* Set under RTNL, while UD is not open */
	const struct ipor_ud_ops	*ops;
	struct ipor_verbs		*verbs;
	u32				qpn;	/* in the link's address */
	netdev_features_t		offloads;
	struct ipor_sizes		max_rings;

	struct ipor_sizes		rings;		/* wanted; under RTNL */
	struct ipor_sizes		built_rings;	/* in use */
};

/* datapath.c */
bool ipor_ud_vendor_needs(const struct ipor_port *port,
			  struct ipor_netdev_needs *needs);
int ipor_ud_choose(struct ipor_ud *ud, struct ipor_ctx *ctx,
		   struct ipor_config *config, struct ipor_ud *parent,
		   struct netlink_ext_ack *extack);
int ipor_ud_init(struct ipor_ud *ud, struct ipor_io *io,
		 const struct ipor_binding *binding,
		 ipor_discovered_fn *discovered);
void ipor_ud_unplug(struct ipor_ud *ud);
void ipor_ud_exit(struct ipor_ud *ud);
void ipor_ud_leave_vendor(struct ipor_ud *ud, enum ipor_datapath_reason reason);
int ipor_ud_prepare(struct ipor_ud *ud, __be32 qkey);
const struct ipor_vendor_ops *ipor_ud_vendor_ops(const struct ipor_ud *ud);
void ipor_ud_vendor_stats(const struct ipor_ud *ud,
			  struct rtnl_link_stats64 *stats);

/* ud.c */
int ipor_ud_open(struct ipor_ud *ud);
void ipor_ud_stop(struct ipor_ud *ud);
void ipor_ud_sync_rings(struct ipor_ud *ud);
void ipor_ud_get_rings(const struct ipor_ud *ud, struct ipor_sizes *now,
		       struct ipor_sizes *most);
int ipor_ud_set_rings(struct ipor_ud *ud, const struct ipor_sizes *sizes);

/* tx.c */
void ipor_ud_send(struct ipor_ud *ud, struct ipor_queue *queue,
		  struct sk_buff *skb, struct ipor_ah *ah, u32 qpn);

/* verbs.c */
extern const struct ipor_ud_ops ipor_verbs_ops;
int ipor_verbs_init(struct ipor_ud *ud, bool receive_only);

static inline bool ipor_ud_uses_vendor(const struct ipor_ud *ud)
{
	return READ_ONCE(ud->ops) != &ipor_verbs_ops;
}

/* False from the decision to leave the vendor, which takes a restart */
static inline bool ipor_ud_wants_vendor(const struct ipor_ud *ud)
{
	return READ_ONCE(ud->reason) == IPOR_REASON_OFFERED;
}

/* Under the queue's transmit lock: end its batch, and ring the doorbells. */
static inline void ipor_ud_flush(struct ipor_ud *ud, struct ipor_queue *queue)
{
	if (queue->tx.staged)
		ud->ops->flush(ud, queue);
	if (queue->batch.count)
		ipor_batch_post(queue);
}

static inline void ipor_ud_down(struct ipor_ud *ud)
{
	if (ud->ops->down)
		ud->ops->down(ud);
}

static inline void ipor_ud_timeout(struct ipor_ud *ud, unsigned int queue)
{
	const struct ipor_ud_ops *ops = READ_ONCE(ud->ops);

	if (ops->timeout)
		ops->timeout(ud, queue);
}

static inline int ipor_ud_attach(struct ipor_ud *ud,
				 const struct ipor_mcast *mcast)
{
	return ud->ops->attach(ud, mcast);
}

static inline void ipor_ud_detach(struct ipor_ud *ud,
				  const struct ipor_mcast *mcast)
{
	ud->ops->detach(ud, mcast);
}

static inline void ipor_ud_service(struct ipor_ud *ud, bool event)
{
	if (ud->ops->service)
		ud->ops->service(ud, event);
}

#endif /* _IPOR_UD_UD_H */
