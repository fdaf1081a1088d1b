/* SPDX-License-Identifier: GPL-2.0 */
/* A MAD client for the tests and the benchmark. Any failure ends the program. */
#ifndef IPOR_SA_TEST_CLIENT_H
#define IPOR_SA_TEST_CLIENT_H

#include <infiniband/umad_sa.h>

struct client {
	int fd;
	uint32_t agent;
	uint32_t tid;
	union umad_gid gid;
	ib_mad_addr_t peer;
};

/* @peer is a LID or a GID. */
void client_open(struct client *client, const char *device, const char *peer,
		 struct umad_reg_attr registration);
void client_open_sa(struct client *client, const char *device, const char *peer);
void client_send(struct client *client, const void *mad, int size, int timeout_ms);
struct ib_user_mad *client_receive(struct client *client, int *size);
struct umad_sa_packet sa_request(struct client *client, uint8_t method, uint16_t attribute);

#endif
