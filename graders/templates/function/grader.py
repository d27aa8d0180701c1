# /// manifest
# description: The answer ends with the expected text.
# data: {required: [expected], properties: {expected: {type: string}}}
# ///


def grade(answer: str, data: dict[str, str]) -> bool:
    print(f"expected the answer to end with {data['expected']}")
    return answer.strip().endswith(data["expected"])
