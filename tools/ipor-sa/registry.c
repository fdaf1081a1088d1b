// SPDX-License-Identifier: GPL-2.0
#include <search.h>
#include <string.h>

#include "registry.h"
#include "util.h"

/* Balanced trees, because hosts choose the keys and could flood a hash chain. */
int gid_compare(const void *a, const void *b)
{
	return memcmp(a, b, GID_SIZE);
}

static void *find(void *const *tree, const uint8_t *gid)
{
	void **node = tfind(gid, tree, gid_compare);

	return node ? *node : NULL;
}

static void *add(void **tree, const uint8_t *gid, size_t size)
{
	void *object = allocated(calloc(1, size));

	memcpy(object, gid, GID_SIZE);
	allocated(tsearch(object, tree, gid_compare));
	return object;
}

static void discard(void **tree, void *object)
{
	tdelete(object, tree, gid_compare);
	free(object);
}

struct port *port_find(const struct registry *registry, const uint8_t *gid)
{
	return find(&registry->port_tree, gid);
}

struct group *group_find(const struct registry *registry, const uint8_t *mgid)
{
	return find(&registry->group_tree, mgid);
}

struct member *member_find(const struct group *group, const uint8_t *gid)
{
	return find(&group->member_tree, gid);
}

static uint16_t mlid_take(struct registry *registry, uint16_t wanted)
{
	uint64_t *taken = registry->mlids_taken;
	unsigned int index = wanted - FIRST_MLID;

	if (index >= MAX_GROUPS || taken[index / 64] & BIT(index % 64)) {
		for (index = 0; !~taken[index / 64]; index += 64)
			;
		index += ffsll(~taken[index / 64]) - 1;
	}
	taken[index / 64] |= BIT(index % 64);
	return FIRST_MLID + index;
}

static void mlid_release(struct registry *registry, uint16_t mlid)
{
	unsigned int index = mlid - FIRST_MLID;

	registry->mlids_taken[index / 64] &= ~BIT(index % 64);
}

/* The group gets the record's MLID if that is free, else the lowest free one. */
struct group *group_add(struct registry *registry, const struct umad_sa_mcmember_record *record)
{
	struct group *group = add(&registry->group_tree, record->mgid, sizeof(*group));

	group->record = *record;
	group->record.mlid = htobe16(mlid_take(registry, be16toh(record->mlid)));
	TAILQ_INIT(&group->members);
	TAILQ_INSERT_TAIL(&registry->groups, group, in_registry);
	registry->group_count++;
	return group;
}

static struct member *member_add(struct registry *registry, struct group *group,
				 const uint8_t *gid, uint16_t lid)
{
	struct member *member = add(&group->member_tree, gid, sizeof(*member));
	struct port *port = port_find(registry, gid);

	if (!port) {
		port = add(&registry->port_tree, gid, sizeof(*port));
		port->lid = lid;
	}
	member->port = port;
	member->group = group;
	TAILQ_INSERT_TAIL(&group->members, member, in_group);
	port->group_count++;
	group->member_count++;
	registry->member_count++;
	return member;
}

static void member_remove(struct registry *registry, struct member *member)
{
	struct group *group = member->group;

	if (!--member->port->group_count)
		discard(&registry->port_tree, member->port);
	group->member_count--;
	registry->member_count--;
	TAILQ_REMOVE(&group->members, member, in_group);
	TAILQ_REMOVE(&registry->members, member, by_age);
	discard(&group->member_tree, member);
}

void group_remove(struct registry *registry, struct group *group)
{
	while (!TAILQ_EMPTY(&group->members))
		member_remove(registry, TAILQ_FIRST(&group->members));
	mlid_release(registry, be16toh(group->record.mlid));
	registry->group_count--;
	TAILQ_REMOVE(&registry->groups, group, in_registry);
	discard(&registry->group_tree, group);
}

static void member_set_state(struct member *member, uint8_t join_state)
{
	member->group->full_member_count += !!(join_state & JOIN_STATE_FULL) -
					    !!(member->join_state & JOIN_STATE_FULL);
	member->join_state = join_state;
}

/* Adds JoinState bits and renews the lease. Returns all the bits now held. */
uint8_t member_join(struct registry *registry, struct group *group, const uint8_t *gid,
		    uint16_t lid, uint8_t join_state, int64_t now_ms)
{
	struct member *member = member_find(group, gid);

	if (member)
		TAILQ_REMOVE(&registry->members, member, by_age);
	else
		member = member_add(registry, group, gid, lid);
	TAILQ_INSERT_TAIL(&registry->members, member, by_age);
	member->renewed_ms = now_ms;
	member_set_state(member, member->join_state | join_state);
	return member->join_state;
}

/* Subtracts JoinState bits, and may free the member and its group. Returns the bits left. */
uint8_t member_leave(struct registry *registry, struct member *member, uint8_t join_state)
{
	uint8_t left = member->join_state & ~join_state;
	struct group *group = member->group;

	member_set_state(member, left);
	if (!group->full_member_count && !group->configured) {
		group_remove(registry, group);
		return 0;
	}
	if (!left)
		member_remove(registry, member);
	return left;
}

unsigned int registry_expire(struct registry *registry, int64_t renewed_before_ms)
{
	unsigned int count = 0;
	struct member *oldest;

	while ((oldest = TAILQ_FIRST(&registry->members)) &&
	       oldest->renewed_ms < renewed_before_ms) {
		member_leave(registry, oldest, oldest->join_state);
		count++;
	}
	return count;
}

void registry_init(struct registry *registry)
{
	*registry = (struct registry){};
	TAILQ_INIT(&registry->groups);
	TAILQ_INIT(&registry->members);
}

void registry_clear(struct registry *registry)
{
	while (!TAILQ_EMPTY(&registry->groups))
		group_remove(registry, TAILQ_FIRST(&registry->groups));
}
