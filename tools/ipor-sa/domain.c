// SPDX-License-Identifier: GPL-2.0
/* A domain is an IPoIB broadcast group, and the groups that take their values from it. */
#include <string.h>

#include "sa.h"
#include "scale.h"

struct fabric_defaults {
	uint8_t mtu;
	uint8_t rate;
	uint8_t lifetime;
	uint8_t hop_limit;
};

/*
 * 1024 bytes fit any Ethernet, adapters hold their senders to the rate, and
 * RoCE v2 needs a hop limit even for one hop.
 */
static const struct fabric_defaults roce_defaults = { MTU_1024, RATE_1200_GBPS, 13, 64 };
static const struct fabric_defaults ib_defaults = { MTU_2048, RATE_10_GBPS, 18, 0 };

static const uint8_t broadcast_template[GID_SIZE] = {
	0xff, 0x12, 0x40, 0x1b, [12] = 0xff, 0xff, 0xff, 0xff
};

bool mgid_is_ipoib(const uint8_t *mgid)
{
	return (mgid[2] == 0x40 || mgid[2] == 0x60) && mgid[3] == 0x1b;
}

/* The broadcast group with the scope and P_Key of an IPoIB MGID. */
void mgid_to_broadcast(const uint8_t *mgid, uint8_t *broadcast)
{
	memcpy(broadcast, broadcast_template, GID_SIZE);
	broadcast[1] = 0x10 | (mgid[1] & 0x0f);
	memcpy(&broadcast[4], &mgid[4], sizeof(__be16));
}

static void pkey_to_broadcast(uint16_t pkey, uint8_t *broadcast)
{
	__be16 full = htobe16(pkey | PKEY_FULL_MEMBER);

	memcpy(broadcast, broadcast_template, GID_SIZE);
	memcpy(&broadcast[4], &full, sizeof(full));
}

struct group *domain_broadcast_group(const struct sa *sa, uint16_t pkey)
{
	uint8_t mgid[GID_SIZE];
	struct group *group;

	pkey_to_broadcast(pkey, mgid);
	group = group_find(&sa->registry, mgid);
	return group && group->configured ? group : NULL;
}

static struct umad_sa_mcmember_record broadcast_record(const struct sa *sa,
						       const struct domain *domain)
{
	const struct fabric_defaults *defaults = sa->fabric.is_roce ? &roce_defaults : &ib_defaults;
	struct umad_sa_mcmember_record record = {
		.qkey = htobe32(domain->qkey),
		.mtu = exactly(domain->mtu ?: defaults->mtu),
		.tclass = domain->tclass,
		.pkey = htobe16(domain->pkey),
		.rate = exactly(domain->rate ?: defaults->rate),
		.pkt_life = exactly(defaults->lifetime),
		/* The helper shifts a promoted int, which overflows from SL 8. */
		.sl_flow_hop = htobe32(domain->sl << 28 | defaults->hop_limit),
		.scope_state = umad_sa_mcm_set_scope_state(UMAD_SA_MCM_ADDR_SCOPE_LINK_LOCAL,
							   UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER),
	};

	pkey_to_broadcast(domain->pkey, record.mgid);
	return record;
}

static void follow_domain(const struct sa *sa, struct group *group, const struct domain *domain)
{
	struct umad_sa_mcmember_record broadcast = broadcast_record(sa, domain);

	group->record.qkey = broadcast.qkey;
	group->record.mtu = broadcast.mtu;
	group->record.tclass = broadcast.tclass;
	group->record.rate = broadcast.rate;
	group->record.sl_flow_hop = broadcast.sl_flow_hop;
}

static bool has_mlids_for(const struct sa *sa, const struct config *config)
{
	unsigned int needed = config->domain_count;
	const struct group *group;

	TAILQ_FOREACH(group, &sa->registry.groups, in_registry)
		needed += !group->configured && config_domain(config, be16toh(group->record.pkey));
	return needed <= MAX_GROUPS;
}

/* Puts @config into force, or changes nothing and says why on @errors. */
bool sa_configure(struct sa *sa, const struct config *config, FILE *errors)
{
	struct group *group, *next;

	if (!has_mlids_for(sa, config)) {
		fprintf(errors, "no multicast LID is free for a new domain\n");
		return false;
	}

	for (group = TAILQ_FIRST(&sa->registry.groups); group; group = next) {
		uint16_t pkey = be16toh(group->record.pkey);
		const struct domain *domain = config_domain(config, pkey);

		next = TAILQ_NEXT(group, in_registry);
		if (!domain)
			group_remove(&sa->registry, group);
		else if (mgid_is_ipoib(group->record.mgid) &&
			 memcmp(domain, config_domain(&sa->config, pkey), sizeof(*domain)))
			follow_domain(sa, group, domain);
	}

	for (unsigned int i = 0; i < config->domain_count; i++) {
		struct umad_sa_mcmember_record record = broadcast_record(sa, &config->domains[i]);

		if (!group_find(&sa->registry, record.mgid))
			group_add(&sa->registry, &record)->configured = true;
	}
	sa->config = *config;
	return true;
}
