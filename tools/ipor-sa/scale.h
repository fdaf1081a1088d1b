/* SPDX-License-Identifier: GPL-2.0 */
/* MTU, rate and packet lifetime: the values that a request gives with a selector. */
#ifndef IPOR_SA_SCALE_H
#define IPOR_SA_SCALE_H

#include <stdbool.h>
#include <stdint.h>

struct step {
	uint8_t code;
	const char *name;
};

/* Codes in ascending order. With no steps, each code is its own rank. */
struct scale {
	const struct step *steps;
	int count;
};

enum {
	MTU_1024 = 3,
	MTU_2048 = 4,
	RATE_10_GBPS = 3,
	RATE_1200_GBPS = 24,
};

extern const struct scale mtu_scale, rate_scale, lifetime_scale;

const char *scale_name(const struct scale *scale, uint8_t field);
int scale_code(const struct scale *scale, const char *name);

/* A wish is a record's field: a selector and a code. */
uint8_t wish_from_request(uint8_t field, uint64_t mask, uint64_t components);
uint8_t exactly(uint8_t field);
bool wish_is_valid(const struct scale *scale, uint8_t wish);
bool wish_accepts(const struct scale *scale, uint8_t wish, uint8_t field);
bool wish_grant(const struct scale *scale, uint8_t wish, uint8_t *field);

#endif
