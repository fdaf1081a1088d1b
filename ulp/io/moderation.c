// SPDX-License-Identifier: GPL-2.0
/* Interrupt moderation: fixed, or adapted to the load by the kernel's DIM. */

#include <linux/rtnetlink.h>

#include "io/queue.h"

/* After this long without an interrupt, moderation starts again from none. */
#define IPOR_DIM_IDLE		(HZ / 20)
/* A larger average packet means bulk traffic on lanes or in connected mode. */
#define IPOR_DIM_MAX_PACKET	(12 * SZ_1K)

/* An interrupt for a stream covers at least this much, within these delays. */
#define IPOR_STREAM_BYTES	(768 * SZ_1K)
#define IPOR_STREAM_MIN_USECS	16
/* Twice this already slows the growth of a single flow's congestion window. */
#define IPOR_STREAM_MAX_USECS	512
/* A stream is this many times the bytes that go the other way. */
#define IPOR_STREAM_IMBALANCE	8
/* It has this many packets for each request or response that the link sends. */
#define IPOR_STREAM_RUN		256

static void ipor_dim_work(struct work_struct *work)
{
	struct dim *dim = container_of(work, struct dim, work);
	struct ipor_queue *queue =
		container_of(dim, typeof(*queue), moderation.dim);
	u32 max_frames = READ_ONCE(queue->io->moderation.max_frames);
	struct dim_cq_moder moder = {
		.usec	= queue->moderation.stream_usecs,
		.pkts	= queue->moderation.stream_usecs ? max_frames / 2 : 0,
	};

	/* The first profile's microsecond costs latency and saves nothing. */
	if (dim->profile_ix)
		moder = net_dim_get_rx_moderation(dim->mode, dim->profile_ix);

	ipor_verb(queue->ctx, rdma_set_cq_moderation, queue->cq,
		  min_t(u32, moder.pkts, max_frames), moder.usec);
	dim->state = DIM_START_MEASURE;
}

static void ipor_moderation_reset(struct ipor_moderation *mod)
{
	struct dim *dim = &mod->dim;

	mod->stream_usecs = 0;
	dim->mode = DIM_CQ_PERIOD_MODE_START_FROM_EQE;
	dim->profile_ix = 0;
	dim->state = DIM_START_MEASURE;
	dim->tune_state = DIM_PARKING_ON_TOP;
	dim->prev_stats = (struct dim_stats) {};
}

/* Delay interrupts by @usecs, which may be 0, and have DIM start over. */
static void ipor_moderation_fix(struct ipor_moderation *mod, u16 usecs)
{
	bool changed = mod->dim.profile_ix || usecs != mod->stream_usecs;

	ipor_moderation_reset(mod);
	mod->stream_usecs = usecs;
	if (changed) {
		mod->dim.state = DIM_APPLY_NEW_PROFILE;
		schedule_work(&mod->dim.work);
	}
}

/* A reply often leaves by another queue, so count the whole link's packets. */
static void ipor_load_read(const struct ipor_queue *queue,
			   struct ipor_load *load)
{
	const struct ipor_queue *other;
	struct ipor_traffic tx, rx;

	*load = (struct ipor_load) { .time = ktime_get() };
	load->completions = queue->moderation.completions;
	ipor_for_each_queue(other, queue->io) {
		ipor_queue_traffic(other, &tx, &rx);
		load->sent += ipor_traffic_packets(&tx);
		load->received += ipor_traffic_packets(&rx);
		load->bytes_sent += tx.bytes;
		load->bytes_received += rx.bytes;
		if (other == queue)
			load->own_bytes = tx.bytes + rx.bytes;
		load->small_sent += ipor_tx_small_packets(&other->tx);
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
		.bytes_sent	= new->bytes_sent - old->bytes_sent,
		.bytes_received	= new->bytes_received - old->bytes_received,
		.own_bytes	= new->own_bytes - old->own_bytes,
		.time		= new->time - old->time,
	};
}

static bool ipor_load_is_bulk(const struct ipor_load *load)
{
	return load->bytes_sent + load->bytes_received >
	       ((u64)load->sent + load->received) * IPOR_DIM_MAX_PACKET;
}

/* DIM would try delays on any load, but they only hurt some. */
static bool ipor_load_suits_dim(const struct ipor_load *load)
{
	/* Delayed bulk packets pile up in front of any small ones. */
	if (ipor_load_is_bulk(load))
		return !load->small_sent;

	/* Requests and responses come singly, and are answered one for one. */
	return load->completions >= 3 * DIM_NEVENTS ||
	       load->sent > 2 * load->received ||
	       load->received > 2 * load->sent;
}

/*
 * A stream is bulk that goes one way and awaits no answers. Each of its batches
 * saves wake-ups and ACKs too, but DIM's steps are too small for it to notice.
 *
 * Returns the delay that suits @load, or 0 if that is no stream.
 */
static u16 ipor_load_stream_usecs(const struct ipor_load *load)
{
	u64 along = max(load->bytes_sent, load->bytes_received);
	u64 against = min(load->bytes_sent, load->bytes_received);
	u64 usecs;

	if (!ipor_load_is_bulk(load) || !load->own_bytes ||
	    (u64)load->small_sent * IPOR_STREAM_RUN >
		    load->sent + load->received ||
	    against * IPOR_STREAM_IMBALANCE > along)
		return 0;

	usecs = div64_u64(ktime_to_us(load->time) * IPOR_STREAM_BYTES,
			  load->own_bytes);
	/* Even the longest delay would hardly gather a second message. */
	if (usecs > 8 * IPOR_STREAM_MAX_USECS)
		return 0;

	/* TCP small queues sends no more until the completions have come. */
	if (load->bytes_sent > load->bytes_received)
		usecs /= 2;
	/* Few values mean few firmware commands. */
	return roundup_pow_of_two(clamp_t(u32, usecs, IPOR_STREAM_MIN_USECS,
					  IPOR_STREAM_MAX_USECS));
}

/* On verbs queue 0 receives UD too, whose small flows must not wait so long. */
static bool ipor_moderation_may_stream(const struct ipor_queue *queue)
{
	return queue->index || queue->io->shared_txqs;
}

/* NAPI has emptied the CQ, and still owns the queue. */
void ipor_moderation_sample(struct ipor_queue *queue)
{
	struct ipor_moderation *mod = &queue->moderation;
	struct dim_sample sample = {};
	struct ipor_load total, load;
	u16 usecs = 0;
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
	if (!idle && ipor_moderation_may_stream(queue))
		usecs = ipor_load_stream_usecs(&load);

	if (idle || usecs || mod->stream_usecs || !ipor_load_suits_dim(&load)) {
		ipor_moderation_fix(mod, usecs);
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

	INIT_WORK(&queue->moderation.dim.work, ipor_dim_work);
	ipor_moderation_reset(&queue->moderation);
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

/**
 * ipor_moderation_fit_ring() - keep DIM from delaying completions until a
 *	receive ring is empty
 * @io: the link's queues
 * @ud_depth: of the UD receive ring
 */
void ipor_moderation_fit_ring(struct ipor_io *io, u32 ud_depth)
{
	WRITE_ONCE(io->moderation.max_frames,
		   ipor_limits_moderation(&io->ctx->limits, ud_depth));
}

/**
 * ipor_moderation_get() - read the settings
 * @io: the link's queues
 * @coalesce: the settings
 *
 * Context: RTNL.
 * Return: 0, or -EOPNOTSUPP if the device cannot moderate.
 */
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
		ipor_moderation_reset(&queue->moderation);
		err = rdma_set_cq_moderation(queue->cq, frames, usecs);
		if (err)
			return err;
		WRITE_ONCE(queue->moderation.adaptive, to->adaptive);
	}
	return 0;
}

/**
 * ipor_moderation_set() - change the settings, or fail and keep the old ones
 * @io: the link's queues
 * @coalesce: the settings
 *
 * Context: RTNL.
 * Return: 0, or a negative errno.
 */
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
