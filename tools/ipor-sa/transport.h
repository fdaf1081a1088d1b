/* SPDX-License-Identifier: GPL-2.0 */
/* QP1 of one port, through libibumad. */
#ifndef IPOR_SA_TRANSPORT_H
#define IPOR_SA_TRANSPORT_H

#include "sa.h"

struct transport {
	char *device;
	int port;
	int fd;
	uint32_t agent;
	struct fabric fabric;
};

void transport_open(struct transport *transport, const char *device, int port);
void transport_serve(const struct transport *transport, struct sa *sa);

#endif
