// /// manifest
// description: The answer ends with the expected text.
// data: {required: [expected], properties: {expected: {type: string}}}
// ///

export function grade({ answer, data }) {
  console.log(`expected the answer to end with ${data.expected}`);
  return answer.trim().endsWith(data.expected);
}
