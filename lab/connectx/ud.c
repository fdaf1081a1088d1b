// SPDX-License-Identifier: GPL-2.0
/* Datagrams: of plain UD QPs, of QP0 and QP1, and of enhanced IPoIB. */
#include "hca.h"

#define QKEY_FROM_CONTEXT	BIT(31)
#define AV_HAS_GRH		BIT(30)
#define GSI_QPN			1

static u32 header_len(const struct send_wqe *wqe)
{
	return be16_to_cpu(wqe->offload->inline_hdr_sz);
}

/* Counts the WQE's packets. */
void ud_prepare(struct send_queue *sq, struct send_wqe *wqe)
{
	u32 mss, largest = wqe->len;

	wqe->packets = 1;
	if (wqe->opcode == MLX5_OPCODE_TSO) {
		mss = be16_to_cpu(wqe->offload->mss);
		largest = header_len(wqe) + mss;
		if (!mss || wqe->len == header_len(wqe) || wqe->len > BIT(LOG_MAX_LSO))
			largest = UINT32_MAX;
		else
			wqe->packets = DIV_ROUND_UP(wqe->len - header_len(wqe), mss);
	}
	if (largest > MAX_MTU)
		wqe->syndrome = refuse(sq->owner->hca, MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR,
				       "send queue %#x cannot make datagrams of %u bytes",
				       sq->owner->number, wqe->len);
}

static u32 source_qpn(const struct qp *qp)
{
	if (qp->type == QP_SMI)
		return 0;
	return qp->type == QP_GSI || QP_GET(qp, deth_sqpn) ? GSI_QPN : qp->object.number;
}

static struct headers address(const struct qp *qp, const struct send_wqe *wqe)
{
	const struct port *port = &qp->object.hca->port;
	const struct mlx5_wqe_av *av = wqe->address;
	u32 route = be32_to_cpu(av->grh_gid_fl);
	struct headers h = {
		.type = UD_SEND,
		.slid = PORT_GET(port, lid) | av->fl_mlid % BIT(PORT_GET(port, lmc)),
		.dlid = be16_to_cpu(av->rlid),
		.sl = extract8(av->stat_rate_sl, 0, 4),
		.pkey = qp_pkey(qp),
		.sqpn = source_qpn(qp),
		.dqpn = be32_to_cpu(av->dqp_dct) & MASK_24,
		.qkey = be32_to_cpu(av->key.qkey.qkey),
		.solicited = wqe->control->fm_ce_se & MLX5_WQE_CTRL_SOLICITED,
		.has_immediate = wqe->opcode == MLX5_OPCODE_SEND_IMM,
		.immediate = wqe->control->imm,
	};

	if (h.qkey & QKEY_FROM_CONTEXT)
		h.qkey = QP_GET(qp, q_key);
	if (qp->type == QP_SMI && h.dlid == PERMISSIVE_LID)
		h.slid = PERMISSIVE_LID;
	if (route & AV_HAS_GRH)
		port_fill_grh(port, &h, extract32(route, 20, 8),
			      av->tclass << 20 | extract32(route, 0, 20), av->hop_limit, av->rgid);
	return h;
}

static struct packet *read_segment(struct send_queue *sq, struct send_wqe *wqe,
				   const struct headers *h)
{
	u32 mss = be16_to_cpu(wqe->offload->mss), header = header_len(wqe);
	u32 offset = header + sq->next_packet * mss, len = MIN(mss, wqe->len - offset);
	struct packet *packet = packet_new(h, header + len);

	if (wqe_read(sq, wqe, 0, packet->payload, header) &&
	    wqe_read(sq, wqe, offset, packet->payload + header, len) &&
	    !offload_fix_segment(packet, header, mss, sq->next_packet, offset + len == wqe->len))
		wqe->syndrome = refuse(sq->owner->hca, MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR,
				       "LSO needs the headers of IPoIB, IP and TCP, and no others");
	return packet;
}

/* Returns NULL if the WQE has failed. */
struct packet *ud_packet(struct send_queue *sq, struct send_wqe *wqe)
{
	g_autofree struct packet *packet = NULL;
	struct headers h = address(sq->qp, wqe);
	struct hca *hca = sq->owner->hca;

	if (sq->qp->state != QP_RTS) {
		wqe->syndrome = refuse(hca, MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR,
				       "underlay QP %#x is not in RTS", sq->qp->object.number);
		return NULL;
	}
	if (wqe->opcode == MLX5_OPCODE_TSO) {
		packet = read_segment(sq, wqe, &h);
	} else {
		packet = packet_new(&h, wqe->len);
		wqe_read(sq, wqe, 0, packet->payload, wqe->len);
	}
	if (wqe->syndrome)
		return NULL;

	if (wqe->offload && !offload_fill_checksums(packet, wqe->offload->cs_flags))
		complain(hca, "send queue %#x wants the checksum of what is not plain TCP or UDP",
			 sq->owner->number);
	if (QP_GET(sq->qp, block_lb_mc))
		packet->blocked_qpn = sq->qp->object.number;
	hca->controls[COUNT_TX_UD] += h.sqpn > GSI_QPN;
	return g_steal_pointer(&packet);
}

static bool accepts(struct qp *qp, const struct headers *h)
{
	if (qp->type == QP_RC || qp->state < QP_RTR || qp->state == QP_ERROR ||
	    !qp_accepts_pkey(qp, h->pkey))
		return false;
	if (qp->type == QP_SMI || h->qkey == QP_GET(qp, q_key))
		return true;
	qp->object.hca->controls[COUNT_BAD_QKEY]++;
	return false;
}

/* Returns a CQE's syndrome. Without a GRH, its room at the start stays as it is. */
static u8 fill(struct receive_wqe *wqe, const struct packet *packet)
{
	u8 syndrome = 0;

	if (packet->h.has_grh)
		syndrome = receive_append(wqe, &packet->h.grh, sizeof(packet->h.grh));
	else
		wqe->filled = sizeof(packet->h.grh);
	return syndrome ?: receive_append(wqe, packet->payload, packet->len);
}

void ud_receive(struct qp *qp, const struct packet *packet)
{
	struct receive_queue *queue = qp->rq;
	struct hca *hca = qp->object.hca;
	struct cq *cq = qp->recv_cq;
	struct receive_wqe wqe;
	struct cqe cqe = { };
	struct ip_packet ip;
	struct rq *rq = NULL;
	u8 syndrome;

	if (!accepts(qp, &packet->h))
		return;
	if (qp->ipoib != IPOIB_NONE) {
		ip = offload_parse(packet);
		offload_check(packet, &ip, &cqe);
	}
	if (qp->ipoib == IPOIB_ENHANCED) {
		rq = rss_choose(steering_find_tir(qp, packet, &ip), packet, &ip, &cqe);
		if (!rq)
			return;
		queue = &rq->rq;
		cq = rq->cq;
	}
	if (!queue || !receive_take(queue, &wqe)) {
		hca->controls[COUNT_NO_BUFFER]++;
		return;
	}

	syndrome = fill(&wqe, packet);
	if (!syndrome) {
		hca->controls[COUNT_RX_UD] += qp->type == QP_UD;
		receive_complete(qp, cq, &wqe, &cqe, &packet->h);
		return;
	}
	/* An RQ survives a packet that is too long for it; a QP does not. */
	receive_fail(qp, cq, &wqe, syndrome);
	if (!rq)
		qp_fail(qp);
}
