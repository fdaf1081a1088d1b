/* SPDX-License-Identifier: GPL-2.0 */
/* RC connections: RFC 4755's, and lanes. Only the side that dialled sends. */
#ifndef _IPOR_CONN_H
#define _IPOR_CONN_H

#include "dest.h"
#include "hello.h"

enum ipor_conn_state {
	IPOR_CONN_CALLING,	/* inbound: a REQ awaits the worker */
	IPOR_CONN_DIALLING,	/* outbound: our REQ awaits a REP */
	IPOR_CONN_OPEN,
	IPOR_CONN_FLUSHING,	/* in error, and may still take from the SRQ */
	IPOR_CONN_DRAINING,	/* the last completions await NAPI */
};

/* Things that have happened to a connection, as bits */
enum ipor_conn_event {
	IPOR_SAW_REQ,
	IPOR_SAW_REP,
	IPOR_SAW_REJ,
	IPOR_SAW_DATA,
	IPOR_SAW_HANG_UP,
	IPOR_SAW_ERROR,
	IPOR_SAW_FLUSH,
	IPOR_SAW_LAST_WQE,
	IPOR_SAW_RQ_EMPTY,
	IPOR_SAW_MARKER,
};

struct ipor_conn {
	struct ipor_link	*link;
	struct ipor_queue	*queue;
	enum ipor_transport	transport;
	struct ipor_addr	remote;
	struct ipor_sq		*sq;		/* outbound only */
	struct ipor_offer	offer;		/* the peer's, if outbound */
	u32			received;	/* NAPI's */

	/* Written by the CM's callback before it reports the event */
	struct ipor_hello	hello;
	enum ipor_ending	rejection;
	unsigned long		events;
	struct list_head	news;		/* under the link's news_lock */

	/* The worker's */
	struct list_head	node;
	enum ipor_conn_state	state;
	bool			inbound;
	bool			has_slot;
	bool			may_receive;	/* its QP has reached RTR */
	struct ipor_caller	*caller;	/* inbound, with the slot */
	unsigned int		lane;		/* outbound: its queue's index */
	struct ipor_peer	*peer;		/* held until an outbound one closes */
	struct ib_cm_id		*cm_id;
	struct ib_qp		*qp;
	struct ipor_rq		*rq;		/* inbound, without an SRQ */
	u32			psn;		/* the first that we expect */
	struct ib_cqe		marker;
	unsigned long		since;		/* in this state */
	unsigned long		stall_time;
	unsigned long		active_at;
	unsigned long		progress_at;
	unsigned long		proven_at;	/* the far end was there, or later */
	u32			seen_count;
	u32			seen_tail;

	struct rcu_head		rcu;
};

/* conn.c */
void ipor_conn_notify(struct ipor_conn *conn, enum ipor_conn_event event);
int ipor_conn_admit(struct ipor_conn *conn);
void ipor_conn_dial(struct ipor_peer *peer, unsigned int queue, enum ipor_transport transport);
bool ipor_conn_idle_for(struct ipor_conn *conn, unsigned long time);
void ipor_conn_close_for(struct ipor_conn *conn, enum ipor_counter counter,
			 enum ipor_ending ending);
void ipor_conns_hang_up(struct ipor_peer *peer);
void ipor_conns_start(struct ipor_link *link);
void ipor_conns_service(struct ipor_link *link, bool all);
void ipor_conns_destroy(struct ipor_link *link);

/* conn_slots.c */
unsigned int ipor_conns_ceiling(const struct ipor_link *link, bool inbound);
bool ipor_conn_displace(const struct ipor_conn *conn, const struct ipor_queue *queue);
int ipor_conn_take_slot(struct ipor_conn *conn);
void ipor_conn_leave_slot(struct ipor_conn *conn);

/* conn_qp.c */
int ipor_conn_create_outbound(struct ipor_conn *conn, struct ipor_queue *queue);
int ipor_conn_create_inbound(struct ipor_conn *conn);
int ipor_conn_activate(struct ipor_conn *conn);
void ipor_conn_flush(struct ipor_conn *conn);
void ipor_conn_post_marker(struct ipor_conn *conn);
void ipor_conn_destroy_qp(struct ipor_conn *conn);

/* cm.c */
int ipor_cm_listen(struct ipor_link *link);
void ipor_cm_unlisten(struct ipor_link *link);
int ipor_cm_request(struct ipor_conn *conn);
int ipor_cm_confirm(struct ipor_conn *conn);
int ipor_cm_accept(struct ipor_conn *conn);
void ipor_cm_refuse(struct ipor_link *link, struct ib_cm_id *cm_id,
		    enum ipor_refusal refusal);

#endif /* _IPOR_CONN_H */
