#include "cage/channel.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union one_fd {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof(int))];
};

int channel_send(int channel, const struct message *message, int fd)
{
	union one_fd control = { .header = { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS } };
	struct iovec data = { (void *)message, sizeof(*message) };
	struct msghdr packet = { .msg_iov = &data, .msg_iovlen = 1 };

	if (fd >= 0) {
		memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
		packet.msg_control = &control;
		packet.msg_controllen = sizeof(control);
	}
	return TEMP_FAILURE_RETRY(sendmsg(channel, &packet, MSG_NOSIGNAL)) < 0 ? -1 : 0;
}

int channel_tell(int channel, enum message_type type, int number)
{
	return channel_send(channel, &(struct message){ type, number }, -1);
}

bool channel_receive(int channel, struct message *message, int *fd)
{
	union one_fd control = { 0 };
	struct iovec data = { message, sizeof(*message) };
	struct msghdr packet = { .msg_iov = &data,
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = sizeof(control) };
	ssize_t got;

	/* A peer that ends with orders unread resets the socket; its last reports still follow. */
	do
		got = recvmsg(channel, &packet, MSG_CMSG_CLOEXEC);
	while (got < 0 && (errno == EINTR || errno == ECONNRESET));
	*fd = -1;
	if (got > 0 && CMSG_FIRSTHDR(&packet))
		memcpy(fd, CMSG_DATA(&control.header), sizeof(*fd));
	return got == sizeof(*message);
}
