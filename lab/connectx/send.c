// SPDX-License-Identifier: GPL-2.0
/*
 * Send queues, from doorbell to completion. Those that have work take turns at
 * the port, a packet at a time.
 */
#include "hca.h"

static bool is_reliable(const struct send_queue *sq)
{
	return sq->qp && sq->qp->type == QP_RC;
}

static void complete(struct send_queue *sq, u8 syndrome)
{
	g_autofree struct send_wqe *wqe = NULL;
	struct cqe cqe = { .error.syndrome = syndrome };

	if (sq->current == sq->wqes.head) {
		sq->current = sq->current->next;
		sq->next_packet = 0;
	}
	wqe = g_queue_pop_head(&sq->wqes);
	if (!syndrome && !(wqe->control->fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE))
		return;
	if (sq->user_index != NO_USER_INDEX)
		cqe.user_index_or_srqn = cpu_to_be32(sq->user_index);
	cqe.opcode_qpn = cpu_to_be32((u32)wqe->opcode << 24 | sq->owner->number);
	cqe.wqe_counter = cpu_to_be16(wqe->index);
	cq_post(sq->cq, &cqe, syndrome ? MLX5_CQE_REQ_ERR : MLX5_CQE_REQ, false);
}

static void flush(struct send_queue *sq)
{
	while (sq->fetched != sq->posted)
		g_queue_push_tail(&sq->wqes, wqe_fetch(sq));
	while (!g_queue_is_empty(&sq->wqes))
		complete(sq, MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
}

/* A datagram QP goes on receiving. */
static void fail(struct send_queue *sq)
{
	if (is_reliable(sq)) {
		qp_fail(sq->qp);
		return;
	}
	if (sq->owner->kind == QP)
		sq->qp->state = QP_SQ_ERROR;
	send_set_state(sq, SEND_FLUSHING);
}

/* Completes the WQEs that are done. One that has failed waits for those before it. */
void send_retire(struct send_queue *sq)
{
	struct send_wqe *wqe;

	while ((wqe = g_queue_peek_head(&sq->wqes)) && (wqe->done || wqe->syndrome)) {
		u8 syndrome = wqe->syndrome;

		complete(sq, syndrome);
		if (syndrome)
			fail(sq);
	}
}

static void fetch_next(struct send_queue *sq)
{
	struct send_wqe *wqe = wqe_fetch(sq);

	g_queue_push_tail(&sq->wqes, wqe);
	sq->current = sq->wqes.tail;
	if (wqe->syndrome)
		return;
	if (wqe->opcode == MLX5_OPCODE_NOP)
		wqe->done = true;
	else if (is_reliable(sq))
		requester_prepare(sq->qp, wqe);
	else
		ud_prepare(sq, wqe);
}

static struct packet *next_packet(struct send_queue *sq)
{
	struct packet *packet = NULL;
	struct send_wqe *wqe;

	do {
		if (sq->state != SEND_RUNNING || (!sq->current && sq->fetched == sq->posted))
			return NULL;
		if (!sq->current)
			fetch_next(sq);
		wqe = sq->current->data;
		if (!wqe->done)
			break;
		sq->current = sq->current->next;
		send_retire(sq);
	} while (true);

	if (!wqe->syndrome)
		packet = is_reliable(sq) ? requester_packet(sq->qp, wqe) : ud_packet(sq, wqe);
	if (!packet) {
		send_retire(sq);
	} else if (++sq->next_packet == wqe->packets) {
		sq->current = sq->current->next;
		sq->next_packet = 0;
	}
	return packet;
}

struct packet *send_next_packet(struct hca *hca)
{
	struct send_queue *sq;

	while ((sq = g_queue_pop_head(&hca->senders))) {
		struct packet *packet = next_packet(sq);

		if (packet) {
			g_queue_push_tail(&hca->senders, sq);
			hca->sending = sq;
			return packet;
		}
		sq->has_turn = false;
	}
	return NULL;
}

/* A datagram is complete when its last packet has left. */
void send_packet_left(struct hca *hca)
{
	struct send_queue *sq = g_steal_pointer(&hca->sending);
	struct send_wqe *wqe;

	if (!sq || is_reliable(sq) || sq->current || g_queue_is_empty(&sq->wqes))
		return;
	wqe = g_queue_peek_tail(&sq->wqes);
	wqe->done = true;
	send_retire(sq);
}

void send_wake(struct send_queue *sq)
{
	struct hca *hca = sq->owner->hca;

	if (sq->state == SEND_FLUSHING) {
		flush(sq);
	} else if (sq->state == SEND_RUNNING && !sq->has_turn) {
		sq->has_turn = true;
		g_queue_push_tail(&hca->senders, sq);
		wire_kick(&hca->port);
	}
}

void send_set_state(struct send_queue *sq, enum send_state state)
{
	sq->state = state;
	send_wake(sq);
}

/* Forgets all work, without completions. */
void send_reset(struct send_queue *sq)
{
	struct hca *hca = sq->owner->hca;

	g_queue_remove(&hca->senders, sq);
	if (hca->sending == sq)
		hca->sending = NULL;
	g_queue_clear_full(&sq->wqes, g_free);
	sq->state = SEND_STOPPED;
	sq->has_turn = false;
	sq->current = NULL;
	sq->next_packet = 0;
	sq->posted = 0;
	sq->fetched = 0;
}

/* The adapter reads the doorbell record only now, so a WQE without a doorbell waits. */
void send_doorbell(struct hca *hca, u32 number)
{
	struct qp *qp = object_find(hca, QP, number);
	struct sq *alone = object_find(hca, SQ, number);
	struct send_queue *sq = qp ? &qp->sq : alone ? &alone->sq : NULL;
	struct send_wqe *oldest;
	u16 posted;

	if (!sq || !sq->cq) {
		complain(hca, "no send queue %#x", number);
		return;
	}
	posted = doorbell_record(hca, sq->doorbell_record);
	oldest = g_queue_peek_head(&sq->wqes);
	if ((u16)(posted - (oldest ? oldest->index : sq->fetched)) > BIT(sq->ring.log_size))
		complain(hca, "send queue %#x overran", number);
	if (qp && qp->state < QP_RTS)
		complain(hca, "QP %#x cannot send in state %d", number, qp->state);
	if (alone && hca->controls[CONTROL_STALL]) {
		hca->controls[CONTROL_STALL] = 0;
		sq->state = SEND_STOPPED;
	}
	sq->posted = posted;
	send_wake(sq);
}
