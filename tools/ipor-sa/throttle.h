/* SPDX-License-Identifier: GPL-2.0 */
/* Bounds the work that the fabric can ask for in each second. */
#ifndef IPOR_SA_THROTTLE_H
#define IPOR_SA_THROTTLE_H

#include <stdbool.h>
#include <stdint.h>

struct throttle {
	int64_t second;
	void *sender_tree;
	unsigned int sender_count;
	int64_t records_owed;
};

void throttle_advance(struct throttle *throttle, int64_t now_ms);
void throttle_clear(struct throttle *throttle);
bool throttle_admit_request(struct throttle *throttle, const uint8_t *sender, uint64_t limit);
bool throttle_admit_table(const struct throttle *throttle);
void throttle_charge_table(struct throttle *throttle, unsigned int records);

#endif
