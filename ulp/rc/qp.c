// SPDX-License-Identifier: GPL-2.0
/* A connection's queue pair and buffers, and its share of a CQ. */

#include <linux/rtnetlink.h>

#include "rc/conn.h"

static void ipor_qp_event(struct ib_event *event, void *context)
{
	switch (event->event) {
	case IB_EVENT_COMM_EST:
		ipor_conn_notify(context, IPOR_CONN_EV_COMM_EST);
		break;
	case IB_EVENT_QP_LAST_WQE_REACHED:
		ipor_conn_notify(context, IPOR_CONN_EV_LAST_WQE);
		fallthrough;
	case IB_EVENT_QP_FATAL:
	case IB_EVENT_QP_REQ_ERR:
	case IB_EVENT_QP_ACCESS_ERR:
		ipor_conn_notify(context, IPOR_CONN_EV_ERROR);
		break;
	default:
		break;
	}
}

static void ipor_qp_send_error(struct ipor_sq *sq, bool posted)
{
	ipor_conn_notify(sq->qp->qp_context, IPOR_CONN_EV_ERROR);
}

static void ipor_qp_wake(struct ipor_sq *sq)
{
	ipor_conn_resume(sq->qp->qp_context);
}

/* Does the user let GRO make big packets, and can we take those? */
static bool ipor_qp_wants_big(const struct ipor_ctx *ctx)
{
	return ctx->limits.rc_big_depth &&
	       ipor_gro_offer(ctx->dev).mtu > IPOR_MAX_IP_LEN;
}

/* Such an SRQ must lose all its connections before it can be replaced. */
bool ipor_qp_has_stale_buffers(const struct ipor_conn *conn)
{
	const struct ipor_rc_queue *shared =
		&conn->rc->queues[conn->qp.queue->index];

	return shared->srq &&
	       shared->wanted_big != ipor_qp_wants_big(conn->rc->ctx);
}

/* The longest message that @conn's buffers take */
u32 ipor_qp_recv_size(const struct ipor_conn *conn)
{
	const struct ipor_rq *ring =
		conn->rc->queues[conn->qp.queue->index].srq_ring;

	if (conn->inbound && ring)
		return ring->buffer_size;
	return conn->rc->ctx->limits.rc_recv_size;
}

static struct ipor_rq *ipor_qp_create_big_rq(struct ipor_queue *queue)
{
	struct ipor_rq_attr attr = {
		.depth		= queue->ctx->limits.rc_big_depth,
		.size		= IPOR_BIG_MESSAGE,
		.done		= ipor_conn_recv_done,
	};

	return ipor_rq_create(queue, &attr);
}

static struct ipor_rq *ipor_qp_create_rq(struct ipor_queue *queue)
{
	struct ipor_rq_attr attr = {
		.depth		= queue->ctx->limits.rc_recv_depth,
		.size		= queue->ctx->limits.rc_pages * PAGE_SIZE,
		.done		= ipor_conn_recv_done,
	};

	return ipor_rq_create(queue, &attr);
}

static void ipor_srq_event(struct ib_event *event, void *context)
{
	if (event->event == IB_EVENT_SRQ_ERR)
		ipor_io_fault(context);
}

static void ipor_srq_destroy(struct ipor_rc_queue *shared)
{
	if (shared->srq)
		ib_destroy_srq(shared->srq);
	ipor_rq_destroy(shared->srq_ring);
	shared->srq = NULL;
	shared->srq_ring = NULL;
}

/* An SRQ is large, so a queue has one only while it has inbound connections. */
static int ipor_srq_create(struct ipor_rc_queue *shared,
			   struct ipor_queue *queue)
{
	struct ipor_ctx *ctx = queue->ctx;
	struct ib_srq_init_attr init = {
		.event_handler	= ipor_srq_event,
		.srq_context	= queue->io,
		.srq_type	= IB_SRQT_BASIC,
	};
	struct ib_srq *srq;

	shared->wanted_big = ipor_qp_wants_big(ctx);
	if (shared->wanted_big)
		shared->srq_ring = ipor_qp_create_big_rq(queue);
	shared->srq_ring = shared->srq_ring ?: ipor_qp_create_rq(queue);
	if (!shared->srq_ring)
		return -ENOMEM;

	init.attr.max_wr = ctx->limits.rc_max_recv_depth;
	init.attr.max_sge = shared->srq_ring->nr_pages;
	srq = ipor_verb_ptr(ctx, ib_create_srq, ctx->pd, &init);
	if (IS_ERR(srq))
		return PTR_ERR(srq);

	shared->srq = srq;
	return ipor_rq_fill(shared->srq_ring, NULL, srq);
}

/*
 * All its lanes may wake at once, each with the least credit and a probe. One
 * more buffer each leaves room for the credit of those that wake first.
 */
static void ipor_srq_grow(struct ipor_rc_queue *shared,
			  struct ipor_queue *queue)
{
	u32 depth = shared->nr_inbound * (IPOR_MIN_CREDIT + 2);
	u32 most = queue->ctx->limits.rc_max_recv_depth;

	/* Big buffers are four times as large, and get twice the memory. */
	if (shared->srq_ring->buffer_size > SZ_64K)
		most /= 2;
	depth = min(depth, most);
	if (depth <= shared->srq_ring->depth)
		return;

	/* If memory is short, RNR retries make up for the buffers. */
	rtnl_lock();
	if (ipor_io_is_live(queue->io)) {
		ipor_queue_pause(queue);
		ipor_rq_resize(shared->srq_ring, depth);
		ipor_queue_resume(queue);
	}
	rtnl_unlock();
}

/* The receiver sends credit reports, and at last the drain WR. */
static unsigned int ipor_qp_inbound_sends(const struct ipor_conn *conn)
{
	return (ipor_conn_is_lane(conn) ? IPOR_MAX_REPORTS : 0) + 1;
}

/* A flush completes every request, signalled or not, and then the drain WR. */
static unsigned int ipor_qp_completions(const struct ipor_conn *conn)
{
	const struct ipor_limits *limits = &conn->rc->ctx->limits;

	if (!conn->inbound)
		return limits->rc_send_depth + IPOR_RC_SPARE_SENDS +
		       IPOR_REPORT_DEPTH;
	return ipor_qp_inbound_sends(conn) +
	       (limits->srq ? 0 : limits->rc_recv_depth);
}

static int ipor_qp_reserve_cq(struct ipor_conn *conn, struct ipor_queue *queue)
{
	struct ipor_rc_queue *shared = &conn->rc->queues[queue->index];
	const struct ipor_limits *limits = &queue->ctx->limits;
	unsigned int needed = shared->cq_used + ipor_qp_completions(conn);
	unsigned int room = ipor_limits_rc_cq_room(limits, !queue->index);
	int err;

	if (!queue->cq) {
		rtnl_lock();
		err = ipor_queue_create_cq(queue);
		rtnl_unlock();
		if (err)
			return err;
	}

	/* Outbound ones take far more, and must leave some for inbound. */
	if (!conn->inbound)
		needed += limits->cq_size / 32;
	if (needed > room)
		return -ENOSPC;

	shared->cq_used += ipor_qp_completions(conn);
	shared->nr_inbound += conn->inbound;
	conn->qp.queue = queue;
	return 0;
}

/* Unlike ib_cm's attributes, these give the peer no access to our memory. */
static int ipor_qp_init(struct ipor_conn *conn)
{
	struct ipor_rc *rc = conn->rc;
	struct ib_qp_attr attr = {
		.qp_state	= IB_QPS_INIT,
		.port_num	= rc->ctx->port->num,
		.pkey_index	= rc->binding->port_info.pkey_index,
	};

	return ipor_verb(rc->ctx, ib_modify_qp, conn->qp.ibqp, &attr,
			 IB_QP_STATE | IB_QP_PORT | IB_QP_PKEY_INDEX |
			 IB_QP_ACCESS_FLAGS);
}

/* Returns -ENOSPC if the CQ is full. ipor_qp_destroy() must follow anyway. */
int ipor_qp_create_outbound(struct ipor_conn *conn)
{
	struct ipor_queue *queue = &conn->rc->io->queues[conn->txq];
	struct ipor_sq_attr attr = {
		.transport	= conn->transport,
		.depth		= queue->ctx->limits.rc_send_depth,
		.wake		= ipor_qp_wake,
		.error		= ipor_qp_send_error,
	};
	struct ib_qp_init_attr init = {
		.qp_type		= IB_QPT_RC,
		.event_handler		= ipor_qp_event,
		.qp_context		= conn,
		.cap.max_send_wr	= attr.depth + IPOR_RC_SPARE_SENDS,
		.cap.max_recv_wr	= IPOR_REPORT_DEPTH,
	};
	struct ipor_sq *sq;
	int err;

	err = ipor_qp_reserve_cq(conn, queue);
	if (err)
		return err;

	sq = ipor_sq_create(queue, &attr, &init);
	if (IS_ERR(sq))
		return PTR_ERR(sq);

	conn->qp.sq = sq;
	conn->qp.ibqp = sq->qp;
	return ipor_qp_init(conn);
}

/* The least busy queue. Among equals, the one that the lane left from. */
static struct ipor_queue *ipor_qp_pick_queue(const struct ipor_conn *conn)
{
	const struct ipor_rc *rc = conn->rc;
	unsigned int count = ipor_rc_rx_channels(rc), best = 0, i;

	if (conn->transport == IPOR_LANE)
		best = conn->cm.hello.lane % count;
	for (i = 0; i < count; i++)
		if (rc->queues[i].nr_inbound < rc->queues[best].nr_inbound)
			best = i;
	return &rc->io->queues[best];
}

static int ipor_qp_prepare_receive(struct ipor_conn *conn,
				   struct ib_qp_init_attr *init)
{
	struct ipor_queue *queue = conn->qp.queue;
	struct ipor_rc_queue *shared = &conn->rc->queues[queue->index];
	const struct ipor_limits *limits = &queue->ctx->limits;
	int err;

	if (ipor_qp_has_stale_buffers(conn))
		return -EAGAIN;
	if (limits->srq) {
		err = shared->srq_ring ? 0 : ipor_srq_create(shared, queue);
		if (!err && ipor_conn_is_lane(conn))
			ipor_srq_grow(shared, queue);
		init->srq = shared->srq;
		return err;
	}

	init->cap.max_recv_wr = limits->rc_recv_depth;
	init->cap.max_recv_sge = limits->rc_pages;
	conn->qp.rq = ipor_qp_create_rq(queue);
	return conn->qp.rq ? 0 : -ENOMEM;
}

/* Returns -ENOSPC if the CQ is full. ipor_qp_destroy() must follow anyway. */
int ipor_qp_create_inbound(struct ipor_conn *conn)
{
	struct ipor_queue *queue = ipor_qp_pick_queue(conn);
	struct ib_qp_init_attr init = {
		.qp_type		= IB_QPT_RC,
		.event_handler		= ipor_qp_event,
		.qp_context		= conn,
		.sq_sig_type		= IB_SIGNAL_REQ_WR,
		.cap.max_send_wr	= ipor_qp_inbound_sends(conn),
		.cap.max_send_sge	= 1,
	};
	struct ib_qp *qp;
	int err;

	err = ipor_qp_reserve_cq(conn, queue) ?:
	      ipor_qp_prepare_receive(conn, &init);
	if (err)
		return err;

	init.send_cq = queue->cq;
	init.recv_cq = queue->cq;
	qp = ipor_verb_ptr(queue->ctx, ib_create_qp, queue->ctx->pd, &init);
	if (IS_ERR(qp))
		return PTR_ERR(qp);

	conn->qp.ibqp = qp;
	err = ipor_qp_init(conn);
	if (err || !conn->qp.rq)
		return err;
	return ipor_rq_fill(conn->qp.rq, qp, NULL);
}

/* This fails when the peer has given up, which is no fault of the device. */
static int ipor_qp_cm_attr(struct ipor_conn *conn, enum ib_qp_state state,
			   struct ib_qp_attr *attr, int *mask)
{
	int err;

	*attr = (struct ib_qp_attr){ .qp_state = state };
	err = ib_cm_init_qp_attr(conn->cm.id, attr, mask);

	attr->max_dest_rd_atomic = 0;
	attr->max_rd_atomic = 0;
	/* NAPI refills a ring in microseconds. ib_cm asks for 655 ms. */
	attr->min_rnr_timer = IB_RNR_TIMER_000_04;
	return err;
}

static void ipor_qp_set_retries(const struct ipor_conn *conn,
				struct ib_qp_attr *rts)
{
	u64 handshake = conn->inbound ? 0 : conn->cm.round_trip;

	rts->timeout = ipor_limits_ack_timeout(rts->timeout, handshake);
	/* ib_ipoib's RNR timer is 655 ms, and connecting again takes less. */
	if (!conn->inbound && conn->transport == IPOR_RC &&
	    conn->peer->refusal == IPOR_NO_LANE_PEER_NOT_IPOR)
		rts->rnr_retry = 0;
}

/* Drivers refuse a rate that they do not know, even if it limits nothing. */
static void ipor_qp_drop_rate_limit(const struct ipor_conn *conn,
				    struct rdma_ah_attr *ah)
{
	u32 speed = conn->rc->binding->port_info.speed;
	int rate = ib_rate_to_mbps(rdma_ah_get_static_rate(ah));

	if (rate < 0 || (speed && rate >= speed))
		rdma_ah_set_static_rate(ah, IB_RATE_PORT_CURRENT);
}

/*
 * Take the queue pair to RTS. @psn is the first that we expect.
 *
 * ib_cm stops answering when the peer gives up, so it is asked before the first
 * step: firmware may flush no drain WR from a QP that stopped short of RTS.
 */
int ipor_qp_activate(struct ipor_conn *conn, u32 psn)
{
	struct ipor_ctx *ctx = conn->rc->ctx;
	int rtr_mask, rts_mask, err;
	struct ib_qp_attr rtr, rts;

	err = ipor_qp_cm_attr(conn, IB_QPS_RTR, &rtr, &rtr_mask) ?:
	      ipor_qp_cm_attr(conn, IB_QPS_RTS, &rts, &rts_mask);
	if (err)
		return err;

	/* ib_cm would learn the PSN only from a REP that is yet to be sent. */
	rtr.rq_psn = psn;
	ipor_qp_drop_rate_limit(conn, &rtr.ah_attr);
	err = ipor_verb(ctx, ib_modify_qp, conn->qp.ibqp, &rtr, rtr_mask);
	if (err)
		return err;

	conn->qp.may_receive = true;
	ipor_qp_set_retries(conn, &rts);
	conn->qp.stall_time = ipor_limits_stall_time(rts.timeout);
	return ipor_verb(ctx, ib_modify_qp, conn->qp.ibqp, &rts, rts_mask);
}

void ipor_qp_flush(struct ipor_conn *conn)
{
	if (conn->qp.rq && ipor_rq_is_flushed(conn->qp.rq))
		ipor_conn_notify(conn, IPOR_CONN_EV_RQ_FLUSHED);
	ipor_qp_set_state(conn->rc->ctx, conn->qp.ibqp, IB_QPS_ERR);
}

/* In NAPI, which may have posted for credits after the drain WR was posted */
void ipor_qp_check_drained(struct ipor_conn *conn)
{
	if (conn->qp.drained && !atomic_read(&conn->credits.posted))
		ipor_conn_notify(conn, IPOR_CONN_EV_DRAINED);
}

static void ipor_qp_drain_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct ipor_conn *conn =
		container_of(wc->wr_cqe, typeof(*conn), qp.drain_cqe);

	/* The worker may free the SRQ as soon as it gets the event. */
	ipor_rq_repost(conn->qp.queue);
	conn->qp.drained = true;
	ipor_qp_check_drained(conn);
}

/*
 * The drain WR completes after all of the QP's other work, on the same CQ.
 * ib_drain_qp() would sleep for it, and needs a CQ that the core polls.
 */
void ipor_qp_post_drain(struct ipor_conn *conn)
{
	struct ib_send_wr wr = {
		.wr_cqe		= &conn->qp.drain_cqe,
		.opcode		= IB_WR_SEND,
		.send_flags	= IB_SEND_SIGNALED,
	};

	conn->qp.drain_cqe.done = ipor_qp_drain_done;
	/* If this fails, the drain times out. */
	ipor_verb(conn->rc->ctx, ib_post_send, conn->qp.ibqp, &wr, NULL);
}

/* Undoes any part of creating. The QP is drained or unused, or NAPI is off. */
void ipor_qp_destroy(struct ipor_conn *conn)
{
	struct ipor_conn_qp *qp = &conn->qp;
	struct ipor_rc_queue *shared;

	if (!qp->queue)
		return;

	if (qp->sq)
		ipor_sq_destroy(qp->sq);
	else if (qp->ibqp)
		ib_destroy_qp(qp->ibqp);
	ipor_rq_destroy(qp->rq);

	shared = &conn->rc->queues[qp->queue->index];
	shared->cq_used -= ipor_qp_completions(conn);
	if (conn->inbound && !--shared->nr_inbound)
		ipor_srq_destroy(shared);
}
