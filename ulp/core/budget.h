/* SPDX-License-Identifier: GPL-2.0 */
/* What the links on all ports of one device share out among themselves. */
#ifndef _IPOR_CORE_BUDGET_H
#define _IPOR_CORE_BUDGET_H

#include <linux/atomic.h>

enum ipor_resource {
	IPOR_RES_OUTBOUND,	/* connections */
	IPOR_RES_INBOUND,
	IPOR_RES_DESTS,		/* each may need an address handle */
	IPOR_NR_RESOURCES,
};

struct ipor_budget {
	atomic_t	nr_links;
	atomic_t	next_vector;
	atomic_t	used[IPOR_NR_RESOURCES];
};

void ipor_budget_add_link(struct ipor_budget *budget);
void ipor_budget_remove_link(struct ipor_budget *budget);
void ipor_budget_wait_unused(struct ipor_budget *budget);
unsigned int ipor_budget_allowance(const struct ipor_budget *budget,
				   enum ipor_resource resource, int total,
				   int own);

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
