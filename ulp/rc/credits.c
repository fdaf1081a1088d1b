// SPDX-License-Identifier: GPL-2.0
/*
 * A lane's receiver reports how many messages it has consumed, and how many
 * more it has buffers for. An SRQ has no credits in hardware, so without these
 * its senders would learn that it is empty only by RNR NAKs.
 *
 * NAPI runs all of this, except for the start.
 */

#include "rc/conn.h"

/* A lane that reports in neither of two periods loses its share of an SRQ. */
static unsigned long ipor_credits_period(void)
{
	return jiffies / IPOR_CREDIT_LIFETIME;
}

/* The device has given back a receive or a report. */
static void ipor_credits_retire(struct ipor_conn *conn)
{
	/* When an mlx5 device dies, a request may complete a second time. */
	if (!atomic_dec_if_positive(&conn->credits.posted))
		ipor_qp_check_drained(conn);
}

static void ipor_credits_check_post(struct ipor_conn *conn, int err)
{
	if (likely(!err))
		return;

	atomic_dec(&conn->credits.posted);
	ipor_conn_notify(conn, IPOR_CONN_EV_ERROR);
}

/* A report is all in its immediate data, so it needs no buffer. */
static void ipor_credits_post_recv(struct ipor_conn *conn)
{
	struct ib_recv_wr wr = { .wr_cqe = &conn->credits.cqe };

	atomic_inc(&conn->credits.posted);
	ipor_credits_check_post(conn, ipor_verb(conn->rc->ctx, ib_post_recv,
						conn->qp.ibqp, &wr, NULL));
}

static bool ipor_credits_apply(struct ipor_conn *conn, const struct ib_wc *wc)
{
	struct netdev_queue *txq = conn->qp.queue->txq;
	bool valid;

	if (!(wc->wc_flags & IB_WC_WITH_IMM))
		return false;

	__netif_tx_lock(txq, smp_processor_id());
	valid = ipor_credits_take_report(&conn->credits,
					 ipor_sq_posted(conn->qp.sq),
					 be32_to_cpu(wc->ex.imm_data));
	ipor_conn_resume(conn);
	__netif_tx_unlock(txq);
	return valid;
}

static void ipor_credits_recv_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct ipor_conn *conn =
		container_of(wc->wr_cqe, typeof(*conn), credits.cqe);

	if (wc->status != IB_WC_SUCCESS) {
		ipor_conn_notify(conn, IPOR_CONN_EV_ERROR);
	} else if (ipor_credits_apply(conn, wc)) {
		ipor_credits_post_recv(conn);
		if (unlikely(ipor_conn_is_retiring(conn)))
			ipor_conn_notify(conn, IPOR_CONN_EV_PROGRESS);
	} else {
		ipor_count(conn->rc->ctx, IPOR_STAT_CONN_MALFORMED);
		ipor_conn_notify(conn, IPOR_CONN_EV_ERROR);
	}
	ipor_credits_retire(conn);
}

/* How many lanes are using the SRQ that @conn receives from? */
static unsigned int ipor_credits_count_sharers(struct ipor_conn *conn,
					       struct ipor_srq_sharers *sharers)
{
	unsigned long period = ipor_credits_period();

	if (sharers->period != period) {
		sharers->before = period - sharers->period == 1 ? sharers->now :
								  0;
		sharers->now = 0;
		sharers->period = period;
	}
	if (conn->credits.period != period)
		sharers->now++;
	return max3(sharers->now, sharers->before, 1U);
}

/* No lane gets over half of a ring, which leaves room for one that wakes. */
static u32 ipor_credits_share(struct ipor_conn *conn)
{
	struct ipor_rc_queue *shared = &conn->rc->queues[conn->qp.queue->index];
	unsigned int sharers;

	if (conn->qp.rq)
		return conn->qp.rq->depth / 2;

	sharers = ipor_credits_count_sharers(conn, &shared->sharers);
	return clamp(shared->srq_ring->depth / (sharers + 1), IPOR_MIN_CREDIT,
		     (u32)FIELD_MAX(IPOR_REPORT_CREDIT));
}

/*
 * Credit grows only as it is used. Otherwise, of many lanes that wake at once,
 * the first would get the shares of those that are yet to be counted.
 */
static u32 ipor_credits_grant(struct ipor_conn *conn)
{
	struct ipor_credits *credits = &conn->credits;
	u32 earned = credits->credit;

	/* A probe shows that we are late, which more credit would not mend. */
	if (!credits->probed)
		earned += conn->received - credits->consumed;
	if (!credits->credit || ipor_credits_period() - credits->period > 1)
		earned = IPOR_MIN_CREDIT;
	credits->credit = min(earned, ipor_credits_share(conn));
	credits->consumed = conn->received;
	credits->period = ipor_credits_period();
	return credits->credit;
}

/*
 * Send a report if one is due. The last must have been acknowledged, unless a
 * probe suggests that it was lost.
 */
static void ipor_credits_report(struct ipor_conn *conn)
{
	struct ipor_credits *credits = &conn->credits;
	struct ib_send_wr wr = {
		.wr_cqe		= &credits->cqe,
		.opcode		= IB_WR_SEND_WITH_IMM,
		.send_flags	= IB_SEND_SIGNALED,
	};
	u32 count = conn->received & FIELD_MAX(IPOR_REPORT_COUNT), credit;

	if ((s32)(conn->received - credits->due_at) < 0 || conn->qp.drained ||
	    atomic_read(&credits->posted) >=
		    (credits->probed ? IPOR_MAX_REPORTS : 1))
		return;

	credit = ipor_credits_grant(conn);
	credits->probed = false;
	/* Moderation at both ends may hold a quarter back each. */
	credits->due_at = conn->received + max(credit / 4, IPOR_MIN_CREDIT / 2);
	wr.ex.imm_data = cpu_to_be32(FIELD_PREP(IPOR_REPORT_COUNT, count) |
				     FIELD_PREP(IPOR_REPORT_CREDIT, credit));

	/* The buffers must be back before the sender hears of them. */
	ipor_rq_repost(conn->qp.queue);
	atomic_inc(&credits->posted);
	ipor_credits_check_post(conn, ipor_verb(conn->rc->ctx, ib_post_send,
						conn->qp.ibqp, &wr, NULL));
}

static void ipor_credits_send_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct ipor_conn *conn =
		container_of(wc->wr_cqe, typeof(*conn), credits.cqe);

	ipor_credits_retire(conn);
	if (wc->status != IB_WC_SUCCESS)
		ipor_conn_notify(conn, IPOR_CONN_EV_ERROR);
	else
		ipor_credits_report(conn);
}

/* A message has come. After a pause its sender has little credit left. */
void ipor_credits_consume(struct ipor_conn *conn, bool probe)
{
	struct ipor_credits *credits = &conn->credits;

	credits->probed |= probe;
	if (probe || credits->period != ipor_credits_period())
		credits->due_at = conn->received;
	ipor_credits_report(conn);
}

/* In the worker, before the lane can have a message */
void ipor_credits_start(struct ipor_conn *conn)
{
	unsigned int i;

	if (!ipor_conn_is_lane(conn))
		return;

	if (conn->inbound) {
		conn->credits.cqe.done = ipor_credits_send_done;
		return;
	}

	conn->credits.cqe.done = ipor_credits_recv_done;
	conn->credits.credit = IPOR_MIN_CREDIT;
	for (i = 0; i < IPOR_REPORT_DEPTH; i++)
		ipor_credits_post_recv(conn);
}
