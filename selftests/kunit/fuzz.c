// SPDX-License-Identifier: GPL-2.0
/* Seeded random input. */

#include <linux/module.h>

#include "fuzz.h"

static unsigned int fuzz_seed = 1;
module_param(fuzz_seed, uint, 0);
MODULE_PARM_DESC(fuzz_seed, "Picks the random inputs");

static unsigned int fuzz_count = 10000;
module_param(fuzz_count, uint, 0);
MODULE_PARM_DESC(fuzz_count, "Random inputs for each parser");

void fuzz(struct kunit *test, fuzz_round_t round)
{
	unsigned int i, accepted = 0;
	struct rnd_state seed;

	prandom_seed_state(&seed, fuzz_seed);
	for (i = 0; i < fuzz_count && test->status != KUNIT_FAILURE; i++) {
		accepted += round(test, &seed);
		cond_resched();
	}

	/* A run that accepts nearly all or nearly none has not explored much. */
	KUNIT_EXPECT_GT(test, accepted, i / 100);
	KUNIT_EXPECT_GT(test, i - accepted, i / 100);
}

/* Overwrite up to seven bytes, half of the time with an extreme. */
void fuzz_damage(struct rnd_state *seed, void *data, size_t len)
{
	u32 count = prandom_u32_state(seed) % 8, value;

	while (count--) {
		value = prandom_u32_state(seed);
		((u8 *)data)[(value >> 10) % len] = value & BIT(9) ? value : -!(value & BIT(8));
	}
}
