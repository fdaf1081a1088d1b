// SPDX-License-Identifier: GPL-2.0
/* Completion queues, and the moderation of their events. */
#include "hca.h"

#define CQ_ERROR_OVERRUN	1
#define MODIFY_PERIOD		BIT(0)
#define MODIFY_COUNT		BIT(1)
#define MODIFY_PERIOD_MODE	BIT(4)

struct cq {
	struct object object;
	u8 *context;
	struct eq *eq;
	struct ring ring;
	u32 produced;
	u32 solicited_end;	/* just past the last solicited or failed completion */
	u32 unreported;
	bool armed, solicited_only, overrun;
	struct timeout period;
};

static void notify(struct timeout *period)
{
	struct cq *cq = container_of(period, struct cq, period);
	struct eqe eqe = {
		.type = EVENT_COMPLETION,
		.queue.number = cpu_to_be32(cq->object.number),
	};

	timeout_cancel(period);
	cq->armed = false;
	eq_post(cq->eq, &eqe);
}

static enum command_status cq_init(struct object *object)
{
	u8 *cqc = AT(create_cq_in, object->command, cq_context);
	struct cq *cq = container_of(object, struct cq, object);

	cq->context = cqc;
	cq->period.expire = notify;
	cq->eq = object_hold(object, EQ, GET(cqc, cqc, c_eqn_or_apu_element));
	if (!cq->eq)
		return STATUS_BAD_RESOURCE;
	cq->ring.log_size = GET(cqc, cqc, log_cq_size);
	cq->ring.log_stride = ctz32(sizeof(struct cqe)) + !!GET(cqc, cqc, cqe_sz);
	if (!ring_init(&cq->ring, object, AT(create_cq_in, object->command, pas),
		       GET(cqc, cqc, log_page_size), GET(cqc, cqc, page_offset), LOG_MAX_CQ_SIZE))
		return STATUS_BAD_PARAMETER;
	return STATUS_OK;
}

static void cq_exit(struct object *object)
{
	timeout_cancel(&container_of(object, struct cq, object)->period);
}

const struct object_ops cq_ops = { .size = sizeof(struct cq), .init = cq_init, .exit = cq_exit };

enum command_status cq_modify(struct command *cmd)
{
	u32 fields = ldl_be_p(AT(modify_cq_in, cmd->in, modify_field_select_resize_field_select));
	const u8 *new = AT(modify_cq_in, cmd->in, cq_context);
	struct cq *cq = command_object(cmd, CQ);

	if (!cq)
		return STATUS_BAD_RESOURCE;
	if (cmd->modifier != MLX5_MODIFY_CQ_IN_OP_MOD_MODIFY_CQ ||
	    fields & ~(MODIFY_PERIOD | MODIFY_COUNT | MODIFY_PERIOD_MODE))
		return refuse(cmd->hca, STATUS_BAD_PARAMETER, "a CQ changes only its moderation");
	if (fields & MODIFY_PERIOD)
		COPY(cqc, cq->context, new, cq_period);
	if (fields & MODIFY_COUNT)
		COPY(cqc, cq->context, new, cq_max_count);
	if (fields & MODIFY_PERIOD_MODE)
		COPY(cqc, cq->context, new, cq_period_mode);
	return STATUS_OK;
}

/* The period starts at the first unreported completion, or anew at each if the CQ asks. */
static void moderate(struct cq *cq)
{
	unsigned int count = GET(cqc, cq->context, cq_max_count);
	unsigned int period = GET(cqc, cq->context, cq_period);

	if (!period || (count && cq->unreported >= count))
		notify(&cq->period);
	else if (!timeout_pending(&cq->period) ||
		 GET(cqc, cq->context, cq_period_mode) == MLX5_CQ_PERIOD_MODE_START_FROM_CQE)
		timeout_start(&cq->period, period * SCALE_US);
}

static bool has_room(struct cq *cq)
{
	struct hca *hca = cq->object.hca;
	u32 consumed = doorbell_record(hca, GET(cqc, cq->context, dbr_addr));
	struct eqe eqe = {
		.type = EVENT_CQ_ERROR,
		.cq_error.number = cpu_to_be32(cq->object.number),
		.cq_error.syndrome = CQ_ERROR_OVERRUN,
	};

	if (!(((cq->produced - consumed) & MASK_24) >> cq->ring.log_size) ||
	    GET(cqc, cq->context, oi))
		return true;
	cq->overrun = true;
	eq_post_async(hca, &eqe);
	return refuse(hca, false, "CQ %#x overran", cq->object.number);
}

void cq_post(struct cq *cq, struct cqe *cqe, unsigned int opcode, bool solicited)
{
	bool failed = opcode == MLX5_CQE_REQ_ERR || opcode == MLX5_CQE_RESP_ERR;

	if (cq->overrun || !has_room(cq))
		return;
	if (!failed)
		cqe->timestamp = cpu_to_be64(clock_now());
	cqe->opcode_owner = opcode << 4 | solicited << 1;
	ring_publish(cq->object.hca, &cq->ring, cq->produced++, cqe);

	cq->unreported++;
	if (solicited || failed)
		cq->solicited_end = cq->produced;
	if (cq->armed && (!cq->solicited_only || solicited || failed))
		moderate(cq);
}

/* Arming tells how far the driver has polled. What lies beyond is reported too. */
void cq_doorbell(struct hca *hca, u32 number, u32 value)
{
	struct cq *cq = object_find(hca, CQ, number);

	if (!cq)
		return;
	cq->armed = true;
	cq->solicited_only = value & MLX5_CQ_DB_REQ_NOT_SOL;
	cq->unreported = (cq->produced - value) & MASK_24;
	if (cq->solicited_only ? cq->produced - cq->solicited_end < cq->unreported : cq->unreported)
		moderate(cq);
}
