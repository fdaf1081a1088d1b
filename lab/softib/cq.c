// SPDX-License-Identifier: GPL-2.0
/* Completion queues, and the interrupts that announce their entries. */
#include "verbs.h"

static struct softib_cqe *cq_entry(const struct softib_cq *cq, u32 n)
{
	u32 index = cq->first + n;

	return &cq->entries[index < cq->ibcq.cqe ? index : index - cq->ibcq.cqe];
}

static void cq_local_irq(struct irq_work *work)
{
	struct softib_cq *cq = container_of(work, struct softib_cq, local_irq);

	cq->ibcq.comp_handler(&cq->ibcq, cq->ibcq.cq_context);
}

static void cq_remote_irq(void *data)
{
	struct softib_cq *cq = data;

	cq->ibcq.comp_handler(&cq->ibcq, cq->ibcq.cq_context);
	atomic_dec_return_release(&cq->remote_irqs);
}

static void cq_overrun_irq(struct irq_work *work)
{
	struct softib_cq *cq = container_of(work, struct softib_cq, overrun_irq);
	struct ib_event event = {
		.device = cq->ibcq.device,
		.element.cq = &cq->ibcq,
		.event = IB_EVENT_CQ_ERR,
	};

	if (cq->ibcq.event_handler)
		cq->ibcq.event_handler(&event, cq->ibcq.cq_context);
}

/*
 * Modules cannot queue irq_work on another CPU, and a cross call to this one
 * would run at once, inside the verb. So each way serves one case.
 */
static void cq_interrupt(struct softib_cq *cq)
{
	lockdep_assert_held(&cq->lock);
	cq->armed = 0;
	cq->held_back = 0;
	if (cq->cpu == smp_processor_id() || !cpu_online(cq->cpu)) {
		irq_work_queue(&cq->local_irq);
		return;
	}
	atomic_inc(&cq->remote_irqs);
	if (smp_call_function_single_async(cq->cpu, &cq->remote_irq))
		atomic_dec(&cq->remote_irqs);
}

static enum hrtimer_restart cq_moderation_over(struct hrtimer *timer)
{
	struct softib_cq *cq = container_of(timer, struct softib_cq,
					    moderation_timer);
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	if (cq->held_back)
		cq_interrupt(cq);
	spin_unlock_irqrestore(&cq->lock, flags);
	return HRTIMER_NORESTART;
}

static void cq_notify(struct softib_cq *cq)
{
	cq->held_back++;
	if (!cq->moderation_usecs ||
	    (cq->moderation_count && cq->held_back >= cq->moderation_count)) {
		if (cq->held_back > 1)
			hrtimer_try_to_cancel(&cq->moderation_timer);
		cq_interrupt(cq);
	} else if (cq->held_back == 1) {
		hrtimer_start(&cq->moderation_timer,
			      cq->moderation_usecs * NSEC_PER_USEC,
			      HRTIMER_MODE_REL);
	}
}

static noinline void cq_overrun(struct softib_cq *cq)
{
	if (cq->overrun)
		return;
	cq->overrun = true;
	if (cq->count == cq->ibcq.cqe)
		softib_violation(to_hca(cq->ibcq.device),
				 "a CQ of %d entries overran", cq->ibcq.cqe);
	irq_work_queue(&cq->overrun_irq);
}

/* The caller holds a work queue's lock, so interrupts are off. */
void softib_cq_add(struct ib_cq *ibcq, const struct ib_wc *wc,
		   atomic_t *released, u32 slots, bool solicited)
{
	struct softib_cq *cq = to_cq(ibcq);
	struct softib_cqe *entry;

	spin_lock(&cq->lock);
	if (unlikely(cq->count == ibcq->cqe || cq->overrun ||
		     ibcq->res.id == READ_ONCE(to_hca(ibcq->device)->fail_cq))) {
		cq_overrun(cq);
		goto unlock;
	}
	entry = cq_entry(cq, cq->count++);
	entry->wc = *wc;
	entry->released = released;
	entry->slots = slots;
	if (cq->armed && ((cq->armed & IB_CQ_NEXT_COMP) || solicited || wc->status))
		cq_notify(cq);
unlock:
	spin_unlock(&cq->lock);
}

/* A QP that is reset or destroyed takes its unpolled completions with it. */
void softib_cq_purge(struct ib_cq *ibcq, const struct ib_qp *ibqp)
{
	struct softib_cq *cq = to_cq(ibcq);
	u32 kept = 0;

	spin_lock(&cq->lock);
	for (u32 n = 0; n < cq->count; n++) {
		struct softib_cqe *entry = cq_entry(cq, n);

		if (entry->wc.qp == ibqp)
			atomic_add(entry->slots, entry->released);
		else
			*cq_entry(cq, kept++) = *entry;
	}
	cq->count = kept;
	spin_unlock(&cq->lock);
}

static int softib_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc)
{
	struct softib_cq *cq = to_cq(ibcq);
	unsigned long flags;
	int polled;

	spin_lock_irqsave(&cq->lock, flags);
	for (polled = 0; polled < budget && cq->count; polled++) {
		const struct softib_cqe *entry = &cq->entries[cq->first];

		wc[polled] = entry->wc;
		atomic_add(entry->slots, entry->released);
		cq->count--;
		if (++cq->first == ibcq->cqe)
			cq->first = 0;
	}
	spin_unlock_irqrestore(&cq->lock, flags);
	return polled;
}

static int softib_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags how)
{
	struct softib_cq *cq = to_cq(ibcq);
	unsigned long flags;
	bool missed;

	if (!ibcq->comp_handler)
		return softib_violation(to_hca(ibcq->device),
					"a CQ without a handler is armed");
	spin_lock_irqsave(&cq->lock, flags);
	cq->armed |= how & IB_CQ_SOLICITED_MASK;
	missed = (how & IB_CQ_REPORT_MISSED_EVENTS) && cq->count;
	spin_unlock_irqrestore(&cq->lock, flags);
	return missed;
}

static int softib_modify_cq(struct ib_cq *ibcq, u16 count, u16 usecs)
{
	struct softib_cq *cq = to_cq(ibcq);
	unsigned long flags;

	might_sleep();
	if (softib_verb_fails())
		return -EIO;
	if (count > SOFTIB_MAX_MODERATION || usecs > SOFTIB_MAX_MODERATION)
		return softib_refuse(to_hca(ibcq->device),
				     "moderation by %u entries and %u us",
				     count, usecs);
	spin_lock_irqsave(&cq->lock, flags);
	cq->moderation_count = count;
	cq->moderation_usecs = usecs;
	spin_unlock_irqrestore(&cq->lock, flags);
	return 0;
}

static int softib_create_cq(struct ib_cq *ibcq,
			    const struct ib_cq_init_attr *attr,
			    struct compat_create_cq_attrs *attrs)
{
	struct softib_hca *hca = to_hca(ibcq->device);
	struct softib_cq *cq = to_cq(ibcq);
	int err;

	if (attr->flags)
		return -EOPNOTSUPP;
	if (!attr->cqe || attr->cqe > softib_config.limits.cq_depth ||
	    attr->comp_vector >= softib_config.vectors)
		return softib_refuse(hca, "a CQ of %u entries on vector %u",
				     attr->cqe, attr->comp_vector);
	err = softib_object_get(hca, SOFTIB_CQ);
	if (err)
		return err;
	cq->entries = kvmalloc_array(attr->cqe, sizeof(*cq->entries), GFP_KERNEL);
	if (!cq->entries) {
		softib_object_put(hca, SOFTIB_CQ);
		return -ENOMEM;
	}
	ibcq->cqe = attr->cqe;
	cq->cpu = cpumask_local_spread(attr->comp_vector, NUMA_NO_NODE);
	spin_lock_init(&cq->lock);
	init_irq_work(&cq->local_irq, cq_local_irq);
	init_irq_work(&cq->overrun_irq, cq_overrun_irq);
	INIT_CSD(&cq->remote_irq, cq_remote_irq, cq);
	hrtimer_setup(&cq->moderation_timer, cq_moderation_over, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL);
	return 0;
}

static int softib_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct softib_cq *cq = to_cq(ibcq);

	might_sleep();
	/* The core saw that no QP is left, so no more interrupts are raised. */
	hrtimer_cancel(&cq->moderation_timer);
	irq_work_sync(&cq->local_irq);
	irq_work_sync(&cq->overrun_irq);
	atomic_cond_read_acquire(&cq->remote_irqs, !VAL);
	/* ib_free_cq() has cancelled this, but a late interrupt queues it again. */
	if (ibcq->poll_ctx == IB_POLL_WORKQUEUE ||
	    ibcq->poll_ctx == IB_POLL_UNBOUND_WORKQUEUE)
		cancel_work_sync(&ibcq->work);
	kvfree(cq->entries);
	softib_object_put(to_hca(ibcq->device), SOFTIB_CQ);
	return 0;
}

const struct ib_device_ops softib_cq_ops = {
	.create_cq = softib_create_cq,
	.destroy_cq = softib_destroy_cq,
	.poll_cq = softib_poll_cq,
	.req_notify_cq = softib_req_notify_cq,

	INIT_RDMA_OBJ_SIZE(ib_cq, softib_cq, ibcq),
};

const struct ib_device_ops softib_moderation_ops = {
	.modify_cq = softib_modify_cq,
};
