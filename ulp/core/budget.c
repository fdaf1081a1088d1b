// SPDX-License-Identifier: GPL-2.0
/* Counts a device's links, and what they use of it. */

#include <linux/minmax.h>
#include <linux/sched.h>
#include <linux/wait_bit.h>

#include "core/budget.h"

/**
 * ipor_budget_add_link() - count a link, which keeps the device from going
 * @budget: the device's budget
 */
void ipor_budget_add_link(struct ipor_budget *budget)
{
	atomic_inc(&budget->nr_links);
}

/**
 * ipor_budget_remove_link() - end a link's last use of the device
 * @budget: the device's budget
 */
void ipor_budget_remove_link(struct ipor_budget *budget)
{
	if (atomic_dec_and_test(&budget->nr_links))
		wake_up_var(&budget->nr_links);
}

/**
 * ipor_budget_wait_unused() - wait until the device's last link is destroyed
 * @budget: the device's budget
 */
void ipor_budget_wait_unused(struct ipor_budget *budget)
{
	wait_var_event(&budget->nr_links,
		       !atomic_read_acquire(&budget->nr_links));
}

/**
 * ipor_budget_allowance() - find how much of a resource a link may have
 * @budget: the device's budget
 * @resource: which one
 * @total: the device's limit
 * @own: what the link has now
 *
 * Return: what the other links leave, but at least half of an equal share, so
 * that no link can starve another.
 */
unsigned int ipor_budget_allowance(const struct ipor_budget *budget,
				   enum ipor_resource resource, int total,
				   int own)
{
	int others = max(atomic_read(&budget->used[resource]) - own, 0);

	return max(total - others,
		   total / (2 * atomic_read(&budget->nr_links)));
}
