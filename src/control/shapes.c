#include "control/shapes.h"

#include "base/list.h"
#include "control/cursor.h"

enum {
	NAME_MAX_SIZE = 96,
	RANDOM_LEAST = 16, /* how long a value must be where its name is only a hint */
	KEY_LEAST =
		10, /* every key starts with so many bytes of in_dotted(), as "-----BEGIN" does */
};

static bool in_token(unsigned char byte)
{
	return isalnum(byte) || byte == '_' || byte == '-';
}

static bool in_dotted(unsigned char byte)
{
	static const bool fits[256] = {
		['a' ... 'z'] = true, ['A' ... 'Z'] = true, ['0' ... '9'] = true,
		['_'] = true,	      ['-'] = true,	    ['.'] = true,
	};

	return fits[byte];
}

static bool in_word(unsigned char byte)
{
	return byte > ' ' && byte != '"' && byte != '\'';
}

static bool in_base64(unsigned char byte)
{
	return isalnum(byte) || is_one_of(byte, "+/=");
}

static bool in_blank(unsigned char byte)
{
	return byte == ' ' || byte == '\t';
}

static bool in_line_break(unsigned char byte)
{
	return isspace(byte) || byte == '\\';
}

static bool in_pem_label(unsigned char byte)
{
	return in_capitals(byte) || byte == ' ';
}

static bool in_authority(unsigned char byte)
{
	return in_word(byte) && byte != '/';
}

bool alphabet_has(enum alphabet alphabet, const char *at)
{
	unsigned char byte = (unsigned char)*at;

	switch (alphabet) {
	case ALPHABET_TOKEN:
		return in_token(byte);
	case ALPHABET_DOTTED:
		return in_dotted(byte);
	case ALPHABET_WORD:
		return in_word(byte);
	case ALPHABET_IN_SINGLE_QUOTES:
		return byte >= ' ' && byte != '\'';
	case ALPHABET_IN_DOUBLE_QUOTES:
		return byte >= ' ' && (byte != '"' || at[-1] == '\\');
	case ALPHABET_PEM:
		return in_base64(byte) || in_line_break(byte);
	default:
		return false;
	}
}

/* Keys that announce themselves by a prefix. */

static const struct vendor {
	const char *prefix;
	bool (*fits)(unsigned char); /* the first bytes after it */
	size_t least;
	enum alphabet alphabet;
} vendors[] = {
	{ "AKIA", in_capitals, 16, ALPHABET_TOKEN }, /* AWS */
	{ "ASIA", in_capitals, 16, ALPHABET_TOKEN },
	{ "AIza", in_token, 30, ALPHABET_TOKEN }, /* Google */
	{ "GOCSPX-", in_token, 20, ALPHABET_TOKEN },
	{ "ya29.", in_token, 20, ALPHABET_DOTTED },
	{ "ghp_", in_alnum, 20, ALPHABET_TOKEN }, /* GitHub */
	{ "gho_", in_alnum, 20, ALPHABET_TOKEN },
	{ "ghu_", in_alnum, 20, ALPHABET_TOKEN },
	{ "ghs_", in_alnum, 20, ALPHABET_TOKEN },
	{ "ghr_", in_alnum, 20, ALPHABET_TOKEN },
	{ "github_pat_", in_token, 20, ALPHABET_TOKEN },
	{ "glpat-", in_token, 20, ALPHABET_DOTTED }, /* GitLab */
	{ "sk-ant-", in_token, 16, ALPHABET_TOKEN }, /* Anthropic */
	{ "sk-", in_alnum, 20, ALPHABET_TOKEN },     /* OpenAI and others */
	{ "sk-proj-", in_token, 16, ALPHABET_TOKEN },
	{ "sk-svcacct-", in_token, 16, ALPHABET_TOKEN },
	{ "sk-admin-", in_token, 20, ALPHABET_TOKEN },
	{ "sk-or-v1-", in_token, 20, ALPHABET_TOKEN }, /* OpenRouter */
	{ "gsk_", in_alnum, 40, ALPHABET_TOKEN },      /* Groq */
	{ "xai-", in_alnum, 40, ALPHABET_TOKEN },      /* xAI */
	{ "hf_", in_alnum, 30, ALPHABET_TOKEN },       /* Hugging Face */
	{ "sk_live_", in_alnum, 16, ALPHABET_TOKEN },  /* Stripe */
	{ "sk_test_", in_alnum, 16, ALPHABET_TOKEN },
	{ "rk_live_", in_alnum, 16, ALPHABET_TOKEN },
	{ "whsec_", in_alnum, 24, ALPHABET_TOKEN },
	{ "xoxb-", in_token, 10, ALPHABET_TOKEN }, /* Slack */
	{ "xoxp-", in_token, 10, ALPHABET_TOKEN },
	{ "xoxa-", in_token, 10, ALPHABET_TOKEN },
	{ "xapp-1-", in_token, 20, ALPHABET_TOKEN },
	{ "npm_", in_alnum, 30, ALPHABET_TOKEN },
	{ "pypi-AgE", in_token, 30, ALPHABET_TOKEN },
	{ "dckr_pat_", in_token, 20, ALPHABET_TOKEN },	     /* Docker */
	{ "dop_v1_", in_alnum, 30, ALPHABET_TOKEN },	     /* DigitalOcean */
	{ "shpat_", in_alnum, 30, ALPHABET_TOKEN },	     /* Shopify */
	{ "hvs.", in_token, 24, ALPHABET_TOKEN },	     /* Vault */
	{ "SG.", in_token, 22, ALPHABET_DOTTED },	     /* SendGrid */
	{ "AGE-SECRET-KEY-", in_alnum, 30, ALPHABET_TOKEN }, /* age */
};

static bool find_vendor_key(struct cursor cursor, struct sighting *out)
{
	char first = (char)peek(&cursor, 0);

	array_each(vendor, vendors) {
		struct cursor body = cursor;

		if (*vendor->prefix == first && skip(&body, vendor->prefix) &&
		    skip_while(&body, vendor->fits, vendor->least).size == vendor->least) {
			*out = (struct sighting){ cursor.at, body.at - cursor.at,
						  vendor->alphabet };
			return true;
		}
	}
	return false;
}

static bool find_jwt(struct cursor cursor, struct sighting *out)
{
	*out = (struct sighting){ cursor.at, 0, ALPHABET_DOTTED };
	return skip(&cursor, "eyJ") && skip_while(&cursor, in_alnum, 1024).size >= 8 &&
	       skip(&cursor, ".") && skip_while(&cursor, in_dotted, 8).size == 8;
}

/* Private keys in PEM's armour. */

static bool skip_armour(struct cursor *cursor, const char *opening)
{
	if (!skip(cursor, opening))
		return false;
	struct span label = skip_while(cursor, in_pem_label, 64);
	return memmem(label.data, label.size, "PRIVATE KEY", strlen("PRIVATE KEY")) &&
	       skip(cursor, "-----");
}

/* Only as far as the next dashes, so that no byte is searched twice. */
static bool skip_to_key_end(struct cursor *cursor)
{
	const char *dashes = memmem(rest(cursor).data, rest(cursor).size, "-----", 5);

	if (!dashes)
		return false;
	cursor->at = (size_t)(dashes - cursor->text);
	return skip_armour(cursor, "-----END ");
}

static bool find_private_key(struct cursor cursor, struct sighting *out)
{
	size_t start = cursor.at;

	if (!skip_armour(&cursor, "-----BEGIN "))
		return false;
	struct cursor whole = cursor;
	if (skip_to_key_end(&whole)) {
		*out = (struct sighting){ start, whole.at - start };
		return true;
	}

	/* Either a key that was cut short, or a mere mention of the armour. */
	*out = (struct sighting){ start, cursor.at - start, ALPHABET_PEM };
	skip_while(&cursor, in_line_break, 64);
	return skip_while(&cursor, in_base64, RANDOM_LEAST).size == RANDOM_LEAST;
}

size_t shape_key_remainder(struct span text)
{
	struct cursor cursor = cursor_at(text, 0);

	return text.size && skip_to_key_end(&cursor) ? cursor.at : 0;
}

static bool find_url_password(struct cursor cursor, struct sighting *out)
{
	if (!skip(&cursor, "://"))
		return false;
	struct span authority = skip_while(&cursor, in_authority, SHAPE_AHEAD);
	const char *at = memrchr(authority.data, '@', authority.size);
	const char *colon = at ? memchr(authority.data, ':', (size_t)(at - authority.data)) : NULL;
	if (!colon)
		return false;
	*out = (struct sighting){ (size_t)(colon + 1 - cursor.text), (size_t)(at - colon - 1) };
	return true;
}

/* Values that their names give away. */

/* Takes "Key" off "apiKey", and "KEY" off "API_KEY". */
static struct span take_last_word(struct span *name)
{
	const unsigned char *bytes = (const unsigned char *)name->data;
	size_t end = name->size, start;

	while (end && !isalpha(bytes[end - 1]))
		end--;
	for (start = end; start && isalpha(bytes[start - 1]); start--)
		if (start < end && isupper(bytes[start]) && islower(bytes[start - 1]))
			break;
	name->size = start;
	return (struct span){ name->data + start, end - start };
}

static bool word_says_secret(struct span word)
{
	return matches(word, "secret token password passwd passphrase apikey credentials", false) ||
	       matches(word, "key", true);
}

/* Each word that can say so has one of these pairs of letters. Most names have none. */
static bool may_name_secret(struct span name)
{
	for (size_t i = 1; i < name.size; i++) {
		int first = name.data[i - 1] | ' ', second = name.data[i] | ' ';

		if ((first == 'k' && second == 'e') || (first == 'c' && second == 'r') ||
		    (first == 's' && second == 's') || (first == 'p' && second == 'w'))
			return true;
	}
	return false;
}

bool shape_names_secret(struct span name)
{
	if (!may_name_secret(name))
		return false;

	struct span last = take_last_word(&name), word = take_last_word(&name);

	/* Alone, these are everyday words: sort --key=2, PWD=/home, pass=12. */
	if (matches(last, "key pass pwd", true))
		return word.size && !matches(word, "public primary foreign sort cache", true);
	if (matches(last, "file path dir url id name type size length count limit", true))
		return false;
	for (; word.size; word = take_last_word(&name))
		if (word_says_secret(word))
			return true;
	return word_says_secret(last);
}

static bool looks_random(struct cursor cursor)
{
	struct span value = skip_while(&cursor, in_word, 64);
	bool has_digit = false;

	for (size_t i = 0; i < value.size; i++)
		has_digit |= isdigit((unsigned char)value.data[i]) != 0;
	return has_digit && value.size >= RANDOM_LEAST;
}

/* Such as true, $TOKEN, or the rest of "==". */
static bool is_no_value(struct cursor cursor)
{
	if (peek(&cursor, 0) == '$')
		return isupper(peek(&cursor, 1)) || is_one_of(peek(&cursor, 1), "{(");
	return is_one_of(peek(&cursor, 0), "=>") ||
	       matches(skip_while(&cursor, in_token, 6), "true false null none", true);
}

static bool skip_scheme(struct cursor *cursor)
{
	struct cursor after = *cursor;

	if (!matches(skip_while(&after, in_alnum, 7), "bearer basic token", true) ||
	    !skip(&after, " "))
		return false;
	*cursor = after;
	return true;
}

static bool may_lead_to_value(unsigned char byte)
{
	return in_blank(byte) || byte == '=' || byte == ':' || byte == '"' || byte == '\'' ||
	       byte == '\\';
}

/* NAME=value, "name": "value", name = "value", Name: value, --name value and Bearer value. */
static bool find_named_value(struct cursor cursor, struct sighting *out)
{
	struct span name = skip_while(&cursor, in_dotted, NAME_MAX_SIZE);
	bool name_quoted = skip(&cursor, "\"") || skip(&cursor, "\\\"") || skip(&cursor, "'");
	bool spaced = skip_while(&cursor, in_blank, 32).size;
	bool equals = skip(&cursor, "="), colon = !equals && skip(&cursor, ":");

	if (!equals && !colon) {
		*out = (struct sighting){ cursor.at, 0, ALPHABET_WORD };
		return spaced &&
		       (*name.data == '-' ? shape_names_secret(name)
					  : tolower(*name.data) == 'b' &&
						    matches(name, "bearer basic", true)) &&
		       looks_random(cursor);
	}
	spaced |= skip_while(&cursor, in_blank, 32).size > 0;
	enum alphabet alphabet = skip(&cursor, "\"")	 ? ALPHABET_IN_DOUBLE_QUOTES
				 : skip(&cursor, "'")	 ? ALPHABET_IN_SINGLE_QUOTES
				 : skip(&cursor, "\\\"") ? ALPHABET_WORD
							 : ALPHABET_NONE;
	bool plain = (equals && !spaced) || (alphabet && (equals || name_quoted));
	bool secret;

	if (matches(name, "authorization", false))
		secret = skip_scheme(&cursor) || looks_random(cursor);
	else if (shape_names_secret(name))
		secret = plain || (spaced && looks_random(cursor));
	else
		secret = plain && equals && matches(name, "key -key", false) &&
			 name.size <= strlen("--key") && looks_random(cursor);
	*out = (struct sighting){ cursor.at, 0, alphabet ? alphabet : ALPHABET_WORD };
	return secret && !is_no_value(cursor);
}

/* \n, \012, \x0a, \u000a or %0A */
static bool ends_escape(const char *text, size_t at)
{
	return (at >= 2 && text[at - 2] == '\\') || (at >= 3 && text[at - 3] == '%') ||
	       (at >= 4 && text[at - 4] == '\\' &&
		is_one_of((unsigned char)text[at - 3], "0123x")) ||
	       (at >= 6 && text[at - 6] == '\\' && text[at - 5] == 'u');
}

bool shape_starts_word(const char *text, size_t at)
{
	if (!at || !isalnum((unsigned char)text[at - 1]))
		return true;
	if (ends_escape(text, at))
		return true;
	if (text[at - 1] != 'm' && text[at - 1] != 'K')
		return false;
	for (size_t back = 2; back <= MIN(at, SHAPE_BEHIND); back++)
		if (!is_one_of((unsigned char)text[at - back], "0123456789;"))
			return text[at - back] == '[';
	return false;
}

static bool find_key(struct span text, size_t at, struct sighting *out)
{
	struct cursor cursor = cursor_at(text, at);

	if (text.data[at] == '-')
		return find_private_key(cursor, out);
	return isalpha((unsigned char)text.data[at]) && shape_starts_word(text.data, at) &&
	       (find_vendor_key(cursor, out) || find_jwt(cursor, out));
}

/* Goes a name at a time. Most are too short for a key, and have no value after them. */
void shapes_scan(struct span text, size_t from, size_t to,
		 void (*report)(void *context, struct sighting sighting), void *context)
{
	const unsigned char *bytes = (const unsigned char *)text.data;
	struct sighting found;

	for (size_t at = from, end; at < to; at = end) {
		end = at + 1;
		if (bytes[at] == ':' && find_url_password(cursor_at(text, at), &found))
			report(context, found);
		if (!in_dotted(bytes[at]))
			continue;
		while (end < text.size && in_dotted(bytes[end]))
			end++;
		if (end < text.size && may_lead_to_value(bytes[end]) &&
		    !(at && in_dotted(bytes[at - 1])) &&
		    find_named_value(cursor_at(text, at), &found))
			report(context, found);
		for (; at < to && at + KEY_LEAST <= end; at++)
			if (find_key(text, at, &found))
				report(context, found);
	}
}
