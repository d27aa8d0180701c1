"""Reads the text of prompts and completions, which are text or lists of chat messages."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Union

Message = Mapping[str, Any]
Conversation = Union[str, Sequence[Message]]


def answer_of(completion: Conversation) -> str:
    """The assistant's last message. What a tool said is not the model's answer."""
    if isinstance(completion, str):
        return completion
    for message in reversed(completion):
        if message.get("role", "assistant") == "assistant":
            return _text(message)
    raise ValueError("a completion has no message from the assistant")


def task_of(prompt: Conversation) -> str:
    """Several messages keep their roles, so that a judge can tell who said what."""
    if isinstance(prompt, str):
        return prompt
    if len(prompt) == 1:
        return _text(prompt[0])
    return "\n\n".join([f"{message['role']}: {_text(message)}" for message in prompt])


def _text(message: Message) -> str:
    content = message.get("content")
    if isinstance(content, str):
        return content
    # A message that only calls tools has no content, and a part that is an image has no text.
    return "" if content is None else "".join(part.get("text") or "" for part in content)
