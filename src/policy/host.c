#include "policy/host.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"

enum {
	HOST_SIZE_MAX = 253
};

/* One spelling for each host. */
struct host {
	char name[HOST_SIZE_MAX + 2];
	int64_t port; /* or 0 */
};

static bool settle_ipv6(char *name, size_t size)
{
	struct in6_addr address;

	if (name[size - 1] != ']')
		return false;
	name[size - 1] = '\0';
	if (inet_pton(AF_INET6, name + 1, &address) != 1)
		return false;
	if (IN6_IS_ADDR_V4MAPPED(&address))
		return inet_ntop(AF_INET, &address.s6_addr[12], name, INET_ADDRSTRLEN);
	return inet_ntop(AF_INET6, &address, name, INET6_ADDRSTRLEN);
}

static bool settle_name(char *name, size_t size)
{
	struct in_addr address;

	if (name[size - 1] == '.')
		name[size - 1] = '\0';
	for (char *at = name; *at; at++) {
		*at = (char)tolower((unsigned char)*at);
		if (!isalnum((unsigned char)*at) && !strchr("-_.", *at))
			return false;
	}
	/* A resolver takes 0x7f.1 for 127.0.0.1. */
	if (inet_aton(name, &address))
		return inet_ntop(AF_INET, &address, name, INET_ADDRSTRLEN);
	return *name && *name != '.' && name[strlen(name) - 1] != '.' && !strstr(name, "..");
}

static const char *port_part(const char *text)
{
	return strchrnul(*text == '[' ? strchrnul(text, ']') : text, ':');
}

static bool parse_port(const char *part, int64_t *port)
{
	struct error ignored;

	return !*part || count_parse(part + 1, 1, UINT16_MAX, port, &ignored) == 0;
}

static bool parse_host(const char *text, struct host *out)
{
	const char *port = port_part(text);
	size_t size = (size_t)(port - text);

	if (!size || size >= sizeof(out->name) || !parse_port(port, &out->port))
		return false;
	*(char *)mempcpy(out->name, text, size) = '\0';
	return *text == '[' ? settle_ipv6(out->name, size) : settle_name(out->name, size);
}

/* The name is left empty for *, and is what follows "*.". */
static bool parse_pattern(const char *pattern, struct host *out)
{
	if (*pattern == '*' && port_part(pattern) == pattern + 1)
		return parse_port(pattern + 1, &out->port);
	if (!text_starts(pattern, "*."))
		return parse_host(pattern, out);
	struct in_addr address;

	return pattern[2] != '[' && parse_host(pattern + 2, out) && !inet_aton(out->name, &address);
}

bool host_pattern_valid(const char *pattern)
{
	struct host parsed = { 0 };

	return parse_pattern(pattern, &parsed);
}

static bool lies_below(const char *domain, const char *name)
{
	for (const char *dot = name; (dot = strchr(dot, '.'));)
		if (strcmp(++dot, domain) == 0)
			return true;
	return !*domain;
}

enum truth host_matches(const char *pattern, const char *host)
{
	struct host wanted = { 0 }, given = { 0 };

	if (!parse_pattern(pattern, &wanted) || !parse_host(host, &given))
		return MAYBE;
	if (*pattern == '*' ? !lies_below(wanted.name, given.name)
			    : strcmp(wanted.name, given.name) != 0)
		return NO;
	if (wanted.port && !given.port)
		return MAYBE;
	return truth_of(!wanted.port || wanted.port == given.port);
}
