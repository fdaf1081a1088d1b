// SPDX-License-Identifier: GPL-2.0
/* Checks a MAD, hands it to its attribute and frames the answer. */
#include <string.h>
#include <infiniband/sa.h>

#include "sa.h"
#include "scale.h"
#include "util.h"

#define CAP_MASK2_SEND_ONLY_FULL_MEMBER	BIT(12)
#define RESPONSE_TIME			18	/* 4.096 us << 18, about 1 s */
#define RMPP_TYPE_DATA			1
#define RMPP_RETRIES			2

void sa_init(struct sa *sa, const struct fabric *fabric)
{
	memset(sa, 0, sizeof(*sa));
	sa->fabric = *fabric;
	registry_init(&sa->registry);
}

void sa_destroy(struct sa *sa)
{
	registry_clear(&sa->registry);
	throttle_clear(&sa->throttle);
}

void sa_advance(struct sa *sa, int64_t now_ms)
{
	int64_t lease_ms = sa->config.lease * 1000;

	sa->now_ms = now_ms;
	throttle_advance(&sa->throttle, now_ms);
	/* InfiniBand hosts join once and never renew. */
	if (sa->fabric.is_roce)
		sa->counters[COUNT_EXPIRED] += registry_expire(&sa->registry, now_ms - lease_ms);
}

void exchange_add(struct exchange *exchange, const void *record, size_t size)
{
	fwrite(record, size, 1, exchange->answer);
	exchange->answer_count++;
}

static uint16_t class_port_info_serve(struct exchange *exchange)
{
	const struct umad_class_port_info info = {
		.base_ver = UMAD_BASE_VERSION,
		.class_ver = UMAD_SA_CLASS_VERSION,
		.cap_mask = htobe16(UMAD_SA_CAP_MASK_IS_UD_MCAST_SUP),
		.cap_mask2_resp_time = htobe32(CAP_MASK2_SEND_ONLY_FULL_MEMBER << 5 |
					       RESPONSE_TIME),
		.redir_qp = htobe32(1),
		.redir_qkey = htobe32(UMAD_QKEY),
		.trap_qkey = htobe32(UMAD_QKEY),
	};

	if (exchange->method != UMAD_METHOD_GET)
		return SA_STATUS(REQ_INVALID);
	exchange_add(exchange, &info, sizeof(info));
	return 0;
}

static uint16_t serve_attribute(struct sa *sa, uint16_t attribute, struct exchange *exchange)
{
	switch (attribute) {
	case UMAD_ATTR_CLASS_PORT_INFO:
		return class_port_info_serve(exchange);
	case UMAD_SA_ATTR_MCMEMBER_REC:
		return mcmember_serve(sa, exchange);
	case UMAD_SA_ATTR_PATH_REC:
		return path_serve(sa, exchange);
	default:
		return UMAD_STATUS_ATTR_NOT_SUPPORTED;
	}
}

static uint16_t serve(struct sa *sa, uint16_t attribute, struct exchange *exchange)
{
	bool is_table = exchange->method == UMAD_SA_METHOD_GET_TABLE;
	bool may_be_long = is_table || (exchange->method == UMAD_METHOD_GET &&
					attribute == UMAD_SA_ATTR_MCMEMBER_REC);
	uint16_t status;

	if (may_be_long && !throttle_admit_table(&sa->throttle)) {
		sa->counters[COUNT_OVER_LIMIT]++;
		return SA_STATUS(NO_RESOURCES);
	}
	status = serve_attribute(sa, attribute, exchange);
	if (may_be_long)
		throttle_charge_table(&sa->throttle, exchange->records_walked);
	if (status || is_table || exchange->answer_count == 1)
		return status;
	return exchange->answer_count ? SA_STATUS(TOO_MANY_RECORDS) : SA_STATUS(NO_RECORDS);
}

static bool is_well_formed(const struct umad_sa_packet *mad, size_t size)
{
	const struct umad_hdr *header = &mad->mad_hdr;

	if (size != sizeof(*mad) || header->base_version != UMAD_BASE_VERSION ||
	    header->mgmt_class != UMAD_CLASS_SUBN_ADM ||
	    header->class_version != UMAD_SA_CLASS_VERSION)
		return false;

	/* Only now is it known that an RMPP header follows. No request needs one. */
	if (mad->rmpp_hdr.rmpp_rtime_flags & UMAD_RMPP_FLAG_ACTIVE)
		return false;

	return header->method == UMAD_METHOD_GET || header->method == UMAD_METHOD_SET ||
	       header->method == UMAD_SA_METHOD_GET_TABLE ||
	       header->method == UMAD_SA_METHOD_DELETE;
}

static uint64_t sa_key(const struct umad_sa_packet *mad)
{
	__be64 key;

	memcpy(&key, mad->sm_key, sizeof(key));
	return be64toh(key);
}

static bool admit(struct sa *sa, const struct ib_user_mad *request, size_t size)
{
	const struct umad_sa_packet *mad = (const void *)request->data;
	uint8_t sender[GID_SIZE] = {};
	enum counter reason;

	if (sa->fabric.is_roce)
		memcpy(sender, request->addr.gid, sizeof(sender));
	else
		memcpy(sender, &request->addr.lid, sizeof(request->addr.lid));

	if (!is_well_formed(mad, size))
		reason = COUNT_MALFORMED;
	else if (!throttle_admit_request(&sa->throttle, sender, sa->config.max_requests_per_second))
		reason = COUNT_THROTTLED;
	else if (sa_key(mad) && sa_key(mad) != sa->config.sa_key)
		reason = COUNT_WRONG_KEY;
	else
		return true;
	sa->counters[reason]++;
	return false;
}

/* A refusal carries the request's record, with its selectors made exact like any reply's. */
static void frame_refusal(struct umad_sa_packet *reply, const struct umad_sa_packet *request)
{
	struct umad_sa_mcmember_record *mcmember = (void *)reply->data;
	struct ibv_path_record *path = (void *)reply->data;

	memcpy(reply->data, request->data, sizeof(reply->data));
	if (be16toh(request->mad_hdr.attr_id) == UMAD_SA_ATTR_MCMEMBER_REC) {
		mcmember->mtu = exactly(mcmember->mtu);
		mcmember->rate = exactly(mcmember->rate);
		mcmember->pkt_life = exactly(mcmember->pkt_life);
	} else if (be16toh(request->mad_hdr.attr_id) == UMAD_SA_ATTR_PATH_REC) {
		path->mtu = exactly(path->mtu);
		path->rate = exactly(path->rate);
		path->packetlifetime = exactly(path->packetlifetime);
	}
}

static struct ib_user_mad *new_reply(const struct ib_user_mad *request, size_t data_size)
{
	const struct umad_sa_packet *asked = (const void *)request->data;
	struct ib_user_mad *reply;
	struct umad_sa_packet *mad;

	reply = allocated(calloc(1, sizeof(*reply) + sizeof(*mad) + data_size));
	reply->addr = request->addr;
	reply->addr.qkey = htobe32(UMAD_QKEY);

	mad = (void *)reply->data;
	mad->mad_hdr = asked->mad_hdr;
	mad->comp_mask = asked->comp_mask;
	if (mad->mad_hdr.method == UMAD_METHOD_SET)
		mad->mad_hdr.method = UMAD_METHOD_GET;
	mad->mad_hdr.method |= UMAD_METHOD_RESP_MASK;
	return reply;
}

/*
 * Answers the MAD of @size bytes in @request. Returns a reply for the caller
 * to send and free, or NULL if the request was counted and dropped.
 */
struct ib_user_mad *sa_answer(struct sa *sa, const struct ib_user_mad *request, size_t size,
			      size_t *reply_size)
{
	const struct umad_sa_packet *asked = (const void *)request->data;
	struct exchange exchange;
	struct umad_sa_packet *mad;
	struct ib_user_mad *reply;
	size_t records_size;
	uint16_t status;
	char *records;

	sa->counters[COUNT_RECEIVED]++;
	if (!admit(sa, request, size))
		return NULL;

	exchange = (struct exchange){
		.sender = &request->addr,
		.method = asked->mad_hdr.method,
		.trusted = sa_key(asked),
		.mask = be64toh(asked->comp_mask),
		.record = asked->data,
		.answer = allocated(open_memstream(&records, &records_size)),
		.answer_modifier = be32toh(asked->mad_hdr.attr_mod),
	};
	status = serve(sa, be16toh(asked->mad_hdr.attr_id), &exchange);
	if (ferror(exchange.answer) || fclose(exchange.answer))
		errx(EXIT_FAILURE, "out of memory");

	reply = new_reply(request, records_size);
	mad = (void *)reply->data;
	mad->mad_hdr.status = htobe16(status);
	mad->mad_hdr.attr_mod = htobe32(exchange.answer_modifier);
	*reply_size = sizeof(*mad);

	if (status) {
		sa->counters[COUNT_REFUSED]++;
		frame_refusal(mad, asked);
	} else {
		memcpy(reply->data + SA_HEADER_SIZE, records, records_size);
		if (exchange.answer_count)
			mad->attr_offset = htobe16(records_size / exchange.answer_count / 8);
	}
	if (!status && exchange.method == UMAD_SA_METHOD_GET_TABLE) {
		/* The kernel cuts it into segments and collects the acknowledgements. */
		mad->rmpp_hdr.rmpp_version = UMAD_RMPP_VERSION;
		mad->rmpp_hdr.rmpp_type = RMPP_TYPE_DATA;
		mad->rmpp_hdr.rmpp_rtime_flags = UMAD_RMPP_FLAG_ACTIVE;
		reply->retries = RMPP_RETRIES;
		*reply_size = SA_HEADER_SIZE + records_size;
	}
	free(records);
	return reply;
}
