/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IPOR_SA_CONFIG_H
#define IPOR_SA_CONFIG_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define CONFIG_MAX_BYTES	1048576
#define MAX_DOMAINS		1024
#define MAX_GROUPS		16383	/* one for each multicast LID */
#define PKEY_FULL_MEMBER	0x8000

struct domain {
	uint64_t pkey;		/* with PKEY_FULL_MEMBER */
	uint64_t mtu;		/* a code; 0 leaves it to the fabric */
	uint64_t rate;		/* likewise */
	uint64_t qkey;
	uint64_t sl;
	uint64_t tclass;
};

struct config {
	uint64_t lease;		/* seconds */
	uint64_t sa_key;
	uint64_t max_groups;
	uint64_t max_members;
	uint64_t max_groups_per_port;
	uint64_t max_requests_per_second;
	unsigned int domain_count;
	struct domain domains[MAX_DOMAINS];
};

/* These two explain a failure on @errors, and leave @config undefined then. */
bool config_parse(struct config *config, const char *name, const char *text, size_t size,
		  FILE *errors);
bool config_read(struct config *config, const char *path, FILE *errors);

void config_print(const struct config *config, FILE *out);
const struct domain *config_domain(const struct config *config, uint16_t pkey);

#endif
