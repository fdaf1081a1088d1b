// SPDX-License-Identifier: GPL-2.0
/* Counted address handles. */

#include "core/ctx.h"

/**
 * ipor_ah_create() - create an address handle in the port's protection domain
 * @ctx: the link's context
 * @attr: its address
 *
 * Return: the handle with one reference, or an ERR_PTR().
 */
struct ipor_ah *ipor_ah_create(struct ipor_ctx *ctx, struct rdma_ah_attr *attr)
{
	struct ib_ah *ibah;
	struct ipor_ah *ah;

	ah = kzalloc(sizeof(*ah), GFP_KERNEL);
	if (!ah)
		return ERR_PTR(-ENOMEM);

	ibah = ipor_verb_ptr(ctx, rdma_create_ah, ctx->pd, attr,
			     RDMA_CREATE_AH_SLEEPABLE);
	if (IS_ERR(ibah)) {
		kfree(ah);
		return ERR_CAST(ibah);
	}
	ah->ibah = ibah;
	ah->sl = rdma_ah_get_sl(attr);
	ah->rate = rdma_ah_get_static_rate(attr);
	ah->reaper = &ctx->port->reaper;
	refcount_set(&ah->refs, 1);
	return ah;
}

/**
 * ipor_ah_put() - drop a reference
 * @ah: the handle, or NULL
 *
 * Context: Any.
 */
void ipor_ah_put(struct ipor_ah *ah)
{
	struct ipor_ah_reaper *reaper;

	if (!ah || !refcount_dec_and_test(&ah->refs))
		return;

	reaper = ah->reaper;
	llist_add(&ah->unused, &reaper->unused);
	queue_work(system_dfl_wq, &reaper->work);
}

static void ipor_ah_reap(struct work_struct *work)
{
	struct ipor_ah_reaper *reaper =
		container_of(work, typeof(*reaper), work);
	struct llist_node *unused = llist_del_all(&reaper->unused);
	struct ipor_ah *ah, *next;

	/* A sender may still use a handle that it found without a reference. */
	synchronize_rcu();
	llist_for_each_entry_safe(ah, next, unused, unused) {
		rdma_destroy_ah(ah->ibah, RDMA_DESTROY_AH_SLEEPABLE);
		kfree(ah);
		cond_resched();
	}
}

void ipor_ah_reaper_init(struct ipor_ah_reaper *reaper)
{
	init_llist_head(&reaper->unused);
	INIT_WORK(&reaper->work, ipor_ah_reap);
}

void ipor_ah_reaper_flush(struct ipor_ah_reaper *reaper)
{
	flush_work(&reaper->work);
}
