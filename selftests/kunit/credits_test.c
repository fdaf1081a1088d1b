// SPDX-License-Identifier: GPL-2.0
/* A sender's credit, after a pause and under arbitrary reports. */

#include "rc/credits.h"

#include "fuzz.h"

/* How many more messages the credit allows, after @sent */
static u32 allowed(const struct ipor_credits *credits, u32 sent)
{
	u32 more = 0;

	while (ipor_credits_allow(credits, sent + more))
		more++;
	return more;
}

static void a_pause_leaves_the_least_credit(struct kunit *test)
{
	struct ipor_credits credits = {};

	KUNIT_EXPECT_TRUE(test, ipor_credits_take_report(&credits, 100, 20 << 24 | 97));
	KUNIT_EXPECT_EQ(test, allowed(&credits, 100), 17);
	ipor_credits_lapse(&credits, 100);
	KUNIT_EXPECT_EQ(test, allowed(&credits, 100), IPOR_MIN_CREDIT);

	KUNIT_EXPECT_TRUE(test, ipor_credits_take_report(&credits, 100, 4 << 24 | 97));
	ipor_credits_lapse(&credits, 100);
	KUNIT_EXPECT_EQ(test, allowed(&credits, 100), 1);
}

/* No report counts what was never sent, or stops a sender that has nothing out. */
static bool report_round(struct kunit *test, struct rnd_state *seed)
{
	u32 consumed = prandom_u32_state(seed) % 2 ? prandom_u32_state(seed) : -10;
	u32 report = 8 << 24 | ((consumed + prandom_u32_state(seed) % 40) & 0xffffff);
	struct ipor_credits credits = { .consumed = consumed, .credit = 8 };
	u32 sent = consumed + prandom_u32_state(seed) % 40;
	bool accepted;

	if (prandom_u32_state(seed) % 2)
		fuzz_damage(seed, &report, sizeof(report));

	accepted = ipor_credits_take_report(&credits, sent, report);
	KUNIT_EXPECT_LE(test, credits.consumed - consumed, sent - consumed);
	KUNIT_EXPECT_EQ(test, credits.consumed & 0xffffff,
			(accepted ? report : consumed) & 0xffffff);
	KUNIT_EXPECT_LE(test, allowed(&credits, sent), accepted ? report >> 24 : 8);
	if (credits.consumed == sent)
		KUNIT_EXPECT_GT(test, allowed(&credits, sent), 0);
	return accepted;
}

static void arbitrary_reports_are_refused_or_sound(struct kunit *test)
{
	fuzz(test, report_round);
}

static struct kunit_case ipor_credits_cases[] = {
	KUNIT_CASE(a_pause_leaves_the_least_credit),
	KUNIT_CASE(arbitrary_reports_are_refused_or_sound),
	{}
};

static struct kunit_suite ipor_credits_suite = {
	.name		= "ipor_credits",
	.test_cases	= ipor_credits_cases,
};

kunit_test_suite(ipor_credits_suite);
