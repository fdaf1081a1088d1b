/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IPOR_SA_UTIL_H
#define IPOR_SA_UTIL_H

#include <err.h>
#include <stdlib.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define BIT(n)			(1ULL << (n))

/* Every table is bounded, so only a starved host gets here without memory. */
static inline void *allocated(void *memory)
{
	if (!memory)
		errx(EXIT_FAILURE, "out of memory");
	return memory;
}

#endif
