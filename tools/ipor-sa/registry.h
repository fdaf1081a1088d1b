/* SPDX-License-Identifier: GPL-2.0 */
/* Who has joined what. Enforces no policy but that a group needs a full member. */
#ifndef IPOR_SA_REGISTRY_H
#define IPOR_SA_REGISTRY_H

#include <stdbool.h>
#include <sys/queue.h>
#include <infiniband/umad_sa_mcm.h>

#include "config.h"

#define GID_SIZE	16
#define FIRST_MLID	0xc000
#define JOIN_STATE_FULL	(UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER | \
			 UMAD_SA_MCM_JOIN_STATE_SEND_ONLY_FULL_MEMBER)

/* Each of these three starts with the GID that it is looked up by. */
struct port {
	uint8_t gid[GID_SIZE];
	uint16_t lid;			/* 0 on RoCE */
	unsigned int group_count;
};

struct member {
	uint8_t gid[GID_SIZE];
	uint8_t join_state;
	int64_t renewed_ms;
	struct port *port;
	struct group *group;

	TAILQ_ENTRY(member) in_group, by_age;
};

TAILQ_HEAD(member_list, member);

struct group {
	struct umad_sa_mcmember_record record;
	bool configured;
	unsigned int member_count;
	unsigned int full_member_count;
	void *member_tree;
	struct member_list members;

	TAILQ_ENTRY(group) in_registry;
};

TAILQ_HEAD(group_list, group);

struct registry {
	void *port_tree;
	void *group_tree;
	struct group_list groups;
	struct member_list members;	/* longest unrenewed first */
	unsigned int group_count;
	unsigned int member_count;
	uint64_t mlids_taken[MAX_GROUPS / 64 + 1];
};

int gid_compare(const void *a, const void *b);

void registry_init(struct registry *registry);
void registry_clear(struct registry *registry);
unsigned int registry_expire(struct registry *registry, int64_t renewed_before_ms);

struct port *port_find(const struct registry *registry, const uint8_t *gid);

struct group *group_find(const struct registry *registry, const uint8_t *mgid);
struct group *group_add(struct registry *registry, const struct umad_sa_mcmember_record *record);
void group_remove(struct registry *registry, struct group *group);

struct member *member_find(const struct group *group, const uint8_t *gid);
uint8_t member_join(struct registry *registry, struct group *group, const uint8_t *gid,
		    uint16_t lid, uint8_t join_state, int64_t now_ms);
uint8_t member_leave(struct registry *registry, struct member *member, uint8_t join_state);

#endif
