// SPDX-License-Identifier: GPL-2.0
/* Counted address handles. Hardware may read one until the send completes. */

#include "dest.h"

struct ipor_ah *ipor_ah_create(struct ipor_link *link, struct rdma_ah_attr *attr)
{
	struct ipor_ah *ah;

	ah = kzalloc(sizeof(*ah), GFP_KERNEL);
	if (!ah)
		return NULL;

	ah->ah = rdma_create_ah(link->pd, attr, RDMA_CREATE_AH_SLEEPABLE);
	if (IS_ERR(ah->ah)) {
		kfree(ah);
		return NULL;
	}
	ah->link = link;
	refcount_set(&ah->refs, 1);
	return ah;
}

/* Some devices sleep to destroy one, so leave that to the worker. */
void ipor_ah_put(struct ipor_ah *ah)
{
	struct ipor_link *link;

	if (!ah || !refcount_dec_and_test(&ah->refs))
		return;

	link = ah->link;
	llist_add(&ah->dead, &link->dead_ahs);
	ipor_wake(link, IPOR_EVENT_OTHER);
}

void ipor_ah_reap(struct ipor_link *link)
{
	struct ipor_ah *ah, *next;

	llist_for_each_entry_safe(ah, next, llist_del_all(&link->dead_ahs), dead) {
		rdma_destroy_ah(ah->ah, RDMA_DESTROY_AH_SLEEPABLE);
		/* A sender may have found it, and is about to fail to hold it. */
		kfree_rcu(ah, rcu);
	}
}
