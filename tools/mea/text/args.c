// SPDX-License-Identifier: MIT
#include <string.h>

#include "args.h"
#include "units.h"

static const struct {
	bool (*parse)(const char *text, uint64_t *value);
	uint64_t least;
	const char *expected;
} types[] = {
	[FLAG_COUNT] = { parse_number, 1, "a whole number above 0" },
	[FLAG_NUMBER] = { parse_number, 0, "a whole number" },
	[FLAG_SIZE] = { parse_size, 1, "a size above 0, such as 4096, 4k or 4KiB" },
	[FLAG_TIME] = { parse_time, 0, "a time such as 1.5, 200ms or 2s" },
	[FLAG_MODE] = { parse_mode, 0, "an octal mode up to 0777, such as 0660" },
};

/* @value is set to what is attached, as in --jobs=4 and -j4, or to NULL. */
static const struct flag *find_flag(const struct flag *flag, const char *word, const char **value)
{
	size_t len = strcspn(word, "=");

	for (; flag && flag->name; flag++) {
		if (strlen(flag->name) == len && !strncmp(word, flag->name, len)) {
			*value = word[len] ? word + len + 1 : NULL;
			return flag;
		}
		if (flag->alias && !strncmp(word, flag->alias, 2)) {
			*value = word[2] ? word + 2 : NULL;
			return flag;
		}
	}
	return NULL;
}

static bool set_flag(const struct flag *flags, const struct flag *flag, const char *value,
		     struct args *args, struct buf *why)
{
	uint64_t *number = &args->flag[flag - flags].number;

	for (const struct flag *other = flags; flag->group && other->name; other++)
		if (other != flag && other->group == flag->group && given(args, other - flags))
			return refuse(why, "%s and %s exclude each other; give one of them",
				      other->name, flag->name);
	if (flag->type == FLAG_SWITCH && value)
		return refuse(why, "%s takes no value", flag->name);
	if (flag->type != FLAG_SWITCH && !value)
		return refuse(why, "%s needs a value: %s %s", flag->name, flag->name, flag->value);
	if (types[flag->type].parse &&
	    (!types[flag->type].parse(value, number) || *number < types[flag->type].least))
		return refuse(why, "%s needs %s, not '%s'", flag->name,
			      types[flag->type].expected, value);
	args->flag[flag - flags].text = value ?: "";
	return true;
}

bool parse_args(const struct syntax *syntax, char **words, struct args *args, struct buf *why)
{
	*args = (struct args){ .operands = words, .dashes = -1 };

	while (*words) {
		char *word = *words++;
		const struct flag *flag;
		const char *value;

		if (args->dashes >= 0 || word[0] != '-' || !word[1]) {
			args->operands[args->count++] = word;
			continue;
		}
		if (!strcmp(word, "--")) {
			args->dashes = args->count;
			continue;
		}
		if (!strcmp(word, "--help") || !strcmp(word, "-h")) {
			*args = (struct args){ .help = true };
			return true;
		}
		flag = find_flag(syntax->flags, word, &value);
		if (!flag)
			return refuse(why, "unknown option '%s'%s", word,
				      syntax->max_operands > 1 && word[1] != '-' ?
				      "; if it is not meant as one, put -- before it" : "");
		if (flag->type != FLAG_SWITCH && !value && *words)
			value = *words++;
		if (!set_flag(syntax->flags, flag, value, args, why))
			return false;
	}
	args->operands[args->count] = NULL;

	if (args->count < syntax->min_operands)
		return refuse(why, "too few arguments; expected %s", syntax->operands);
	if (args->count > syntax->max_operands)
		return refuse(why, "unexpected argument '%s'; expected %s",
			      args->operands[syntax->max_operands], syntax->operands ?: "none");
	return true;
}

void describe_flags(const struct flag *flag, struct buf *out)
{
	for (; flag && flag->name; flag++) {
		size_t start = out->len;

		buf_printf(out, "  %s%s%s %s", flag->alias ?: "", flag->alias ? ", " : "",
			   flag->name, flag->value ?: "");
		buf_printf(out, "%*s%s\n", MAX(23 - (int)(out->len - start), 2), "", flag->help);
	}
}
