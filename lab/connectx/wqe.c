// SPDX-License-Identifier: GPL-2.0
/* Reads a send WQE from its ring, and checks its form. */
#include "hca.h"

#define DATA_SEGMENTS_MASK	0x3f
/* A QP for IPoIB has padding between the address and the offload segment. */
#define OFFLOAD_PADDING		16

static u8 malformed(struct send_queue *sq, struct send_wqe *wqe, const char *fault)
{
	return refuse(sq->owner->hca, MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR,
		      "WQE %#x of send queue %#x %s", wqe->index, sq->owner->number, fault);
}

static void add_segment(struct send_wqe *wqe, struct segment segment)
{
	wqe->segments[wqe->num_segments++] = segment;
	wqe->len = MIN((u64)wqe->len + segment.len, UINT32_MAX);
}

/* Returns where the data segments start. */
static const u8 *parse_datagram(const struct qp *qp, struct send_wqe *wqe, const u8 *next)
{
	struct segment header = { };

	wqe->address = (const struct mlx5_wqe_av *)next;
	next += sizeof(*wqe->address);
	if (qp->ipoib == IPOIB_NONE)
		return next;

	next += OFFLOAD_PADDING;
	wqe->offload = (const struct mlx5_wqe_eth_seg *)next;
	header.inline_data = wqe->offload->inline_hdr_start;
	header.len = be16_to_cpu(wqe->offload->inline_hdr_sz);
	add_segment(wqe, header);
	return next + ROUND_UP(header.inline_data - next + header.len, SEGMENT_SIZE);
}

static u8 parse_data(struct send_queue *sq, struct send_wqe *wqe, const u8 *next, const u8 *end)
{
	while (next < end) {
		const struct mlx5_wqe_data_seg *seg = (const struct mlx5_wqe_data_seg *)next;
		u32 count = be32_to_cpu(seg->byte_count);
		struct segment segment = { .len = count & ~MLX5_INLINE_SEG };

		if (count & MLX5_INLINE_SEG) {
			segment.inline_data = next + sizeof(seg->byte_count);
			next += ROUND_UP(sizeof(seg->byte_count) + segment.len, SEGMENT_SIZE);
		} else {
			/* A count of 0 stands for 2 GiB. */
			segment.len = count ?: MLX5_INLINE_SEG;
			segment.key = be32_to_cpu(seg->lkey);
			segment.address = be64_to_cpu(seg->addr);
			next += SEGMENT_SIZE;
		}
		add_segment(wqe, segment);
	}
	return next == end ? 0 : malformed(sq, wqe, "is shorter than its contents");
}

static u8 parse(struct send_queue *sq, struct send_wqe *wqe, const u8 *end)
{
	const u8 *next = wqe->bytes + sizeof(*wqe->control);

	if (extract32(be32_to_cpu(wqe->control->opmod_idx_opcode), 8, 16) != wqe->index ||
	    be32_to_cpu(wqe->control->qpn_ds) >> 8 != sq->owner->number)
		return malformed(sq, wqe, "has the wrong index or queue number");
	if (wqe->opcode == MLX5_OPCODE_NOP && !(sq->qp && sq->qp->type == QP_RC))
		return 0;
	if (!sq->qp || (wqe->opcode != MLX5_OPCODE_SEND && wqe->opcode != MLX5_OPCODE_SEND_IMM &&
			(wqe->opcode != MLX5_OPCODE_TSO || sq->qp->ipoib == IPOIB_NONE)))
		return malformed(sq, wqe, "has an opcode that the model lacks");
	if (sq->qp->type != QP_RC)
		next = parse_datagram(sq->qp, wqe, next);
	return parse_data(sq, wqe, next, end);
}

/* A WQE that cannot be sent has a syndrome. Only its size is read of one that is flushed. */
struct send_wqe *wqe_fetch(struct send_queue *sq)
{
	struct send_wqe *wqe = g_new0(struct send_wqe, 1);
	size_t size;

	wqe->index = sq->fetched;
	wqe->control = (const struct mlx5_wqe_ctrl_seg *)wqe->bytes;
	do {
		dma_get(sq->owner->hca, ring_address(&sq->ring, sq->fetched++),
			wqe->bytes + wqe->blocks++ * MLX5_SEND_WQE_BB, MLX5_SEND_WQE_BB);
		size = (be32_to_cpu(wqe->control->qpn_ds) & DATA_SEGMENTS_MASK) * SEGMENT_SIZE;
	} while (wqe->blocks * MLX5_SEND_WQE_BB < size && sq->fetched != sq->posted);
	wqe->opcode = be32_to_cpu(wqe->control->opmod_idx_opcode);

	if (wqe->blocks * MLX5_SEND_WQE_BB < size)
		wqe->syndrome = malformed(sq, wqe, "ends past the doorbell record");
	else if (sq->state == SEND_RUNNING)
		wqe->syndrome = parse(sq, wqe, wqe->bytes + size);
	return wqe;
}

/* The data is read as each packet leaves, so a resent one is read again. */
bool wqe_read(struct send_queue *sq, struct send_wqe *wqe, size_t offset, void *buffer, size_t len)
{
	wqe->syndrome = segments_copy(sq->owner->hca, sq->pd, wqe->segments, wqe->num_segments,
				      offset, buffer, len, DMA_DIRECTION_TO_DEVICE);
	return !wqe->syndrome;
}
