#include "shell/reply.h"

#include <pthread.h>
#include <sys/param.h>
#include <sys/uio.h>

#include "base/scoped.h"
#include "codec/frames.h"

static pthread_mutex_t output_lock = PTHREAD_MUTEX_INITIALIZER;

static const char *const codes[ERR_SYSTEM + 1] = {
	[ERR_INVALID] = "invalid",
	[ERR_NOT_FOUND] = "not_found",
	[ERR_CONFLICT] = "conflict",
	[ERR_LIMIT] = "limit",
};

static void write_both(struct span line, struct span body)
{
	struct iovec parts[] = { { (void *)line.data, line.size },
				 { (void *)body.data, body.size } };

	while (parts[0].iov_len || parts[1].iov_len) {
		ssize_t sent = TEMP_FAILURE_RETRY(writev(STDOUT_FILENO, parts, ARRAY_SIZE(parts)));

		if (sent < 0)
			return;
		array_each(part, parts) {
			size_t taken = MIN((size_t)sent, part->iov_len);

			*part = (struct iovec){ (char *)part->iov_base + taken,
						part->iov_len - taken };
			sent -= (ssize_t)taken;
		}
	}
}

void reply_send(struct json_object *head, struct span body)
{
	scoped(buf) struct buf line = { 0 };

	frame_encode(&line, head, body.size);
	pthread_mutex_lock(&output_lock);
	write_both(buf_span(&line), body);
	pthread_mutex_unlock(&output_lock);
	release_json(&head);
}

static struct json_object *head_for(int64_t id)
{
	struct json_object *head = json_new_object();

	if (id)
		json_set_int(head, "id", id);
	return head;
}

void reply_to(struct request *request, const struct error *err)
{
	struct json_object *head = head_for(request->id);

	if (err) {
		json_set_text(request->result, "code", request->code ?: codes[err->kind] ?: "failed");
		json_set_text(request->result, "message", err->text);
	}
	json_set(head, err ? "error" : "result", json_object_get(request->result));
	reply_send(head, err ? span_of("") : buf_span(&request->body));
}

void shell_emit(int64_t id, const char *type, struct json_object *payload)
{
	struct json_object *head = head_for(id);

	json_set_text(head, "event", type);
	json_set(head, "payload", payload);
	reply_send(head, span_of(""));
}

int request_deny(struct request *request, const char *rule)
{
	request->code = "denied";
	json_set_text(request->result, "rule", rule);
	return -1;
}
