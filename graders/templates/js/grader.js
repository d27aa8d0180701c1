// Passes if the answer is a version that has a heading in the changelog.
import { readText } from "./work.js";

export const check = {
  // Throw a string if grading is impossible. Poor work gets a verdict that does not pass.
  grade(submission) {
    const { file = "CHANGELOG.md" } = JSON.parse(submission.options());
    if (typeof file !== "string") throw "the option `file` must be a path";
    const problem = findProblem(submission.answer().trim(), file);
    return {
      passed: problem === null,
      reasons: problem === null ? [] : [problem],
      score: null,
      criterion: null,
      details: null,
    };
  },
};

function findProblem(version, file) {
  if (version === "") return "the answer is empty; expected a version";
  let lines;
  try {
    lines = readText(file).split(/\r?\n/);
  } catch (error) {
    return `cannot read ${file}: ${error.message}`;
  }
  const heading = `## ${version}`;
  return lines.includes(heading) ? null : `${file} has no heading \`${heading}\``;
}
