// SPDX-License-Identifier: GPL-2.0
/* The life of a connection. The worker steps through it, and waits for no peer. */

#include "conn.h"
#include "queue.h"
#include "trace.h"

#define IPOR_CONN_TICK		(HZ / 2)
#define IPOR_DIAL_TIME		(15 * HZ)
#define IPOR_DOUBTED_STALL_TIME	HZ
#define IPOR_OUTBOUND_IDLE	(60 * HZ)
/* Longer, so that it is the sender that closes, with nothing in flight. */
#define IPOR_INBOUND_IDLE	(120 * HZ)
#define IPOR_HEALTHY_TIME	(10 * HZ)
/* Not every device reports the last WQE. */
#define IPOR_LAST_WQE_TIME	HZ
#define IPOR_DRAIN_TIME		(10 * HZ)

/* Any context. The worker may free @conn at once, but after a grace period. */
void ipor_conn_notify(struct ipor_conn *conn, enum ipor_conn_event event)
{
	struct ipor_link *link = conn->link;
	unsigned long flags;

	spin_lock_irqsave(&link->news_lock, flags);
	if (!test_and_set_bit(event, &conn->events)) {
		list_move_tail(&conn->news, &link->conn_news);
		ipor_wake(link, IPOR_EVENT_OTHER);
	}
	spin_unlock_irqrestore(&link->news_lock, flags);
}

static bool ipor_conn_saw(const struct ipor_conn *conn, enum ipor_conn_event event)
{
	return test_bit_acquire(event, &conn->events);
}

static void ipor_conn_enter(struct ipor_conn *conn, enum ipor_conn_state state)
{
	conn->state = state;
	conn->since = jiffies;
	conn->active_at = jiffies;
	conn->progress_at = jiffies;
	conn->proven_at = jiffies;
}

static bool ipor_conn_older_than(const struct ipor_conn *conn, unsigned long time)
{
	return time_after(jiffies, conn->since + time);
}

static void ipor_conn_trace(const struct ipor_conn *conn, const char *event)
{
	trace_ipor_conn(conn->link->dev, &conn->remote, conn->transport == IPOR_LANE,
			conn->inbound, event);
}

static void ipor_conn_count(const struct ipor_conn *conn, enum ipor_counter counter)
{
	ipor_count(conn->link, counter);
	ipor_conn_trace(conn, ipor_counter_name(counter));
}

static void ipor_conn_free(struct ipor_conn *conn)
{
	struct ipor_link *link = conn->link;

	ipor_conn_destroy_qp(conn);
	list_del(&conn->node);

	/* With every bit set, no late event is news. */
	spin_lock_irq(&link->news_lock);
	conn->events = ULONG_MAX;
	list_del(&conn->news);
	spin_unlock_irq(&link->news_lock);

	if (conn->inbound) {
		spin_lock_bh(&link->lock);
		link->nr_inbound--;
		spin_unlock_bh(&link->lock);
	} else {
		link->nr_outbound--;
	}
	kfree_rcu(conn, rcu);
}

/* A sender holds the transmit lock for as long as it uses a connection. */
static void ipor_conn_publish(struct ipor_conn *conn, bool open)
{
	struct ipor_queue *queue = conn->queue;

	__netif_tx_lock_bh(queue->txq);
	rcu_assign_pointer(conn->peer->conns[queue->index], open ? conn : NULL);
	ipor_sq_drop_backlog(conn->sq);
	__netif_tx_unlock_bh(queue->txq);
}

/* Part from the peer, which may then dial again. This sends a DREQ or REJ. */
static void ipor_conn_detach(struct ipor_conn *conn, enum ipor_ending ending)
{
	struct ipor_peer *peer = conn->peer;

	ipor_conn_trace(conn, "closed");
	if (peer && conn->state == IPOR_CONN_OPEN) {
		ipor_conn_publish(conn, false);
		if (ipor_conn_older_than(conn, IPOR_HEALTHY_TIME))
			WRITE_ONCE(peer->conn_delay, 0);
		ipor_peer_forget_failures(peer);
	}
	ipor_conn_leave_slot(conn);
	if (conn->cm_id)
		ib_destroy_cm_id(conn->cm_id);
	conn->cm_id = NULL;
	conn->peer = NULL;

	if (peer) {
		if (peer->dialling == conn)
			peer->dialling = NULL;
		peer->nr_conns--;
		ipor_peer_conn_ended(peer, conn->lane, ending);
		ipor_dest_put(&peer->dest);
	}
}

static void ipor_conn_close(struct ipor_conn *conn, enum ipor_ending ending)
{
	bool in_use = conn->inbound ? conn->may_receive : conn->state == IPOR_CONN_OPEN;

	ipor_conn_detach(conn, ending);
	if (!in_use) {
		ipor_conn_free(conn);
		return;
	}

	ipor_conn_flush(conn);
	ipor_conn_enter(conn, IPOR_CONN_FLUSHING);
	ipor_conn_notify(conn, IPOR_SAW_FLUSH);
}

void ipor_conn_close_for(struct ipor_conn *conn, enum ipor_counter counter,
			 enum ipor_ending ending)
{
	ipor_conn_count(conn, counter);
	ipor_conn_close(conn, ending);
}

static int ipor_conn_prepare_outbound(struct ipor_conn *conn, struct ipor_queue *queue)
{
	int err;

	if (conn->link->nr_outbound > ipor_conns_ceiling(conn->link, false))
		return -ENOSPC;

	err = ipor_conn_take_slot(conn);
	if (err)
		return err;

	/* Room on a full CQ comes back after a drain, so only for the next attempt. */
	err = ipor_conn_create_outbound(conn, queue);
	if (err == -ENOSPC)
		ipor_conn_displace(conn, queue);
	return err;
}

void ipor_conn_dial(struct ipor_peer *peer, unsigned int queue, enum ipor_transport transport)
{
	struct ipor_link *link = peer->dest.link;
	struct ipor_conn *conn;
	int err;

	conn = kzalloc(sizeof(*conn), GFP_KERNEL);
	if (!conn) {
		ipor_count(link, IPOR_CONN_FAILED);
		ipor_peer_conn_ended(peer, queue, IPOR_ENDED_BUSY);
		return;
	}

	conn->link = link;
	conn->transport = transport;
	conn->remote = peer->dest.key;
	conn->lane = queue;
	conn->peer = peer;
	kref_get(&peer->dest.refs);
	peer->dialling = conn;
	peer->nr_conns++;
	ipor_conn_enter(conn, IPOR_CONN_DIALLING);
	INIT_LIST_HEAD(&conn->news);
	list_add_tail(&conn->node, &link->conns);
	link->nr_outbound++;

	err = ipor_conn_prepare_outbound(conn, &link->queues[queue]) ?: ipor_cm_request(conn);
	if (err)
		ipor_conn_close_for(conn, err == -ENOSPC ? IPOR_CONN_OVER_LIMIT : IPOR_CONN_FAILED,
				    IPOR_ENDED_BUSY);
}

/* From the CM's callback: hand a caller to the worker, if there is room. */
int ipor_conn_admit(struct ipor_conn *conn)
{
	struct ipor_link *link = conn->link;
	int err = 0;

	spin_lock_bh(&link->lock);
	if (!link->accepting) {
		err = -ENETDOWN;
	} else if (link->nr_inbound >= ipor_conns_ceiling(link, true)) {
		ipor_count(link, IPOR_CONN_OVER_LIMIT);
		err = -ENOSPC;
	} else {
		link->nr_inbound++;
		INIT_LIST_HEAD(&conn->node);
		INIT_LIST_HEAD(&conn->news);
		ipor_conn_notify(conn, IPOR_SAW_REQ);
	}
	spin_unlock_bh(&link->lock);
	return err;
}

static void ipor_conn_step_calling(struct ipor_conn *conn)
{
	int err = ipor_conn_take_slot(conn) ?: ipor_conn_create_inbound(conn);

	if (err == -ENOSPC)
		ipor_count(conn->link, IPOR_CONN_OVER_LIMIT);
	if (err || ipor_cm_accept(conn)) {
		ipor_cm_refuse(conn->link, conn->cm_id, IPOR_REFUSAL_BUSY);
		ipor_conn_close(conn, IPOR_ENDED_BUSY);
		return;
	}
	ipor_conn_count(conn, IPOR_CONN_ACCEPTED);
	ipor_conn_enter(conn, IPOR_CONN_OPEN);
}

static void ipor_conn_step_dialling(struct ipor_conn *conn)
{
	if (!ipor_conn_saw(conn, IPOR_SAW_REP)) {
		if (ipor_conn_older_than(conn, IPOR_DIAL_TIME))
			ipor_conn_close_for(conn, IPOR_CONN_FAILED, IPOR_ENDED_BADLY);
		return;
	}
	if (ipor_cm_confirm(conn)) {
		ipor_conn_close_for(conn, IPOR_CONN_FAILED, IPOR_ENDED_BADLY);
		return;
	}

	ipor_conn_count(conn, IPOR_CONN_OPENED);
	ipor_conn_enter(conn, IPOR_CONN_OPEN);
	ipor_conn_publish(conn, true);
	conn->peer->dialling = NULL;
	ipor_peer_forget_failures(conn->peer);
	ipor_dest_resend(&conn->peer->dest);
	/* Another queue may be waiting to dial. */
	ipor_dest_poke(&conn->peer->dest);
}

/* A peer that restarts with its port down cannot say that its end has gone. */
static unsigned long ipor_conn_patience(const struct ipor_conn *conn)
{
	if (time_in_range(READ_ONCE(conn->peer->doubted_at), conn->proven_at, jiffies))
		return IPOR_DOUBTED_STALL_TIME;
	return conn->stall_time;
}

static bool ipor_conn_is_stalled(struct ipor_conn *conn)
{
	u32 signalled = READ_ONCE(conn->sq->signalled);
	u32 tail = READ_ONCE(conn->sq->tail);

	if (tail != conn->seen_tail)
		conn->proven_at = jiffies - IPOR_CONN_TICK;
	if (tail != conn->seen_tail || (s32)(signalled - tail) <= 0)
		conn->progress_at = jiffies;
	conn->seen_tail = tail;
	return time_after(jiffies, conn->progress_at + ipor_conn_patience(conn));
}

/* For a connection that is open, or that we are dialling */
bool ipor_conn_idle_for(struct ipor_conn *conn, unsigned long time)
{
	u32 count = conn->inbound ? READ_ONCE(conn->received) : READ_ONCE(conn->sq->head);

	if (count != conn->seen_count)
		conn->active_at = jiffies;
	conn->seen_count = count;
	return time_after(jiffies, conn->active_at + time);
}

static void ipor_conn_step_open(struct ipor_conn *conn)
{
	/* Data came before the RTU, which may have been lost. */
	if (test_and_clear_bit(IPOR_SAW_DATA, &conn->events))
		ib_cm_notify(conn->cm_id, IB_EVENT_COMM_EST);

	if (!conn->inbound && ipor_conn_is_stalled(conn))
		ipor_conn_close_for(conn, IPOR_CONN_STALLED, IPOR_ENDED_BADLY);
	else if (ipor_conn_idle_for(conn, conn->inbound ? IPOR_INBOUND_IDLE : IPOR_OUTBOUND_IDLE))
		ipor_conn_close_for(conn, IPOR_CONN_IDLE, IPOR_ENDED_CLEANLY);
}

static void ipor_conn_step_flushing(struct ipor_conn *conn)
{
	if (conn->qp->srq && !ipor_conn_saw(conn, IPOR_SAW_LAST_WQE) &&
	    !ipor_conn_older_than(conn, IPOR_LAST_WQE_TIME))
		return;

	ipor_conn_enter(conn, IPOR_CONN_DRAINING);
	ipor_conn_post_marker(conn);
}

static void ipor_conn_step_draining(struct ipor_conn *conn)
{
	if (ipor_conn_saw(conn, IPOR_SAW_MARKER) &&
	    (!conn->rq || ipor_conn_saw(conn, IPOR_SAW_RQ_EMPTY)))
		ipor_conn_free(conn);
	else if (ipor_conn_older_than(conn, IPOR_DRAIN_TIME))
		ipor_link_fault(conn->link);
}

static bool ipor_conn_is_wanted(const struct ipor_conn *conn)
{
	enum ipor_mode mode = ipor_link_mode(conn->link);

	if (conn->inbound && conn->queue &&
	    conn->queue->index >= READ_ONCE(conn->link->rx_channels))
		return false;
	if (conn->transport == IPOR_LANE)
		return conn->inbound ? ipor_link_takes_lanes(conn->link) :
				       mode != IPOR_MODE_DATAGRAM;
	/* A peer that refused lanes may since have opened one. */
	return conn->inbound ||
	       (mode == IPOR_MODE_CONNECTED && READ_ONCE(conn->peer->lanes_at));
}

/* Close @conn if something has ended it. */
static bool ipor_conn_check_end(struct ipor_conn *conn)
{
	if (ipor_conn_saw(conn, IPOR_SAW_REJ))
		ipor_conn_close_for(conn, IPOR_CONN_REJECTED, conn->rejection);
	else if (ipor_conn_saw(conn, IPOR_SAW_HANG_UP) || !ipor_conn_is_wanted(conn))
		ipor_conn_close(conn, IPOR_ENDED_CLEANLY);
	else if (ipor_conn_saw(conn, IPOR_SAW_ERROR))
		ipor_conn_close_for(conn, IPOR_CONN_FAILED, IPOR_ENDED_BADLY);
	else
		return false;
	return true;
}

static void ipor_conn_step(struct ipor_conn *conn)
{
	if (conn->state <= IPOR_CONN_OPEN && ipor_conn_check_end(conn))
		return;

	switch (conn->state) {
	case IPOR_CONN_CALLING:
		ipor_conn_step_calling(conn);
		break;
	case IPOR_CONN_DIALLING:
		ipor_conn_step_dialling(conn);
		break;
	case IPOR_CONN_OPEN:
		ipor_conn_step_open(conn);
		break;
	case IPOR_CONN_FLUSHING:
		ipor_conn_step_flushing(conn);
		break;
	case IPOR_CONN_DRAINING:
		ipor_conn_step_draining(conn);
		break;
	}
}

/* The first connection on @news. One that is new to us joins the link's list. */
static struct ipor_conn *ipor_conns_take_news(struct ipor_link *link, struct list_head *news)
{
	struct ipor_conn *conn;

	spin_lock_irq(&link->news_lock);
	conn = list_first_entry_or_null(news, struct ipor_conn, news);
	if (conn)
		list_del_init(&conn->news);
	spin_unlock_irq(&link->news_lock);

	if (conn && list_empty(&conn->node))
		list_add_tail(&conn->node, &link->conns);
	return conn;
}

/* Step the connections that have news, and all of them each tick or if @all. */
void ipor_conns_service(struct ipor_link *link, bool all)
{
	struct ipor_conn *conn, *next;
	LIST_HEAD(batch);

	/* News that comes during this batch waits, so that a flood cannot trap us. */
	spin_lock_irq(&link->news_lock);
	list_splice_init(&link->conn_news, &batch);
	spin_unlock_irq(&link->news_lock);

	while ((conn = ipor_conns_take_news(link, &batch))) {
		ipor_conn_step(conn);
		cond_resched();
	}

	if (all || !time_in_range_open(jiffies, link->conns_checked,
				       link->conns_checked + IPOR_CONN_TICK)) {
		link->conns_checked = jiffies;
		list_for_each_entry_safe(conn, next, &link->conns, node) {
			ipor_conn_step(conn);
			cond_resched();
		}
	}
	if (!list_empty(&link->conns))
		ipor_run_by(link, link->conns_checked + IPOR_CONN_TICK);
}

void ipor_conns_hang_up(struct ipor_peer *peer)
{
	struct ipor_conn *conn;
	unsigned int queue;

	if (peer->dialling)
		ipor_conn_notify(peer->dialling, IPOR_SAW_HANG_UP);
	for (queue = 0; queue < peer->dest.link->nr_queues; queue++) {
		/* Only the worker writes it. */
		conn = rcu_dereference_protected(peer->conns[queue], true);
		if (conn)
			ipor_conn_notify(conn, IPOR_SAW_HANG_UP);
	}
}

static void ipor_conns_accept(struct ipor_link *link, bool accepting)
{
	spin_lock_bh(&link->lock);
	link->accepting = accepting;
	spin_unlock_bh(&link->lock);
}

void ipor_conns_start(struct ipor_link *link)
{
	ipor_conns_accept(link, true);
}

/* The datapath has stopped, so nothing needs draining. */
void ipor_conns_destroy(struct ipor_link *link)
{
	struct ipor_conn *conn, *next;

	ipor_conns_accept(link, false);
	while (ipor_conns_take_news(link, &link->conn_news))
		;
	list_for_each_entry_safe(conn, next, &link->conns, node) {
		ipor_conn_detach(conn, IPOR_ENDED_CLEANLY);
		ipor_conn_free(conn);
		cond_resched();
	}
}
