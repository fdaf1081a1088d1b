// SPDX-License-Identifier: GPL-2.0
/*
 * Watches a connection's send ring, so that trouble on it ends as soon as it
 * would by UD. TCP cannot help: it resends nothing that a driver holds.
 *
 * Only a later packet makes an adapter resend a lost one before its own timeout
 * of half a second. So when TCP would send a loss probe, a lane sends an empty
 * message. That also draws a credit report, in case the last one was lost.
 *
 * If the peer's adapter still acknowledges nothing, the connection orphans its
 * packets before TCP's retransmission timeout, and its flows go by UD. They do
 * that too on a path so long that the lane's few messages would slow them down.
 *
 * The queue's transmit lock guards all of this.
 */

#include "rc/conn.h"

/* A lane is judged by what it sends in this many round trips. */
#define IPOR_JUDGED_RTTS	8

static u64 ipor_watchdog_min_rtt(const struct ipor_conn *conn)
{
	return min_t(u64, ipor_sq_min_rtt(conn->qp.sq), conn->cm.round_trip);
}

static void ipor_watchdog_set_delay(struct ipor_conn *conn)
{
	u64 ns = IPOR_PROBE_DELAY_NS + 2 * ipor_watchdog_min_rtt(conn);

	conn->watchdog.delay = usecs_to_jiffies(div_u64(ns, NSEC_PER_USEC));
}

/* A probe takes a buffer without credit, so at most one is unanswered. */
bool ipor_watchdog_probe(struct ipor_conn *conn)
{
	struct ipor_watchdog *watchdog = &conn->watchdog;
	struct ipor_sq *sq = conn->qp.sq;

	/* RFC 4755 has no empty message. */
	if (!ipor_conn_is_lane(conn))
		return false;
	if (watchdog->probed &&
	    !ipor_credits_delivered(&conn->credits, watchdog->probe_end))
		return false;

	watchdog->probed = ipor_sq_probe(sq);
	watchdog->probe_end = ipor_sq_posted(sq);
	return watchdog->probed;
}

static void ipor_watchdog_check_stuck(struct ipor_conn *conn)
{
	u64 rtt = ipor_watchdog_min_rtt(conn) + ipor_sq_max_rtt(conn->qp.sq);
	unsigned long since = ipor_sq_waiting_since(conn->qp.sq);
	struct ipor_watchdog *watchdog = &conn->watchdog;

	if (watchdog->stuck || ++watchdog->checks < IPOR_STUCK_CHECKS ||
	    jiffies - since < IPOR_STUCK_TIME + nsecs_to_jiffies(2 * rtt))
		return;

	if (jiffies - watchdog->shun.until > IPOR_MAX_SHUN &&
	    ipor_backoff_is_over(&watchdog->shun))
		ipor_backoff_reset(&watchdog->shun);
	ipor_backoff_extend(&watchdog->shun, IPOR_FIRST_BACKOFF, IPOR_MAX_SHUN);

	watchdog->stuck = true;
	ipor_count(conn->rc->ctx, IPOR_STAT_CONN_BYPASSED);
	ipor_conn_orphan(conn);
	ipor_conn_resume(conn);
}

/*
 * @conn has run out of room. That is as it should be if the wire or the peer
 * is slow, and then a round trip holds only a few of its messages. If one holds
 * nearly all that it can, the path has outgrown the lane. The flows then leave,
 * and the idle lane closes in time.
 */
void ipor_watchdog_note_full(struct ipor_conn *conn)
{
	struct ipor_watchdog *watchdog = &conn->watchdog;
	struct ipor_sq *sq = conn->qp.sq;
	u64 rtt = ipor_sq_min_rtt(sq), elapsed, sent, limit;
	ktime_t now;

	if (rtt <= IPOR_LONG_PATH_NS || watchdog->outgrown)
		return;

	now = ktime_get();
	elapsed = now - watchdog->full_at;
	if (elapsed < IPOR_JUDGED_RTTS * rtt)
		return;

	sent = ipor_sq_posted(sq) - watchdog->full_posted;
	/* Credit may take two round trips to come back. */
	limit = min(sq->attr.depth, conn->credits.credit / 2);
	if (!ipor_rc_takes_all(conn->rc) &&
	    div64_u64(8 * sent * rtt, elapsed) >= 7 * limit) {
		ipor_count(conn->rc->ctx, IPOR_STAT_CONN_OUTGROWN);
		watchdog->outgrown = true;
	}
	watchdog->full_at = now;
	watchdog->full_posted = ipor_sq_posted(sq);
}

/* Returns the jiffies until the next check, or 0 if none is needed. */
static unsigned long ipor_watchdog_check(struct ipor_conn *conn)
{
	struct ipor_watchdog *watchdog = &conn->watchdog;
	struct ipor_sq *sq = conn->qp.sq;
	unsigned long waited;

	if (watchdog->completed != ipor_sq_completed(sq)) {
		watchdog->completed = ipor_sq_completed(sq);
		watchdog->checks = 0;
		watchdog->stuck = false;
		ipor_watchdog_set_delay(conn);
	}

	/* The ring's numbers wrap, so an old probe must not stay on record. */
	if (!ipor_conn_is_retiring(conn) &&
	    ipor_credits_delivered(&conn->credits, watchdog->probe_end))
		watchdog->probed = false;

	/* The receiver stops reserving buffers for a lane that pauses. */
	if (!ipor_conn_is_waiting(conn)) {
		if (watchdog->posted == ipor_sq_posted(sq)) {
			ipor_credits_lapse(&conn->credits, watchdog->posted);
			return 0;
		}
		watchdog->posted = ipor_sq_posted(sq);
		return IPOR_CREDIT_LIFETIME;
	}

	waited = jiffies - ipor_sq_waiting_since(sq);
	if (waited < watchdog->delay)
		return watchdog->delay - waited;

	if (ipor_sq_awaits_completion(sq))
		ipor_watchdog_check_stuck(conn);
	if (ipor_watchdog_probe(conn))
		ipor_count(conn->rc->ctx, IPOR_STAT_CONN_PROBES);
	return IPOR_CHECK_PERIOD;
}

static void ipor_watchdog_expire(struct timer_list *timer)
{
	struct ipor_conn *conn =
		container_of(timer, typeof(*conn), watchdog.timer);
	struct ipor_queue *queue = conn->qp.queue;
	unsigned long delay = 0;

	__netif_tx_lock(queue->txq, smp_processor_id());
	if (ipor_io_is_live(queue->io))
		delay = ipor_watchdog_check(conn);
	if (ipor_conn_is_retiring(conn))
		ipor_conn_notify(conn, IPOR_CONN_EV_PROGRESS);
	if (delay)
		timer_reduce(timer, jiffies + delay);
	__netif_tx_unlock(queue->txq);
}

/* Has the peer got all that @conn was given? If not, this asks the peer. */
bool ipor_watchdog_is_drained(struct ipor_conn *conn)
{
	struct ipor_watchdog *watchdog = &conn->watchdog;
	struct ipor_sq *sq = conn->qp.sq;

	timer_reduce(&watchdog->timer, jiffies + 1);
	if (!ipor_conn_is_lane(conn))
		return !ipor_conn_is_waiting(conn);

	/* Flows that can go by UD leave one by one, as UD has room for them. */
	if (!ipor_rc_takes_all(conn->rc) &&
	    !bitmap_empty(conn->flows->backlogged, IPOR_FLOWS))
		return false;

	if (watchdog->probed && watchdog->probe_end == ipor_sq_posted(sq))
		return ipor_credits_delivered(&conn->credits,
					      watchdog->probe_end);
	ipor_watchdog_probe(conn);
	return false;
}

/* Without the lock, before any packet comes to @conn */
void ipor_watchdog_start(struct ipor_conn *conn)
{
	timer_setup(&conn->watchdog.timer, ipor_watchdog_expire, 0);
	ipor_watchdog_set_delay(conn);
}

/* Without the lock, once no packet comes to @conn any more */
void ipor_watchdog_stop(struct ipor_conn *conn)
{
	timer_delete_sync(&conn->watchdog.timer);
}
