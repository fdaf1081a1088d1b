// SPDX-License-Identifier: GPL-2.0
/* Queue pairs and their states. */
#include "hca.h"

#define LOG_MIN_RQ_STRIDE	4
#define PKEY_FULL_MEMBER	0x8000
#define FLUSH_INTERVAL_NS	SCALE_MS

enum rq_type { RQ_OWN, RQ_SHARED, RQ_NONE = 3 };

enum optional_parameter {
	OPTIONAL_REMOTE_ACCESS	= BIT(1) | BIT(2) | BIT(3),
	OPTIONAL_PKEY_INDEX	= BIT(4),
	OPTIONAL_QKEY		= BIT(5),
	OPTIONAL_RNR_TIMER	= BIT(6),
	OPTIONAL_PORT		= BIT(16),
};

void qp_event(struct qp *qp, enum event_type type)
{
	struct eqe eqe = { .type = type, .queue.number = cpu_to_be32(qp->object.number) };

	eq_post_async(qp->object.hca, &eqe);
}

/* Posting a receive rings no doorbell, so a failed QP has to keep looking. */
static void flush_receives(struct timeout *timeout)
{
	struct qp *qp = container_of(timeout, struct qp, flush);
	struct receive_wqe wqe;

	while (receive_take(&qp->own_rq, &wqe))
		receive_fail(qp, qp->recv_cq, &wqe, MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
	timeout_start(timeout, FLUSH_INTERVAL_NS);
}

void qp_fail(struct qp *qp)
{
	if (qp->state == QP_ERROR)
		return;
	qp->state = QP_ERROR;
	requester_stop(qp);
	/* Firmware has been known to flush no sends on a QP that was never in RTS. */
	if (qp->reached_rts)
		send_set_state(&qp->sq, SEND_FLUSHING);
	if (qp->responder.wqe.queue)
		receive_fail(qp, qp->recv_cq, &qp->responder.wqe, MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
	if (qp->rq == &qp->own_rq)
		timeout_start(&qp->flush, 0);
	else if (qp->rq)
		qp_event(qp, EVENT_LAST_WQE);
}

/* A shared receive that a message had begun to fill is lost with this. */
static void qp_reset(struct qp *qp)
{
	requester_stop(qp);
	send_reset(&qp->sq);
	timeout_cancel(&qp->flush);
	qp->responder = (struct responder){ };
	qp->own_rq.taken = 0;
	qp->reached_rts = false;
	qp->state = QP_RESET;
}

static bool init_ring(struct qp *qp, struct ring *ring)
{
	return ring_init(ring, &qp->object, AT(create_qp_in, qp->object.command, pas),
			 QP_GET(qp, log_page_size), QP_GET(qp, page_offset), LOG_MAX_WQ_SIZE);
}

static bool init_receive(struct qp *qp)
{
	struct receive_queue *rq = &qp->own_rq;
	struct rmp *rmp;

	if (QP_GET(qp, rq_type) == RQ_NONE)
		return true;
	qp->recv_cq = object_hold(&qp->object, CQ, QP_GET(qp, cqn_rcv));
	if (QP_GET(qp, rq_type) == RQ_SHARED) {
		rmp = object_hold(&qp->object, RMP, QP_GET(qp, srqn_rmpn_xrqn));
		qp->rq = rmp ? &rmp->rq : NULL;
		return qp->recv_cq && rmp;
	}

	qp->rq = rq;
	rq->hca = qp->object.hca;
	rq->pd = QP_GET(qp, pd);
	rq->doorbell_record = QP_GET(qp, dbr_addr) + MLX5_RCV_DBR * sizeof(__be32);
	rq->ring.log_size = QP_GET(qp, log_rq_size);
	rq->ring.log_stride = LOG_MIN_RQ_STRIDE + QP_GET(qp, log_rq_stride);
	/* The send ring follows it in the buffer. */
	qp->sq.ring.offset = BIT(rq->ring.log_size + rq->ring.log_stride);
	return qp->recv_cq && init_ring(qp, &rq->ring);
}

static bool init_send(struct qp *qp)
{
	struct send_queue *sq = &qp->sq;

	if (QP_GET(qp, no_sq))
		return true;
	sq->cq = object_hold(&qp->object, CQ, QP_GET(qp, cqn_snd));
	sq->pd = QP_GET(qp, pd);
	sq->user_index = QP_GET(qp, user_index);
	sq->doorbell_record = QP_GET(qp, dbr_addr) + MLX5_SND_DBR * sizeof(__be32);
	sq->ring.log_size = QP_GET(qp, log_sq_size);
	sq->ring.log_stride = MLX5_SEND_WQE_SHIFT;
	return sq->cq && init_ring(qp, &sq->ring);
}

static struct qp **special_slot(struct qp *qp)
{
	if (qp->type != QP_SMI && qp->type != QP_GSI)
		return NULL;
	return &qp->object.hca->special_qps[qp->type == QP_GSI];
}

static enum command_status qp_init(struct object *object)
{
	struct qp *qp = container_of(object, struct qp, object);
	struct qp **slot;

	qp->context = AT(create_qp_in, object->command, qpc);
	qp->type = QP_GET(qp, st);
	qp->ipoib = QP_GET(qp, ulp_stateless_offload_mode);
	qp->sq.owner = object;
	qp->sq.qp = qp;
	qp->flush.expire = flush_receives;
	slot = special_slot(qp);
	if (slot ? !!*slot : qp->type != QP_RC && qp->type != QP_UD && qp->type != QP_UMR)
		return refuse(object->hca, STATUS_BAD_PARAMETER, "cannot make a QP of type %#x",
			      qp->type);
	/* An underlay QP has no rings. It sends by SQs and receives by RQs. */
	if (qp->ipoib == IPOIB_ENHANCED)
		return STATUS_OK;
	/* mlx5_ib makes a QP for registering memory, in no PD, but never uses it here. */
	if (qp->type != QP_UMR && !object_hold(object, PD, QP_GET(qp, pd)))
		return STATUS_BAD_RESOURCE;
	if (!init_receive(qp) || !init_send(qp))
		return STATUS_BAD_PARAMETER;
	if (slot)
		*slot = qp;
	return STATUS_OK;
}

static void qp_exit(struct object *object)
{
	struct qp *qp = container_of(object, struct qp, object);
	struct qp **slot = special_slot(qp);

	qp_reset(qp);
	if (slot && *slot == qp)
		*slot = NULL;
}

const struct object_ops qp_ops = { .size = sizeof(struct qp), .init = qp_init, .exit = qp_exit };

static void take_path(struct qp *qp, const u8 *new)
{
	unsigned int pkey_index = QP_GET(qp, primary_address_path.pkey_index);

	memcpy(AT(qpc, qp->context, primary_address_path), AT(qpc, new, primary_address_path),
	       BYTES(ads));
	SET(qpc, qp->context, primary_address_path.pkey_index, pkey_index);
	COPY(qpc, qp->context, new, remote_qpn);
	COPY(qpc, qp->context, new, next_rcv_psn);
	COPY(qpc, qp->context, new, min_rnr_nak);
	COPY(qpc, qp->context, new, mtu);
	qp->responder.expected_psn = QP_GET(qp, next_rcv_psn);
}

static void take_retries(struct qp *qp, const u8 *new)
{
	COPY(qpc, qp->context, new, next_send_psn);
	COPY(qpc, qp->context, new, retry_count);
	COPY(qpc, qp->context, new, rnr_retry);
	COPY(qpc, qp->context, new, log_ack_req_freq);
	COPY(qpc, qp->context, new, primary_address_path.ack_timeout);
	requester_start(qp);
}

static const struct transition {
	u16 opcode;
	enum qp_state from, to;
} transitions[] = {
	{ MLX5_CMD_OP_RST2INIT_QP, QP_RESET, QP_INIT },
	{ MLX5_CMD_OP_INIT2INIT_QP, QP_INIT, QP_INIT },
	{ MLX5_CMD_OP_INIT2RTR_QP, QP_INIT, QP_RTR },
	{ MLX5_CMD_OP_RTR2RTS_QP, QP_RTR, QP_RTS },
	{ MLX5_CMD_OP_RTS2RTS_QP, QP_RTS, QP_RTS },
	{ MLX5_CMD_OP_SQERR2RTS_QP, QP_SQ_ERROR, QP_RTS },
};

static enum command_status advance(struct qp *qp, const struct transition *move, const u8 *in)
{
	u32 optional = GET(rst2init_qp_in, in, opt_param_mask);
	const u8 *new = AT(rst2init_qp_in, in, qpc);
	unsigned int mtu = GET(qpc, new, mtu);
	struct hca *hca = qp->object.hca;

	/* The driver cannot know that a QP has just failed. */
	if (qp->state == QP_ERROR)
		return STATUS_BAD_QP_STATE;
	if (qp->state != move->from)
		return refuse(hca, STATUS_BAD_QP_STATE, "command %#x on QP %#x in state %d",
			      move->opcode, qp->object.number, qp->state);
	if (optional & ~(OPTIONAL_REMOTE_ACCESS | OPTIONAL_PKEY_INDEX | OPTIONAL_QKEY |
			 OPTIONAL_RNR_TIMER | OPTIONAL_PORT))
		return refuse(hca, STATUS_BAD_PARAMETER, "no QP parameters %#x", optional);
	if (GET(qpc, new, primary_address_path.pkey_index) >= PKEYS ||
	    (qp->type == QP_RC && move->to == QP_RTR && (!mtu || mtu > IBV_MTU_4096)))
		return refuse(hca, STATUS_BAD_PARAMETER, "bad P_Key index or MTU");

	if (move->from == QP_RESET)
		COPY(qpc, qp->context, new, deth_sqpn);
	if (qp->type == QP_RC && move->to == QP_RTR)
		take_path(qp, new);
	if (qp->type == QP_RC && move->from == QP_RTR)
		take_retries(qp, new);
	if (move->from == QP_RESET || optional & OPTIONAL_PKEY_INDEX)
		COPY(qpc, qp->context, new, primary_address_path.pkey_index);
	if (move->from == QP_RESET || optional & OPTIONAL_QKEY)
		COPY(qpc, qp->context, new, q_key);
	if (optional & OPTIONAL_RNR_TIMER)
		COPY(qpc, qp->context, new, min_rnr_nak);

	qp->state = move->to;
	if (qp->state == QP_RTS) {
		qp->reached_rts = true;
		send_set_state(&qp->sq, SEND_RUNNING);
	}
	return STATUS_OK;
}

enum command_status qp_modify(struct command *cmd)
{
	struct qp *qp = command_object(cmd, QP);

	if (!qp)
		return STATUS_BAD_RESOURCE;
	for (int i = 0; i < ARRAY_SIZE(transitions); i++)
		if (transitions[i].opcode == cmd->opcode)
			return advance(qp, &transitions[i], cmd->in);
	if (cmd->opcode == MLX5_CMD_OP_2ERR_QP)
		qp_fail(qp);
	else
		qp_reset(qp);
	return STATUS_OK;
}

enum command_status qp_query(struct command *cmd)
{
	struct qp *qp = command_object(cmd, QP);

	if (!qp)
		return STATUS_BAD_RESOURCE;
	SET(qpc, qp->context, state, qp->state);
	memcpy(AT(query_qp_out, cmd->out, qpc), qp->context, BYTES(qpc));
	return STATUS_OK;
}

u16 qp_pkey(const struct qp *qp)
{
	return port_pkey(&qp->object.hca->port, QP_GET(qp, primary_address_path.pkey_index));
}

static bool pkeys_match(u16 ours, u16 theirs)
{
	return ours & ~PKEY_FULL_MEMBER && !((ours ^ theirs) & ~PKEY_FULL_MEMBER) &&
	       (ours | theirs) & PKEY_FULL_MEMBER;
}

/* QP0 is in no partition, and QP1 in all of its port's. */
bool qp_accepts_pkey(struct qp *qp, u16 pkey)
{
	struct hca *hca = qp->object.hca;

	if (qp->type == QP_SMI || pkeys_match(qp_pkey(qp), pkey))
		return true;
	for (int i = 0; qp->type == QP_GSI && i < PKEYS; i++)
		if (pkeys_match(port_pkey(&hca->port, i), pkey))
			return true;
	hca->controls[COUNT_BAD_PKEY]++;
	return false;
}
