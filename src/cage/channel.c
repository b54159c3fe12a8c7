#include "cage/channel.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#include "base/scoped.h"

union fd_room {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof((struct passed_fds){ 0 }.fds))];
};

void release_passed_fds(struct passed_fds *passed)
{
	while (passed->count)
		release_fd(&passed->fds[--passed->count]);
}

int channel_open(int ends[2], struct error *err)
{
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno(err, "cannot make a socket pair");
	return 0;
}

int channel_send_fds(int channel, const struct message *message, const struct passed_fds *passed)
{
	size_t size = passed->count * sizeof(*passed->fds);
	union fd_room control = { .header = { CMSG_LEN(size), SOL_SOCKET, SCM_RIGHTS } };
	struct iovec data = { (void *)message, sizeof(*message) };
	struct msghdr packet = { .msg_iov = &data, .msg_iovlen = 1 };

	if (size) {
		memcpy(CMSG_DATA(&control.header), passed->fds, size);
		packet.msg_control = &control;
		packet.msg_controllen = CMSG_SPACE(size);
	}
	return TEMP_FAILURE_RETRY(sendmsg(channel, &packet, MSG_NOSIGNAL)) < 0 ? -1 : 0;
}

int channel_send(int channel, const struct message *message, int fd)
{
	return channel_send_fds(channel, message, &(struct passed_fds){ fd >= 0, { fd } });
}

int channel_tell(int channel, enum message_type type, int number)
{
	return channel_send(channel, &(struct message){ type, number }, -1);
}

bool channel_receive_fds(int channel, struct message *message, struct passed_fds *passed)
{
	union fd_room control = { 0 };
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
	size_t size =
		got >= 0 && CMSG_FIRSTHDR(&packet) ? control.header.cmsg_len - CMSG_LEN(0) : 0;

	passed->count = size / sizeof(*passed->fds);
	memcpy(passed->fds, CMSG_DATA(&control.header), size);
	return got == sizeof(*message);
}

bool channel_receive(int channel, struct message *message, int *fd)
{
	scoped(passed_fds) struct passed_fds passed = { 0 };
	bool is_whole = channel_receive_fds(channel, message, &passed);

	*fd = passed.count ? take_fd(passed.fds) : -1;
	return is_whole;
}
