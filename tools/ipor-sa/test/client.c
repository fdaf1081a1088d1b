// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>

#include "../util.h"
#include "client.h"

#define LARGEST_MAD	2048
#define DEADLINE_MS	120000

void client_open(struct client *client, const char *device, const char *peer,
		 struct umad_reg_attr registration)
{
	umad_port_t port;

	*client = (struct client){
		.fd = umad_open_port(device, 1),
		.peer = { .qpn = htobe32(1), .qkey = htobe32(UMAD_QKEY), .hop_limit = 64 },
	};
	if (client->fd < 0 || umad_get_port(device, 1, &port) < 0 ||
	    umad_register2(client->fd, &registration, &client->agent))
		errx(EXIT_FAILURE, "cannot use %s", device);
	client->gid.global.subnet_prefix = port.gid_prefix;
	client->gid.global.interface_id = port.port_guid;
	umad_release_port(&port);

	client->peer.grh_present = inet_pton(AF_INET6, peer, client->peer.gid);
	if (!client->peer.grh_present)
		client->peer.lid = htobe16(strtoul(peer, NULL, 0));
}

void client_open_sa(struct client *client, const char *device, const char *peer)
{
	client_open(client, device, peer, (struct umad_reg_attr){
		.mgmt_class = UMAD_CLASS_SUBN_ADM,
		.mgmt_class_version = UMAD_SA_CLASS_VERSION,
		.rmpp_version = UMAD_RMPP_VERSION,
	});
}

/* With a timeout, the reply or the request itself comes back. */
void client_send(struct client *client, const void *mad, int size, int timeout_ms)
{
	struct ib_user_mad *umad = allocated(calloc(1, sizeof(*umad) + size));

	umad->addr = client->peer;
	memcpy(umad->data, mad, size);
	if (umad_send(client->fd, client->agent, umad, size, timeout_ms, 0) < 0)
		err(EXIT_FAILURE, "umad_send");
	free(umad);
}

struct ib_user_mad *client_receive(struct client *client, int *size)
{
	struct ib_user_mad *umad = NULL;
	int result;

	*size = LARGEST_MAD;
	do {
		umad = allocated(realloc(umad, sizeof(*umad) + *size));
		result = umad_recv(client->fd, umad, size, DEADLINE_MS);
	} while (result == -ENOSPC);
	if (result < 0)
		errx(EXIT_FAILURE, "umad_recv: %s", strerror(-result));
	return umad;
}

struct umad_sa_packet sa_request(struct client *client, uint8_t method, uint16_t attribute)
{
	return (struct umad_sa_packet){
		.mad_hdr = {
			.base_version = UMAD_BASE_VERSION,
			.mgmt_class = UMAD_CLASS_SUBN_ADM,
			.class_version = UMAD_SA_CLASS_VERSION,
			.method = method,
			.tid = htobe64(++client->tid),
			.attr_id = htobe16(attribute),
		},
	};
}
