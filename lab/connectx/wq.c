// SPDX-License-Identifier: GPL-2.0
/*
 * Work queues that are no part of a QP: an RMP is a shared receive queue, and
 * enhanced IPoIB puts SQs and RQs under one underlay QP.
 */
#include "hca.h"

struct tis {
	struct object object;
	struct qp *underlay;
};

static bool wq_ring_init(struct ring *ring, struct object *owner, const u8 *wq)
{
	ring->log_size = GET(wq, wq, log_wq_sz);
	ring->log_stride = GET(wq, wq, log_wq_stride);
	return ring_init(ring, owner, AT(wq, wq, pas), GET(wq, wq, log_wq_pg_sz),
			 GET(wq, wq, page_offset), LOG_MAX_WQ_SIZE);
}

static enum command_status receive_init(struct receive_queue *rq, struct object *owner,
					const u8 *wq)
{
	rq->hca = owner->hca;
	rq->pd = GET(wq, wq, pd);
	rq->doorbell_record = GET(wq, wq, dbr_addr) + MLX5_RCV_DBR * sizeof(__be32);
	rq->linked = GET(wq, wq, wq_type) == MLX5_WQ_TYPE_LINKED_LIST;
	if (!rq->linked && GET(wq, wq, wq_type) != MLX5_WQ_TYPE_CYCLIC)
		return refuse(owner->hca, STATUS_BAD_PARAMETER, "no striding receive queues");
	return wq_ring_init(&rq->ring, owner, wq) ? STATUS_OK : STATUS_BAD_PARAMETER;
}

static enum command_status rmp_init(struct object *object)
{
	const u8 *wq = AT(create_rmp_in, object->command, ctx.wq);

	if (!object_hold(object, PD, GET(wq, wq, pd)))
		return STATUS_BAD_RESOURCE;
	return receive_init(&container_of(object, struct rmp, object)->rq, object, wq);
}

const struct object_ops rmp_ops = { .size = sizeof(struct rmp), .init = rmp_init };

static enum command_status rq_init(struct object *object)
{
	const u8 *rqc = AT(create_rq_in, object->command, ctx);
	struct rq *rq = container_of(object, struct rq, object);

	rq->cq = object_hold(object, CQ, GET(rqc, rqc, cqn));
	if (!rq->cq)
		return STATUS_BAD_RESOURCE;
	return receive_init(&rq->rq, object, AT(rqc, rqc, wq));
}

const struct object_ops rq_ops = { .size = sizeof(struct rq), .init = rq_init };

enum command_status rq_modify(struct command *cmd)
{
	struct rq *rq = command_object(cmd, RQ);

	if (!rq)
		return STATUS_BAD_RESOURCE;
	rq->state = GET(modify_rq_in, cmd->in, ctx.state);
	if (rq->state == MLX5_RQC_STATE_RST)
		rq->rq.taken = 0;
	return STATUS_OK;
}

static enum command_status tis_init(struct object *object)
{
	u32 qpn = GET(create_tis_in, object->command, ctx.underlay_qpn);
	struct tis *tis = container_of(object, struct tis, object);

	if (!qpn)
		return STATUS_OK;
	tis->underlay = object_hold(object, QP, qpn);
	if (!tis->underlay || tis->underlay->ipoib != IPOIB_ENHANCED)
		return refuse(object->hca, STATUS_BAD_RESOURCE, "QP %#x is no underlay", qpn);
	return STATUS_OK;
}

const struct object_ops tis_ops = { .size = sizeof(struct tis), .init = tis_init };

/* An SQ without a TIS sends nothing. The driver posts NOPs to it, for their interrupts. */
static enum command_status sq_init(struct object *object)
{
	struct send_queue *sq = &container_of(object, struct sq, object)->sq;
	const u8 *sqc = AT(create_sq_in, object->command, ctx);
	struct tis *tis;

	sq->owner = object;
	sq->pd = GET(sqc, sqc, wq.pd);
	sq->user_index = GET(sqc, sqc, user_index);
	sq->doorbell_record = GET(sqc, sqc, wq.dbr_addr) + MLX5_SND_DBR * sizeof(__be32);
	sq->cq = object_hold(object, CQ, GET(sqc, sqc, cqn));
	if (!sq->cq)
		return STATUS_BAD_RESOURCE;
	if (GET(sqc, sqc, tis_lst_sz)) {
		tis = object_hold(object, TIS, GET(sqc, sqc, tis_num_0));
		if (!tis)
			return STATUS_BAD_RESOURCE;
		sq->qp = tis->underlay;
	}
	if (GET(sqc, sqc, wq.log_wq_stride) != MLX5_SEND_WQE_SHIFT)
		return refuse(object->hca, STATUS_BAD_PARAMETER, "an SQ's stride is 64 bytes");
	return wq_ring_init(&sq->ring, object, AT(sqc, sqc, wq)) ? STATUS_OK : STATUS_BAD_PARAMETER;
}

static void sq_exit(struct object *object)
{
	send_reset(&container_of(object, struct sq, object)->sq);
}

const struct object_ops sq_ops = { .size = sizeof(struct sq), .init = sq_init, .exit = sq_exit };

enum command_status sq_modify(struct command *cmd)
{
	unsigned int state = GET(modify_sq_in, cmd->in, ctx.state);
	struct sq *sq = command_object(cmd, SQ);

	if (!sq)
		return STATUS_BAD_RESOURCE;
	if (state == MLX5_SQC_STATE_RST)
		send_reset(&sq->sq);
	else
		send_set_state(&sq->sq, state == MLX5_SQC_STATE_RDY ? SEND_RUNNING : SEND_FLUSHING);
	return STATUS_OK;
}
