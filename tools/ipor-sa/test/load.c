// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: load SA DEVICE MEMBERS
 *
 * Joins that many made-up GIDs to the default broadcast group, one at a time.
 * After each thousand it prints their number and the median microseconds that
 * a join took. Only InfiniBand lets one port speak for many GIDs.
 */
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <infiniband/umad_sa_mcm.h>

#include "../util.h"
#include "client.h"

#define BATCH		1000
#define TIMEOUT_MS	60000

static double now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

static void join(struct client *client, uint64_t guid)
{
	struct umad_sa_packet mad = sa_request(client, UMAD_METHOD_SET, UMAD_SA_ATTR_MCMEMBER_REC);
	struct umad_sa_mcmember_record *record = (void *)mad.data;
	union umad_gid gid = client->gid;
	struct ib_user_mad *reply;
	int size;

	gid.global.interface_id = htobe64(guid);
	mad.comp_mask = htobe64(UMAD_SA_MCM_COMP_MASK_MGID | UMAD_SA_MCM_COMP_MASK_PORT_GID |
				UMAD_SA_MCM_COMP_MASK_JOIN_STATE);
	inet_pton(AF_INET6, "ff12:401b:ffff::ffff:ffff", record->mgid);
	memcpy(record->portgid, &gid, sizeof(gid));
	record->scope_state = UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER;

	client_send(client, &mad, sizeof(mad), TIMEOUT_MS);
	reply = client_receive(client, &size);
	if (reply->status || ((struct umad_hdr *)reply->data)->status)
		errx(EXIT_FAILURE, "member %llu was not admitted", (unsigned long long)guid);
	free(reply);
}

static int compare_times(const void *a, const void *b)
{
	const double *x = a, *y = b;

	return (*x > *y) - (*x < *y);
}

int main(int argc, char **argv)
{
	struct client client;
	double times[BATCH];

	if (argc != 4)
		errx(EXIT_FAILURE, "usage: load SA DEVICE MEMBERS");
	client_open_sa(&client, argv[2], argv[1]);
	for (int count = 1; count <= atoi(argv[3]); count++) {
		double start = now_us();

		join(&client, count);
		times[count % BATCH] = now_us() - start;
		if (count % BATCH)
			continue;
		qsort(times, BATCH, sizeof(*times), compare_times);
		printf("%d %.1f\n", count, times[BATCH / 2]);
	}
	return 0;
}
