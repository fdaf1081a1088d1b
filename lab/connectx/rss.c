// SPDX-License-Identifier: GPL-2.0
/* A TIR hashes a packet's flow, and picks an RQ from its table, an RQT. */
#include "hca.h"

#define HASH_TYPE_IPV4		BIT(2)
#define HASH_TYPE_IPV6		BIT(3)
#define HASH_TYPE_TCP		BIT(6)
#define HASH_TYPE_UDP		BIT(7)
#define FIELDS_PORTS		(BIT(2) | BIT(3))

struct rqt {
	struct object object;
	u32 size;
	u32 queues[BIT(LOG_MAX_RQT_SIZE)];
};

struct tir {
	struct object object;
	u8 *context;
	struct rqt *rqt;
};

static enum command_status rqt_take(struct rqt *rqt, const u8 *rqtc)
{
	u32 size = GET(rqtc, rqtc, rqt_actual_size);

	if (!is_power_of_2(size) || size > ARRAY_SIZE(rqt->queues))
		return refuse(rqt->object.hca, STATUS_BAD_PARAMETER, "no RQT of %u entries", size);
	rqt->size = size;
	for (u32 i = 0; i < size; i++)
		rqt->queues[i] = GET(rq_num, AT(rqtc, rqtc, rq_num) + i * BYTES(rq_num), rq_num);
	return STATUS_OK;
}

static enum command_status rqt_init(struct object *object)
{
	return rqt_take(container_of(object, struct rqt, object),
			AT(create_rqt_in, object->command, rqt_context));
}

const struct object_ops rqt_ops = { .size = sizeof(struct rqt), .init = rqt_init };

enum command_status rqt_modify(struct command *cmd)
{
	struct rqt *rqt = command_object(cmd, RQT);

	return rqt ? rqt_take(rqt, AT(modify_rqt_in, cmd->in, ctx)) : STATUS_BAD_RESOURCE;
}

static enum command_status tir_init(struct object *object)
{
	struct tir *tir = container_of(object, struct tir, object);

	tir->context = AT(create_tir_in, object->command, ctx);
	if (GET(tirc, tir->context, packet_merge_mask))
		return refuse(object->hca, STATUS_BAD_PARAMETER, "no LRO");
	if (GET(tirc, tir->context, disp_type) != MLX5_TIRC_DISP_TYPE_INDIRECT)
		return STATUS_OK;
	tir->rqt = object_hold(object, RQT, GET(tirc, tir->context, indirect_table));
	return tir->rqt ? STATUS_OK : STATUS_BAD_RESOURCE;
}

const struct object_ops tir_ops = { .size = sizeof(struct tir), .init = tir_init };

enum command_status tir_modify(struct command *cmd)
{
	const u8 *new = AT(modify_tir_in, cmd->in, ctx);
	struct tir *tir = command_object(cmd, TIR);

	if (!tir)
		return STATUS_BAD_RESOURCE;
	if (!GET(modify_tir_in, cmd->in, bitmask.hash))
		return STATUS_OK;
	COPY(tirc, tir->context, new, rx_hash_fn);
	COPY(tirc, tir->context, new, rx_hash_field_selector_outer.selected_fields);
	memcpy(AT(tirc, tir->context, rx_hash_toeplitz_key), AT(tirc, new, rx_hash_toeplitz_key),
	       BIT_WIDTH(tirc, rx_hash_toeplitz_key) / 8);
	return STATUS_OK;
}

static u32 toeplitz(const u8 *key, const u8 *input, size_t len)
{
	u32 hash = 0;

	for (size_t bit = 0; bit < 8 * len; bit++)
		if (input[bit / 8] & 0x80 >> bit % 8)
			hash ^= ldq_be_p(key + bit / 8) >> (32 - bit % 8);
	return hash;
}

static u32 hash_flow(const struct tir *tir, const struct packet *packet, const struct ip_packet *ip,
		     struct cqe *cqe)
{
	u32 fields = GET(tirc, tir->context, rx_hash_field_selector_outer.selected_fields);
	u8 input[2 * sizeof(struct in6_addr) + 2 * sizeof(__be16)];
	size_t len = 2 * ip->address_len;
	u32 hash;

	if (!ip->version || !fields)
		return 0;
	if (GET(tirc, tir->context, rx_hash_fn) != MLX5_RX_HASH_FN_TOEPLITZ)
		return refuse(tir->object.hca, 0, "RSS has only the Toeplitz hash");
	memcpy(input, ip->addresses, len);
	cqe->rss_hash_type = ip->version == 4 ? HASH_TYPE_IPV4 : HASH_TYPE_IPV6;
	if (fields & FIELDS_PORTS && ip->protocol) {
		memcpy(input + len, packet->payload + ip->transport, 2 * sizeof(__be16));
		len += 2 * sizeof(__be16);
		cqe->rss_hash_type |= ip->protocol == IPPROTO_TCP ? HASH_TYPE_TCP : HASH_TYPE_UDP;
	}
	hash = toeplitz(AT(tirc, tir->context, rx_hash_toeplitz_key), input, len);
	cqe->rss_hash = cpu_to_be32(hash);
	return hash;
}

/* Returns NULL to drop the packet. */
struct rq *rss_choose(struct tir *tir, const struct packet *packet, const struct ip_packet *ip,
		      struct cqe *cqe)
{
	struct rq *rq;
	u32 number;

	if (!tir)
		return NULL;
	if (tir->rqt)
		number = tir->rqt->queues[hash_flow(tir, packet, ip, cqe) % tir->rqt->size];
	else
		number = GET(tirc, tir->context, inline_rqn);
	rq = object_find(tir->object.hca, RQ, number);
	return rq && rq->state == MLX5_RQC_STATE_RDY ? rq : NULL;
}
