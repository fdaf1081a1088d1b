/* SPDX-License-Identifier: GPL-2.0 */
/* One RC connection. Only rc/ includes this. */
#ifndef _IPOR_RC_CONN_H
#define _IPOR_RC_CONN_H

#include "io/xdp.h"
#include "rc/credits.h"
#include "rc/order.h"
#include "rc/peer.h"

enum ipor_conn_state {
	IPOR_CONN_REQ_RCVD,	/* inbound: the REQ awaits the worker */
	IPOR_CONN_WANTED,	/* outbound: it awaits the worker */
	IPOR_CONN_REQ_SENT,	/* outbound: our REQ awaits a REP */
	IPOR_CONN_OPEN,
	IPOR_CONN_RETIRING,	/* what is under way may still arrive */
	IPOR_CONN_FLUSHING,	/* in error, and may still take from the SRQ */
	IPOR_CONN_DRAINING,	/* the last completions await NAPI */
};

/* What has happened to a connection, as bits */
enum ipor_conn_event {
	IPOR_CONN_EV_REQ,
	IPOR_CONN_EV_REP,
	IPOR_CONN_EV_REJ,
	IPOR_CONN_EV_COMM_EST,
	IPOR_CONN_EV_FINISH,
	IPOR_CONN_EV_PROGRESS,	/* only asks for a step */
	IPOR_CONN_EV_DISCONNECT,
	IPOR_CONN_EV_ERROR,
	IPOR_CONN_EV_LAST_WQE,
	IPOR_CONN_EV_RQ_FLUSHED,
	IPOR_CONN_EV_DRAINED,
};

/* qp.c's */
struct ipor_conn_qp {
	struct ipor_queue	*queue;	/* NULL until its CQ has room for us */
	struct ib_qp		*ibqp;
	struct ipor_sq		*sq;	/* outbound only */
	struct ipor_rq		*rq;	/* inbound, without an SRQ */
	bool			may_receive;	/* it has reached RTR */
	bool			drained;	/* its drain WR is back */
	unsigned long		stall_time;
	struct ib_cqe		drain_cqe;
};

/* handshake.c's. The CM's callback writes before it reports the event. */
struct ipor_conn_cm {
	struct ib_cm_id		*id;
	u32			psn;	/* the first that we expect */
	ktime_t			requested_at;
	ktime_t			round_trip;	/* from REQ to REP */
	struct ipor_hello	hello;	/* the peer's */
	struct ipor_offer	offer;	/* the receiver's */
	enum ipor_close_reason	rejection;
};

/* watchdog.c's, under the queue's transmit lock */
struct ipor_watchdog {
	struct timer_list	timer;
	unsigned long		delay;		/* before a probe */
	u32			posted;		/* when it was last idle */
	u32			completed;	/* at the last check */
	unsigned int		checks;		/* since that changed */
	u32			probe_end;	/* in the ring, if @probed */
	bool			probed;
	bool			stuck;
	bool			outgrown;	/* by its path */
	struct ipor_backoff	shun;
	ktime_t			full_at;	/* when it was once full */
	u32			full_posted;	/* the ring's head then */
};

struct ipor_conn {
	/* Constant once it is listed */
	struct ipor_rc		*rc;
	struct ipor_addr	remote;
	enum ipor_transport	transport;
	bool			inbound;
	unsigned int		txq;	/* outbound: its queue's index */

	struct ipor_conn_qp	qp;
	struct ipor_conn_cm	cm;
	struct ipor_credits	credits;
	struct ipor_flows	*flows;		/* outbound */
	struct ipor_watchdog	watchdog;	/* outbound, while open */
	struct ipor_claim	claim;
	u32			received;	/* rx.c's */

	/* For rc.c's lists */
	unsigned long		events;
	struct list_head	pending;
	struct list_head	node;

	/* conn.c's */
	enum ipor_conn_state	state;
	unsigned long		since;	/* in this state */
	unsigned long		stable_at;	/* outbound, once it is open */
	struct ipor_rc_peer	*peer;	/* outbound, until it starts to close */
	u32			packets;	/* at the last look */
	unsigned long		active_at;	/* when that last changed */

	struct rcu_head		rcu;
};

static inline bool ipor_conn_is_lane(const struct ipor_conn *conn)
{
	return conn->transport == IPOR_LANE;
}

/* Any context */
static inline bool ipor_conn_is_retiring(const struct ipor_conn *conn)
{
	return READ_ONCE(conn->state) == IPOR_CONN_RETIRING;
}

/* Under the transmit lock: may @conn have one more message under way? */
static inline bool ipor_conn_has_room(const struct ipor_conn *conn)
{
	const struct ipor_sq *sq = conn->qp.sq;

	return !READ_ONCE(sq->full) &&
	       (!ipor_conn_is_lane(conn) ||
		ipor_credits_allow(&conn->credits, ipor_sq_posted(sq)));
}

/* Under the transmit lock: the most bytes in the backlog of each flow */
static inline int ipor_conn_backlog_limit(const struct ipor_conn *conn)
{
	int flows = bitmap_weight(conn->flows->backlogged, IPOR_FLOWS);

	return ipor_backlog_limit(&conn->rc->io->backlog_bytes, flows + 1);
}

/* Under the transmit lock: is a completion or a credit report due? */
static inline bool ipor_conn_is_waiting(const struct ipor_conn *conn)
{
	return !ipor_conn_has_room(conn) ||
	       ipor_sq_awaits_completion(conn->qp.sq);
}

/* Under the transmit lock: @conn has been given a packet. */
static inline void ipor_watchdog_arm(struct ipor_conn *conn)
{
	timer_reduce(&conn->watchdog.timer, jiffies + conn->watchdog.delay);
}

/* Under the transmit lock: should flows that can go by UD do so? */
static inline bool ipor_watchdog_shuns(const struct ipor_conn *conn)
{
	return conn->watchdog.stuck || conn->watchdog.outgrown ||
	       !ipor_backoff_is_over(&conn->watchdog.shun);
}

/* rc.c */
void ipor_conn_notify(struct ipor_conn *conn, enum ipor_conn_event event);
int ipor_rc_add_inbound(struct ipor_conn *conn);
void ipor_rc_remove(struct ipor_conn *conn);

/* conn.c */
struct ipor_conn *ipor_conn_alloc(struct ipor_rc *rc,
				  const struct ipor_addr *remote,
				  enum ipor_transport transport);
void ipor_conn_connect(struct ipor_conn *conn, struct ipor_rc_peer *peer,
		       unsigned int txq);
void ipor_conn_step(struct ipor_conn *conn);
bool ipor_conn_idle_for(struct ipor_conn *conn, unsigned long time);
void ipor_conn_abort(struct ipor_conn *conn, enum ipor_stat stat,
		     enum ipor_close_reason reason);
void ipor_conn_retire(struct ipor_conn *conn, enum ipor_stat stat);
void ipor_conn_destroy(struct ipor_conn *conn);

/* qp.c */
int ipor_qp_create_outbound(struct ipor_conn *conn);
int ipor_qp_create_inbound(struct ipor_conn *conn);
int ipor_qp_activate(struct ipor_conn *conn, u32 psn);
bool ipor_qp_has_stale_buffers(const struct ipor_conn *conn);
u32 ipor_qp_recv_size(const struct ipor_conn *conn);
void ipor_qp_flush(struct ipor_conn *conn);
void ipor_qp_post_drain(struct ipor_conn *conn);
void ipor_qp_check_drained(struct ipor_conn *conn);
void ipor_qp_destroy(struct ipor_conn *conn);

/* gro.c */
bool ipor_gro_accepts(const struct ipor_rc *rc, enum ipor_transport transport);
void ipor_gro_await_closing(const struct ipor_rc *rc);
struct ipor_offer ipor_gro_offer(const struct net_device *dev);
void ipor_gro_deliver(struct ipor_queue *queue, struct sk_buff *skb);

/* watchdog.c */
void ipor_watchdog_start(struct ipor_conn *conn);
void ipor_watchdog_stop(struct ipor_conn *conn);
bool ipor_watchdog_probe(struct ipor_conn *conn);
void ipor_watchdog_note_full(struct ipor_conn *conn);
bool ipor_watchdog_is_drained(struct ipor_conn *conn);

/* handshake.c */
int ipor_cm_listen(struct ipor_rc *rc);
int ipor_cm_request(struct ipor_conn *conn);
int ipor_cm_confirm(struct ipor_conn *conn);
int ipor_cm_accept(struct ipor_conn *conn);
void ipor_cm_reject_busy(struct ipor_conn *conn);
void ipor_cm_establish(struct ipor_conn *conn);
int ipor_cm_ask_to_finish(struct ipor_conn *conn);
void ipor_cm_disconnect(struct ipor_conn *conn);

/* tx.c */
int ipor_conn_create_flows(struct ipor_conn *conn);
void ipor_conn_destroy_flows(struct ipor_conn *conn);
void ipor_conn_resume(struct ipor_conn *conn);
void ipor_conn_resend(struct ipor_conn *conn);
void ipor_conn_orphan(struct ipor_conn *conn);

/* rx.c */
void ipor_conn_recv_done(struct ib_cq *cq, struct ib_wc *wc);

#endif /* _IPOR_RC_CONN_H */
