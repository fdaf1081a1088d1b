// SPDX-License-Identifier: GPL-2.0
/*
 * The sending half of RC. A message leaves as packets of the path's MTU and is
 * complete when the last is acknowledged. After a NAK or a timeout, everything
 * from the oldest unacknowledged packet on is sent again.
 */
#include "hca.h"

#define ACK_TIMEOUT_UNIT_NS	4096LL
#define MIN_ACK_EXPONENT	16U
#define RNR_UNIT_NS		10000LL
#define RNR_RETRY_FOR_EVER	7

struct headers rc_headers(const struct qp *qp, enum packet_type type, u32 psn)
{
	const u8 *path = AT(qpc, qp->context, primary_address_path);
	const struct port *port = &qp->object.hca->port;
	struct headers h = {
		.type = type,
		.slid = PORT_GET(port, lid) | GET(ads, path, mlid) % BIT(PORT_GET(port, lmc)),
		.dlid = GET(ads, path, rlid),
		.sl = GET(ads, path, sl),
		.pkey = qp_pkey(qp),
		.dqpn = QP_GET(qp, remote_qpn),
		.psn = psn & MASK_24,
	};

	if (GET(ads, path, grh))
		port_fill_grh(port, &h, GET(ads, path, src_addr_index),
			      GET(ads, path, tclass) << 20 | GET(ads, path, flow_label),
			      GET(ads, path, hop_limit), AT(ads, path, rgid_rip));
	return h;
}

static u32 path_mtu(const struct qp *qp)
{
	return 128 << QP_GET(qp, mtu);
}

/* A timeout of 0 waits for ever. Firmware raises a short one, and waits for it twice. */
static void await_ack(struct qp *qp)
{
	unsigned int exponent = QP_GET(qp, primary_address_path.ack_timeout);

	if (exponent)
		timeout_start(&qp->requester.ack_timeout,
			      2 * ACK_TIMEOUT_UNIT_NS << MAX(exponent, MIN_ACK_EXPONENT));
}

/* The oldest unacknowledged packet belongs to the oldest WQE, and is the next to go. */
static void rewind_to_unacked(struct qp *qp)
{
	struct send_wqe *oldest = g_queue_peek_head(&qp->sq.wqes);

	timeout_cancel(&qp->requester.ack_timeout);
	qp->sq.current = qp->sq.wqes.head;
	qp->sq.next_packet = oldest && oldest->packets ?
			     psn_diff(qp->requester.unacked_psn, oldest->first_psn) : 0;
}

static void give_up(struct qp *qp, u8 syndrome)
{
	struct send_wqe *oldest = g_queue_peek_head(&qp->sq.wqes);

	oldest->syndrome = syndrome;
	send_retire(&qp->sq);
}

static void retry(struct qp *qp)
{
	if (qp->requester.retries++ == QP_GET(qp, retry_count)) {
		give_up(qp, MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR);
		return;
	}
	rewind_to_unacked(qp);
	send_wake(&qp->sq);
}

static void ack_timed_out(struct timeout *timeout)
{
	struct qp *qp = container_of(timeout, struct qp, requester.ack_timeout);

	qp->object.hca->controls[COUNT_TIMEOUTS]++;
	retry(qp);
}

static void rnr_waited(struct timeout *timeout)
{
	send_wake(&container_of(timeout, struct qp, requester.rnr_wait)->sq);
}

/* The codes from 1 stand for 10, 20, 30, 40, 60, 80, 120... us, and 0 for the longest. */
static int64_t rnr_delay(unsigned int code)
{
	if (code == 1)
		return RNR_UNIT_NS;
	code = code ?: 32;
	return (code % 2 ? RNR_UNIT_NS * 3 / 2 : RNR_UNIT_NS) << code / 2;
}

static void wait_for_receiver(struct qp *qp, unsigned int code)
{
	unsigned int limit = QP_GET(qp, rnr_retry);

	qp->object.hca->controls[COUNT_RNR_NAKS]++;
	if (limit != RNR_RETRY_FOR_EVER && qp->requester.rnr_retries++ == limit) {
		give_up(qp, MLX5_CQE_SYNDROME_RNR_RETRY_EXC_ERR);
		return;
	}
	qp->requester.retries = 0;
	rewind_to_unacked(qp);
	timeout_start(&qp->requester.rnr_wait, rnr_delay(code));
}

void requester_start(struct qp *qp)
{
	u32 psn = QP_GET(qp, next_send_psn);

	qp->requester = (struct requester){
		.next_psn = psn,
		.unacked_psn = psn,
		.unsent_psn = psn,
		.ack_timeout.expire = ack_timed_out,
		.rnr_wait.expire = rnr_waited,
	};
}

void requester_stop(struct qp *qp)
{
	timeout_cancel(&qp->requester.ack_timeout);
	timeout_cancel(&qp->requester.rnr_wait);
}

/* Gives the WQE its PSNs. */
void requester_prepare(struct qp *qp, struct send_wqe *wqe)
{
	if (wqe->len > BIT(LOG_MAX_MESSAGE)) {
		wqe->syndrome = refuse(qp->object.hca, MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR,
				       "QP %#x cannot send %u bytes", qp->object.number, wqe->len);
		return;
	}
	wqe->packets = MAX(1, DIV_ROUND_UP(wqe->len, path_mtu(qp)));
	wqe->first_psn = qp->requester.next_psn;
	qp->requester.next_psn += wqe->packets;
}

/* Returns NULL if the QP has to wait, or the WQE has failed. */
struct packet *requester_packet(struct qp *qp, struct send_wqe *wqe)
{
	g_autofree struct packet *packet = NULL;
	u32 number = qp->sq.next_packet, offset = number * path_mtu(qp);
	struct headers h = rc_headers(qp, RC_SEND, wqe->first_psn + number);
	u32 *counts = qp->object.hca->controls;
	struct requester *req = &qp->requester;

	if (timeout_pending(&req->rnr_wait))
		return NULL;
	h.first = !number;
	h.last = number == wqe->packets - 1;
	h.ack_request = h.last || (number + 1) % BIT(QP_GET(qp, log_ack_req_freq)) == 0;
	h.solicited = h.last && wqe->control->fm_ce_se & MLX5_WQE_CTRL_SOLICITED;
	h.has_immediate = h.last && wqe->opcode == MLX5_OPCODE_SEND_IMM;
	h.immediate = wqe->control->imm;
	packet = packet_new(&h, MIN(path_mtu(qp), wqe->len - offset));
	if (!wqe_read(&qp->sq, wqe, offset, packet->payload, packet->len))
		return NULL;

	if (psn_diff(h.psn, req->unsent_psn) < 0) {
		counts[COUNT_RESENT]++;
	} else {
		req->unsent_psn++;
		counts[COUNT_TX_RC] += h.last;
	}
	if (h.ack_request && !timeout_pending(&req->ack_timeout))
		await_ack(qp);
	return g_steal_pointer(&packet);
}

/* Everything before @psn has arrived. */
static void acknowledge(struct qp *qp, u32 psn)
{
	struct requester *req = &qp->requester;
	struct send_queue *sq = &qp->sq;
	struct send_wqe *wqe;

	if (psn_diff(psn, req->unacked_psn) <= 0)
		return;
	req->unacked_psn = psn;
	req->retries = 0;
	req->rnr_retries = 0;
	timeout_cancel(&req->ack_timeout);
	if (psn_diff(req->unsent_psn, psn) > 0 && !timeout_pending(&req->rnr_wait))
		await_ack(qp);

	for (GList *link = sq->wqes.head; link; link = link->next) {
		wqe = link->data;
		if (!wqe->packets || psn_diff(psn, wqe->first_psn + wqe->packets) < 0)
			break;
		wqe->done = true;
	}
	send_retire(sq);

	/* A late acknowledgment spares the packets that were about to be sent again. */
	wqe = sq->current ? sq->current->data : NULL;
	if (wqe && wqe->packets && psn_diff(psn, wqe->first_psn + sq->next_packet) > 0)
		rewind_to_unacked(qp);
}

void requester_receive(struct qp *qp, const struct packet *packet)
{
	const struct headers *h = &packet->h;
	struct requester *req = &qp->requester;

	if (psn_diff(h->psn, req->unacked_psn) < 0 || psn_diff(h->psn, req->unsent_psn) >= 0)
		return;
	acknowledge(qp, h->psn + (h->type == RC_ACK));
	if (qp->state != QP_RTS)
		return;

	switch (h->type) {
	case RC_NAK_RNR:
		wait_for_receiver(qp, h->rnr_timer);
		break;
	case RC_NAK_SEQUENCE:
		qp->object.hca->controls[COUNT_SEQUENCE_NAKS]++;
		retry(qp);
		break;
	case RC_NAK_INVALID_REQUEST:
		give_up(qp, MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR);
		break;
	case RC_NAK_OPERATION_ERROR:
		give_up(qp, MLX5_CQE_SYNDROME_REMOTE_OP_ERR);
		break;
	default:
		break;
	}
}
