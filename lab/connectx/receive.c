// SPDX-License-Identifier: GPL-2.0
/* Arriving packets, and the receive WQEs that they fill. */
#include "hca.h"

#define CQE_HAS_GRH		BIT(28)

/* Returns false if none is posted. */
bool receive_take(struct receive_queue *rq, struct receive_wqe *wqe)
{
	struct mlx5_wqe_data_seg list[ARRAY_SIZE(wqe->segments)];
	size_t count = MIN(BIT(rq->ring.log_stride) / SEGMENT_SIZE, ARRAY_SIZE(list));
	u16 posted = doorbell_record(rq->hca, rq->doorbell_record) - rq->taken;

	if (!posted)
		return false;
	if (posted > BIT(rq->ring.log_size))
		return refuse(rq->hca, false, "a receive queue overran");
	wqe->queue = rq;
	wqe->index = rq->linked ? rq->next_index : rq->taken;
	wqe->filled = 0;
	wqe->num_segments = 0;
	rq->taken++;
	dma_get(rq->hca, ring_address(&rq->ring, wqe->index), list, count * SEGMENT_SIZE);
	if (rq->linked)
		rq->next_index = lduw_be_p((u8 *)list +
					   offsetof(struct mlx5_wqe_srq_next_seg, next_wqe_index));

	for (size_t i = rq->linked; i < count; i++) {
		if (be32_to_cpu(list[i].lkey) == MLX5_INVALID_LKEY)
			break;
		wqe->segments[wqe->num_segments++] = (struct segment){
			.address = be64_to_cpu(list[i].addr),
			.key = be32_to_cpu(list[i].lkey),
			/* A count of 0 stands for 2 GiB. */
			.len = (be32_to_cpu(list[i].byte_count) & INT32_MAX) ?: BIT(31),
		};
	}
	return true;
}

/* Returns a CQE's syndrome. */
u8 receive_append(struct receive_wqe *wqe, const void *data, size_t len)
{
	size_t offset = wqe->filled;

	wqe->filled += len;
	return segments_copy(wqe->queue->hca, wqe->queue->pd, wqe->segments, wqe->num_segments,
			     offset, (void *)data, len, DMA_DIRECTION_FROM_DEVICE);
}

static void identify(struct qp *qp, struct receive_wqe *wqe, struct cqe *cqe)
{
	u32 index = QP_GET(qp, user_index);

	if (index == NO_USER_INDEX)
		index = QP_GET(qp, srqn_rmpn_xrqn);
	cqe->user_index_or_srqn = cpu_to_be32(index);
	cqe->opcode_qpn = cpu_to_be32(qp->object.number);
	cqe->wqe_counter = cpu_to_be16(wqe->index);
	wqe->queue = NULL;
}

void receive_complete(struct qp *qp, struct cq *cq, struct receive_wqe *wqe, struct cqe *cqe,
		      const struct headers *h)
{
	identify(qp, wqe, cqe);
	cqe->byte_count = cpu_to_be32(wqe->filled);
	cqe->slid = cpu_to_be16(h->slid);
	cqe->lid_path_bits = h->dlid % BIT(PORT_GET(&qp->object.hca->port, lmc));
	cqe->grh_sl_sqpn = cpu_to_be32((h->has_grh ? CQE_HAS_GRH : 0) | h->sl << 24 | h->sqpn);
	cqe->immediate_or_pkey = h->has_immediate ? h->immediate : cpu_to_be32(h->pkey);
	cq_post(cq, cqe, h->has_immediate ? MLX5_CQE_RESP_SEND_IMM : MLX5_CQE_RESP_SEND,
		h->solicited);
}

void receive_fail(struct qp *qp, struct cq *cq, struct receive_wqe *wqe, u8 syndrome)
{
	struct cqe cqe = { .error.syndrome = syndrome };

	identify(qp, wqe, &cqe);
	cq_post(cq, &cqe, MLX5_CQE_RESP_ERR, false);
}

static void receive_unicast(struct hca *hca, const struct packet *packet)
{
	const struct headers *h = &packet->h;
	struct qp *qp = h->dqpn < ARRAY_SIZE(hca->special_qps) ? hca->special_qps[h->dqpn] :
								 object_find(hca, QP, h->dqpn);

	if (!qp || (!port_has_lid(&hca->port, h->dlid) && !is_smp(packet)))
		return;
	if (h->type == UD_SEND) {
		ud_receive(qp, packet);
		return;
	}
	/* RC packets do not name their source QP, so only its LID can be checked. */
	if (qp->type != QP_RC || qp->state < QP_RTR || qp->state == QP_ERROR ||
	    h->slid != QP_GET(qp, primary_address_path.rlid) || !qp_accepts_pkey(qp, h->pkey))
		return;
	if (h->type == RC_SEND)
		responder_receive(qp, packet);
	else if (qp->state == QP_RTS)
		requester_receive(qp, packet);
}

/* The firmware answers the SM by itself, and hands other SMPs to QP0. */
void receive_packet(struct hca *hca, struct packet *packet)
{
	if (is_smp(packet) && sma_receive(&hca->port, packet)) {
		wire_send(&hca->port, packet);
		return;
	}
	if (is_multicast(packet))
		multicast_receive(hca, packet);
	else
		receive_unicast(hca, packet);
	g_free(packet);
}
