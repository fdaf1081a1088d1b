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
 * packets before TCP's retransmission timeout, and its flows go by UD.
 *
 * The queue's transmit lock guards all of this.
 */

#include "rc/conn.h"

/* As TCP's least delay for a loss probe */
#define IPOR_PROBE_DELAY	(2 * NSEC_PER_MSEC)
#define IPOR_STUCK_TIME		(HZ / 10)
/* Time alone might only show that this host was busy, so checks count too. */
#define IPOR_STUCK_CHECKS	4
#define IPOR_CHECK_PERIOD	(HZ / 50)
/* A lane that keeps getting stuck is shunned for up to this long. */
#define IPOR_MAX_SHUN		(16 * HZ)

static u64 ipor_watchdog_min_rtt(const struct ipor_conn *conn)
{
	return min_t(u64, ipor_sq_min_rtt(conn->qp.sq), conn->cm.round_trip);
}

static void ipor_watchdog_set_delay(struct ipor_conn *conn)
{
	u64 ns = IPOR_PROBE_DELAY + 2 * ipor_watchdog_min_rtt(conn);

	conn->watchdog.delay = usecs_to_jiffies(div_u64(ns, NSEC_PER_USEC));
}

/* A probe takes a buffer without credit, so at most one is unanswered. */
static bool ipor_watchdog_probe(struct ipor_conn *conn)
{
	struct ipor_watchdog *watchdog = &conn->watchdog;
	struct ipor_sq *sq = conn->qp.sq;

	if (watchdog->probed && !ipor_sq_has_delivered(sq, watchdog->probe_end))
		return false;

	watchdog->probed = ipor_sq_probe(sq);
	watchdog->probe_end = ipor_sq_posted(sq);
	watchdog->probes += watchdog->probed;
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

	WRITE_ONCE(watchdog->stuck, true);
	ipor_count(conn->rc->ctx, IPOR_STAT_CONN_BYPASSED);
	ipor_sq_orphan(conn->qp.sq);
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
		WRITE_ONCE(watchdog->stuck, false);
		ipor_watchdog_set_delay(conn);
	}

	/* The ring's numbers wrap, so an old probe must not stay on record. */
	if (!ipor_conn_is_retiring(conn) &&
	    ipor_sq_has_delivered(sq, watchdog->probe_end))
		watchdog->probed = false;

	/* The receiver stops reserving buffers for a lane that pauses. */
	if (!ipor_sq_is_waiting(sq)) {
		if (watchdog->posted == ipor_sq_posted(sq)) {
			ipor_sq_lapse_credit(sq);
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
	if (ipor_conn_is_lane(conn) && ipor_watchdog_probe(conn))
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
	if (delay && ipor_conn_is_retiring(conn)) {
		ipor_conn_notify(conn, IPOR_CONN_EV_PROGRESS);
		delay = 1;
	}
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
		return !ipor_sq_is_waiting(sq);

	if (watchdog->probed && watchdog->probe_end == ipor_sq_accepted(sq))
		return ipor_sq_has_delivered(sq, watchdog->probe_end);
	if (ipor_sq_posted(sq) == ipor_sq_accepted(sq))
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
