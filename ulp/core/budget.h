/* SPDX-License-Identifier: GPL-2.0 */
/* What the links on all ports of one device share out among themselves. */
#ifndef _IPOR_CORE_BUDGET_H
#define _IPOR_CORE_BUDGET_H

#include <linux/atomic.h>
#include <linux/minmax.h>

enum ipor_resource {
	IPOR_RES_OUTBOUND,	/* connections */
	IPOR_RES_INBOUND,
	IPOR_RES_DESTS,		/* each may need an address handle */
	IPOR_NR_RESOURCES,
};

struct ipor_budget {
	atomic_t	nr_links;	/* the device cannot go before them */
	atomic_t	next_vector;
	atomic_t	used[IPOR_NR_RESOURCES];
};

/*
 * How much of the device's @total may a link have, which has @own now? It gets
 * what the others leave, but at least half of an equal share, so that no link
 * can starve another.
 */
static inline unsigned int
ipor_budget_allowance(const struct ipor_budget *budget,
		      enum ipor_resource resource, int total, int own)
{
	int others = max(atomic_read(&budget->used[resource]) - own, 0);

	return max(total - others,
		   total / (2 * atomic_read(&budget->nr_links)));
}

static inline void ipor_budget_charge(struct ipor_budget *budget,
				      enum ipor_resource resource, int count)
{
	atomic_add(count, &budget->used[resource]);
}

/* All UD traffic arrives on a link's queue 0, so each link starts elsewhere. */
static inline unsigned int ipor_budget_next_vector(struct ipor_budget *budget)
{
	return atomic_fetch_inc(&budget->next_vector);
}

#endif /* _IPOR_CORE_BUDGET_H */
