#include "control/pii.h"

#include <stdlib.h>

#include "base/list.h"
#include "control/cursor.h"

enum {
	MAILBOX_MAX = 64,
	LABEL_MAX = 63,
	LABELS_MAX = 8,
	DIGITS_MAX = 19,
	PHONE_LEAST = 9,
	PHONE_UNGROUPED_LEAST = 11, /* more than a 32-bit number has */
	PHONE_MOST = 15,
	IBAN_MAX = 34,
};

/* Each finder moves the cursor to the end of what it found. */

static bool in_digits(unsigned char byte)
{
	return isdigit(byte);
}

static bool in_letters(unsigned char byte)
{
	return isalpha(byte);
}

static bool in_label(unsigned char byte)
{
	return isalnum(byte) || byte == '-' || byte >= 0x80;
}

static bool in_mailbox(unsigned char byte)
{
	return in_label(byte) || is_one_of(byte, "._%+");
}

/* A number that goes on, as in a decimal, a version or a UUID, is something else. */
static bool ends_word(const struct cursor *cursor)
{
	unsigned char next = peek(cursor, 0);

	return !isalnum(next) && next != '_' && !(next == '.' && isdigit(peek(cursor, 1))) &&
	       !(next == '-' && isalnum(peek(cursor, 1)));
}

static bool starts_word(const char *text, size_t at)
{
	unsigned char last = at ? (unsigned char)text[at - 1] : 0;
	unsigned char before = at > 1 ? (unsigned char)text[at - 2] : 0;

	return shape_starts_word(text, at) && last != '_' && !(last == '.' && isdigit(before)) &&
	       !(last == '-' && isalnum(before));
}

static bool find_address(struct cursor *cursor)
{
	static const char not_domains[] =
		"png jpg jpeg gif svg webp css js json txt log service socket timer target slice";
	bool in_url = cursor->at >= 3 && memcmp(cursor->text + cursor->at - 3, "://", 3) == 0;
	struct span mailbox = skip_while(cursor, in_mailbox, MAILBOX_MAX), ending = { 0 };

	if (!skip(cursor, "@") || in_url || matches(mailbox, "git", true))
		return false;
	struct cursor label = *cursor;
	for (int i = 1;
	     i < LABELS_MAX && skip_while(&label, in_label, LABEL_MAX).size && skip(&label, ".");
	     i++) {
		struct cursor end = label;
		struct span letters = skip_while(&end, in_letters, LABEL_MAX);

		if (letters.size >= 2 && !isdigit(peek(&end, 0)) && peek(&end, 0) != '_') {
			ending = letters;
			*cursor = end;
		}
	}
	return ending.size && !matches(ending, not_domains, true) &&
	       !(peek(cursor, 0) == '(' && !isupper(peek(cursor, 1)));
}

static bool passes_luhn(const char *digits)
{
	size_t size = strlen(digits);
	int sum = 0;

	for (size_t i = 0; i < size; i++) {
		int value = (digits[i] - '0') << (size - 1 - i) % 2;

		sum += value / 10 + value % 10;
	}
	return sum % 10 == 0;
}

static bool is_card(const char *digits)
{
	static const struct {
		const char *first, *last; /* of the leading digits */
		size_t size;
	} issuers[] = {
		{ "4", "4", 16 },				/* Visa */
		{ "51", "55", 16 },				/* Mastercard */
		{ "2221", "2720", 16 }, { "2200", "2204", 16 }, /* Mir */
		{ "34", "34", 15 },				/* American Express */
		{ "37", "37", 15 },	{ "35", "35", 16 },	/* JCB */
		{ "300", "305", 14 },				/* Diners Club */
		{ "36", "36", 14 },	{ "38", "39", 14 },
		{ "60", "67", 16 }, /* Discover, RuPay, UnionPay, Maestro */
		{ "62", "62", 19 },
	};

	array_each(issuer, issuers)
		if (strlen(digits) == issuer->size &&
		    strncmp(digits, issuer->first, strlen(issuer->first)) >= 0 &&
		    strncmp(digits, issuer->last, strlen(issuer->last)) <= 0)
			return passes_luhn(digits);
	return false;
}

/* These parts are never issued. */
static bool is_social_security(const char *digits)
{
	return *digits != '9' && strncmp(digits, "000", 3) != 0 && strncmp(digits, "666", 3) != 0 &&
	       strncmp(digits + 3, "00", 2) != 0 && strcmp(digits + 5, "0000") != 0;
}

/* Neither the area code nor the exchange starts with 0 or 1. */
static bool is_north_american(const char *digits)
{
	return digits[0] >= '2' && digits[3] >= '2';
}

/* A # is any digit. */
static const struct form {
	const char *picture;
	bool (*is_valid)(const char *digits);
} forms[] = {
	{ "###################", is_card },	 { "################", is_card },
	{ "###############", is_card },		 { "##############", is_card },
	{ "#### #### #### #### ###", is_card },	 { "#### #### #### ####", is_card },
	{ "####-####-####-####", is_card },	 { "#### ###### #####", is_card },
	{ "####-######-#####", is_card },	 { "#### ###### ####", is_card },
	{ "####-######-####", is_card },	 { "###-##-####", is_social_security },
	{ "(###) ###-####", is_north_american }, { "(###)###-####", is_north_american },
	{ "###-###-####", is_north_american },	 { "###.###.####", is_north_american },
	{ "1-###-###-####", is_north_american },
};

static bool skip_form(struct cursor *cursor, const struct form *form)
{
	char digits[DIGITS_MAX + 1] = "";
	size_t count = 0;

	for (const char *wanted = form->picture; *wanted; wanted++, cursor->at++) {
		unsigned char byte = peek(cursor, 0);

		if (*wanted == '#' ? !isdigit(byte) : byte != (unsigned char)*wanted)
			return false;
		if (*wanted == '#')
			digits[count++] = (char)byte;
	}
	return ends_word(cursor) && form->is_valid(digits);
}

static bool in_form(unsigned char byte)
{
	return isdigit(byte) || is_one_of(byte, " -.()");
}

static bool find_number(struct cursor *cursor)
{
	const size_t least = strlen("###-##-####");
	struct cursor probe = *cursor;

	if (skip_while(&probe, in_form, least).size < least)
		return false;
	array_each(form, forms) {
		probe = *cursor;
		if (skip_form(&probe, form)) {
			*cursor = probe;
			return true;
		}
	}
	return false;
}

/* +4930123456789, +44 (0)20 7946 0958. Only 1 and 7 are country codes of one digit. */
static bool find_international(struct cursor *cursor)
{
	struct cursor group = *cursor;
	bool found = false;

	if (!skip(&group, "+") || peek(&group, 0) == '0')
		return false;
	struct span code = skip_while(&group, in_digits, PHONE_MOST);
	if (code.size > 3) {
		*cursor = group;
		return code.size >= PHONE_UNGROUPED_LEAST && ends_word(cursor);
	}
	if (!code.size || (code.size == 1 && *code.data != '1' && *code.data != '7'))
		return false;
	for (size_t count = code.size, size;;) {
		skip(&group, ")");
		if (!skip(&group, " "))
			skip(&group, "-");
		skip(&group, "(");
		size = skip_while(&group, in_digits, PHONE_MOST).size;
		if (!size || (count += size) > PHONE_MOST)
			return found;
		if (count >= PHONE_LEAST && ends_word(&group)) {
			*cursor = group;
			found = true;
		}
	}
}

/* How long that country's IBANs are, or 0. */
static size_t iban_size(const char country[2])
{
	static const char sizes[] =
		"AD24 AE23 AL28 AT20 AZ28 BA20 BE16 BG22 BH22 BI27 BR29 BY28 CH21 CR22 CY28 CZ24 DE22 "
		"DJ27 DK18 DO28 EE20 EG29 ES24 FI18 FO18 FR27 GB22 GE22 GI23 GL18 GR27 GT28 HR21 HU28 "
		"IE22 IL23 IQ23 IS26 IT27 JO30 KW30 KZ20 LB28 LC32 LI21 LT20 LU20 LV21 LY25 MC27 MD24 "
		"ME22 MK19 MR27 MT31 MU30 NL18 NO15 PK24 PL28 PS29 PT25 QA29 RO24 RS22 RU33 SA24 SC31 "
		"SD18 SE24 SI19 SK24 SM27 ST25 SV28 TL23 TN24 TR26 UA29 VA22 VG24 XK20";
	const char *found = memmem(sizes, sizeof(sizes), country, 2);

	return found ? strtoul(found + 2, NULL, 10) : 0;
}

/* Whole, or in groups of four. */
static bool find_iban(struct cursor *cursor)
{
	char iban[IBAN_MAX];
	int remainder = 0;

	if (!isupper(peek(cursor, 1)) || !isdigit(peek(cursor, 2)) || !isdigit(peek(cursor, 3)))
		return false;
	size_t size = iban_size(rest(cursor).data);
	for (size_t i = 0; i < size; i++, cursor->at++) {
		if (i % 4 == 0)
			skip(cursor, " ");
		iban[i] = (char)peek(cursor, 0);
		if (!in_capitals(peek(cursor, 0)))
			return false;
	}
	for (size_t i = 0; i < size; i++) {
		char symbol = iban[(i + 4) % size];

		remainder = (symbol <= '9' ? remainder * 10 + symbol - '0'
					   : remainder * 100 + symbol - 'A' + 10) %
			    97;
	}
	return remainder == 1 && ends_word(cursor);
}

static bool find_numbered(struct cursor *cursor)
{
	unsigned char first = peek(cursor, 0);

	if (first == '+')
		return find_international(cursor);
	return isupper(first) ? find_iban(cursor) : find_number(cursor);
}

/* Only the few bytes before each @ are tried. */
static void scan_addresses(struct span text, size_t from, size_t to,
			   void (*report)(void *context, struct sighting sighting), void *context)
{
	const char *sign;

	for (size_t at = from; at < to && (sign = memchr(text.data + at, '@', text.size - at));) {
		size_t end = (size_t)(sign - text.data), start = end;

		while (start > at && end - start < MAILBOX_MAX &&
		       in_mailbox((unsigned char)text.data[start - 1]))
			start--;
		for (; start < MIN(end, to); start++) {
			struct cursor cursor = cursor_at(text, start);

			if ((isalnum(peek(&cursor, 0)) || peek(&cursor, 0) >= 0xc0) &&
			    !(start && isalnum((unsigned char)text.data[start - 1])) &&
			    find_address(&cursor))
				report(context, (struct sighting){ start, cursor.at - start });
		}
		at = end + 1;
	}
}

void pii_scan(struct span text, size_t from, size_t to,
	      void (*report)(void *context, struct sighting sighting), void *context)
{
	static const bool may_start[256] = {
		['0' ... '9'] = true,
		['A' ... 'Z'] = true,
		['+'] = true,
		['('] = true,
	};

	scan_addresses(text, from, to, report, context);
	for (size_t at = from; at < to; at++) {
		if (!may_start[(unsigned char)text.data[at]] || !starts_word(text.data, at))
			continue;
		struct cursor cursor = cursor_at(text, at);
		if (find_numbered(&cursor))
			report(context, (struct sighting){ at, cursor.at - at });
	}
}
