/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A link's RC connections: those of RFC 4755, and lanes. A connection carries
 * packets one way, from the side that asked for it.
 */
#ifndef _IPOR_RC_RC_H
#define _IPOR_RC_RC_H

#include "io/ip.h"
#include "rc/bulk.h"
#include "rc/lane.h"
#include "rc/quota.h"
#include "rc/timers.h"
#include "ud/ud.h"

struct ipor_rc;
struct ipor_rc_peer;

/* What the connections report about a remote link */
enum ipor_rc_event {
	IPOR_RC_WANTED,		/* a queue wants a connection to it */
	IPOR_RC_CHANGED,	/* one has opened, closed or failed to open */
	IPOR_RC_LANE_OFFERED,	/* it has asked for a lane to us */
};

/*
 * Only the worker reports IPOR_RC_CHANGED, and only that has an @error. The
 * rest come from any context but a hard interrupt.
 */
typedef void ipor_rc_event_fn(struct ipor_rc *rc,
			       const struct ipor_addr *remote,
			       enum ipor_rc_event event, enum ipor_error error);

/* credits.c's count of the lanes that have reported in each of two periods */
struct ipor_srq_sharers {
	unsigned long	period;
	unsigned int	now;
	unsigned int	before;
};

/* What the connections of one queue share. qp.c owns all but @sharers. */
struct ipor_rc_queue {
	struct ib_srq		*srq;
	struct ipor_rq		*srq_ring;
	bool			wanted_big;	/* when @srq was made */
	unsigned int		nr_inbound;
	unsigned int		cq_used;
	struct ipor_srq_sharers	sharers;
};

struct ipor_rc {
	/* Constant */
	struct ipor_ctx			*ctx;
	struct ipor_io			*io;
	const struct ipor_binding	*binding;
	const struct ipor_ud		*ud;
	ipor_rc_event_fn		*event;
	bool				supported;	/* the port has a CM */

	/* handshake.c's */
	struct ib_cm_id			*listeners[IPOR_TRANSPORTS];
	u32				qpn;	/* constant while they exist */

	/* Written under RTNL */
	enum ipor_mode			mode;
	unsigned int			rx_channels;

	struct ipor_bulk		bulk;

	/* The worker's */
	struct ipor_rc_queue		*queues ____cacheline_aligned_in_smp;
	struct ipor_quota		quota;
	struct list_head		conns;
	unsigned long			checked_at;

	/* Guards the rest. Innermost, and taken in interrupts too. */
	spinlock_t			lock;
	struct list_head		pending;	/* conns with events */
	bool				accepting;
};

int ipor_rc_init(struct ipor_rc *rc, const struct ipor_ud *ud,
		 ipor_rc_event_fn *event);
int ipor_rc_listen(struct ipor_rc *rc, u32 qpn);
void ipor_rc_unlisten(struct ipor_rc *rc);
void ipor_rc_exit(struct ipor_rc *rc);
void ipor_rc_start(struct ipor_rc *rc);
void ipor_rc_stop(struct ipor_rc *rc);
void ipor_rc_service(struct ipor_rc *rc, bool all);
void ipor_rc_set_mode(struct ipor_rc *rc, enum ipor_mode mode);
void ipor_rc_set_rx_channels(struct ipor_rc *rc, unsigned int count);
void ipor_rc_yield_to_ud(struct ipor_rc *rc);
u16 ipor_rc_select_queue(struct ipor_rc *rc, struct sk_buff *skb,
			 struct net_device *sb_dev,
			 const struct ipor_rc_peer *peer);

static inline enum ipor_mode ipor_rc_mode(const struct ipor_rc *rc)
{
	return READ_ONCE(rc->mode);
}

/*
 * May packets for the unicast address @addr take a connection? Its flag tells
 * only of RFC 4755, which connected mode relies on. Any peer may take lanes.
 */
static inline bool ipor_rc_may_reach(const struct ipor_rc *rc, const u8 *addr)
{
	if (ipor_rc_mode(rc) == IPOR_MODE_CONNECTED)
		return addr[0] & (IPOR_ADDR_RC >> 24);
	return !READ_ONCE(rc->ud->outruns_lanes);
}

/* Does every packet take its queue's connection, and not only bulk TCP? */
static inline bool ipor_rc_takes_all(const struct ipor_rc *rc)
{
	return !READ_ONCE(ipor_connect_threshold) ||
	       ipor_rc_mode(rc) == IPOR_MODE_CONNECTED;
}

/* Of the host's own sockets, by default only TCP's use connections. */
static inline bool ipor_rc_may_take(const struct ipor_rc *rc,
				    const struct sk_buff *skb)
{
	const struct sock *sk = ipor_skb_socket(skb);

	return !sk || ipor_sock_is_tcp(sk) || ipor_rc_takes_all(rc);
}

/* Could @skb make its queue ask for a connection? */
static __always_inline bool ipor_rc_may_open(const struct ipor_rc *rc,
					     const struct sk_buff *skb)
{
	return ipor_rc_takes_all(rc) || ipor_lane_suits(skb);
}

/* How many of the link's queues take inbound connections */
static inline unsigned int ipor_rc_rx_channels(const struct ipor_rc *rc)
{
	return READ_ONCE(rc->rx_channels);
}

#endif /* _IPOR_RC_RC_H */
