// SPDX-License-Identifier: GPL-2.0
/* The search for a delay of interrupts, on loads whose rates are known. */

#include <kunit/test.h>

#include "io/tuner.h"

#define SAMPLES	2000

/* Each level's rate */
static const u64 deep_queue[IPOR_TUNER_LEVELS] = { 500, 800, 1000 };
static const u64 full_wire[IPOR_TUNER_LEVELS] = { 1000, 1000, 1000 };
static const u64 round_trips[IPOR_TUNER_LEVELS] = { 1000, 700, 350 };
static const u64 long_answers[IPOR_TUNER_LEVELS] = { 600, 1000, 750 };

/* Returns how many of the @samples were taken at @level. */
static int samples_at(struct ipor_tuner *tuner, const u64 *rates, int samples, int level)
{
	int count = 0;

	while (samples--) {
		count += tuner->level == level;
		ipor_tuner_step(tuner, rates[tuner->level]);
	}
	return count;
}

static void a_load_that_loses_nothing_gets_the_longest_delay(struct kunit *test)
{
	struct ipor_tuner deep = {}, full = {};

	KUNIT_EXPECT_GT(test, samples_at(&deep, deep_queue, SAMPLES, 2), SAMPLES * 9 / 10);
	KUNIT_EXPECT_GT(test, samples_at(&full, full_wire, SAMPLES, 2), SAMPLES * 9 / 10);
}

static void round_trips_are_seldom_delayed(struct kunit *test)
{
	struct ipor_tuner tuner = {};

	KUNIT_EXPECT_GT(test, samples_at(&tuner, round_trips, SAMPLES, 0), SAMPLES * 98 / 100);
}

static void a_best_level_in_the_middle_is_kept(struct kunit *test)
{
	struct ipor_tuner tuner = {};

	KUNIT_EXPECT_GT(test, samples_at(&tuner, long_answers, SAMPLES, 1), SAMPLES * 9 / 10);
}

/* The new load's rate is a third of the old one's, which ends the pause. */
static void round_trips_after_a_deep_queue_lose_the_delay_at_once(struct kunit *test)
{
	struct ipor_tuner tuner;
	int before;

	for (before = 100; before < 100 + IPOR_TUNER_MAX_PAUSE; before++) {
		tuner = (struct ipor_tuner) {};
		samples_at(&tuner, deep_queue, before, 0);
		KUNIT_EXPECT_GT(test, samples_at(&tuner, round_trips, 6, 0), 0);
	}
}

static void a_load_without_bytes_seldom_changes_the_delay(struct kunit *test)
{
	static const u64 probes[IPOR_TUNER_LEVELS] = {};
	struct ipor_tuner tuner = {};

	KUNIT_EXPECT_GT(test, samples_at(&tuner, probes, SAMPLES, 2), SAMPLES * 9 / 10);
}

static struct kunit_case ipor_tuner_cases[] = {
	KUNIT_CASE(a_load_that_loses_nothing_gets_the_longest_delay),
	KUNIT_CASE(round_trips_are_seldom_delayed),
	KUNIT_CASE(a_best_level_in_the_middle_is_kept),
	KUNIT_CASE(round_trips_after_a_deep_queue_lose_the_delay_at_once),
	KUNIT_CASE(a_load_without_bytes_seldom_changes_the_delay),
	{}
};

static struct kunit_suite ipor_tuner_suite = {
	.name		= "ipor_tuner",
	.test_cases	= ipor_tuner_cases,
};

kunit_test_suite(ipor_tuner_suite);
