#include "shell/search/tree.h"

#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/vfs.h>

#include "base/file.h"
#include "base/path.h"
#include "shell/search/sieve.h"

enum {
	DIRENTS_SIZE = 32 << 10,
	FILES_A_TASK = 16,
	NAMES_A_TASK = 1024,
};

struct tree {
	const struct visitor *visitor;
	struct listing *listing;
	struct sieve sieve;
	int root;
	struct stat root_stat;
	struct tally tally;
	struct scratch {
		struct buf dirents, path;
	} scratch[CREW_MAX];
};

/* Paths to visit, or one directory to list. */
struct stretch {
	struct task task;
	struct buf paths; /* absolute, each with its NUL */
	size_t count;
	bool is_listed;
	struct ignore *rules; /* of the directory's parent */
	struct haul haul;
};

struct entry {
	const char *name;
	size_t size;
	bool is_dir;
	struct passage passage;
};

struct entries {
	struct entry *items;
	size_t count;
};

bool visit_is_stopped(const struct visit *visit)
{
	return crew_is_done(visit->hand->crew) || request_is_cancelled(visit->tree->sieve.request);
}

/* Something that has gone since it was listed is not missed. */
static int open_below(const struct visit *visit, int flags, struct stat *st)
{
	const struct tree *tree = visit->tree;
	scoped(fd) int fd = -1;

	if (strcmp(visit->path, tree->sieve.root) == 0)
		fd = open(fd_path(tree->root).text, flags | O_CLOEXEC);
	else
		fd = open_beneath(tree->root, visit->path + tree->sieve.root_size, flags);
	if (fd >= 0 && fstat(fd, st) == 0)
		return take_fd(&fd);
	visit->haul->tally.counts[OMIT_UNREADABLE] += errno != ENOENT;
	return -1;
}

int visit_open(const struct visit *visit, size_t *size)
{
	struct stat st;
	/* O_NONBLOCK: a FIFO may have taken the place of the file that was listed. */
	scoped(fd) int fd = open_below(visit, O_RDONLY | O_NONBLOCK | O_NOCTTY, &st);

	if (fd < 0)
		return -1;
	if (!S_ISREG(st.st_mode)) {
		visit->haul->tally.counts[OMIT_UNREADABLE]++;
		return -1;
	}
	*size = (size_t)st.st_size;
	crew_expect(visit->hand, 4 + *size / 4096);
	return take_fd(&fd);
}

void visit_show(const struct visit *visit, struct buf *out)
{
	scoped(arena) struct arena arena = { 0 };

	buf_puts(out, request_shown(&arena, visit->tree->sieve.request->charter, visit->path));
}

static bool is_kernels(int fd)
{
	struct statfs system;

	return fstatfs(fd, &system) == 0 &&
	       (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC);
}

static struct dirent64 *dirent_at(const struct buf *dirents, size_t offset)
{
	return offset < dirents->size ? (struct dirent64 *)(dirents->data + offset) : NULL;
}

static struct dirent64 *dirent_after(const struct buf *dirents, const struct dirent64 *dirent)
{
	return dirent_at(dirents,
			 (size_t)((const char *)dirent - dirents->data) + dirent->d_reclen);
}

/* Reads all of a directory, with the type of each entry. Returns how many there are. */
static size_t read_dir(const struct visit *visit, struct buf *dirents, struct landmarks *landmarks)
{
	struct stat st;
	scoped(fd) int fd = open_below(visit, O_RDONLY | O_DIRECTORY, &st);
	size_t count = 0;
	ssize_t got = 0;

	buf_cut(dirents, 0);
	if (fd < 0)
		return 0;
	if ((st.st_dev != visit->tree->root_stat.st_dev ||
	     same_file(&st, &visit->tree->root_stat)) &&
	    is_kernels(fd)) {
		visit->haul->tally.counts[OMIT_KERNEL]++;
		return 0;
	}
	while (!visit_is_stopped(visit) &&
	       (got = getdents64(fd, buf_reserve(dirents, DIRENTS_SIZE), DIRENTS_SIZE)) > 0)
		buf_commit(dirents, (size_t)got);
	visit->haul->tally.counts[OMIT_UNREADABLE] += got < 0 && errno != ENOENT;
	for (struct dirent64 *at = dirent_at(dirents, 0); at; at = dirent_after(dirents, at)) {
		if (at->d_type == DT_UNKNOWN &&
		    fstatat(fd, at->d_name, &st, AT_SYMLINK_NOFOLLOW) == 0)
			at->d_type = (unsigned char)IFTODT(st.st_mode);
		if (*at->d_name == '.') {
			landmarks->has_git |= strcmp(at->d_name, ".git") == 0;
			landmarks->has_gitignore |= strcmp(at->d_name, ".gitignore") == 0;
		}
		count++;
	}
	return count;
}

static bool is_of_interest(const struct visitor *visitor, const struct dirent64 *dirent)
{
	const char *name = dirent->d_name;

	if (*name == '.' && (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
			     (visitor->reads_files && strcmp(name, ".git") == 0)))
		return false;
	return dirent->d_type == DT_REG || dirent->d_type == DT_DIR ||
	       (dirent->d_type == DT_LNK && !visitor->reads_files);
}

/* The scratch path is the directory's, with a slash, before and after. */
static void sift(const struct visit *visit, const struct ignore *rules, struct scratch *scratch,
		 struct entries *out)
{
	const struct tree *tree = visit->tree;
	struct tally *tally = &visit->haul->tally;
	size_t dir_size = scratch->path.size;

	for (const struct dirent64 *at = dirent_at(&scratch->dirents, 0);
	     at && !visit_is_stopped(visit); at = dirent_after(&scratch->dirents, at)) {
		if (!is_of_interest(tree->visitor, at))
			continue;
		struct entry entry = { at->d_name, strlen(at->d_name), at->d_type == DT_DIR };
		struct leaf leaf = leaf_of(entry.name, entry.is_dir);

		buf_add(&scratch->path, entry.name, entry.size);
		if (scratch->path.size >= PATH_MAX)
			tally->counts[OMIT_TOO_DEEP]++;
		else
			entry.passage =
				sieve_pass(&tree->sieve, rules, scratch->path.data, &leaf, tally);
		buf_cut(&scratch->path, dir_size);
		entry.passage.is_wanted &= !(entry.is_dir && tree->visitor->reads_files);
		if (entry.passage.is_wanted || entry.passage.is_entered)
			out->items[out->count++] = entry;
	}
}

static int byte_at(const struct entry *entry, size_t offset)
{
	if (offset < entry->size)
		return (unsigned char)entry->name[offset];
	return entry->is_dir ? '/' : 0;
}

/* As the paths at and below them compare. */
static int compare_entries(const void *one, const void *other)
{
	const struct entry *a = one, *b = other;
	size_t shared = MIN(a->size, b->size);

	return memcmp(a->name, b->name, shared) ?: byte_at(a, shared) - byte_at(b, shared);
}

static struct stretch *stretch_new(bool is_listed, struct ignore *rules)
{
	struct stretch *stretch = must_have(malloc(sizeof(*stretch)));

	*stretch = (struct stretch){ .is_listed = is_listed, .rules = rules };
	return stretch;
}

static void stretch_add(struct stretch *stretch, struct span dir, const struct entry *entry)
{
	buf_add(&stretch->paths, dir.data, dir.size);
	buf_add(&stretch->paths, entry->name, entry->size);
	if (entry->is_dir && !stretch->is_listed)
		buf_putc(&stretch->paths, '/');
	buf_putc(&stretch->paths, '\0');
	stretch->count++;
}

static void deal(const struct tree *tree, struct span dir, const struct entries *entries,
		 struct ignore *rules, struct tasks *out)
{
	/* A few files may be large ones, and so are spread over the threads. */
	size_t portion = tree->visitor->reads_files ? MIN(1 + entries->count / 8, FILES_A_TASK)
						    : NAMES_A_TASK;
	struct stretch *last = NULL;

	list_each(entry, entries) {
		if (entry->passage.is_wanted) {
			if (!last || last->is_listed || last->count == portion) {
				last = stretch_new(false, NULL);
				TAILQ_INSERT_TAIL(out, &last->task, link);
			}
			stretch_add(last, dir, entry);
		}
		if (entry->passage.is_entered) {
			last = stretch_new(true, ignore_share(rules));
			TAILQ_INSERT_TAIL(out, &last->task, link);
			stretch_add(last, dir, entry);
		}
	}
}

static void list(struct tree *tree, const struct visit *visit, struct ignore **rules,
		 struct tasks *out)
{
	struct scratch *scratch = &tree->scratch[visit->hand->number];
	struct landmarks landmarks = { 0 };
	size_t count = read_dir(visit, &scratch->dirents, &landmarks);

	if (!count)
		return;
	struct entries entries = { must_have(calloc(count, sizeof(struct entry))) };

	crew_expect(visit->hand, 4 + count / 4);
	sieve_enter(&tree->sieve, visit->path, landmarks, rules, &visit->haul->tally);
	buf_cut(&scratch->path, 0);
	buf_puts(&scratch->path, visit->path);
	buf_puts(&scratch->path, visit->path[1] ? "/" : "");
	sift(visit, *rules, scratch, &entries);
	qsort(entries.items, entries.count, sizeof(struct entry), compare_entries);
	deal(tree, buf_span(&scratch->path), &entries, *rules, out);
	free(entries.items);
}

static void work(void *context, const struct hand *hand, struct task *task, struct tasks *more)
{
	struct tree *tree = context;
	struct stretch *stretch = (struct stretch *)task;
	struct haul *haul = &stretch->haul;
	struct visit visit = { tree, hand, stretch->paths.data, haul };

	for (size_t i = 0; i < stretch->count && !visit_is_stopped(&visit); i++) {
		if (stretch->is_listed)
			list(tree, &visit, &stretch->rules, more);
		else
			tree->visitor->visit(tree->visitor->context, &visit);
		visit.path += strlen(visit.path) + 1;
	}
	release_buf(&stretch->paths);
	release_ignore(&stretch->rules);
	if (haul->items.size || !tally_is_empty(&haul->tally) || visit_is_stopped(&visit))
		task->weight = sizeof(*stretch) + haul->items.room;
}

static bool collect(void *context, const struct task *task)
{
	struct tree *tree = context;
	const struct haul *haul = &((const struct stretch *)task)->haul;

	tally_add(&tree->tally, &haul->tally);
	tree->visitor->collect(tree->visitor->context, buf_span(&haul->items), tree->listing);
	return !tree->listing->truncated && !request_is_cancelled(tree->listing->request);
}

static void discard(struct task *task)
{
	struct stretch *stretch = (struct stretch *)task;

	release_buf(&stretch->paths);
	release_ignore(&stretch->rules);
	release_buf(&stretch->haul.items);
	free(stretch);
}

static int start(struct tree *tree, struct error *err)
{
	const struct sieve *sieve = &tree->sieve;
	scoped(fd) int root = request_open(sieve->request, sieve->root, O_PATH, err);

	if (root < 0)
		return -1;
	if (fstat(root, &tree->root_stat) < 0)
		return request_fail(sieve->request, "open", sieve->root, err);
	bool is_dir = S_ISDIR(tree->root_stat.st_mode);
	struct leaf leaf = leaf_of(path_name(sieve->root), false);

	if (!is_dir && !tree->visitor->reads_files && sieve->wanted.count &&
	    !wildcards_match(&sieve->wanted, leaf.name, &leaf))
		return 0;
	struct stretch *first =
		stretch_new(is_dir, is_dir ? sieve_rules_above(sieve, &tree->tally) : NULL);

	stretch_add(first, span_of(sieve->root), &(struct entry){ "" });
	tree->root = root;
	crew_run(&(struct crew_job){ tree, work, collect, discard }, &first->task);
	array_each(scratch, tree->scratch) {
		release_buf(&scratch->dirents);
		release_buf(&scratch->path);
	}
	return request_go_on(sieve->request, err);
}

int tree_walk(struct listing *listing, const struct visitor *visitor, struct error *err)
{
	struct tree tree = { visitor, listing };

	request_yield(listing->request);
	if (sieve_read(listing->request, &tree.sieve, err) < 0)
		return -1;
	if (sieve_excludes(&tree.sieve, tree.sieve.root))
		tree.tally.counts[OMIT_EXCLUDED]++;
	else if (start(&tree, err) < 0)
		return -1;
	tally_note(&tree.tally, listing);
	return 0;
}
