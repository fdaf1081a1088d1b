// SPDX-License-Identifier: GPL-2.0
/* How the links on one device share out what it has. */

#include <kunit/test.h>

#include "../../ulp/core/budget.h"

#define TOTAL	120

/* A link that has nothing takes what it may, as slots and destinations do. */
static int take_all(struct ipor_budget *budget, enum ipor_resource resource)
{
	int own = 0;

	while (own < ipor_budget_allowance(budget, resource, TOTAL, own)) {
		ipor_budget_charge(budget, resource, 1);
		own++;
	}
	return own;
}

static void idle_links_leave_everything_to_a_busy_one(struct kunit *test)
{
	struct ipor_budget budget = { .nr_links = ATOMIC_INIT(3) };

	KUNIT_EXPECT_EQ(test, take_all(&budget, IPOR_RES_OUTBOUND), TOTAL);
	KUNIT_EXPECT_EQ(test, take_all(&budget, IPOR_RES_INBOUND), TOTAL);
}

static void link_gets_what_others_leave(struct kunit *test)
{
	struct ipor_budget budget = { .nr_links = ATOMIC_INIT(2) };

	ipor_budget_charge(&budget, IPOR_RES_OUTBOUND, 50);
	KUNIT_EXPECT_EQ(test, take_all(&budget, IPOR_RES_OUTBOUND), TOTAL - 50);
}

static void greedy_link_starves_no_other(struct kunit *test)
{
	struct ipor_budget budget;
	int links, i;

	for (links = 2; links <= TOTAL / 2; links++) {
		budget = (struct ipor_budget) { .nr_links = ATOMIC_INIT(links) };
		for (i = 0; i < links; i++)
			KUNIT_EXPECT_GT(test, take_all(&budget, IPOR_RES_DESTS), 0);
		KUNIT_EXPECT_LE(test, atomic_read(&budget.used[IPOR_RES_DESTS]), TOTAL * 3 / 2);
	}
}

static struct kunit_case ipor_budget_cases[] = {
	KUNIT_CASE(idle_links_leave_everything_to_a_busy_one),
	KUNIT_CASE(link_gets_what_others_leave),
	KUNIT_CASE(greedy_link_starves_no_other),
	{}
};

static struct kunit_suite ipor_budget_suite = {
	.name		= "ipor_budget",
	.test_cases	= ipor_budget_cases,
};

kunit_test_suite(ipor_budget_suite);
