// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: liar DEVICE LOG [OFFSET XOR]
 *
 * A RoCE SA that damages its replies: that byte of each, or else seeded random
 * bytes of half of them. It adds a line to LOG for each join that it answers.
 */
#include <string.h>

#include "../sa.h"
#include "../util.h"
#include "client.h"

/* ib_mad would drop a reply with another class or transaction ID. */
#define FIRST_DAMAGED	offsetof(struct umad_hdr, attr_id)
#define LAST_DAMAGED	(SA_HEADER_SIZE + 64)

static struct config config;
static struct sa sa;

static void damage(uint8_t *mad)
{
	for (int count = random() % 2 * 4; count; count--)
		mad[FIRST_DAMAGED + random() % (LAST_DAMAGED - FIRST_DAMAGED)] = random();
}

int main(int argc, char **argv)
{
	static const char settings[] = "lease 3 max-requests-per-second 1000000";
	struct client client;
	FILE *log;

	log = argc == 3 || argc == 5 ? fopen(argv[2], "a") : NULL;
	if (!log)
		errx(EXIT_FAILURE, "usage: liar DEVICE LOG [OFFSET XOR]");
	setlinebuf(log);
	client_open(&client, argv[1], "::", (struct umad_reg_attr){
		.mgmt_class = UMAD_CLASS_SUBN_ADM,
		.mgmt_class_version = UMAD_SA_CLASS_VERSION,
		.method_mask = { BIT(UMAD_METHOD_GET) | BIT(UMAD_METHOD_SET) },
	});
	sa_init(&sa, &(struct fabric){ .is_roce = true });
	config_parse(&config, "", settings, strlen(settings), stderr);
	sa_configure(&sa, &config, stderr);

	for (;;) {
		struct ib_user_mad *request, *reply;
		size_t reply_size;
		int size;

		request = client_receive(&client, &size);
		reply = sa_answer(&sa, request, size, &reply_size);
		if (!reply)
			errx(EXIT_FAILURE, "the driver sent a malformed request");
		if (argc == 5)
			reply->data[atoi(argv[3])] ^= strtoul(argv[4], NULL, 0);
		else
			damage(reply->data);
		client.peer = reply->addr;
		client_send(&client, reply->data, reply_size, 0);
		if (((struct umad_hdr *)request->data)->method == UMAD_METHOD_SET)
			fputs("join\n", log);
		free(request);
		free(reply);
	}
}
