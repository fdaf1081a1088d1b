// SPDX-License-Identifier: GPL-2.0
#include <search.h>
#include <string.h>

#include "registry.h"
#include "throttle.h"
#include "util.h"

#define MAX_SENDERS_PER_SECOND	65536

/*
 * The kernel keeps each table until its receiver acknowledges it, so one
 * short request can pin megabytes. All senders share this budget.
 */
#define RECORDS_PER_SECOND	262144
#define MIN_RECORDS_PER_TABLE	64

struct sender {
	uint8_t address[GID_SIZE];
	uint64_t requests;
};

void throttle_clear(struct throttle *throttle)
{
	tdestroy(throttle->sender_tree, free);
	throttle->sender_tree = NULL;
	throttle->sender_count = 0;
}

void throttle_advance(struct throttle *throttle, int64_t now_ms)
{
	int64_t passed = now_ms / 1000 - throttle->second;

	if (!passed)
		return;
	throttle->second += passed;
	throttle->records_owed -= passed * RECORDS_PER_SECOND;
	if (throttle->records_owed < 0)
		throttle->records_owed = 0;
	throttle_clear(throttle);
}

bool throttle_admit_request(struct throttle *throttle, const uint8_t *address, uint64_t limit)
{
	struct sender **node = tfind(address, &throttle->sender_tree, gid_compare);

	if (!node) {
		struct sender *sender;

		if (throttle->sender_count == MAX_SENDERS_PER_SECOND)
			return false;
		sender = allocated(calloc(1, sizeof(*sender)));
		memcpy(sender->address, address, GID_SIZE);
		node = allocated(tsearch(sender, &throttle->sender_tree, gid_compare));
		throttle->sender_count++;
	}
	return ++(*node)->requests <= limit;
}

bool throttle_admit_table(const struct throttle *throttle)
{
	return throttle->records_owed < RECORDS_PER_SECOND;
}

void throttle_charge_table(struct throttle *throttle, unsigned int records)
{
	throttle->records_owed += records > MIN_RECORDS_PER_TABLE ? records : MIN_RECORDS_PER_TABLE;
}
