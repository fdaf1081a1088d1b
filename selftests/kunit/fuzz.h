/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IPOR_FUZZ_H
#define _IPOR_FUZZ_H

#include <kunit/test.h>
#include <linux/prandom.h>

/* Makes one input, checks what the parser does, and says whether it accepted. */
typedef bool (*fuzz_round_t)(struct kunit *test, struct rnd_state *seed);

void fuzz(struct kunit *test, fuzz_round_t round);
void fuzz_damage(struct rnd_state *seed, void *data, size_t len);

#endif /* _IPOR_FUZZ_H */
