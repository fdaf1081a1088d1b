// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>

#include "transport.h"
#include "util.h"

/* A read that cannot hold one Omni-Path MAD fails and leaves the MAD queued. */
#define LARGEST_MAD 2048

static char *only_device(void)
{
	struct umad_device_node *devices = umad_get_ca_device_list();
	char *name;

	if (!devices)
		errx(EXIT_FAILURE, "there is no RDMA device");
	if (devices->next)
		errx(EXIT_FAILURE, "there are several RDMA devices; choose one with --device");
	name = allocated(strdup(devices->ca_name));
	umad_free_ca_device_list(devices);
	return name;
}

static void identify_fabric(struct transport *transport)
{
	umad_port_t port;

	if (umad_get_port(transport->device, transport->port, &port) < 0)
		errx(EXIT_FAILURE, "there is no RDMA port %s/%d", transport->device,
		     transport->port);
	transport->fabric = (struct fabric){ .is_roce = !strcmp(port.link_layer, "Ethernet") };
	memcpy(transport->fabric.subnet_prefix, &port.gid_prefix, sizeof(port.gid_prefix));
	umad_release_port(&port);
}

/* Exits with a message if the port cannot be served. */
void transport_open(struct transport *transport, const char *device, int port)
{
	/* The SA class alone: the kernel hands other classes to their own agents, untouched. */
	struct umad_reg_attr registration = {
		.mgmt_class = UMAD_CLASS_SUBN_ADM,
		.mgmt_class_version = UMAD_SA_CLASS_VERSION,
		.rmpp_version = UMAD_RMPP_VERSION,
		.method_mask = { BIT(UMAD_METHOD_GET) | BIT(UMAD_METHOD_SET) |
				 BIT(UMAD_SA_METHOD_GET_TABLE) | BIT(UMAD_SA_METHOD_DELETE) },
	};
	int error;

	transport->device = device ? allocated(strdup(device)) : only_device();
	transport->port = port;
	identify_fabric(transport);

	transport->fd = umad_open_port(transport->device, port);
	if (transport->fd < 0)
		errx(EXIT_FAILURE, "cannot open %s/%d: %s (this needs root and the ib_umad module)",
		     transport->device, port, strerror(-transport->fd));
	error = umad_register2(transport->fd, &registration, &transport->agent);
	if (error)
		errx(EXIT_FAILURE, "cannot serve %s/%d: %s (does another SA run on it?)",
		     transport->device, port, strerror(error));
}

/* Returns NULL if nothing is queued. */
static struct ib_user_mad *receive(const struct transport *transport, int *size)
{
	struct ib_user_mad *umad = NULL;
	int result;

	/* A long RMPP message leaves the queue only when it is read whole. */
	*size = LARGEST_MAD;
	do {
		umad = allocated(realloc(umad, sizeof(*umad) + *size));
		result = umad_recv(transport->fd, umad, size, 0);
	} while (result == -ENOSPC);

	if (result >= 0)
		return umad;
	if (result != -EAGAIN)
		errx(EXIT_FAILURE, "lost %s/%d: %s", transport->device, transport->port,
		     strerror(-result));
	free(umad);
	return NULL;
}

void transport_serve(const struct transport *transport, struct sa *sa)
{
	struct ib_user_mad *request, *reply = NULL;
	size_t reply_size;
	int size;

	request = receive(transport, &size);
	if (!request)
		return;

	/* A table that nobody acknowledged comes back with a status. */
	if (request->status)
		sa->counters[COUNT_UNDELIVERED]++;
	else
		reply = sa_answer(sa, request, size, &reply_size);
	if (reply && umad_send(transport->fd, transport->agent, reply, reply_size, 0,
			       reply->retries) < 0)
		sa->counters[COUNT_UNDELIVERED]++;
	free(reply);
	free(request);
}
