// SPDX-License-Identifier: GPL-2.0
/* The states of a connection. The worker never waits for a peer. */

#include "rc/conn.h"
#include "trace.h"

static bool ipor_conn_saw(const struct ipor_conn *conn,
			  enum ipor_conn_event event)
{
	return test_bit_acquire(event, &conn->events);
}

static void ipor_conn_enter(struct ipor_conn *conn, enum ipor_conn_state state)
{
	WRITE_ONCE(conn->state, state);
	conn->since = jiffies;
	conn->active_at = jiffies;
}

static bool ipor_conn_older_than(const struct ipor_conn *conn,
				 unsigned long time)
{
	return time_after(jiffies, conn->since + time);
}

static void ipor_conn_trace(const struct ipor_conn *conn, const char *event)
{
	trace_ipor_conn(conn->rc->ctx->dev, &conn->remote,
			conn->transport == IPOR_LANE, conn->inbound, event);
}

static void ipor_conn_count(const struct ipor_conn *conn, enum ipor_stat stat)
{
	ipor_count(conn->rc->ctx, stat);
	ipor_conn_trace(conn, ipor_stat_name(stat));
}

/* It is inbound unless ipor_conn_connect() follows. */
struct ipor_conn *ipor_conn_alloc(struct ipor_rc *rc,
				  const struct ipor_addr *remote,
				  enum ipor_transport transport)
{
	struct ipor_conn *conn = kzalloc(sizeof(*conn), GFP_NOIO);

	if (!conn)
		return NULL;

	conn->rc = rc;
	conn->remote = *remote;
	conn->transport = transport;
	conn->inbound = true;
	conn->state = IPOR_CONN_REQ_RCVD;
	INIT_LIST_HEAD(&conn->pending);
	INIT_LIST_HEAD(&conn->node);
	return conn;
}

static void ipor_conn_free(struct ipor_conn *conn)
{
	ipor_conn_destroy_flows(conn);
	ipor_qp_destroy(conn);
	ipor_rc_remove(conn);
	kfree_rcu(conn, rcu);
}

/* Send a DREQ or REJ, and part from the peer, which may then connect again. */
static void ipor_conn_disconnect(struct ipor_conn *conn,
				 enum ipor_close_reason reason)
{
	struct ipor_rc_peer *peer = conn->peer;

	ipor_conn_trace(conn, "closed");
	if (peer && conn->state >= IPOR_CONN_OPEN) {
		ipor_rc_peer_unpublish(conn, time_after(jiffies,
							conn->stable_at));
		ipor_watchdog_stop(conn);
	}
	ipor_quota_release(conn);
	ipor_cm_disconnect(conn);
	conn->peer = NULL;
	if (peer)
		ipor_rc_peer_closed(peer, conn, reason);
}

/* The link is not live, so nothing needs draining. */
void ipor_conn_destroy(struct ipor_conn *conn)
{
	ipor_conn_disconnect(conn, IPOR_CLOSE_NORMAL);
	ipor_conn_free(conn);
}

static void ipor_conn_close(struct ipor_conn *conn,
			    enum ipor_close_reason reason)
{
	bool used = conn->inbound ? conn->qp.may_receive :
				    conn->state >= IPOR_CONN_OPEN;

	ipor_conn_disconnect(conn, reason);
	if (!used) {
		ipor_conn_free(conn);
		return;
	}

	ipor_qp_flush(conn);
	ipor_conn_enter(conn, IPOR_CONN_FLUSHING);
	clear_bit(IPOR_CONN_EV_PROGRESS, &conn->events);
	ipor_conn_notify(conn, IPOR_CONN_EV_PROGRESS);
}

/* Close @conn, and count it under @stat. It may be freed at once. */
void ipor_conn_abort(struct ipor_conn *conn, enum ipor_stat stat,
		     enum ipor_close_reason reason)
{
	ipor_conn_count(conn, stat);
	ipor_conn_close(conn, reason);
}

/*
 * Close @conn without loss or reordering, once what it holds has arrived. It
 * gives its claim up now, and may be freed at once.
 */
static void ipor_conn_finish(struct ipor_conn *conn)
{
	if (conn->state != IPOR_CONN_OPEN ||
	    (conn->inbound ? ipor_cm_ask_to_finish(conn) :
			     !ipor_rc_peer_is_published(conn))) {
		ipor_conn_close(conn, IPOR_CLOSE_NORMAL);
		return;
	}

	ipor_quota_release(conn);
	ipor_conn_enter(conn, IPOR_CONN_RETIRING);
	if (!conn->inbound)
		ipor_conn_notify(conn, IPOR_CONN_EV_PROGRESS);
}

/* The same, counted under @stat */
void ipor_conn_retire(struct ipor_conn *conn, enum ipor_stat stat)
{
	ipor_conn_count(conn, stat);
	ipor_conn_finish(conn);
}

static int ipor_conn_prepare_outbound(struct ipor_conn *conn)
{
	int err = ipor_quota_claim(conn);

	if (err)
		return err;

	err = ipor_qp_create_outbound(conn);
	/* Evicting makes room on the CQ in time for the next attempt. */
	if (err == -ENOSPC)
		ipor_quota_evict(conn, &conn->rc->io->queues[conn->txq]);
	return err ?: ipor_conn_create_flows(conn);
}

/* Queue the handshake. A failure may reach @peer before this returns. */
void ipor_conn_connect(struct ipor_conn *conn, struct ipor_rc_peer *peer,
		       unsigned int txq)
{
	conn->inbound = false;
	conn->txq = txq;
	conn->peer = peer;
	ipor_conn_enter(conn, IPOR_CONN_WANTED);
	if (++conn->rc->quota.conns[false] >
	    ipor_quota_ceiling(conn->rc, false))
		ipor_conn_abort(conn, IPOR_STAT_CONN_OVER_LIMIT,
				IPOR_CLOSE_BUSY);
	else
		ipor_conn_notify(conn, IPOR_CONN_EV_REQ);
}

static void ipor_conn_step_wanted(struct ipor_conn *conn)
{
	int err;

	ipor_conn_enter(conn, IPOR_CONN_REQ_SENT);
	err = ipor_conn_prepare_outbound(conn) ?: ipor_cm_request(conn);
	if (err == -ENOSPC)
		ipor_conn_abort(conn, IPOR_STAT_CONN_OVER_LIMIT,
				IPOR_CLOSE_BUSY);
	else if (err)
		ipor_conn_abort(conn, IPOR_STAT_CONN_FAILED, IPOR_CLOSE_BUSY);
}

static void ipor_conn_step_req_rcvd(struct ipor_conn *conn)
{
	int err = ipor_quota_claim(conn) ?: ipor_qp_create_inbound(conn);

	if (err == -ENOSPC)
		ipor_count(conn->rc->ctx, IPOR_STAT_CONN_OVER_LIMIT);
	if (err || ipor_cm_accept(conn)) {
		ipor_cm_reject_busy(conn);
		ipor_conn_close(conn, IPOR_CLOSE_BUSY);
		return;
	}
	ipor_conn_count(conn, IPOR_STAT_CONN_ACCEPTED);
	ipor_conn_enter(conn, IPOR_CONN_OPEN);
}

static void ipor_conn_step_req_sent(struct ipor_conn *conn)
{
	bool replied = ipor_conn_saw(conn, IPOR_CONN_EV_REP);
	int err;

	if (!replied && !ipor_conn_older_than(conn, IPOR_CONNECT_TIMEOUT))
		return;

	err = replied ? ipor_cm_confirm(conn) : -ETIMEDOUT;
	if (err == -EPROTONOSUPPORT) {
		ipor_conn_close(conn, IPOR_CLOSE_LANES_VERSION);
		return;
	}
	if (err) {
		ipor_conn_abort(conn, IPOR_STAT_CONN_FAILED, IPOR_CLOSE_ERROR);
		return;
	}

	ipor_conn_count(conn, IPOR_STAT_CONN_OPENED);
	ipor_conn_enter(conn, IPOR_CONN_OPEN);
	conn->stable_at = jiffies + IPOR_STABLE_TIME;
	ipor_credits_start(conn);
	ipor_watchdog_start(conn);
	ipor_rc_peer_opened(conn);
}

static bool ipor_conn_is_stalled(struct ipor_conn *conn)
{
	struct netdev_queue *txq = conn->qp.queue->txq;
	bool stalled;

	__netif_tx_lock_bh(txq);
	stalled = ipor_conn_is_waiting(conn) &&
		  time_is_before_jiffies(ipor_sq_waiting_since(conn->qp.sq) +
					 conn->qp.stall_time);
	__netif_tx_unlock_bh(txq);
	return stalled;
}

/* For a connection that is open, or has sent its REQ */
bool ipor_conn_idle_for(struct ipor_conn *conn, unsigned long time)
{
	u32 packets = conn->inbound ? READ_ONCE(conn->received) :
				      ipor_sq_posted(conn->qp.sq);

	if (packets != conn->packets)
		conn->active_at = jiffies;
	conn->packets = packets;
	return time_after(jiffies, conn->active_at + time);
}

static void ipor_conn_step_open(struct ipor_conn *conn)
{
	unsigned long idle = conn->inbound ? IPOR_INBOUND_IDLE :
					     IPOR_OUTBOUND_IDLE;

	if (test_and_clear_bit(IPOR_CONN_EV_COMM_EST, &conn->events))
		ipor_cm_establish(conn);

	if (!conn->inbound && ipor_conn_is_stalled(conn))
		ipor_conn_abort(conn, IPOR_STAT_CONN_STALLED, IPOR_CLOSE_ERROR);
	else if (ipor_conn_idle_for(conn, idle))
		ipor_conn_retire(conn, IPOR_STAT_CONN_IDLE);
	else if (!conn->inbound && !ipor_conn_is_lane(conn))
		ipor_rc_peer_try_lane(conn);
}

/* The sender decides when it is done, and the receiver awaits its DREP. */
static void ipor_conn_step_retiring(struct ipor_conn *conn)
{
	bool done = ipor_conn_older_than(conn, IPOR_RETIRE_TIMEOUT);
	struct ipor_queue *queue = conn->qp.queue;

	if (!conn->inbound) {
		clear_bit(IPOR_CONN_EV_PROGRESS, &conn->events);
		__netif_tx_lock_bh(queue->txq);
		done |= conn->watchdog.stuck || ipor_watchdog_is_drained(conn);
		__netif_tx_unlock_bh(queue->txq);
	}
	if (done)
		ipor_conn_close(conn, IPOR_CLOSE_NORMAL);
}

static void ipor_conn_step_flushing(struct ipor_conn *conn)
{
	if (conn->qp.ibqp->srq && !ipor_conn_saw(conn, IPOR_CONN_EV_LAST_WQE) &&
	    !ipor_conn_older_than(conn, IPOR_LAST_WQE_TIMEOUT))
		return;

	ipor_conn_enter(conn, IPOR_CONN_DRAINING);
	ipor_qp_post_drain(conn);
}

static void ipor_conn_step_draining(struct ipor_conn *conn)
{
	if (ipor_conn_saw(conn, IPOR_CONN_EV_DRAINED) &&
	    (!conn->qp.rq || ipor_conn_saw(conn, IPOR_CONN_EV_RQ_FLUSHED)))
		ipor_conn_free(conn);
	else if (ipor_conn_older_than(conn, IPOR_DRAIN_TIMEOUT))
		ipor_io_fault(conn->rc->io);
}

static bool ipor_conn_is_wanted(const struct ipor_conn *conn)
{
	const struct ipor_queue *queue = conn->qp.queue;
	enum ipor_mode mode = ipor_rc_mode(conn->rc);
	struct ipor_offer offer;

	if (ipor_conn_saw(conn, IPOR_CONN_EV_FINISH))
		return false;
	if (!conn->inbound)
		return ipor_conn_is_lane(conn) ? mode != IPOR_MODE_DATAGRAM :
						 mode == IPOR_MODE_CONNECTED;
	if (!ipor_gro_accepts(conn->rc, conn->transport))
		return false;
	if (!queue)
		return true;

	offer = ipor_gro_offer(conn->rc->ctx->dev);
	return queue->index < ipor_rc_rx_channels(conn->rc) &&
	       !ipor_qp_has_stale_buffers(conn) &&
	       ipor_offer_equal(&offer, &conn->cm.offer);
}

static bool ipor_conn_has_overrun(const struct ipor_conn *conn)
{
	return conn->qp.sq &&
	       ipor_sq_failure(conn->qp.sq) == IB_WC_RNR_RETRY_EXC_ERR;
}

/* Close @conn if something has ended it. */
static bool ipor_conn_check_end(struct ipor_conn *conn)
{
	if (ipor_conn_saw(conn, IPOR_CONN_EV_REJ))
		ipor_conn_abort(conn, IPOR_STAT_CONN_REJECTED,
				conn->cm.rejection);
	else if (ipor_conn_saw(conn, IPOR_CONN_EV_DISCONNECT))
		ipor_conn_close(conn, IPOR_CLOSE_NORMAL);
	else if (ipor_conn_has_overrun(conn))
		ipor_conn_abort(conn, IPOR_STAT_CONN_OVERRUN,
				IPOR_CLOSE_NORMAL);
	else if (ipor_conn_saw(conn, IPOR_CONN_EV_ERROR))
		ipor_conn_abort(conn, IPOR_STAT_CONN_FAILED, IPOR_CLOSE_ERROR);
	else if (!ipor_conn_is_retiring(conn) && !ipor_conn_is_wanted(conn))
		ipor_conn_finish(conn);
	else
		return false;
	return true;
}

/* Act on @conn's events and deadlines. It may be freed. */
void ipor_conn_step(struct ipor_conn *conn)
{
	if (conn->state <= IPOR_CONN_RETIRING && ipor_conn_check_end(conn))
		return;

	switch (conn->state) {
	case IPOR_CONN_REQ_RCVD:
		ipor_conn_step_req_rcvd(conn);
		break;
	case IPOR_CONN_WANTED:
		ipor_conn_step_wanted(conn);
		break;
	case IPOR_CONN_REQ_SENT:
		ipor_conn_step_req_sent(conn);
		break;
	case IPOR_CONN_OPEN:
		ipor_conn_step_open(conn);
		break;
	case IPOR_CONN_RETIRING:
		ipor_conn_step_retiring(conn);
		break;
	case IPOR_CONN_FLUSHING:
		ipor_conn_step_flushing(conn);
		break;
	case IPOR_CONN_DRAINING:
		ipor_conn_step_draining(conn);
		break;
	}
}
