/* SPDX-License-Identifier: GPL-2.0 */
/* The administrator proper: MADs in, MADs out, with no I/O and no clock. */
#ifndef IPOR_SA_SA_H
#define IPOR_SA_SA_H

#include <stddef.h>

#include "config.h"
#include "registry.h"
#include "throttle.h"

#define SA_STATUS(name)	(UMAD_SA_STATUS_##name << 8)
#define SA_HEADER_SIZE	offsetof(struct umad_sa_packet, data)

enum counter {
	COUNT_RECEIVED,
	COUNT_REFUSED,
	COUNT_MALFORMED,
	COUNT_WRONG_KEY,
	COUNT_THROTTLED,
	COUNT_OVER_LIMIT,
	COUNT_UNDELIVERED,
	COUNT_EXPIRED,
	COUNTERS
};

struct fabric {
	bool is_roce;
	uint8_t subnet_prefix[8];	/* InfiniBand only */
};

struct sa {
	struct fabric fabric;
	struct config config;
	struct registry registry;
	struct throttle throttle;
	uint32_t mgids_assigned;
	int64_t now_ms;
	uint64_t counters[COUNTERS];
};

/* One request, and the records that answer it. */
struct exchange {
	const ib_mad_addr_t *sender;
	uint8_t method;
	bool trusted;
	uint64_t mask;
	const void *record;

	FILE *answer;
	unsigned int answer_count;
	uint32_t answer_modifier;
	unsigned int records_walked;
};

static inline bool method_is_query(uint8_t method)
{
	return method == UMAD_METHOD_GET || method == UMAD_SA_METHOD_GET_TABLE;
}

/* sa.c */
void sa_init(struct sa *sa, const struct fabric *fabric);
void sa_destroy(struct sa *sa);
void sa_advance(struct sa *sa, int64_t now_ms);
struct ib_user_mad *sa_answer(struct sa *sa, const struct ib_user_mad *request, size_t size,
			      size_t *reply_size);
void exchange_add(struct exchange *exchange, const void *record, size_t size);

/* domain.c */
bool sa_configure(struct sa *sa, const struct config *config, FILE *errors);
struct group *domain_broadcast_group(const struct sa *sa, uint16_t pkey);
bool mgid_is_ipoib(const uint8_t *mgid);
void mgid_to_broadcast(const uint8_t *mgid, uint8_t *broadcast);

/* mcmember.c and path.c: these return a MAD status. */
uint16_t mcmember_serve(struct sa *sa, struct exchange *exchange);
uint16_t path_serve(struct sa *sa, struct exchange *exchange);

#endif
