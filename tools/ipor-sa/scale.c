// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <infiniband/umad_sa.h>

#include "scale.h"
#include "util.h"

#define CODE_ON_EVERY_SCALE 2

static const struct step mtus[] = {
	{ 1, "256" }, { 2, "512" }, { 3, "1024" }, { 4, "2048" }, { 5, "4096" },
	{ 6, "8192" }, { 7, "10240" },
};

/* Ordered by payload: the rates with 8b/10b coding carry 80% of their name. */
static const struct step rates[] = {
	{ 2, "2.5" }, { 5, "5" }, { 3, "10" }, { 11, "14" }, { 6, "20" }, { 4, "30" },
	{ 15, "25" }, { 19, "28" }, { 7, "40" }, { 8, "60" }, { 20, "50" }, { 12, "56" },
	{ 9, "80" }, { 10, "120" }, { 16, "100" }, { 13, "112" }, { 14, "168" },
	{ 17, "200" }, { 18, "300" }, { 21, "400" }, { 22, "600" }, { 23, "800" },
	{ 24, "1200" },
};

const struct scale mtu_scale = { mtus, ARRAY_SIZE(mtus) };
const struct scale rate_scale = { rates, ARRAY_SIZE(rates) };
const struct scale lifetime_scale;

static int selector(uint8_t wish)
{
	return wish >> UMAD_SA_SELECTOR_SHIFT;
}

/* Steps rank from 1; a code that is not on the scale ranks -1. */
static int rank(const struct scale *scale, uint8_t field)
{
	uint8_t code = umad_sa_get_rate_mtu_or_life(field);

	if (!scale->steps)
		return code;
	for (int i = 0; i < scale->count; i++)
		if (scale->steps[i].code == code)
			return i + 1;
	return -1;
}

const char *scale_name(const struct scale *scale, uint8_t field)
{
	return scale->steps[rank(scale, field) - 1].name;
}

int scale_code(const struct scale *scale, const char *name)
{
	for (int i = 0; i < scale->count; i++)
		if (!strcmp(scale->steps[i].name, name))
			return scale->steps[i].code;
	return -1;
}

/* A request that lacks the selector or the value takes the best there is. */
uint8_t wish_from_request(uint8_t field, uint64_t mask, uint64_t components)
{
	if ((mask & components) == components)
		return field;
	return umad_sa_set_rate_mtu_or_life(UMAD_SA_SELECTOR_LARGEST_AVAIL, CODE_ON_EVERY_SCALE);
}

uint8_t exactly(uint8_t field)
{
	return umad_sa_set_rate_mtu_or_life(UMAD_SA_SELECTOR_EXACTLY, field);
}

bool wish_is_valid(const struct scale *scale, uint8_t wish)
{
	return rank(scale, wish) >= 0;
}

bool wish_accepts(const struct scale *scale, uint8_t wish, uint8_t field)
{
	switch (selector(wish)) {
	case UMAD_SA_SELECTOR_GREATER_THAN:
		return rank(scale, field) > rank(scale, wish);
	case UMAD_SA_SELECTOR_LESS_THAN:
		return rank(scale, field) < rank(scale, wish);
	case UMAD_SA_SELECTOR_EXACTLY:
		return rank(scale, field) == rank(scale, wish);
	default:
		return true;
	}
}

/* Lowers @field, the most that is on offer, until @wish accepts it. */
bool wish_grant(const struct scale *scale, uint8_t wish, uint8_t *field)
{
	int step = rank(scale, *field);

	while (!wish_accepts(scale, wish, *field)) {
		if (--step < 1)
			return false;
		*field = exactly(scale->steps ? scale->steps[step - 1].code : step);
	}
	return true;
}
