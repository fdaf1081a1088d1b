/* SPDX-License-Identifier: GPL-2.0 */
/* A link's outbound connections to one peer, and when it tries the next. */
#ifndef _IPOR_RC_PEER_H
#define _IPOR_RC_PEER_H

#include "io/sent.h"
#include "rc/hello.h"
#include "rc/rc.h"

struct ipor_rc_peer {
	/* Constant */
	struct ipor_rc		*rc;
	const struct ipor_addr	*addr;
	const struct ipor_sent	*sent;
	/* The open ones, by queue. Senders hold its transmit lock. */
	struct ipor_conn __rcu	**conns;

	/* Any context reads these. */
	unsigned long		flags;
	struct ipor_backoff	holdoff;	/* after lanes were refused */
	enum ipor_no_lane	refusal;	/* what began that */
	struct ipor_backoff	backoff;	/* after failures */
	struct ipor_volume	volume;
	/* Queues that have asked for a connection, or have one */
	DECLARE_BITMAP(wanted, IPOR_MAX_QUEUES);

	/* The worker's */
	DECLARE_BITMAP(tried, IPOR_MAX_QUEUES);	/* since the last backoff */
	struct sa_path_rec	*path;
	struct ipor_conn	*connecting;
	u64			give_up_at;	/* in jiffies; 0 if unset */
	bool			took_lanes;	/* at any time */
	bool			seems_dead;	/* a connection broke */
};

/* What ipor_rc_send() did with a packet */
enum ipor_rc_verdict {
	IPOR_RC_CONSUMED,
	IPOR_RC_USE_UD,
	IPOR_RC_HOLD,	/* until the next IPOR_RC_CHANGED */
};

/* For the layers above */
void ipor_rc_peer_init(struct ipor_rc_peer *peer, struct ipor_rc *rc,
		       const struct ipor_addr *addr,
		       const struct ipor_sent *sent,
		       struct ipor_conn __rcu **conns);
void ipor_rc_peer_set_path(struct ipor_rc_peer *peer, struct sa_path_rec *path,
			   bool changed);
bool ipor_rc_peer_connect(struct ipor_rc_peer *peer);
bool ipor_rc_peer_discovered(struct ipor_rc_peer *peer);
void ipor_rc_peer_end_backoff(struct ipor_rc_peer *peer);
unsigned int ipor_rc_peer_conns(const struct ipor_rc_peer *peer);
u16 ipor_rc_peer_queue(struct ipor_rc_peer *peer, u16 usual);
void ipor_rc_peer_describe(const struct ipor_rc_peer *peer, u8 addr_flags,
			   struct ipor_dest_info *info);

enum ipor_rc_verdict ipor_conn_send(struct ipor_conn *conn,
				    struct sk_buff *skb);
enum ipor_rc_verdict ipor_rc_send_unconnected(struct ipor_rc_peer *peer,
					      struct ipor_queue *queue,
					      struct sk_buff *skb);

/* Under RCU and the transmit lock: send by a connection, or ask for one. */
static inline enum ipor_rc_verdict ipor_rc_send(struct ipor_rc_peer *peer,
						struct ipor_queue *queue,
						struct sk_buff *skb)
{
	struct ipor_conn *conn = rcu_dereference(peer->conns[queue->index]);

	if (conn)
		return ipor_conn_send(conn, skb);
	if (ipor_rc_may_open(peer->rc, skb))
		return ipor_rc_send_unconnected(peer, queue, skb);
	return IPOR_RC_USE_UD;
}

/* Under RCU: the first queue from @usual on that has a connection, or @usual */
static inline u16 ipor_rc_peer_next_open(const struct ipor_rc_peer *peer,
					 u16 usual)
{
	u16 count = READ_ONCE(peer->rc->ctx->dev->real_num_tx_queues), i;

	for (i = 0; i < count; i++)
		if (rcu_access_pointer(peer->conns[(usual + i) % count]))
			return (usual + i) % count;
	return usual;
}

static inline bool ipor_rc_peer_refuses_lanes(const struct ipor_rc_peer *peer)
{
	return !ipor_backoff_is_over(&peer->holdoff);
}

/* Any context: forget that the peer has refused lanes. */
static inline void ipor_rc_peer_allow_lanes(struct ipor_rc_peer *peer)
{
	ipor_backoff_reset(&peer->holdoff);
}

/* For conn.c, in the worker */
void ipor_rc_peer_opened(struct ipor_conn *conn);
void ipor_rc_peer_try_lane(struct ipor_conn *conn);
void ipor_rc_peer_unpublish(struct ipor_conn *conn, bool was_stable);
void ipor_rc_peer_closed(struct ipor_rc_peer *peer, struct ipor_conn *conn,
			 enum ipor_close_reason reason);
bool ipor_rc_peer_is_published(const struct ipor_conn *conn);

#endif /* _IPOR_RC_PEER_H */
