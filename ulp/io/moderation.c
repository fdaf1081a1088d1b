// SPDX-License-Identifier: GPL-2.0
/* Interrupt moderation: fixed, or adapted to the load by the kernel's DIM. */

#include <linux/rtnetlink.h>

#include "io/queue.h"

/* After this long without an interrupt, moderation starts again from none. */
#define IPOR_DIM_IDLE		(HZ / 20)
/* A larger average packet means bulk traffic on lanes or in connected mode. */
#define IPOR_DIM_MAX_PACKET	(12 * SZ_1K)

static void ipor_dim_work(struct work_struct *work)
{
	struct dim *dim = container_of(work, struct dim, work);
	struct ipor_queue *queue =
		container_of(dim, typeof(*queue), moderation.dim);
	u32 max_frames = READ_ONCE(queue->io->moderation.max_frames);
	struct dim_cq_moder moder = {};

	/* The first profile's microsecond costs latency and saves nothing. */
	if (dim->profile_ix)
		moder = net_dim_get_rx_moderation(dim->mode, dim->profile_ix);

	ipor_verb(queue->ctx, rdma_set_cq_moderation, queue->cq,
		  min_t(u32, moder.pkts, max_frames), moder.usec);
	dim->state = DIM_START_MEASURE;
}

/* DIM's work is not pending. */
static void ipor_moderation_init_dim(struct ipor_moderation *mod)
{
	mod->dim = (struct dim) { .mode = DIM_CQ_PERIOD_MODE_START_FROM_EQE };
	INIT_WORK(&mod->dim.work, ipor_dim_work);
}

/* Stop delaying interrupts, and start over. DIM has no call for that. */
static void ipor_moderation_restart(struct ipor_moderation *mod)
{
	struct dim *dim = &mod->dim;

	dim->tune_state = DIM_PARKING_ON_TOP;
	dim->prev_stats = (struct dim_stats) {};
	dim->state = dim->profile_ix ? DIM_APPLY_NEW_PROFILE :
				       DIM_START_MEASURE;
	dim->profile_ix = 0;
	if (dim->state == DIM_APPLY_NEW_PROFILE)
		schedule_work(&dim->work);
}

/* A reply often leaves by another queue, so count the whole link's packets. */
static void ipor_load_read(const struct ipor_queue *queue,
			   struct ipor_load *load)
{
	const struct ipor_queue *other;
	struct ipor_traffic tx, rx;

	*load = (struct ipor_load) {};
	load->completions = queue->moderation.completions;
	ipor_for_each_queue(other, queue->io) {
		ipor_queue_traffic(other, &tx, &rx);
		load->sent += ipor_traffic_packets(&tx);
		load->received += ipor_traffic_packets(&rx);
		load->bytes += tx.bytes + rx.bytes;
		if (other == queue)
			load->own_bytes = tx.bytes + rx.bytes;
		load->small_sent += READ_ONCE(other->tx.small_packets);
	}
}

static struct ipor_load ipor_load_between(const struct ipor_load *old,
					  const struct ipor_load *new)
{
	return (struct ipor_load) {
		.completions	= new->completions - old->completions,
		.sent		= new->sent - old->sent,
		.received	= new->received - old->received,
		.small_sent	= new->small_sent - old->small_sent,
		.bytes		= new->bytes - old->bytes,
	};
}

/* DIM would try delays on any load, but they only hurt some. */
static bool ipor_load_suits_dim(const struct ipor_load *load)
{
	/* Delayed bulk packets pile up in front of any small ones. */
	if (load->bytes >
	    ((u64)load->sent + load->received) * IPOR_DIM_MAX_PACKET)
		return !load->small_sent;

	/* Requests and responses come singly, and are answered one for one. */
	return load->completions >= 3 * DIM_NEVENTS ||
	       load->sent > 2 * load->received ||
	       load->received > 2 * load->sent;
}

/* NAPI has emptied the CQ, and still owns the queue. */
void ipor_moderation_sample(struct ipor_queue *queue)
{
	struct ipor_moderation *mod = &queue->moderation;
	struct dim_sample sample = {};
	struct ipor_load total, load;
	bool idle;

	if (!READ_ONCE(mod->adaptive) ||
	    mod->dim.state == DIM_APPLY_NEW_PROFILE)
		return;

	idle = jiffies - mod->sampled_at > IPOR_DIM_IDLE;
	mod->sampled_at = jiffies;
	/* DIM only compares samples that are DIM_NEVENTS apart. */
	if (!idle && ++mod->interrupts % DIM_NEVENTS)
		return;

	ipor_load_read(queue, &total);
	load = ipor_load_between(&mod->load, &total);
	mod->load = total;
	if (idle || !ipor_load_suits_dim(&load)) {
		ipor_moderation_restart(mod);
		return;
	}

	dim_update_sample(mod->interrupts, mod->completions, total.own_bytes,
			  &sample);
	compat_net_dim(&mod->dim, &sample);
}

/* Under RTNL: apply the link's settings to a queue's new CQ. */
void ipor_moderation_init(struct ipor_queue *queue, struct ib_cq *cq)
{
	const struct ipor_coalesce *to = &queue->io->moderation.coalesce;

	ipor_moderation_init_dim(&queue->moderation);
	queue->moderation.adaptive = to->adaptive;
	if (!to->adaptive && (to->frames || to->usecs))
		ipor_verb(queue->ctx, rdma_set_cq_moderation, cq, to->frames,
			  to->usecs);
}

void ipor_moderation_exit(struct ipor_queue *queue)
{
	cancel_work_sync(&queue->moderation.dim.work);
}

void ipor_moderation_set_defaults(struct ipor_io *io)
{
	io->moderation.coalesce.adaptive = io->ctx->ibdev->ops.modify_cq;
	ipor_moderation_fit_ring(io, io->ctx->limits.ud_recv_depth);
}

/* Keep DIM from delaying completions until a receive ring is empty. */
void ipor_moderation_fit_ring(struct ipor_io *io, u32 ud_depth)
{
	WRITE_ONCE(io->moderation.max_frames,
		   ipor_limits_moderation(&io->ctx->limits, ud_depth));
}

/* Under RTNL. Returns -EOPNOTSUPP if the device cannot moderate. */
int ipor_moderation_get(const struct ipor_io *io,
			struct ipor_coalesce *coalesce)
{
	*coalesce = io->moderation.coalesce;
	return io->ctx->ibdev->ops.modify_cq ? 0 : -EOPNOTSUPP;
}

static int ipor_moderation_apply(struct ipor_io *io,
				 const struct ipor_coalesce *to)
{
	u16 frames = to->adaptive ? 0 : to->frames;
	u16 usecs = to->adaptive ? 0 : to->usecs;
	struct ipor_queue *queue;
	int err;

	ipor_for_each_queue(queue, io)
		WRITE_ONCE(queue->moderation.adaptive, false);
	synchronize_net();

	ipor_for_each_queue(queue, io) {
		if (!queue->cq)
			continue;

		cancel_work_sync(&queue->moderation.dim.work);
		ipor_moderation_init_dim(&queue->moderation);
		err = rdma_set_cq_moderation(queue->cq, frames, usecs);
		if (err)
			return err;
		WRITE_ONCE(queue->moderation.adaptive, to->adaptive);
	}
	return 0;
}

/* Change the settings, or fail and keep the old ones. */
int ipor_moderation_set(struct ipor_io *io,
			const struct ipor_coalesce *coalesce)
{
	int err;

	ASSERT_RTNL();
	err = ipor_moderation_apply(io, coalesce);
	if (err)
		ipor_moderation_apply(io, &io->moderation.coalesce);
	else
		io->moderation.coalesce = *coalesce;
	return err;
}
