/* SPDX-License-Identifier: GPL-2.0 */
/* Counted address handles. A device may read one until the send completes. */
#ifndef _IPOR_CORE_AH_H
#define _IPOR_CORE_AH_H

#include <linux/llist.h>
#include <rdma/ib_verbs.h>

struct ipor_ctx;

/* Destroys a port's unused handles, since some devices sleep to do that. */
struct ipor_ah_reaper {
	struct llist_head	unused;
	struct work_struct	work;
};

/* Senders find it under RCU. */
struct ipor_ah {
	struct ib_ah		*ibah;
	struct ipor_ah_reaper	*reaper;
	refcount_t		refs;
	u8			sl;
	u8			rate;	/* an enum ib_rate */
	struct llist_node	unused;
};

void ipor_ah_reaper_init(struct ipor_ah_reaper *reaper);
void ipor_ah_reaper_flush(struct ipor_ah_reaper *reaper);

struct ipor_ah *ipor_ah_create(struct ipor_ctx *ctx, struct rdma_ah_attr *attr);
void ipor_ah_put(struct ipor_ah *ah);

static inline bool ipor_ah_tryget(struct ipor_ah *ah)
{
	return refcount_inc_not_zero(&ah->refs);
}

static inline struct ipor_ah *ipor_ah_get(struct ipor_ah *ah)
{
	refcount_inc(&ah->refs);
	return ah;
}

#endif /* _IPOR_CORE_AH_H */
