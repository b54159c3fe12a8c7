#include "gateway/prompt.h"

#include <stdlib.h>
#include <string.h>
#include <termios.h>

#include "base/file.h"
#include "base/glob.h"
#include "base/text.h"
#include "gateway/sheet.h"

enum {
	LINE_MOST = 4094 /* a terminal silently drops what a line has beyond 4095 bytes */
};

struct prompt {
	const struct question *question;
	void (*answered)(void *context, struct resolution resolution);
	void *context;

	int tty;
	struct event *readable, *writable, *look_again;
	struct buf output, line;
	size_t written;
	bool is_cut, is_answered;
};

static bool in_foreground(int tty)
{
	return tcgetpgrp(tty) == getpgrp();
}

/* Nothing is read until all of the question is out. */
static void ask(struct prompt *prompt)
{
	struct buf *out = &prompt->output;

	if (approval_wants_text(prompt->question->kind))
		buf_puts(out, "Your answer: ");
	else
		buf_printf(out, "Approve? y once, %sn [REASON] no%s: ",
			   prompt->question->likes ? "a for the run, " : "",
			   prompt->is_cut ? ", v view all" : "");
	buf_cut(&prompt->line, 0);
	event_del(prompt->readable);
	event_add(prompt->writable, NULL);
}

static void show(struct prompt *prompt, bool whole)
{
	struct layout layout = layout_for(prompt->tty, "v shows all");

	if (whole || approval_wants_text(prompt->question->kind))
		layout.detail_rows = SIZE_MAX;

	/* Whatever wrote to the terminal last may have left its text hidden or coloured. */
	buf_puts(&prompt->output, layout.colour ? "\033[m\n" : "\n");
	prompt->is_cut = sheet_render(&prompt->output, prompt->question, layout);
	ask(prompt);
}

/*
 * In the background, what is typed is another job's, and nothing tells of a return to the
 * foreground. A terminal that has hung up has no foreground.
 */
static void stand_back(struct prompt *prompt)
{
	event_del(prompt->readable);
	buf_cut(&prompt->output, 0);
	prompt->written = 0;
	if (tcgetpgrp(prompt->tty) >= 0)
		event_add(prompt->look_again, &(struct timeval){ .tv_sec = 1 });
}

static void on_look_again(int fd __attribute__((unused)), short what __attribute__((unused)),
			  void *prompt)
{
	show(prompt, false);
}

static void on_writable(int tty, short what __attribute__((unused)), void *context)
{
	struct prompt *prompt = context;
	struct buf *output = &prompt->output;

	if (!in_foreground(tty)) {
		stand_back(prompt);
		return;
	}
	/* What was typed before the question could be read is no answer to it. */
	tcflush(tty, TCIFLUSH);
	ssize_t put = write(tty, output->data + prompt->written, output->size - prompt->written);
	if (put < 0 && errno != EAGAIN && errno != EINTR)
		return;
	prompt->written += put < 0 ? 0 : (size_t)put;
	if (prompt->written < output->size) {
		event_add(prompt->writable, NULL);
		return;
	}
	release_buf(output);
	prompt->written = 0;
	event_add(prompt->readable, NULL);
}

/* The state is pending if the line is no answer. */
static struct resolution understand(struct arena *arena, const struct question *question,
				    const char *line)
{
	const char *word = arena_copy(arena, line, strcspn(line, " "));
	const char *rest = line + strlen(word) + strspn(line + strlen(word), " ");

	if (approval_wants_text(question->kind))
		return (struct resolution){ *line ? APPROVAL_APPROVED : APPROVAL_PENDING,
					    .text = line };
	if (glob_match_any("n no", word))
		return (struct resolution){ APPROVAL_REJECTED, .text = *rest ? rest : NULL };
	if (!*rest && glob_match_any("y yes", word))
		return (struct resolution){ APPROVAL_APPROVED };
	if (!*rest && question->likes && glob_match_any("a", word))
		return (struct resolution){ APPROVAL_APPROVED, .for_run = true };
	return (struct resolution){ APPROVAL_PENDING };
}

static void take_line(struct prompt *prompt, struct span typed)
{
	scoped(arena) struct arena arena = { 0 };
	const char *line = arena_copy(&arena, typed.data, typed.size);

	line += strspn(line, " ");
	struct resolution resolution = understand(&arena, prompt->question, line);
	if (typed.size > LINE_MOST || !utf8_valid(typed)) {
		buf_printf(&prompt->output, "A line must be UTF-8, and at most %d bytes long.\n",
			   LINE_MOST);
		ask(prompt);
	} else if (resolution.state != APPROVAL_PENDING) {
		event_del(prompt->readable);
		prompt->is_answered = true;
		prompt->answered(prompt->context, resolution);
	} else if (glob_match_any("v", line)) {
		show(prompt, true);
	} else {
		ask(prompt);
	}
}

static void on_readable(int tty, short what __attribute__((unused)), void *context)
{
	struct prompt *prompt = context;
	struct buf *line = &prompt->line;

	if (!in_foreground(tty)) {
		stand_back(prompt);
		return;
	}
	ssize_t got = read(tty, buf_reserve(line, LINE_MOST), LINE_MOST);
	if (got < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	if (got <= 0) {
		buf_putc(&prompt->output, '\n');
		ask(prompt);
		return;
	}
	buf_commit(line, (size_t)got);
	size_t size = strcspn(line->data, "\r\n");
	if (size < line->size || size > LINE_MOST)
		take_line(prompt, (struct span){ line->data, size });
}

struct prompt *prompt_open(struct event_base *base, const struct question *question,
			   void (*answered)(void *context, struct resolution resolution),
			   void *context)
{
	/* Without blocking: a terminal stopped by Ctrl-S must not stop the supervisor. */
	scoped(fd) int tty = open("/dev/tty", O_RDWR | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (tty < 0 || !in_foreground(tty))
		return NULL;
	struct prompt *prompt = must_have(malloc(sizeof(*prompt)));
	*prompt = (struct prompt){ question, answered, context, take_fd(&tty) };
	prompt->readable =
		must_have(event_new(base, prompt->tty, EV_READ | EV_PERSIST, on_readable, prompt));
	prompt->writable = must_have(event_new(base, prompt->tty, EV_WRITE, on_writable, prompt));
	prompt->look_again = must_have(evtimer_new(base, on_look_again, prompt));
	show(prompt, false);
	return prompt;
}

void release_prompt(struct prompt **prompt)
{
	struct prompt *open = *prompt;

	if (!open)
		return;
	/* A half-typed answer must not reach the next question, or the shell. */
	if (!open->is_answered && in_foreground(open->tty)) {
		tcflush(open->tty, TCIFLUSH);
		write_all(open->tty, span_of("\nThis no longer waits for your answer.\n"));
	}
	event_free(open->readable);
	event_free(open->writable);
	event_free(open->look_again);
	release_fd(&open->tty);
	release_buf(&open->output);
	release_buf(&open->line);
	free(open);
	*prompt = NULL;
}
