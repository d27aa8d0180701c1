// Just enough JSON to read a submission, which is always well formed.
// A value is a pointer to its first character.
#pragma once

#include <stdlib.h>
#include <string.h>

static const char *json_skip_space(const char *at) { return at + strspn(at, " \t\r\n"); }

// The end of the value that starts at `at`.
static const char *json_skip(const char *at) {
  if (!strchr("\"{[", *at)) return at + strcspn(at, ",]}");
  int depth = 0;
  do {
    if (*at == '"') {
      for (at++; *at != '"'; at++) at += *at == '\\';
    }
    depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
    at++;
  } while (depth > 0);
  return at;
}

// The value of `key` in an object. NULL if there is none, or if `object` is no object.
static const char *json_member(const char *object, const char *key) {
  if (!object || *object != '{') return NULL;
  const char *name = json_skip_space(object + 1);
  while (*name == '"') {
    const char *name_end = json_skip(name);
    const char *value = json_skip_space(strchr(name_end, ':') + 1);
    size_t length = name_end - name - 2;
    if (length == strlen(key) && strncmp(name + 1, key, length) == 0) return value;
    const char *next = json_skip_space(json_skip(value));
    name = *next == ',' ? json_skip_space(next + 1) : next;
  }
  return NULL;
}

// A string, unescaped, from malloc. NULL if `value` is no string, or holds a NUL.
static char *json_text(const char *value) {
  if (!value || *value != '"') return NULL;
  char *text = malloc(json_skip(value) - value), *end = text;
  if (!text) abort();
  for (const char *at = value + 1; *at != '"'; at++) {
    if (*at != '\\') {
      *end++ = *at;
    } else if (*++at == 'u') {
      // Only control characters are escaped this way; all others arrive as UTF-8.
      char digits[] = {at[1], at[2], at[3], at[4], '\0'};
      long code = strtol(digits, NULL, 16);
      if (code == 0 || code > 127) return free(text), NULL;
      *end++ = (char)code;
      at += 4;
    } else {
      const char *letters = "bfnrt", *letter = strchr(letters, *at);
      *end++ = letter ? "\b\f\n\r\t"[letter - letters] : *at;
    }
  }
  *end = '\0';
  return text;
}
