#include "supervisor/supervisor.h"

#include <poll.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "cage/system.h"
#include "manifest/describe.h"
#include "store/store.h"
#include "supervisor/run.h"
#include "supervisor/signals.h"

static void release_supervision(struct supervision *run)
{
	release_streams(&run->streams);
	watch_release(run);
	release_record(&run->record);
	release_store(&run->store);
	release_cage(&run->cage);
	release_cgroup(&run->cgroup);
	release_fd(&run->signals);
}

/* First of all, because the way to a cgroup may be to start this program again. */
static int make_cgroup(struct supervision *run, sigset_t *mask, struct error *err)
{
	const struct options *options = &run->manifest.options;
	struct cgroup_limits limits = options->limits;
	bool is_asked = limits.memory || limits.pids || limits.millicpus || options->cgroup_root;

	/* RLIMIT_NPROC does not bind root. */
	if (!limits.pids && (geteuid() == 0 || options->cgroup_root))
		limits.pids = system_task_limit();
	if (cgroup_create(run->arena, options->cgroup_root, run->manifest.id.text, &limits,
			  &run->cgroup, err) == 0)
		return 0;
	if (err->kind == ERR_UNSUPPORTED) {
		sigset_t own;

		sigprocmask(SIG_SETMASK, mask, &own);
		cgroup_reexec_in_scope(run->arena);
		sigprocmask(SIG_SETMASK, &own, NULL);
	}
	return is_asked ? -1 : 0;
}

static int launch_cage(struct supervision *run, struct launch *launch, struct error *err)
{
	/* The cage's first process holds a descriptor for each directory that it watches. */
	getrlimit(RLIMIT_NOFILE, &launch->file_limit);
	setrlimit(RLIMIT_NOFILE,
		  &(struct rlimit){ launch->file_limit.rlim_max, launch->file_limit.rlim_max });
	if (streams_open(run->arena, &run->streams, launch, err) < 0)
		return -1;
	return cage_launch(launch, &run->cage, err);
}

/* The store is opened before the survey, which can use both processors once the mounts are made. */
static int build_cage(struct supervision *run, const struct strings *argv, struct error *err)
{
	struct manifest *manifest = &run->manifest;
	struct strings secrets = lease_recover(run->arena, manifest->places.state, &run->notices);

	if (manifest_grant(run->arena, manifest, err) < 0 ||
	    manifest_make_dirs(manifest, err) < 0 ||
	    cage_mount(&run->cage, &manifest->plan, err) < 0 ||
	    store_open(manifest->places.state, true, &run->store, err) < 0 ||
	    manifest_finish(run->arena, manifest, argv, &secrets, err) < 0 ||
	    lease_take(run->arena, manifest->places.state, manifest->id.text, &manifest->defaults,
		       &run->lease, err) < 0)
		return -1;
	list_each(notice, &manifest->defaults.notices)
		list_add(run->arena, &run->notices, *notice);
	return cage_build(&run->cage, &manifest->plan, err);
}

static int open_record(struct supervision *run, struct error *err)
{
	const struct manifest *manifest = &run->manifest;
	scoped(json) struct json_object *frozen = describe_manifest(manifest);
	struct run_intent intent = {
		.id = manifest->id,
		.kind = "run",
		.workspace = manifest->workspace,
		.mode = mode_name(manifest->options.mode),
		.role = manifest->role,
		.org = manifest->org,
		.command = &manifest->plan.argv,
		.secrets = &manifest->secrets,
		.manifest = frozen,
		.policy_hash = describe_policy(),
	};

	struct store *store = run->store;

	run->store = NULL;
	return record_open(store, &intent, &run->record, err);
}

/* What the user should know before the command starts, not after. */
static int announce(struct supervision *run, struct error *err)
{
	if (run->manifest.options.mode == MODE_DANGER_FULL_ACCESS)
		notices_warn(run->arena, &run->notices, NULL,
			     "DANGER: with --mode danger-full-access, the command can "
			     "read and change every file that you can, keys included");
	list_each(notice, &run->notices)
		if (ending_note(run, notice, err) < 0)
			return -1;
	list_each(notice, &run->notices)
		ending_word(run, notice);
	ending_tell(run);
	run->notices.count = 0;
	return 0;
}

/* Returns 1 once the cage is ready, 0 if it is not within that time, or -1. */
static int await_cage(struct supervision *run, int patience_ms, struct error *err)
{
	scoped(fd) int master = -1;
	struct message report;

	if (poll(&(struct pollfd){ run->cage.channel, POLLIN }, 1, patience_ms) == 0)
		return 0;
	if (!channel_receive(run->cage.channel, &report, &master))
		return fail(err, ERR_SYSTEM, "the cage's first process was killed");
	/* The host changed a guarded file, before the command could have seen it. */
	if (report.type == REPORT_RESTORED || report.type == REPORT_REMADE)
		return await_cage(run, patience_ms, err);
	if (report.type == REPORT_STALE)
		return fail(err, ERR_CONFLICT, "%s was replaced during the launch",
			    run->manifest.plan.mounts.items[report.number].path);
	if (report.type == REPORT_FAILED)
		return fail(err, report.error.kind, "%s", report.error.text);
	if (report.type != REPORT_READY)
		return fail(err, ERR_SYSTEM, "the command's process was killed before it started");
	return streams_start(&run->streams, take_fd(&master), run->base, err) < 0 ? -1 : 1;
}

/* Other runs wait for the store meanwhile. */
static int await_cage_briefly(void *run, struct error *err)
{
	return await_cage(run, 2, err);
}

static int record_confinement(struct supervision *run, struct error *err)
{
	scoped(json) struct json_object *confinement =
		describe_confinement(&run->manifest, &run->cgroup);
	int done = record_start(run->record, confinement,
				(struct readiness){ await_cage_briefly, run }, err);

	if (done == 0 && (done = await_cage(run, -1, err)) > 0)
		done = record_start(run->record, confinement, (struct readiness){ 0 }, err);
	return done;
}

/* The record is opened while the cage is being built. */
static int start(struct supervision *run, const struct options *options, const struct strings *argv,
		 struct error *err)
{
	struct launch launch = { &run->cgroup };

	if ((run->signals = signals_take_over(&launch.signal_mask, err)) < 0 ||
	    manifest_begin(run->arena, options, &run->manifest, err) < 0 ||
	    make_cgroup(run, &launch.signal_mask, err) < 0 || launch_cage(run, &launch, err) < 0 ||
	    build_cage(run, argv, err) < 0 || open_record(run, err) < 0 || announce(run, err) < 0)
		return -1;
	/* As after Ctrl-C during a long wait for the store. */
	if ((run->end.signal = signals_waiting_to_end())) {
		ending_decide(run, OUTCOME_SIGNALLED, NULL);
		return fail(err, ERR_CONFLICT, "the launch was interrupted");
	}
	watch_prepare(run);
	if (record_confinement(run, err) < 0 || cage_start(&run->cage, err) < 0)
		return -1;
	run->started = true;
	run->started_ms = clock_steady_ms();
	return 0;
}

int supervise(struct arena *arena, const struct options *options, const struct strings *argv)
{
	struct supervision run = { arena, .lease.file = -1, .cage = CAGE_NONE,
				   .streams = STREAMS_NONE, .signals = -1 };
	struct error err;

	if (start(&run, options, argv, &err) == 0) {
		watch_command(&run);
	} else {
		ending_decide(&run, OUTCOME_SETUP_FAILED, err.text);
		run.abandons_output = true;
		release_cage(&run.cage);
	}
	/* Before the output has gone: a pager may hold that up for hours. */
	lease_end(arena, &run.lease, &run.notices);
	watch_output(&run);
	int status = ending_finish(&run);
	release_supervision(&run);
	signals_give_back();
	ending_tell(&run);

	/* A shell leaves a loop only if its child died of a Ctrl-C that both were sent. */
	bool was_raw = run.streams.terminal.typed_signal == SIGINT;
	if ((was_raw || run.typed_signal == SIGINT) && run.end.signal == SIGINT &&
	    getsid(0) != getpid())
		signals_die_of(SIGINT, was_raw);
	return status;
}
