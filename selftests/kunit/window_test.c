// SPDX-License-Identifier: GPL-2.0
/* A connection's window, on modelled paths and under arbitrary credit reports. */

#include "../../ulp/io/window.c"

#include "fuzz.h"

/* Keep the window full on a path whose wire takes @message_us for each message. */
static void keep_full(struct ipor_window *window, u32 rtt_us, u32 message_us)
{
	u32 round;

	/* A window of 1 lasts only for one measurement. */
	for (round = 0; round < 50 || window->size == 1; round++)
		ipor_window_sample(window, window->size, NSEC_PER_USEC *
				   max(rtt_us + message_us, window->size * message_us));
}

static void saturate(struct ipor_window *window, u32 depth, u32 rtt_us, u32 message_us)
{
	*window = (struct ipor_window) {};
	ipor_window_init(window, depth);
	ipor_window_sample(window, 1, (rtt_us + message_us) * NSEC_PER_USEC);
	keep_full(window, rtt_us, message_us);
}

static void window_follows_a_path_that_grows_longer(struct kunit *test)
{
	struct ipor_window window;

	saturate(&window, 1019, 2, 50);
	keep_full(&window, 10000, 50);
	KUNIT_EXPECT_EQ(test, window.size, (2 * 10050 + 1000) / 50);
}

static void window_follows_rate_and_delay(struct kunit *test)
{
	struct ipor_window window;

	saturate(&window, 27, 2, 50);
	KUNIT_EXPECT_EQ(test, window.size, (2 * 52 + 1000) / 50);
	KUNIT_EXPECT_FALSE(test, window.long_path);

	saturate(&window, 27, 2, 5000);
	KUNIT_EXPECT_EQ(test, window.size, 4);

	saturate(&window, 1019, 10000, 50);
	KUNIT_EXPECT_EQ(test, window.size, (2 * 10050 + 1000) / 50);
	KUNIT_EXPECT_TRUE(test, window.long_path);
}

static void only_a_full_path_asks_for_a_deeper_ring(struct kunit *test)
{
	struct ipor_window window;

	saturate(&window, 27, 10000, 50);
	KUNIT_EXPECT_TRUE(test, ipor_window_is_cramped(&window));
	saturate(&window, 27, 2, 5);
	KUNIT_EXPECT_FALSE(test, ipor_window_is_cramped(&window));
	saturate(&window, 251, 10000, 100);
	KUNIT_EXPECT_FALSE(test, ipor_window_is_cramped(&window));
}

static void a_pause_leaves_the_least_credit(struct kunit *test)
{
	struct ipor_window window = {};

	ipor_window_init(&window, 27);
	KUNIT_EXPECT_TRUE(test, ipor_window_grant(&window, 100, 97, 20));
	ipor_window_lapse(&window, 100);
	KUNIT_EXPECT_EQ(test, ipor_window_limit(&window, 100), 100 + IPOR_MIN_CREDIT);

	KUNIT_EXPECT_TRUE(test, ipor_window_grant(&window, 100, 97, 4));
	ipor_window_lapse(&window, 100);
	KUNIT_EXPECT_EQ(test, ipor_window_limit(&window, 100), 101);
}

/* No report lets a sender overrun its ring, or stops one that has nothing out. */
static bool report_round(struct kunit *test, struct rnd_state *seed)
{
	u32 consumed = prandom_u32_state(seed) % 2 ? prandom_u32_state(seed) : -10;
	u32 head = consumed + prandom_u32_state(seed) % 40, count, credit;
	u32 report = 8 << 24 | ((consumed + prandom_u32_state(seed) % 40) & 0xffffff);
	struct ipor_window window = { .consumed = consumed, .credit = 8 };
	bool accepted;

	ipor_window_init(&window, 27);
	ipor_window_sample(&window, prandom_u32_state(seed) % 28, prandom_u32_state(seed));
	if (prandom_u32_state(seed) % 2)
		fuzz_damage(seed, &report, sizeof(report));
	count = report & 0xffffff;
	credit = report >> 24;

	accepted = ipor_window_grant(&window, head, count, credit);
	KUNIT_EXPECT_LE(test, window.consumed - consumed, head - consumed);
	KUNIT_EXPECT_EQ(test, window.consumed & 0xffffff, (accepted ? count : consumed) & 0xffffff);
	KUNIT_EXPECT_LE(test, (s32)(ipor_window_limit(&window, head) - head), 27);
	if (window.consumed == head)
		KUNIT_EXPECT_GT(test, (s32)(ipor_window_limit(&window, head) - head), 0);
	return accepted;
}

static void arbitrary_reports_are_refused_or_sound(struct kunit *test)
{
	fuzz(test, report_round);
}

static struct kunit_case ipor_window_cases[] = {
	KUNIT_CASE(window_follows_rate_and_delay),
	KUNIT_CASE(window_follows_a_path_that_grows_longer),
	KUNIT_CASE(only_a_full_path_asks_for_a_deeper_ring),
	KUNIT_CASE(a_pause_leaves_the_least_credit),
	KUNIT_CASE(arbitrary_reports_are_refused_or_sound),
	{}
};

static struct kunit_suite ipor_window_suite = {
	.name		= "ipor_window",
	.test_cases	= ipor_window_cases,
};

kunit_test_suite(ipor_window_suite);
