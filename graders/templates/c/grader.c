// Passes if the answer is a version that has a heading in the changelog.
//
// This is a plain WASI command: the submission is JSON on stdin, and exit 0 passes.
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "json.h"

// An error ends the job instead of going to the agent. `cause` must need no JSON escapes.
static int cannot_grade(const char *cause) {
  printf("{\"error\": \"%s\"}\n", cause);
  return 1;
}

static char *trim(char *text) {
  char *end = text + strlen(text);
  while (end > text && isspace((unsigned char)end[-1])) *--end = '\0';
  while (isspace((unsigned char)*text)) text++;
  return text;
}

static int check(const char *version, const char *file) {
  if (*version == '\0') {
    puts("the answer is empty; expected a version");
    return 1;
  }
  char path[4096];
  snprintf(path, sizeof path, "/work/%s", file);
  FILE *changelog = fopen(path, "r");
  if (!changelog) {
    printf("cannot read %s: %s\n", file, strerror(errno));
    return 1;
  }
  char *line = NULL;
  size_t room = 0;
  while (getline(&line, &room, changelog) >= 0) {
    line[strcspn(line, "\r\n")] = '\0';
    if (strncmp(line, "## ", 3) == 0 && strcmp(line + 3, version) == 0) return 0;
  }
  printf("%s has no heading `## %s`\n", file, version);
  return 1;
}

int main(void) {
  char *submission = NULL;
  size_t room = 0;
  // JSON holds no NUL byte, so this reads all of it.
  if (getdelim(&submission, &room, '\0', stdin) < 0) return cannot_grade("stdin is empty");

  const char *option = json_member(json_member(submission, "options"), "file");
  const char *file = option ? json_text(option) : "CHANGELOG.md";
  if (!file) return cannot_grade("the option `file` must be a path");
  char *answer = json_text(json_member(submission, "answer"));
  if (!answer) return cannot_grade("the answer is not text that C can hold");
  return check(trim(answer), file);
}
