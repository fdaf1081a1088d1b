// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: fuzz mad|config SEED COUNT
 *
 * Feeds damaged input to a parser, under the sanitizers, and checks what must
 * hold whatever the input. Prints how many inputs were accepted.
 */
#undef NDEBUG
#include <assert.h>
#include <string.h>
#include <infiniband/sa.h>

#include "../scale.h"
#include "../show.h"
#include "../util.h"

#define PICK(...) ({ \
	const uint64_t choices[] = { __VA_ARGS__ }; \
	choices[below(ARRAY_SIZE(choices))]; \
})

#define ROUNDS_PER_DAEMON 2000

static const char *const configs[] = {
	"max-groups 8\nmax-members 14\nmax-groups-per-port 5\nlease 3\n"
	"domain 0xffff\ndomain 0x8001 mtu 10240 rate 1200\n",
	"sa-key 0x1 # note\r\nDomain=0x7fff MTU 256 rate 2.5 qkey 0xb1b sl 15 tclass 255\r\n"
	"max-groups 8 max-members 14 max-groups-per-port 5 max-requests-per-second 4",
};

static struct config config, reparsed;
static struct sa sa;
static FILE *null;

static unsigned int below(unsigned int limit)
{
	return random() % limit;
}

static void damage(uint8_t *bytes, size_t size)
{
	while (size && !below(3))
		bytes[below(size)] = PICK(0, 0xff, 0x80, below(8), below(256));
}

static void make_gid(uint8_t *gid, const char *prefix, unsigned int hosts)
{
	inet_pton(AF_INET6, prefix, gid);
	gid[15] += below(hosts);
}

static void make_mgid(uint8_t *mgid)
{
	static const char *const prefixes[] = {
		"ff12:401b:ffff::ffff:fffe", "ff12:401b:8001::ffff:fffe", "ff12:601b:ffff::",
		"ff15:1::", "::",
	};

	make_gid(mgid, prefixes[below(ARRAY_SIZE(prefixes))], 3);
}

static uint8_t make_wish(void)
{
	return below(4) << UMAD_SA_SELECTOR_SHIFT | below(9);
}

static void make_mcmember(struct umad_sa_packet *mad, const ib_mad_addr_t *sender)
{
	struct umad_sa_mcmember_record *record = (void *)mad->data;

	mad->comp_mask = htobe64(PICK(0, 0x10003, 0x130c7, 0x130c7, 0x173f7) ^
				 PICK(0, 0, BIT(below(18)), random()));
	make_mgid(record->mgid);
	memcpy(record->portgid, sender->gid, GID_SIZE);
	record->qkey = htobe32(0xb1b);
	record->mlid = htobe16(PICK(0, FIRST_MLID + below(70), 0xfffe, 0xffff));
	record->pkey = htobe16(PICK(0xffff, 0xffff, 0x7fff, 0x8001));
	record->mtu = make_wish();
	record->rate = make_wish();
	record->pkt_life = make_wish();
	record->scope_state = PICK(1, 1, 2, 8, below(256));
}

static void make_path(struct umad_sa_packet *mad)
{
	struct ibv_path_record *path = (void *)mad->data;

	mad->comp_mask = htobe64(0x340c ^ PICK(0, 3ULL << below(22), random()));
	make_gid(path->sgid.raw, "fe80::1", 4);
	make_gid(path->dgid.raw, "fe80::1", 4);
	if (!below(3))
		make_mgid(path->dgid.raw);
	path->pkey = htobe16(PICK(0xffff, 0x8001, 0));
	path->mtu = make_wish();
	path->rate = make_wish();
	path->packetlifetime = make_wish();
}

/* Allocated to its exact size, so that any read past the end is caught. */
static struct ib_user_mad *make_request(size_t size)
{
	struct ib_user_mad *request = allocated(calloc(1, sizeof(*request) + size));
	struct umad_sa_packet mad = {
		.mad_hdr = {
			.base_version = UMAD_BASE_VERSION,
			.mgmt_class = below(20) ? UMAD_CLASS_SUBN_ADM : below(256),
			.class_version = UMAD_SA_CLASS_VERSION,
			.method = PICK(0x01, 0x02, 0x02, 0x12, 0x15),
			.attr_id = htobe16(PICK(0x01, 0x35, 0x38, 0x38, 0x38, 0x38)),
		},
		.sm_key[7] = below(2),
	};

	make_gid(request->addr.gid, "fe80::1", 4);
	request->addr.lid = htobe16(below(20) ? request->addr.gid[15] : 1);
	if (mad.mad_hdr.attr_id == htobe16(UMAD_SA_ATTR_PATH_REC))
		make_path(&mad);
	else
		make_mcmember(&mad, &request->addr);
	damage((uint8_t *)&mad, SA_HEADER_SIZE + sizeof(struct ibv_path_record));
	memcpy(request->data, &mad, size < sizeof(mad) ? size : sizeof(mad));
	return request;
}

static void check_selectors(const uint8_t *record, uint16_t attribute)
{
	static const int mcmember[] = { 38, 42, 43 }, path[] = { 54, 55, 56 };

	for (int i = 0; i < 3; i++) {
		if (attribute == UMAD_SA_ATTR_MCMEMBER_REC)
			assert(record[mcmember[i]] >> 6 == UMAD_SA_SELECTOR_EXACTLY);
		if (attribute == UMAD_SA_ATTR_PATH_REC)
			assert(record[path[i]] >> 6 == UMAD_SA_SELECTOR_EXACTLY);
	}
}

static void check_reply(const struct ib_user_mad *reply, size_t size)
{
	const struct umad_sa_packet *mad = (const void *)reply->data;
	size_t stride = be16toh(mad->attr_offset) * 8;
	uint16_t attribute = be16toh(mad->mad_hdr.attr_id);

	assert(mad->mad_hdr.mgmt_class == UMAD_CLASS_SUBN_ADM);
	assert(mad->mad_hdr.method & UMAD_METHOD_RESP_MASK);
	assert(!mad->sm_key[7]);
	if (mad->mad_hdr.status || mad->mad_hdr.method != UMAD_SA_METHOD_GET_TABLE_RESP) {
		assert(size == sizeof(*mad) && !mad->rmpp_hdr.rmpp_rtime_flags);
		check_selectors(mad->data, attribute);
		return;
	}
	assert(mad->rmpp_hdr.rmpp_rtime_flags == UMAD_RMPP_FLAG_ACTIVE);
	assert(stride ? (size - SA_HEADER_SIZE) % stride == 0 : size == SA_HEADER_SIZE);
	for (size_t offset = SA_HEADER_SIZE; offset < size; offset += stride)
		check_selectors(reply->data + offset, attribute);
}

static void check_registry(void)
{
	unsigned int groups = 0, members = 0, mlids = 0;
	const struct member *member;
	const struct group *group;

	TAILQ_FOREACH(group, &sa.registry.groups, in_registry) {
		unsigned int full = 0;

		TAILQ_FOREACH(member, &group->members, in_group) {
			assert(member->join_state && member_find(group, member->gid) == member);
			assert(member->port->group_count <= sa.config.max_groups_per_port);
			full += !!(member->join_state & JOIN_STATE_FULL);
			members++;
		}
		assert(full == group->full_member_count && (full || group->configured));
		assert(be16toh(group->record.mlid) >= FIRST_MLID && group->record.mlid != 0xffff);
		groups++;
	}
	for (unsigned int i = 0; i < ARRAY_SIZE(sa.registry.mlids_taken); i++)
		mlids += __builtin_popcountll(sa.registry.mlids_taken[i]);
	assert(groups == sa.registry.group_count && groups == mlids);
	/* A reload adds its domains even to a full table. */
	assert(groups <= sa.config.max_groups + 1);
	assert(members == sa.registry.member_count && members <= sa.config.max_members);
}

static void reconfigure(void)
{
	const char *text = configs[!below(4)];

	assert(config_parse(&config, "fuzz", text, strlen(text), stderr));
	assert(sa_configure(&sa, &config, stderr));
	show_table(&sa, null);
	show_json(&sa, null);
}

static bool fuzz_mad(unsigned int round)
{
	size_t size = below(20) ? sizeof(struct umad_sa_packet) : below(600), reply_size;
	struct ib_user_mad *request = make_request(size), *reply;
	void *original = allocated(malloc(size + 1));
	bool accepted = false;

	if (round % ROUNDS_PER_DAEMON == 0) {
		sa_destroy(&sa);
		sa_init(&sa, &(struct fabric){ round / ROUNDS_PER_DAEMON % 2, { 0xfe, 0x80 } });
	}
	if (round % (ROUNDS_PER_DAEMON / 10) == 0)
		reconfigure();
	sa_advance(&sa, sa.now_ms + below(40));

	memcpy(original, request->data, size);
	reply = sa_answer(&sa, request, size, &reply_size);
	assert(!memcmp(original, request->data, size));
	if (reply) {
		check_reply(reply, reply_size);
		accepted = !((struct umad_hdr *)reply->data)->status;
	}
	check_registry();
	free(original);
	free(request);
	free(reply);
	return accepted;
}

/* What is accepted must print as a file that means the same. */
static void check_round_trip(void)
{
	size_t size;
	char *text;
	FILE *out;

	out = allocated(open_memstream(&text, &size));
	config_print(&config, out);
	fclose(out);
	assert(config_parse(&reparsed, "printed", text, size, stderr));
	assert(!memcmp(&config, &reparsed, offsetof(struct config, domains[config.domain_count])));
	free(text);
}

static bool fuzz_config(unsigned int round)
{
	const char *sample = configs[round % ARRAY_SIZE(configs)];
	size_t size = below(4) ? strlen(sample) : below(strlen(sample)), message_size;
	char *text = allocated(malloc(size)), *message;
	FILE *errors = allocated(open_memstream(&message, &message_size));
	bool accepted;

	memcpy(text, sample, size);
	while (size && below(2)) {
		size_t from = below(size), to = below(size), room = size - (from > to ? from : to);

		memmove(text + to, text + from, 1 + below(room < 24 ? room : 24));
	}
	damage((uint8_t *)text, size);

	accepted = config_parse(&config, "fuzz", text, size, errors);
	fclose(errors);
	if (accepted) {
		assert(!message_size);
		check_round_trip();
		assert(sa_configure(&sa, &config, stderr));
		show_table(&sa, null);
	} else {
		assert(!strncmp(message, "fuzz:", 5) && atoi(message + 5) > 0);
	}
	free(message);
	free(text);
	return accepted;
}

int main(int argc, char **argv)
{
	unsigned int accepted = 0;

	if (argc != 4 || (strcmp(argv[1], "mad") && strcmp(argv[1], "config")))
		errx(EXIT_FAILURE, "usage: fuzz mad|config SEED COUNT");
	null = allocated(fopen("/dev/null", "w"));
	srandom(atoi(argv[2]));
	sa_init(&sa, &(struct fabric){});
	for (int round = 0; round < atoi(argv[3]); round++)
		accepted += (!strcmp(argv[1], "mad") ? fuzz_mad : fuzz_config)(round);
	sa_destroy(&sa);
	printf("%u\n", accepted);
	return 0;
}
