// SPDX-License-Identifier: GPL-2.0
/* Reaches the limits that would take a real fabric too long, on a clock of its own. */
#undef NDEBUG
#include <assert.h>
#include <string.h>

#include "../sa.h"
#include "../util.h"

#define DROPPED		(-1)
#define CREATE_MASK	0x130c7

static struct config config;
static struct sa sa;

static bool configure(const char *text)
{
	assert(config_parse(&config, "limits", text, strlen(text), stderr));
	return sa_configure(&sa, &config, stdout);
}

/* Port @number asks about the group of the same number. Returns the status. */
static int ask(uint8_t method, uint64_t mask, uint32_t number)
{
	struct ib_user_mad *request, *reply;
	struct umad_sa_mcmember_record *record;
	struct umad_sa_packet *mad;
	size_t size;
	int status;

	request = allocated(calloc(1, sizeof(*request) + sizeof(*mad)));
	mad = (void *)request->data;
	mad->mad_hdr = (struct umad_hdr){
		UMAD_BASE_VERSION, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION, method,
		.attr_id = htobe16(UMAD_SA_ATTR_MCMEMBER_REC),
	};
	mad->comp_mask = htobe64(mask);
	record = (void *)mad->data;
	*record = (struct umad_sa_mcmember_record){
		.mgid = { 0xff, 0x15 }, .pkey = 0xffff, .scope_state = 1,
	};
	memcpy(&record->mgid[12], &number, sizeof(number));
	memcpy(record->portgid, &number, sizeof(number));
	memcpy(request->addr.gid, &number, sizeof(number));

	reply = sa_answer(&sa, request, sizeof(*mad), &size);
	status = reply ? be16toh(((struct umad_hdr *)reply->data)->status) : DROPPED;
	free(request);
	free(reply);
	return status;
}

static void run_out_of_mlids(void)
{
	for (int i = 1; i < MAX_GROUPS; i++)
		assert(!ask(UMAD_METHOD_SET, CREATE_MASK, i));
	assert(be16toh(TAILQ_LAST(&sa.registry.groups, group_list)->record.mlid) == 0xfffe);
	assert(ask(UMAD_METHOD_SET, CREATE_MASK, MAX_GROUPS) == SA_STATUS(NO_RESOURCES));
	assert(!configure("domain 0xffff\ndomain 0x8001") && sa.config.domain_count == 1);

	assert(!ask(UMAD_SA_METHOD_DELETE, CREATE_MASK, 700));
	assert(configure("domain 0xffff\ndomain 0x8001"));
	assert(be16toh(domain_broadcast_group(&sa, 0x8001)->record.mlid) == FIRST_MLID + 700);
}

/* Sixteen searches of a full table come to just under a second's budget. */
static void run_out_of_searches(void)
{
	for (int i = 0; i < 17; i++)
		assert(!ask(UMAD_SA_METHOD_GET_TABLE, 0, i));
	assert(ask(UMAD_SA_METHOD_GET_TABLE, 0, 0) == SA_STATUS(NO_RESOURCES));
	assert(ask(UMAD_METHOD_GET, 0, 0) == SA_STATUS(NO_RESOURCES));
	assert(!ask(UMAD_METHOD_SET, CREATE_MASK, 1));

	sa_advance(&sa, sa.now_ms + 1000);
	assert(!ask(UMAD_SA_METHOD_GET_TABLE, 0, 0));
}

static void run_out_of_senders(void)
{
	sa_advance(&sa, sa.now_ms + 1000);
	for (int i = 0; i < 65536; i++)
		assert(ask(UMAD_METHOD_SET, 0, i) != DROPPED);
	assert(ask(UMAD_METHOD_SET, 0, 65536) == DROPPED);

	for (unsigned int i = 1; i < config.max_requests_per_second; i++)
		assert(ask(UMAD_METHOD_SET, 0, 0) != DROPPED);
	assert(ask(UMAD_METHOD_SET, 0, 0) == DROPPED);
	assert(ask(UMAD_METHOD_SET, 0, 1) != DROPPED);
}

int main(void)
{
	sa_init(&sa, &(struct fabric){ .is_roce = true });
	assert(configure(""));
	run_out_of_mlids();
	run_out_of_searches();
	run_out_of_senders();

	sa_advance(&sa, config.lease * 1000 + 1);
	assert(sa.registry.group_count == 2 && !sa.registry.port_tree);
	sa_destroy(&sa);
	return 0;
}
